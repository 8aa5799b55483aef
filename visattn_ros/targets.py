"""Target names."""

_SYNONYMS = {
    "pedestrian": "person",
    "pedestrians": "person",
    "people": "person",
    "persons": "person",
    "cars": "car",
    "trees": "tree",
}


def canonical(name: str) -> str:
    """The one spelling of a target: `Person` and `pedestrian` are both `person`."""
    name = name.strip().lower()
    return _SYNONYMS.get(name, name)
