"""Where each camera's frames lie along the line, with the position held against the pictures."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping

from pydantic import TypeAdapter

from inspector.config.line import LineSettings
from inspector.detection.result import Inspection, Verdict
from inspector.line.camera_reel import Look
from inspector.line.coverage import NO_FRAMES, STUCK, Trouble
from inspector.line.odometer import STILL_M, Odometer
from inspector.line.position import Fix, Point, PositionLog
from inspector.line.standstill import Standstill
from inspector.line.steady import SteadyTravel
from inspector.messages import GapCause

KEPT_TIMES = 20_000
SILENT_S, SILENT_FRAMES = 0.5, 3
"""Cameras on one encoder take their frames together. One that sits out so many has lost them."""

_ODOMETERS = TypeAdapter(dict[str, Odometer])
_STEADY = TypeAdapter(SteadyTravel)


class Travel:
    """For one thread at a time."""

    def __init__(
        self,
        line: LineSettings,
        cameras: Collection[str],
        state: Mapping[str, str],
        points: Iterable[Point],
    ) -> None:
        self._line = line
        self.positions = PositionLog(line, points, state)
        saved = _ODOMETERS.validate_json(state.get("odometers", "{}"))
        self.odometers = {name: saved.get(name, Odometer()) for name in cameras}
        self._steady = _STEADY.validate_json(state.get("steady", "{}"))
        self._standstills: dict[str, Standstill] = {}
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=KEPT_TIMES))

    def state(self) -> dict[str, str]:
        return {
            "odometers": _ODOMETERS.dump_json(self.odometers).decode(),
            "steady": _STEADY.dump_json(self._steady).decode(),
        }

    def fix(self, camera: str, at: float) -> Fix:
        if speed := self._line.speed_m_min:
            return self.odometers[camera].own_fix(self._line, self._steady.fix(at, speed / 60))
        return self.odometers[camera].own_fix(self._line, self.positions.fix(at))

    def note_time(self, at: float) -> None:
        """Of a frame, before anything is asked about it."""
        if self._line.speed_m_min:
            self._steady.note_frame(at)

    def take_frame(
        self,
        camera: str,
        at: float,
        reel: str,
        found: Inspection,
        lost: int,
        outages: list[Trouble],
    ) -> tuple[Look, Trouble | None]:
        """Its place, and why product before it may have gone unseen."""
        line, odometer = self._line, self.odometers[camera]
        trouble = outages[0] if outages else None
        if line.advance_mm and self._sat_out(camera, at) and not (trouble or lost):
            trouble = NO_FRAMES
        if (line.advance_mm and trouble) or any(o.cause is GapCause.DAEMON_DOWN for o in outages):
            odometer.lose_track()
        odometer.skip(lost)
        fix = self.fix(camera, at)
        if (step_m := self.positions.step_m) and odometer.reel and not fix.guessed:
            if (
                not (smoothed := odometer.smoothed(fix, at, step_m))
                and at - odometer.at < line.stale_s
            ):
                odometer.distrust(None)
            fix = smoothed or self.fix(camera, at)
        if line.topic and not fix.guessed and self._is_belied(camera, fix, found):
            for each in self.odometers.values():
                each.distrust(self.positions.fix(at).metres)
            fix = self.fix(camera, at)
        if fix.quality == "measured" and self._standstills.get(camera, Standstill()).is_in_doubt:
            fix = fix._replace(quality="estimated")
        is_stuck = odometer.is_stuck(fix)
        was_stuck = odometer.is_stuck(fix._replace(metres=odometer.metres))
        odometer.count_frame(fix, at, reel)
        if lost and not trouble:
            trouble = Trouble(GapCause.FRAMES_DROPPED, "frames were dropped, or lost on the way")
        look = Look(fix, odometer.size, odometer.area, is_stuck)
        return look, trouble or (STUCK if is_stuck or was_stuck else None)

    def _is_belied(self, camera: str, fix: Fix, found: Inspection) -> bool:
        has_moved = abs(fix.metres - self.odometers[camera].metres) >= STILL_M
        if has_moved or camera not in self._standstills:
            self._standstills[camera] = Standstill()
        if found.verdict is Verdict.NOT_INSPECTED:
            return False
        return self._standstills[camera].is_belied(found.regions, found.pattern)

    def _sat_out(self, camera: str, at: float) -> bool:
        last = self._times[camera][-1] if self._times[camera] else at
        self._times[camera].append(at)
        return at - last > SILENT_S and any(
            bisect_left(times, at) - bisect_right(times, last) > SILENT_FRAMES
            for times in self._times.values()
        )
