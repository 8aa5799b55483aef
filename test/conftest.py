import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from visattn_ros.nodes.environment import private_graph

os.environ.update(private_graph(os.environ))
settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def street():
    """A real 640x480 picture with a cyclist in it."""
    from samples import street

    return street()


@pytest.fixture(scope="session")
def attention():
    from visattn_ros import Attention

    return Attention(["person", "car"])


@pytest.fixture
def visattn(capsys):
    """Runs the command; gives its exit status and all that it printed."""
    from visattn_ros.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run


if hasattr(pytest, "version_tuple"):  # Humble's pytest 6 has another form of this hook

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(module_path, parent):
        """Keep other modules from launch_testing, where one that skips takes its folder along."""
        if module_path.name != "test_launch_files.py":
            return pytest.Module.from_parent(parent, path=module_path)
        return None
