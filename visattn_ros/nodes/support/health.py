"""What one camera's stream has been doing, for `/diagnostics`. Times are from a steady clock."""

import time
from collections import defaultdict, deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

_RECENT = 300  # frames behind the percentiles
_PROBLEM_SECONDS = 2.0


class Health:
    def __init__(self) -> None:
        self.received = self.processed = 0
        self.dropped = dict.fromkeys(("superseded", "undecodable", "failed", "in transport"), 0)
        self.last_frame = time.monotonic()
        self._latency: deque[float] = deque(maxlen=_RECENT)
        self._steps: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_RECENT))
        self._problem, self._problem_at, self._processed_at = (DiagnosticStatus.OK, ""), -1e9, -1e9
        self._reported = time.monotonic(), 0, 0

    @property
    def is_behind(self) -> bool:
        """Whether the newest frame came before the last was done."""
        return self.last_frame < self._processed_at

    def arrived(self) -> float:
        self.received += 1
        self.last_frame = time.monotonic()
        return self.last_frame

    def done(self, arrived: float, seconds: dict[str, float]) -> None:
        self.processed += 1
        self._processed_at = time.monotonic()
        self._latency.append(self._processed_at - arrived)
        for step, spent in seconds.items():
            self._steps[step].append(spent)

    def drop(self, cause: str, message: str) -> None:
        self.dropped[cause] = self.dropped.get(cause, 0) + 1
        self._problem_at = time.monotonic()
        total = cause == "failed" or self._problem_at - self._processed_at > _PROBLEM_SECONDS
        self._problem = DiagnosticStatus.ERROR if total else DiagnosticStatus.WARN, message

    def status(
        self, name: str, warning: str, state: str, facts: dict[str, str], error: str
    ) -> DiagnosticStatus:
        """`state` is the message while all is well. Rates are since the last call."""
        now = time.monotonic()
        (then, received, processed), self._reported = (
            self._reported,
            (now, self.received, self.processed),
        )
        values = {
            "input rate (Hz)": f"{(self.received - received) / (now - then):.1f}",
            "output rate (Hz)": f"{(self.processed - processed) / (now - then):.1f}",
            "frames received": str(self.received),
            "frames processed": str(self.processed),
            **{f"dropped: {cause}": str(count) for cause, count in self.dropped.copy().items()},
            **facts,
        }
        if self._latency:
            shares = (50, 95, 99)
            for share, seconds in zip(
                shares, np.percentile(self._latency.copy(), shares), strict=True
            ):
                values[f"latency p{share} (ms)"] = f"{seconds * 1e3:.2f}"
        for step, spent in self._steps.copy().items():
            values[f"{step} time (ms)"] = f"{np.median(spent.copy() or [0]) * 1e3:.2f}"
        level, message = (
            (DiagnosticStatus.WARN, warning) if warning else (DiagnosticStatus.OK, state)
        )
        if now - self._problem_at < _PROBLEM_SECONDS:
            level, message = self._problem
        if error:
            level, message = DiagnosticStatus.ERROR, error
        pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
        return DiagnosticStatus(
            level=level, name=name, message=message, hardware_id=facts["topic"], values=pairs
        )
