"""`Attention` for the frames of one camera."""

from visattn_ros.attention.observer import Observation
from visattn_ros.attention.pipeline import Attention
from visattn_ros.attention.result import Result
from visattn_ros.attention.search_memory import SearchMemory
from visattn_ros.common.arrays import Image

_SWEEP_SECONDS = 0.25  # in much longer, a far walker would leave a region's margin
_MOST_SLOWING = 4  # factor on that, where frames are dropped
# Factors on the lasting part of it: after a drop, for a frame that waited, and for any other.
_BACKING_OFF, _EASING_OFF, _RECOVERING = 1.25, 1.06, 0.997


class AttentionStream:
    """Spreads the fine search of large frames over several, which makes each far cheaper.

    Frames that need no fine search get the same result as from `attention` itself.
    """

    def __init__(self, attention: Attention) -> None:
        self.attention, self._memory = attention, SearchMemory(_SWEEP_SECONDS, carries=True)
        self._backoff = 1.0

    def __call__(
        self, image: Image, time: float | None, dropped: int = 0, waited: bool = False
    ) -> Result:
        """`time` is the frame's, in seconds; None for a picture that stands by itself.

        `dropped` counts the frames since the last call that there was no time for. Their share of
        the search is not made up, or each slow frame would make the next one slower, and the
        frames that follow get smaller shares for a while. They also do if this frame `waited` for
        the last to be done, which comes before any drop.
        """
        return self.attention.decide(self.observe(image, time, dropped, waited))

    def observe(
        self, image: Image, time: float | None, dropped: int = 0, waited: bool = False
    ) -> Observation:
        if time is None:
            return self.attention.observe(image)
        self._memory.expect(time, slowing=min((1 + dropped) * self._backoff, _MOST_SLOWING))
        self._backoff *= _BACKING_OFF if dropped else _EASING_OFF if waited else _RECOVERING
        self._backoff = min(max(self._backoff, 1), _MOST_SLOWING)
        return self.attention.observe(image, self._memory)
