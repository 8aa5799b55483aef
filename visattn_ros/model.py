"""A model folder: a JSON manifest with `.onnx` and `.npz` files. Loading runs no code."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from visattn_ros.arrays import Array
from visattn_ros.calibration import Calibration
from visattn_ros.errors import VisattnError

FORMAT = 1
BUNDLED = Path(__file__).parent / "models" / "street"
MANIFEST = "manifest.json"


@dataclass
class FeatureModel:
    """One kind of features: its fusion weights, and a calibration for each target it knows."""

    weights: tuple[float, ...]
    calibration: dict[str, Calibration]


@dataclass
class Model:
    """`areas` are the targets that are stretches of the picture, like trees, not objects."""

    targets: list[str]
    areas: list[str]
    features: dict[str, FeatureModel] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    training: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: str | Path = "") -> "Model":
        """The model in `folder`, or the bundled one."""
        folder = Path(folder).expanduser() if folder else BUNDLED
        if not (folder / MANIFEST).is_file():
            raise VisattnError(f"{folder} is not a model folder: it has no {MANIFEST}")
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise VisattnError(
                    f"the model in {folder} has format {manifest['format']}, and this release "
                    f"reads up to {FORMAT}; upgrade visattn_ros"
                )
            files = {name: (folder / Path(name).name).read_bytes() for name in manifest["files"]}
            for name, content in files.items():
                if hashlib.sha256(content).hexdigest() != manifest["files"][name]:
                    raise ValueError(f"{name} does not match its checksum")
            features = {name: _features(entry) for name, entry in manifest["features"].items()}
            targets, areas = list(manifest["targets"]), list(manifest["areas"])
            return cls(targets, areas, features, files, manifest["training"])
        except VisattnError:
            raise
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise VisattnError(
                f"the model in {folder} is damaged ({type(error).__name__}: {error}); "
                "copy or train it again"
            ) from error

    def save(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        manifest = {"format": FORMAT, **asdict(self), "files": digests}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")

    def read(self, name: str) -> bytes:
        if name not in self.files:
            raise VisattnError(f"the model has no {name}; train it again")
        return self.files[name]

    def arrays(self, name: str) -> dict[str, Array]:
        try:
            return dict(np.load(io.BytesIO(self.read(name)), allow_pickle=False))
        except ValueError as error:
            raise VisattnError(f"the model's {name} cannot be used: {error}") from error

    def store_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        file = io.BytesIO()
        np.savez_compressed(file, **arrays)
        self.files[name] = file.getvalue()


def _features(entry: dict[str, Any]) -> FeatureModel:
    features, context, saliency = map(float, entry["weights"])
    calibration = {target: Calibration(**values) for target, values in entry["calibration"].items()}
    return FeatureModel((features, context, saliency), calibration)
