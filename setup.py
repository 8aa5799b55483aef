from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

NAME = "visattn_ros"
REQUIREMENTS = Path(__file__).resolve().with_name("requirements.txt").read_text().splitlines()


def ros_wheels(rclpy: str, messages: str) -> list[str]:
    return [
        f"ros-rclpy[fastrtps]=={rclpy}",
        f"ros-sensor-msgs=={messages}",
        f"ros-diagnostic-msgs=={messages}",
    ]


setup(
    name=NAME,
    version="0.2.0",
    description="Tells a robot's detectors where to look",
    license="Apache-2.0",
    python_requires=">=3.10",  # ROS 2 Humble's
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["models/*/*", "nodes/*.xml", "evaluation/*.j2", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml", "requirements.txt"]),
        (f"share/{NAME}/launch", glob("launch/*.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    # For pip, in a virtual environment. A robot gets the named ones from package.xml instead.
    install_requires=[
        *(line for line in REQUIREMENTS if line[:1].isalpha()),
        "jinja2",
        "numpy>=1.21",
        "opencv-contrib-python-headless>=4.5",
        "pillow>=9",
        "pyyaml",
        "tabulate",
        "tqdm",
    ],
    extras_require={
        "jazzy": ros_wheels("7.1.6", "5.3.6"),
        "kilted": ros_wheels("9.1.2", "5.5.1"),
        "demo": ["scikit-video==1.1.11"],
        "evaluate": ["matplotlib", "scipy"],
        "dask": ["distributed"],
        "train": ["onnx", "scikit-learn", "scipy"],
        "network": ["huggingface_hub", "safetensors", "torch>=2.5,<2.17"],
        "distil": ["transformers>=5,<6"],
        "test": ["pytest"],
        "dev": [
            "catkin_pkg",
            "hypothesis",
            "mypy",
            "psutil",
            "pycocotools",
            "pytest",
            "ruff",
            "types-PyYAML",
            "types-tabulate",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": [
            f"visattn = {NAME}.cli.main:main",
            *(
                f"{node}_node = {NAME}.nodes.main:{node}"
                for node in ("attention", "camera", "detector", "mosaic")
            ),
        ]
    },
    zip_safe=False,
)
