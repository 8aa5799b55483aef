"""The cues. A feature model is a module here with a `Features` class, named in `FEATURES`."""

from importlib import import_module

from visattn_ros.cues.base import Cue, Resources

FEATURES = ("network", "boosted", "hog")


def feature_cue(name: str, resources: Resources) -> Cue:
    cue: Cue = import_module(f"{__name__}.{name}").Features(resources)
    return cue
