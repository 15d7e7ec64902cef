"""The line's state, and what is yet to be stored and said about it."""

import json
from collections.abc import Iterable, Mapping

from pydantic import TypeAdapter

from inspector.config import Settings
from inspector.config.line import LineSettings
from inspector.line.changes import Changes
from inspector.line.geometry import Optics
from inspector.line.odometer import Odometer
from inspector.line.position import Point, PositionLog
from inspector.line.record import CameraRecord, ReelRecord
from inspector.line.reels import Reel, ReelBook
from inspector.line.sweep import Sweep, moment
from inspector.line.tracker import News
from inspector.messages import CameraTotals, DefectEnd, Message, ReelSummary, id_from

_BOOK = TypeAdapter(ReelBook)
_ODOMETERS = TypeAdapter(dict[str, Odometer])
_SWEEP = TypeAdapter(Sweep)


def _sweep_key(reel: str, camera: str) -> str:
    return f"sweep/{camera}/{reel}"


class Ledger:
    def __init__(
        self,
        settings: Settings,
        line: LineSettings,
        state: Mapping[str, str],
        points: Iterable[Point],
    ) -> None:
        self.settings = settings
        """Those that a new reel's record names."""
        self.optics = {
            name: Optics(line.mounting(camera), camera.roi)
            for name, camera in settings.cameras.items()
        }
        self.log = PositionLog(line, points, json.loads(state.get("counter", "null")))
        self.book = _BOOK.validate_json(state.get("reels", "{}"))
        odometers = _ODOMETERS.validate_json(state.get("odometers", "{}"))
        self.odometers = {name: odometers.get(name, Odometer()) for name in self.optics}
        sweeps = (
            _SWEEP.validate_json(text) for key, text in state.items() if key.startswith("sweep/")
        )
        self.sweeps = {
            (each.reel, each.camera): each for each in sweeps if each.camera in self.optics
        }
        for sweep in self.sweeps.values():
            sweep.tracker.tolerance_m, sweep.tracker.repeat_m = (
                line.tolerance_mm / 1000,
                line.repeat_m,
            )
        self._changes = Changes()
        self._letters: list[Message] = []
        self._touched_reels: dict[str, Reel] = {}
        self._touched_sweeps: dict[tuple[str, str], Sweep] = {}
        self._headed = {reel.id for reel in self.book.reels}

    def touch_reel(self, reel: Reel) -> None:
        self._touched_reels[reel.id] = reel

    def touch(self, sweep: Sweep, news: News | None = None) -> None:
        """Note that the sweep has changed."""
        self._touched_sweeps[sweep.reel, sweep.camera] = sweep
        parts = self._changes.parts
        if stretch := sweep.latest_stretch():
            parts[sweep.reel, f"{sweep.camera}/{sweep.coverage.stretches}"] = stretch
        for track in news.changed if news else ():
            parts[sweep.reel, track.id] = sweep.defect(track)
        for track in news.ended if news else ():
            defect = sweep.defect(track)
            facts = defect.model_dump(exclude={"id", "frame", "captured_at", "thumbnail"})
            self._letters.append(
                DefectEnd(
                    id=id_from(track.id, defect.start_m, defect.end_m),
                    station=self.settings.station,
                    reel=sweep.reel,
                    alert_id=track.id,
                    **facts,
                )
            )

    def summarise(self, reel: Reel, ended_at: float) -> None:
        reel.complete = True
        self.touch_reel(reel)
        cameras = {}
        for camera, optics in self.optics.items():
            sweep = self.sweeps[reel.id, camera]
            totals = sweep.record(optics).model_dump(include=set(CameraTotals.model_fields))
            cameras[camera] = CameraTotals(**totals, defects=sweep.defects)
        self._letters.append(
            ReelSummary(
                station=self.settings.station,
                reel=reel.id,
                started_at=moment(reel.started_at),
                ended_at=moment(ended_at),
                length_m=reel.length_m,
                defects=sum(each.defects for each in cameras.values()),
                cameras=cameras,
            )
        )
        for old in self.book.forget_old():
            self._headed.discard(old.id)
            for camera in self.optics:
                self.sweeps.pop((old.id, camera), None)
                self._changes.state[_sweep_key(old.id, camera)] = None

    def drain(self) -> tuple[Changes, list[Message]]:
        """All since the last call, for one transaction."""
        changes, letters = self._changes, self._letters
        for reel in self._touched_reels.values():
            changes.reels[reel.id] = self._head(reel, changes)
        for (reel_id, camera), sweep in self._touched_sweeps.items():
            changes.state.setdefault(_sweep_key(reel_id, camera), _SWEEP.dump_json(sweep).decode())
            changes.parts[reel_id, camera] = sweep.record(self.optics[camera])
        if self._touched_reels:
            changes.state["reels"] = _BOOK.dump_json(self.book).decode()
            changes.state["odometers"] = _ODOMETERS.dump_json(self.odometers).decode()
        changes.points, counter = self.log.take_unsaved()
        if changes.points:
            changes.state["counter"] = json.dumps(counter)
        self._changes, self._letters = Changes(), []
        self._touched_reels, self._touched_sweeps = {}, {}
        return changes, letters

    def _head(self, reel: Reel, changes: Changes) -> ReelRecord:
        if reel.id not in self._headed:  # A camera that never delivers is listed too.
            self._headed.add(reel.id)
            changes.parts |= {(reel.id, name): CameraRecord(camera=name) for name in self.optics}
        used = {"recipe", "cameras", "algorithm", "detection", "line"}
        return ReelRecord(
            reel=reel.id,
            station=self.settings.station,
            started_at=moment(reel.started_at),
            ended_at=None if reel.ended_at is None else moment(reel.ended_at),
            complete=reel.complete,
            length_m=reel.length_m,
            settings=self.settings.model_dump(mode="json", include=used),
        )
