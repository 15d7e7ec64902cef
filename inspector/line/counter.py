"""What a length counter's readings mean: its resets, its wraps and the size of its steps."""

import math

from inspector.config.line import LineSettings

LEAST_RESET_M = 0.05
LEAST_INTERVAL_S = 0.2
STEADY_STEPS = 20


def counted_travel(
    line: LineSettings, previous: float | None, counter: float, seconds: float
) -> float | None:
    """Between two readings in metres; None if the counter does not tell."""
    if previous is None:
        return None
    reach = line.max_speed_m_min / 60 * max(seconds, LEAST_INTERVAL_S)
    step, after_silence = counter - previous, seconds > line.stale_s
    if line.counter_wrap:
        period = line.counter_wrap * line.scale
        if after_silence and reach > period:
            return None  # It may have gone round any number of times.
        wrapped = math.remainder(step, period)
        if wrapped != step and abs(wrapped) <= reach:
            return wrapped
    was_reset = step < -LEAST_RESET_M and (after_silence or 0 <= counter < -step)
    return None if was_reset or abs(step) > reach else step


class Resolution:
    """A counter that now repeats itself and now jumps, as no line moves, counts in such steps."""

    def __init__(self, step_m: float) -> None:
        self.step_m = step_m
        """0 for one that is as fine as its readings are frequent."""
        self._recent = [math.nan] * 4
        self._unbroken = 0

    def suspect(self, step_m: float) -> None:
        """Until it moves evenly."""
        self.step_m, self._unbroken = step_m, STEADY_STEPS - 2

    def note(self, travel: float) -> None:
        earlier, first, middle, last = self._recent = [*self._recent[1:], abs(travel)]
        skips_one = middle == 0 < last and math.isclose(earlier, last) and math.isclose(first, last)
        if first == last == 0 < middle or skips_one:
            self.step_m, self._unbroken = min(self.step_m or math.inf, middle or last), 0
        elif travel and self.step_m:
            self._unbroken += 1
            is_multiple = abs(math.remainder(travel, self.step_m)) < self.step_m / 1000
            if not is_multiple or abs(travel) < self.step_m / 2 or self._unbroken >= STEADY_STEPS:
                self.step_m = 0.0
