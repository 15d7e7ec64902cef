"""Following the product: each frame to its reel and its metre."""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from pydantic import TypeAdapter

from inspector.config import Settings
from inspector.line.camera_reel import CameraReel
from inspector.line.coverage import Coverage, Hole
from inspector.line.gaps import GapTracker
from inspector.line.geometry import Optics, Size, Span
from inspector.line.odometer import Odometer
from inspector.line.position import Fix, Point, PositionLog
from inspector.line.record import CameraRecord, Changes, Metres, ReelRecord
from inspector.line.reels import ReelBook, ReelPeriod
from inspector.line.tracker import News
from inspector.messages import (
    Alert,
    CameraTotals,
    DefectEnd,
    GapCause,
    Message,
    ReelSummary,
    Result,
    id_from,
    moment,
)

_BOOK = TypeAdapter(ReelBook)
_ODOMETERS = TypeAdapter(dict[str, Odometer])
_ACCOUNT = TypeAdapter(CameraReel)
_ACCOUNT_KEY = "sweep/"  # As schema 1 spells it.


class Records(Protocol):
    def line_state(self) -> tuple[Mapping[str, str], Iterable[Point]]: ...
    def has_reel(self, reel_id: str, /) -> bool: ...


class Line:
    """For one thread at a time, which shows it each camera's frames in order."""

    def __init__(
        self,
        settings: Settings,
        records: Records,
        gaps: GapTracker,
        live: Collection[str],
        now: float,
    ) -> None:
        assert settings.line
        state, points = records.line_state()
        self._settings, self._line = settings, settings.line
        self._records, self._gaps, self._live_cameras = records, gaps, live
        self._optics = {
            name: Optics(self._line.mounting(camera), camera.roi)
            for name, camera in settings.cameras.items()
        }
        self.positions = PositionLog(self._line, points, state.get("counter"))
        self._book = _BOOK.validate_json(state.get("reels", "{}"))
        odometers = _ODOMETERS.validate_json(state.get("odometers", "{}"))
        self._odometers = {name: odometers.get(name, Odometer()) for name in self._optics}
        saved = (
            _ACCOUNT.validate_json(state[key]) for key in state if key.startswith(_ACCOUNT_KEY)
        )
        self._accounts = {(a.reel, a.camera): a for a in saved if a.camera in self._optics}
        self._heard_at = dict.fromkeys(self._optics, now)
        self._listed = {reel.id for reel in self._book.reels}
        self._forget_changes()

    def note_settings(self, settings: Settings) -> None:
        """For any thread: after a reload, for the records of the reels to come."""
        self._settings = settings

    def start_reel(self, reel_id: str, at: float) -> None:
        """Ends the running reel. Raises `ValueError`, as does the next."""
        self._reels |= {r.id: r for r in self._book.start(reel_id, at, self._records.has_reel)}

    def end_reel(self, at: float) -> None:
        reel = self._book.end(at)
        self._reels[reel.id] = reel

    def reel_at(self, at: float) -> ReelPeriod:
        return self._book.at(at, self._records.has_reel)

    def review(
        self, result: Result, size: Size | None, lost_before: int, now: float
    ) -> tuple[Result, list[Alert]]:
        """Gives the result its place. `size` is None for a frame that could not be decoded."""
        camera, at, line = result.camera, result.captured_at.timestamp(), self._line
        odometer, optics, reel = self._odometers[camera], self._optics[camera], self.reel_at(at)
        self._heard_at[camera], size = now, size or odometer.size
        if odometer.reel != reel.id:  # An outage that spans a reel change must show on both reels.
            for earlier in self._book.reels:
                if earlier.ended_at is not None and earlier.ended_at <= at and not earlier.complete:
                    self._close(earlier, camera, earlier.ended_at)
        account = self._account(reel, camera, at, size)
        outages = self._gaps.outages(camera, odometer.at, at)
        is_live = camera in self._live_cameras
        if is_live and outages and (line.advance_mm or GapCause.DAEMON_DOWN in outages):
            odometer.lose_track()
        fix = odometer.count_frame(line, self.positions, at, lost_before, reel.id, size)
        trouble = outages[0] if outages else GapCause.FRAMES_DROPPED if lost_before else None
        before = account.metres
        result, hole, news = account.add_frame(result, fix, size, trouble, optics, line)
        self._book_step(reel, account, before, hole, news)
        return result, [account.alert(result, *each, optics) for each in news.begun]

    def settle(self, now: float, busy: Collection[str] = (), *, closing: bool = False) -> None:
        """End what no frame will add to. `busy` cameras have frames in the queue."""
        wait_s = self._line.summary_wait_s
        self._heard_at |= dict.fromkeys(busy, now)
        silent = {camera for camera, at in self._heard_at.items() if now - at > wait_s}
        for account in self._accounts.values():
            if (closing or account.camera in silent) and (news := account.end_defects()).ended:
                self._note(account, news)
        for reel in list(self._book.reels):
            if reel.ended_at is None or reel.complete:
                continue
            given_up = silent if now - reel.ended_at > wait_s else set()
            done = [n for n, o in self._odometers.items() if o.at >= reel.ended_at or n in given_up]
            for camera in done:
                self._close(reel, camera, reel.ended_at)
            if len(done) == len(self._odometers):
                self._summarise(reel, reel.ended_at)

    def drain(self) -> tuple[Changes, list[Message], dict[str, Metres]]:
        """All since the last call, for one transaction; and the metres that each camera added."""
        changes, messages, metres = self._changes, self._messages, self._metres
        for reel in self._reels.values():
            changes.reels[reel.id] = self._head(reel)
        for key, account in self._touched.items():
            changes.state.setdefault(_key_of(*key), _ACCOUNT.dump_json(account).decode())
            changes.parts[key] = account.record(self._optics[account.camera])
        if self._reels:
            changes.state["reels"] = _BOOK.dump_json(self._book).decode()
            changes.state["odometers"] = _ODOMETERS.dump_json(self._odometers).decode()
        changes.points, counter = self.positions.take_unsaved()
        if changes.points:
            changes.state["counter"] = counter
        self._forget_changes()
        return changes, messages, metres

    def _forget_changes(self) -> None:
        self._changes = Changes()
        self._messages: list[Message] = []
        self._metres: dict[str, Metres] = {}
        self._reels: dict[str, ReelPeriod] = {}
        self._touched: dict[tuple[str, str], CameraReel] = {}

    def _fix(self, camera: str, at: float) -> Fix:
        return self._odometers[camera].fix(self._line, self.positions, at)

    def _account(self, reel: ReelPeriod, camera: str, at: float, size: Size) -> CameraReel:
        """The camera's account of the reel, begun with a frame at this time if it is new."""
        if account := self._accounts.get((reel.id, camera)):
            return account
        first, start = self._fix(camera, at), self._fix(camera, reel.started_at)
        # Counted frames tell nothing of another camera's.
        origin = first if self._line.advance_mm else reel.anchor(first)
        if not self._line.topic:
            origin = origin._replace(breaks=first.breaks)
        coverage = Coverage.begun(
            start, reel.started_at, first, self._optics[camera].field(size)[0]
        )
        account = self._accounts[reel.id, camera] = CameraReel(reel.id, camera, origin, coverage)
        if earlier := self._accounts.get((self._odometers[camera].reel or "", camera)):
            account.follow(earlier)
        return account

    def _close(self, reel: ReelPeriod, camera: str, ended_at: float) -> None:
        odometer = self._odometers[camera]
        account = self._account(reel, camera, reel.started_at, odometer.size)
        if account.closed:
            return
        outage = next(iter(self._gaps.outages(camera, odometer.at, ended_at)), None)
        fix, before = self._fix(camera, ended_at), account.metres
        if self._line.advance_mm:
            unseen = not account.frames or (bool(outage) and camera in self._live_cameras)
            fix = account.coverage.fix._replace(guessed=unseen)
        self._book_step(reel, account, before, *account.close(fix, ended_at, outage))

    def _book_step(
        self, reel: ReelPeriod, account: CameraReel, before: Metres, hole: Hole | None, news: News
    ) -> None:
        camera = account.camera
        if hole:
            span = Span(*map(account.on_reel, hole.span)) if hole.span else None
            self._gaps.add_missed(camera, hole.cause, hole.since, hole.until, reel.id, span)
        steps = zip(self._metres.get(camera, Metres()), account.metres, before, strict=True)
        self._metres[camera] = Metres(*(total + (new - old) for total, new, old in steps))
        reel.extend_to(account.length_m, reopened=not account.closed)
        self._reels[reel.id] = reel
        self._note(account, news)

    def _note(self, account: CameraReel, news: News) -> None:
        self._touched[account.reel, account.camera] = account
        parts = self._changes.parts
        if stretch := account.latest_stretch():
            parts[account.reel, f"{account.camera}/{account.coverage.stretches}"] = stretch
        for track in news.changed:
            parts[account.reel, track.id] = account.defect(track)
        for defect in map(account.defect, news.ended):
            self._messages.append(
                DefectEnd(
                    id=id_from(defect.id, defect.start_m, defect.end_m),
                    station=self._settings.station,
                    reel=account.reel,
                    alert_id=defect.id,
                    **defect.model_dump(exclude={"id", "frame", "captured_at", "thumbnail"}),
                )
            )

    def _summarise(self, reel: ReelPeriod, ended_at: float) -> None:
        cameras, self._reels[reel.id] = {}, reel
        for camera, optics in self._optics.items():
            account = self._accounts[reel.id, camera]
            totals = account.record(optics).model_dump(include=set(CameraTotals.model_fields))
            cameras[camera] = CameraTotals(**totals, defects=account.defects)
        self._messages.append(
            ReelSummary(
                station=self._settings.station,
                reel=reel.id,
                started_at=moment(reel.started_at),
                ended_at=moment(ended_at),
                length_m=reel.length_m,
                defects=sum(each.defects for each in cameras.values()),
                cameras=cameras,
            )
        )
        for old in self._book.complete(reel):
            self._listed.discard(old.id)
            for camera in self._optics:
                self._accounts.pop((old.id, camera), None)
                self._changes.state[_key_of(old.id, camera)] = None

    def _head(self, reel: ReelPeriod) -> ReelRecord:
        if reel.id not in self._listed:  # A camera that never delivers is listed too.
            self._listed.add(reel.id)
            self._changes.parts |= {(reel.id, n): CameraRecord(camera=n) for n in self._optics}
        used = {"recipe", "cameras", "algorithm", "detection", "line"}
        return ReelRecord(
            reel=reel.id,
            station=self._settings.station,
            started_at=moment(reel.started_at),
            ended_at=None if reel.ended_at is None else moment(reel.ended_at),
            complete=reel.complete,
            length_m=reel.length_m,
            settings=self._settings.model_dump(mode="json", include=used),
        )


def _key_of(reel: str, camera: str) -> str:
    return f"{_ACCOUNT_KEY}{camera}/{reel}"
