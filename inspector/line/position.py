"""How far the product had travelled at a given time, and how well that is known."""

import json
import math
import time
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import pairwise
from operator import attrgetter
from threading import Condition
from typing import NamedTuple

from inspector.config.line import LineSettings
from inspector.line.counter import Resolution, counted_travel
from inspector.messages import PositionQuality

MAX_POINTS = 100_000
MAX_PAYLOAD_BYTES = 65_536
MAX_CLOCK_LEAD_S = 5.0
READING_WAIT_S = 1.0
JITTER_S = 0.02
"""How unevenly readings may arrive, and still be timed by their arrival."""
SPEED_WINDOW_S = 0.2
MOST_ACCELERATION = 1.0
"""In m/s²: what a line is allowed while no reading comes."""
STANDING_M_S = 0.001
LATE = 2.5
"""Times the usual interval between readings."""
LONGEST_STEP_S = 60.0
"""A coarse counter that takes longer for a step has stood meanwhile."""

_time = attrgetter("at")


class Fix(NamedTuple):
    metres: float
    quality: PositionQuality
    breaks: int = 0
    """How often track was lost until then."""
    guessed: bool = False
    error: float = 0.0
    """In metres: how far the readings round it disagree."""
    speed: float = 0.0

    def distance_from(self, earlier: "Fix") -> float | None:
        known = self.breaks == earlier.breaks and not (self.guessed or earlier.guessed)
        return self.metres - earlier.metres if known else None


class Point(NamedTuple):
    at: float
    metres: float
    speed: float
    """In m/s."""
    quality: PositionQuality
    """Of the way here from the point before."""
    breaks: int


def _number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e18:
        raise ValueError(f"{name} is not a finite number")
    return float(value)


