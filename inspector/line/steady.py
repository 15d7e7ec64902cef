"""Travel at a fixed speed, which is believed only while frames come."""

from dataclasses import dataclass, field

from inspector.line.position import Fix

LONGEST_SILENCE_S = 300.0
KEPT_PERIODS = 20


@dataclass
class _Period:
    first: float
    last: float
    offset_s: float
    number: int

    def holds(self, at: float) -> bool:
        return self.first - LONGEST_SILENCE_S <= at <= self.last + LONGEST_SILENCE_S


@dataclass
class SteadyTravel:
    """A longer silence of all cameras is a standstill or a clock's jump, and adds no metres."""

    periods: list[_Period] = field(default_factory=list)
    """The latest used comes last."""

    def note_frame(self, at: float) -> None:
        period = self._holding(at)
        if period:
            period.first, period.last = min(period.first, at), max(period.last, at)
            self.periods.remove(period)
        elif self.periods:
            latest, number = self.periods[-1], max(each.number for each in self.periods) + 1
            period = _Period(at, at, latest.last + latest.offset_s - at, number)
        self.periods = [*self.periods[1 - KEPT_PERIODS :], period or _Period(at, at, 0.0, 0)]

    def fix(self, at: float, speed: float) -> Fix:
        if (period := self._holding(at)) or not self.periods:
            offset_s, number = (period.offset_s, period.number) if period else (0.0, 0)
            return Fix((at + offset_s) * speed, "estimated", number, speed=speed)
        latest = self.periods[-1]
        return Fix((latest.last + latest.offset_s) * speed, "unknown", latest.number, guessed=True)

    def _holding(self, at: float) -> _Period | None:
        return next((each for each in reversed(self.periods) if each.holds(at)), None)
