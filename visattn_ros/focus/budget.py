"""Ration the looks, so that a busy scene cannot take more than `effort` allows for long."""

# At effort 1, a look is earned every so many frames, within these rates a second.
_FRAMES_A_LOOK = 9.6
_RATES = 2.7, 3.3
_MOST_SAVED, _MOST_OWED = 2.0, 5.0  # looks
_MOST_EAGER = 0.5  # savings beyond this are kept for a burst, and make a calm scene cost no more
_STEEPNESS = 2.4  # factor on the need that a look takes, for each look owed


class Budget:
    """A token bucket. The more has been spent, the greater the need that a look takes."""

    def __init__(self) -> None:
        self._saved = 0.0

    def earn(self, seconds: float, effort: float) -> None:
        """For a frame that came this long after the last."""
        earned = min(max(1 / _FRAMES_A_LOOK, seconds * _RATES[0]), seconds * _RATES[1])
        self._saved = min(self._saved + effort * earned, _MOST_SAVED)

    def allows(self, need: float, effort: float) -> bool:
        eagerness = effort * _STEEPNESS ** min(self._saved, _MOST_EAGER)
        return self._saved - 1 >= -_MOST_OWED and need * eagerness >= 1

    def spend(self, looks: int, on_new_scene: bool) -> None:
        """Looks that a cut forces run up little debt, or its new scene would go unwatched."""
        least = min(self._saved, -1) if on_new_scene else -_MOST_OWED
        self._saved = max(self._saved - looks, least)