def parse_reading(payload: bytes, arrived: float, line: LineSettings) -> tuple[float, float]:
    """The value and its time. Raises `ValueError`."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise ValueError("the payload is too long")
    try:
        content = json.loads(payload)
    except (ValueError, RecursionError):
        raise ValueError("the payload is neither a number nor a JSON object") from None
    fields = content if isinstance(content, dict) else {line.value_key: content}
    at = _number(fields.get(line.time_key), repr(line.time_key)) if line.time_key else arrived
    if at > arrived + MAX_CLOCK_LEAD_S:
        raise ValueError(f"{line.time_key!r} lies in the future")
    return _number(fields.get(line.value_key), repr(line.value_key)), at


def allowed_error(line: LineSettings, speed: float) -> float:
    """In metres, for a position that is called measured."""
    return line.tolerance_mm / 1000 + (0 if line.time_key else JITTER_S * abs(speed))


class PositionLog:
    """For any thread. A PLC's readings as an odometer that goes on through resets and wraps."""

    def __init__(
        self, line: LineSettings, points: Iterable[Point] = (), state: Mapping[str, str] = {}
    ) -> None:
        self.topic = line.topic
        self._line = line
        self._points = list(points)
        self._counter: float | None = json.loads(state.get("counter", "null"))
        self._resolution = Resolution(json.loads(state.get("counter_step", "0")))
        self._heard_at = self._points[-1].at if self._points else -math.inf
        self._earlier: list[tuple[Point, float]] = []
        """Points, with their counter, to go back to if what followed them proves a stray."""
        self._saved = len(self._points)
        self._changed = Condition()

    @property
    def step_m(self) -> float:
        """That of a counter too coarse for the tolerance; otherwise 0."""
        step = self._resolution.step_m
        return step if step > self._line.tolerance_mm / 1000 else 0.0

    def note_reading(self, payload: bytes, arrived: float) -> None:
        """Raises `ValueError`."""
        self.note(*parse_reading(payload, arrived, self._line))

    def note(self, value: float, at: float) -> None:
        """Raises `ValueError` for a speed that cannot be."""
        scaled = value * self._line.scale
        if self._line.speed_topic and abs(scaled) > self._line.max_speed_m_min:
            raise ValueError(f"{scaled:g} m/min is above line.max_speed_m_min")
        with self._changed:
            if at <= self._heard_at:
                if self._line.time_key:
                    return  # A repeat.
                at = self._heard_at + 1e-6
            if not self._points:
                speed = scaled / 60 if self._line.speed_topic else 0.0
                self._points.append(Point(at, 0.0, speed, "measured", 0))
                if self._line.counter_topic and value % 1 == 0:
                    self._resolution.suspect(self._line.scale)
            elif self._line.speed_topic:
                self._add_speed(scaled / 60, at)
            else:
                self._add_count(scaled, at)
            self._heard_at, self._counter = at, scaled
            if (surplus := len(self._points) - MAX_POINTS) > MAX_POINTS / 10:
                del self._points[:surplus]
                self._saved = max(self._saved - surplus, 0)
            self._changed.notify_all()

    def take_unsaved(self) -> tuple[list[Point], dict[str, str]]:
        """Points that replace the stored ones from their time on, and the state at the last."""
        with self._changed:
            if self._saved == len(self._points):
                return [], {}
            unsaved, self._saved = self._points[max(self._saved - 1, 0) :], len(self._points)
            state = {"counter": self._counter, "counter_step": self._resolution.step_m}
            return unsaved, {key: json.dumps(value) for key, value in state.items()}

    def fix(self, at: float) -> Fix:
        with self._changed:
            points = self._points
            if not points:
                return Fix(0.0, "unknown", guessed=True)
            index = bisect_left(points, at, key=_time)
            if index == len(points):
                return self._beyond(index - 1, at)
            after = points[index]
            if index == 0 and after.at - at > self._line.stale_s:
                return Fix(after.metres, "unknown", after.breaks, guessed=True)
            if index == 0 and at < after.at:
                return self._beyond(0, at)._replace(quality="estimated")
            if at < after.at and self._may_be_held_up(index):
                return self._beyond(index - 1, at)
            error = self.step_m or self._error(index)
            if at == after.at:
                return Fix(after.metres, "measured", after.breaks, False, error, after.speed)
            before, is_late = points[index - 1], self._is_late(index - 1, after.at)
        quality = "estimated" if is_late and self._line.counter_topic else after.quality
        if quality != "measured" and not self.step_m:
            error += MOST_ACCELERATION * (at - before.at) * (after.at - at) / 2
        share = (at - before.at) / (after.at - before.at)
        metres = before.metres + share * (after.metres - before.metres)
        guessed = after.breaks != before.breaks
        return Fix(metres, quality, before.breaks, guessed, error, after.speed)

    def wait_for(self, at: float) -> None:
        """A frame between two counter readings is placed well also while the speed changes."""
        left_s = READING_WAIT_S - (time.time() - at)

        def is_known() -> bool:
            *_, before, last = self._points[:1] + self._points[-2:]
            is_odd = self._error(len(self._points) - 1) > allowed_error(self._line, last.speed)
            return (before if is_odd and not self.step_m else last).at >= at

        with self._changed:
            is_heard = at - self._heard_at < self._line.stale_s
            if self._line.counter_topic and is_heard and 0 < left_s <= READING_WAIT_S:
                self._changed.wait_for(is_known, left_s)

    def is_standing(self, now: float) -> bool:
        with self._changed:
            if now - self._heard_at > self._line.stale_s:
                return False
            return abs(self._beyond(len(self._points) - 1, now).speed) < STANDING_M_S

    def _error(self, index: int) -> float:
        """Of the way to this point. An even change of speed adds little to it, a jerk much."""
        index = min(index, len(self._points) - 2)
        first, second = self._kink(index - 1), self._kink(index)
        return abs(second - first) + max(abs(first), abs(second)) / 4

    def _kink(self, index: int) -> float:
        """How far a point lies off the straight line between its neighbours."""
        if self._line.speed_topic or not 0 < index < len(self._points) - 1:
            return 0.0
        before, point, after = self._points[index - 1 : index + 2]
        share = (point.at - before.at) / (after.at - before.at)
        return before.metres + share * (after.metres - before.metres) - point.metres

    def _is_late(self, index: int, at: float) -> bool:
        """Whether a reading should have followed this point by then."""
        recent = self._points[max(index - 4, 0) : index + 1]
        intervals = sorted(b.at - a.at for a, b in pairwise(recent))
        usual = intervals[len(intervals) // 2] if intervals else math.inf
        return at - recent[-1].at > LATE * usual + JITTER_S

    def _may_be_held_up(self, index: int) -> bool:
        """The first reading after a pause may be an old one, and only the next will tell."""
        is_last = index == len(self._points) - 1 and not (self.step_m or self._line.time_key)
        pause_s = self._points[index].at - self._points[index - 1].at
        return (
            is_last
            and pause_s < self._line.stale_s
            and self._is_late(index - 1, self._points[index].at)
        )

    def _beyond(self, index: int, at: float) -> Fix:
        point, step = self._points[index], self.step_m
        heard_at = self._heard_at if index == len(self._points) - 1 else point.at
        stale, travel = at - heard_at > self._line.stale_s, point.speed * (at - point.at)
        if step and abs(travel) > 2 * step and not stale:  # The next step is overdue.
            return Fix(
                point.metres + math.copysign(step, travel), "estimated", point.breaks, False, step
            )
        is_late = self._is_late(index, at) and bool(self._line.counter_topic)
        quality: PositionQuality = "estimated" if stale or is_late else "measured"
        error = step or self._error(index) + is_late * MOST_ACCELERATION * (at - point.at) ** 2 / 2
        return Fix(point.metres + travel, quality, point.breaks, stale, error, point.speed)

    def _add_speed(self, speed: float, at: float) -> None:
        index, last = len(self._points) - 1, self._points[-1]
        fix = self._beyond(index, at)
        # Nobody knows when in the pause the speed changed.
        doubt = abs(speed - last.speed) * (at - last.at) * self._is_late(index, at)
        is_lost = fix.guessed or doubt > allowed_error(self._line, speed)
        self._points.append(Point(at, fix.metres, speed, fix.quality, fix.breaks + is_lost))

    def _add_count(self, counter: float, at: float) -> None:
        if not self.step_m or self._counter != counter:
            self._take_back_strays(counter, at)
        last, previous, had_repeats = (
            self._points[-1],
            self._counter,
            self._heard_at > self._points[-1].at,
        )
        expected = self._beyond(len(self._points) - 1, at)
        travel = counted_travel(self._line, previous, counter, at - self._heard_at)
        if previous is None or travel is None:  # The last speed bridges a reset.
            self._earlier = [] if previous is None else [(last, previous)]
            breaks = last.breaks + expected.guessed
            self._points.append(Point(at, expected.metres, last.speed, "estimated", breaks))
            return
        # A counter may show 0 for a while, and then what it would have shown.
        kept = self._earlier[:1] if not travel and self._earlier and self._is_reset_open() else []
        self._resolution.note(travel)
        if self.step_m and not travel and not expected.guessed:
            return  # Only its steps tell a time.
        self._earlier = [*kept, (last, previous)]
        is_from_rest = had_repeats and (not last.speed or at - last.at > LONGEST_STEP_S)
        if had_repeats and (not self.step_m or at - last.at > LONGEST_STEP_S):
            self._points.append(last := last._replace(at=self._heard_at, speed=0.0))
        metres, breaks = last.metres + travel, last.breaks
        if self.step_m and is_from_rest and last.quality == "measured":
            # A coarse counter does not tell where within its step the line set off.
            self._points.append(Point(at, metres, 0.0, "estimated", breaks + 1))
            return
        first = max(0, bisect_left(self._points, at - SPEED_WINDOW_S, key=_time) - 1)
        steps = [each for each in self._points[-4:] if each.breaks == breaks]
        base = steps[0] if self.step_m else self._points[first]
        speed = (metres - base.metres) / (at - base.at)
        is_sure = not (self.step_m or expected.guessed)
        self._points.append(
            Point(at, metres, speed, "measured" if is_sure else "estimated", breaks)
        )

    def _is_reset_open(self) -> bool:
        point, counter = self._earlier[0]
        return (
            counted_travel(self._line, counter, self._counter or 0, self._heard_at - point.at)
            is None
        )

    def _take_back_strays(self, counter: float, at: float) -> None:
        """A reading that was wrong, or held up on its way, shows as a step there and back."""
        last = self._points[-1]
        onward = counted_travel(self._line, self._counter, counter, at - last.at)
        for point, its_counter in self._earlier:
            direct = counted_travel(self._line, its_counter, counter, at - point.at)
            if direct is None or point.at >= last.at or (self.step_m and not direct):
                continue
            there = (self._counter or 0) - its_counter - point.speed * (last.at - point.at)
            back = math.inf if onward is None else onward - point.speed * (at - last.at)
            allowed = self.step_m + allowed_error(self._line, point.speed)
            if (
                abs(there) > allowed
                and abs(back) > allowed - self.step_m / 2
                and (onward is None or there * back < 0)
            ):
                del self._points[bisect_left(self._points, point.at, key=_time) + 1 :]
                self._saved = min(self._saved, len(self._points))
                self._counter, self._heard_at = its_counter, point.at
                return
