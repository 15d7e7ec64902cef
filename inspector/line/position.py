"""How far the product had travelled at a given time, from a PLC's readings."""

import json
import math
import time
from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter
from threading import Condition
from typing import NamedTuple

from inspector.config.line import LineSettings
from inspector.messages import PositionQuality

MAX_POINTS = 100_000
MAX_PAYLOAD_BYTES = 65_536
MAX_CLOCK_LEAD_S = 5.0
SPEED_WINDOW_S = 0.2
"""Readings arrive with jitter, so a counter's speed is taken over at least this long."""
READING_WAIT_S = 1.0
STANDING_M_S = 0.001
LEAST_RESET_M = 0.05

_time = attrgetter("at")


class Fix(NamedTuple):
    metres: float
    quality: PositionQuality
    breaks: int = 0
    """How often track was lost until then."""
    guessed: bool = False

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


class PositionLog:
    """For any thread. An odometer that goes on through a counter's resets and wraps."""

    def __init__(
        self, line: LineSettings, points: Iterable[Point] = (), counter: str | None = None
    ) -> None:
        self.topic = line.topic
        self._line = line
        self._points = list(points)
        self._counter: float | None = json.loads(counter or "null")
        self._unsaved: list[Point] = []
        self._changed = Condition()

    def note_reading(self, payload: bytes, arrived: float) -> None:
        """Raises `ValueError`."""
        self.note(*parse_reading(payload, arrived, self._line))

    def note(self, value: float, at: float) -> None:
        """Raises `ValueError` for a speed that cannot be."""
        scaled = value * self._line.scale
        if self._line.speed_topic and abs(scaled) > self._line.max_speed_m_min:
            raise ValueError(f"{scaled:g} m/min is above line.max_speed_m_min")
        with self._changed:
            if self._points and at <= self._points[-1].at:
                if self._line.time_key:
                    return  # A repeat.
                at = self._points[-1].at + 1e-6
            point = (
                self._sped(scaled / 60, at) if self._line.speed_topic else self._counted(scaled, at)
            )
            self._points.append(point)
            self._unsaved.append(point)
            if len(self._points) > 1.1 * MAX_POINTS:
                del self._points[:-MAX_POINTS], self._unsaved[:-MAX_POINTS]
            self._changed.notify_all()

    def take_unsaved(self) -> tuple[list[Point], str]:
        """The new points, and the counter at the last of them."""
        with self._changed:
            unsaved, self._unsaved = self._unsaved, []
            return unsaved, json.dumps(self._counter)

    def fix(self, at: float) -> Fix:
        with self._changed:
            points = self._points
            if not points:
                return Fix(0.0, "unknown", guessed=True)
            index = bisect_left(points, at, key=_time)
            if index == len(points):
                return self._beyond(points[-1], at)
            after = points[index]
            if at == after.at:
                return Fix(after.metres, "measured", after.breaks)
            if index == 0:
                if after.at - at > self._line.stale_s:
                    return Fix(after.metres, "unknown", after.breaks, guessed=True)
                return self._beyond(after, at)._replace(quality="estimated")
            before = points[index - 1]
        share = (at - before.at) / (after.at - before.at)
        metres = before.metres + share * (after.metres - before.metres)
        return Fix(metres, after.quality, before.breaks, guessed=after.breaks != before.breaks)

    def wait_for(self, at: float) -> None:
        """A frame between two counter readings is placed well also while the speed changes."""
        left_s = READING_WAIT_S - (time.time() - at)
        with self._changed:
            is_heard = self._points and at - self._points[-1].at < self._line.stale_s
            if self._line.counter_topic and is_heard and 0 < left_s <= READING_WAIT_S:
                self._changed.wait_for(lambda: self._points[-1].at >= at, left_s)

    def is_standing(self, now: float) -> bool:
        with self._changed:
            if not self._points or now - self._points[-1].at > self._line.stale_s:
                return False
            return abs(self._points[-1].speed) < STANDING_M_S

    def _beyond(self, point: Point, at: float) -> Fix:
        stale = at - point.at > self._line.stale_s
        metres = point.metres + point.speed * (at - point.at)
        return Fix(metres, "estimated" if stale else "measured", point.breaks, guessed=stale)

    def _sped(self, speed: float, at: float) -> Point:
        if not self._points:
            return Point(at, 0.0, speed, "measured", 0)
        fix = self._beyond(self._points[-1], at)
        return Point(at, fix.metres, speed, fix.quality, fix.breaks + fix.guessed)

    def _counted(self, counter: float, at: float) -> Point:
        previous, self._counter = self._counter, counter
        if not self._points:
            return Point(at, 0.0, 0.0, "measured", 0)
        last = self._points[-1]
        expected = self._beyond(last, at)
        step = None if previous is None else self._step(previous, counter, last, at)
        if step is None:  # The last speed bridges a reset.
            return Point(
                at, expected.metres, last.speed, "estimated", last.breaks + expected.guessed
            )
        metres = last.metres + step
        base = self._points[max(0, bisect_left(self._points, at - SPEED_WINDOW_S, key=_time) - 1)]
        speed = (metres - base.metres) / (at - base.at)
        return Point(at, metres, speed, expected.quality, last.breaks)

    def _step(self, previous: float, counter: float, last: Point, at: float) -> float | None:
        """The travel between two readings; None if the counter does not tell."""
        seconds = at - last.at
        reach = self._line.max_speed_m_min / 60 * max(seconds, SPEED_WINDOW_S)
        step, after_silence = counter - previous, seconds > self._line.stale_s
        if self._line.counter_wrap:
            period = self._line.counter_wrap * self._line.scale
            if after_silence and reach > period:
                return None  # It may have gone round any number of times.
            wrapped = math.remainder(step, period)
            if wrapped != step and abs(wrapped) <= reach:
                return wrapped
        was_reset = step < -LEAST_RESET_M and (after_silence or 0 <= counter < -step)
        return None if was_reset or abs(step) > reach else step
