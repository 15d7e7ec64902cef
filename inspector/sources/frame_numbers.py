"""Counting the frames that a camera took but did not deliver."""

_COUNTER_TOPS = (2**16 - 1, 2**32 - 1, 2**64 - 1)
_LONGEST_LOSS_AT_WRAP = 4096


class LossCounter:
    def __init__(self) -> None:
        self.incomplete = 0
        """Buffers that came with parts missing since the last whole one."""
        self._last: int | None = None

    def lost_before(self, number: int | None) -> int:
        """For each whole frame, with its number if the camera gives one."""
        last, self._last = self._last, number
        incomplete, self.incomplete = self.incomplete, 0
        skipped = 0 if last is None or number is None else _skipped(last, number)
        # An incomplete buffer leaves a gap in the numbers too.
        return max(skipped, incomplete)


def _skipped(last: int, number: int) -> int:
    if number > last:
        return number - last - 1
    top = next(top for top in _COUNTER_TOPS if last <= top)
    # GigE Vision leaves out 0 when it wraps.
    across_wrap = top - last + max(number - 1, 0)
    # A longer way round is a counter that was reset.
    return across_wrap if across_wrap <= _LONGEST_LOSS_AT_WRAP else 0
