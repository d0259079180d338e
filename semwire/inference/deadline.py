"""How the stages of training share a limited time."""

import math
import time


class Deadline:
    """A moment by which work should end. With no limit it never comes."""

    def __init__(self, seconds: float | None) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @property
    def seconds(self) -> float | None:
        """The time left, or None if there is no limit."""
        return None if self._end == math.inf else self.left

    @property
    def passed(self) -> bool:
        return self.left == 0

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, after a fraction of the time that is left."""
        return Deadline(fraction * self.left)

    def sparing(self, fraction: float, at_most: float) -> "Deadline":
        """An earlier deadline, which spares a fraction of the time left, up to some seconds."""
        return Deadline(self.left - min(fraction * self.left, at_most))
