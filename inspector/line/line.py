"""Following the product: each frame to its reel and its metre."""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from pydantic import TypeAdapter

from inspector.config import Settings
from inspector.detection.result import Inspection
from inspector.line.camera_reel import CameraReel
from inspector.line.coverage import NO_FRAMES, Coverage, Hole, Trouble
from inspector.line.gaps import GapTracker
from inspector.line.geometry import Optics, Size, Span
from inspector.line.position import Fix, Point
from inspector.line.record import (
    Changes,
    Metres,
    MissedStretch,
    ReelPart,
)
from inspector.line.reels import ReelBook, ReelPeriod
from inspector.line.tracker import News
from inspector.line.travel import Travel
from inspector.line.writer import RecordWriter, draft_key, stored_accounts
from inspector.messages import (
    Alert,
    GapCause,
    Message,
    Result,
    moment,
)

DRAFT_EVERY_S = 1.0
ORIGIN_OPEN_S = 120.0
UNEVEN_FRAMES = 2
"""Cameras on one encoder may differ by so many frames at a reel's ends."""

_BOOK = TypeAdapter(ReelBook)


class Records(Protocol):
    def line_state(self) -> tuple[Mapping[str, str], Iterable[Point]]: ...
    def has_reel(self, reel_id: str, /) -> bool: ...
    def reel_parts(
        self, reel_id: str, only: type[ReelPart] | None, /
    ) -> dict[str, ReelPart] | None: ...
    def frames_since(self, camera: str, reel_id: str, at: float, /) -> tuple[int, float | None]: ...


class Line:
    """For one thread at a time, which shows it each camera's frames in order."""

    def __init__(self, settings: Settings, records: Records, gaps: GapTracker, now: float) -> None:
        assert settings.line
        state, points = records.line_state()
        self._line = settings.line
        self._records, self._gaps = records, gaps
        self._optics = {
            name: Optics(self._line.mounting(camera), camera.roi)
            for name, camera in settings.cameras.items()
        }
        self._travel = Travel(self._line, self._optics, state, points)
        self.positions, self._odometers = self._travel.positions, self._travel.odometers
        self._book = _BOOK.validate_json(state.get("reels", "{}"))
        saved = (each for each in stored_accounts(state) if each.camera in self._optics)
        self._accounts = {(each.reel, each.camera): each for each in saved}
        self._writer = RecordWriter(settings, self._optics, (reel.id for reel in self._book.reels))
        self._heard_at = dict.fromkeys(self._optics, now)
        self._drafted_at = now

    def note_settings(self, settings: Settings) -> None:
        """For any thread: after a reload, for the records of the reels to come."""
        self._writer.note_settings(settings)

    def start_reel(self, reel_id: str, at: float) -> None:
        """Ends the running reel. Like the next it raises `ValueError`, and needs all stored."""
        changed = self._book.start(reel_id, at, self._records.has_reel)
        for reel in changed:
            self._writer.note_reel(reel)
        if len(changed) == 2:
            self._hand_on(changed[0])

    def end_reel(self, at: float) -> None:
        reel = self._book.end(at)
        self._writer.note_reel(reel)
        self._hand_on(reel)

    def reel_at(self, at: float) -> ReelPeriod:
        return self._book.at(at, self._records.has_reel)

    def review(
        self, result: Result, found: Inspection, size: Size | None, lost_before: int, now: float
    ) -> tuple[Result, list[Alert]]:
        """Gives the result its place. `size` is None for a frame that could not be decoded."""
        camera, at = result.camera, result.captured_at.timestamp()
        odometer, optics, reel = self._odometers[camera], self._optics[camera], self.reel_at(at)
        self._heard_at[camera] = now
        self._travel.note_time(at)
        odometer.note_view(size, found.area)
        if odometer.reel != reel.id:  # An outage that spans a reel change must show on both reels.
            if lost_before and odometer.reel and self._line.advance_mm:
                reason = "frames were lost round the change of reel"  # Nobody knows on which.
                self._gaps.begin(camera, GapCause.FRAMES_DROPPED, reason, odometer.at)
            for earlier in self._book.reels:
                if earlier.ended_at is not None and earlier.ended_at <= at and not earlier.complete:
                    self._close(earlier, camera, earlier.ended_at)
        account = self._account(reel, camera, at)
        if self._line.counter_topic and reel.origin_at and at - reel.origin_at < ORIGIN_OPEN_S:
            account.check_origin(self.positions.fix(reel.origin_at))
        # What went before a reel that this frame opens is not that reel's loss.
        outages = self._gaps.outages(camera, odometer.at, at) if reel.started_at < at else []
        look, trouble = self._travel.take_frame(camera, at, reel.id, found, lost_before, outages)
        before = account.metres
        result, hole, news = account.add_frame(result, look, trouble, optics, self._line)
        if change := account.setting_change(result):
            self._writer.note_part(reel.id, result.id, change)
        self._book_step(reel, account, before, hole, news)
        return result, [account.alert(result, *each, optics) for each in news.begun]

    def settle(self, now: float, busy: Collection[str] = (), *, closing: bool = False) -> None:
        """End what no frame will add to. `busy` cameras have frames in the queue."""
        wait_s = self._line.summary_wait_s
        self._heard_at |= dict.fromkeys(busy, now)
        silent = {camera for camera, at in self._heard_at.items() if now - at > wait_s}
        for account in self._accounts.values():
            if (closing or account.camera in silent) and (news := account.end_defects()).ended:
                self._writer.note_account(account, news)
        for reel in list(self._book.reels):
            if reel.ended_at is None or reel.complete:
                continue
            given_up = silent if now - reel.ended_at > wait_s else set()
            done = [n for n, o in self._odometers.items() if o.at >= reel.ended_at or n in given_up]
            for camera in done:
                self._close(reel, camera, reel.ended_at)
            if len(done) == len(self._odometers):
                self._summarise(reel, reel.ended_at)
        if (running := self._book.running) and now - self._drafted_at >= DRAFT_EVERY_S:
            self._drafted_at = now
            for camera in self._optics.keys() - set(busy):
                if camera in silent or self._outage(camera, now):
                    self._draft(running, camera, now)

    def drain(self) -> tuple[Changes, list[Message], dict[str, Metres]]:
        """All since the last call, for one transaction; and the metres that each camera added."""
        changes, messages, metres = self._writer.drain()
        changes.points, counter = self.positions.take_unsaved()
        changes.state |= counter
        if changes.reels:
            changes.state |= self._travel.state() | {"reels": _BOOK.dump_json(self._book).decode()}
        return changes, messages, metres

    def _outage(self, camera: str, before: float) -> Trouble | None:
        return next(iter(self._gaps.outages(camera, self._odometers[camera].at, before)), None)

    def _account(self, reel: ReelPeriod, camera: str, at: float) -> CameraReel:
        """The camera's account of the reel, begun with a frame at this time if it is new."""
        if account := self._accounts.get((reel.id, camera)):
            return account
        odometer = self._odometers[camera]
        first, start = self._travel.fix(camera, at), self._travel.fix(camera, reel.started_at)
        view = self._optics[camera].field(odometer.size, odometer.area)[0]
        # What was in view as the reel began is no miss, unless the first frame was late.
        lead_m = first.distance_from(start)
        is_late = lead_m is not None and lead_m > view.length
        own, own_at = (start, reel.started_at) if is_late else (first, at)
        # Counted frames tell nothing of another camera's.
        origin = own if self._line.advance_mm else reel.anchor(own, own_at)
        if not self._line.topic:
            origin = origin._replace(breaks=own.breaks)
        trouble = NO_FRAMES if is_late or (lead_m is None and not first.guessed) else None
        coverage = Coverage.begun(start, reel.started_at, own, view, trouble)
        account = CameraReel(reel.id, camera, origin, coverage)
        if earlier := self._accounts.get((odometer.reel or "", camera)):
            account.follow(earlier)
        return self._accounts.setdefault((reel.id, camera), account)

    def _end_of(self, account: CameraReel, at: float) -> tuple[Fix, float, Trouble | None]:
        outage = self._outage(account.camera, at)
        if self._line.advance_mm:
            return (
                account.coverage.fix._replace(guessed=bool(outage) or not account.frames),
                at,
                outage,
            )
        return self._travel.fix(account.camera, at), at, outage

    def _close(self, reel: ReelPeriod, camera: str, ended_at: float) -> None:
        account = self._account(reel, camera, reel.started_at)
        if not account.closed:
            before = account.metres
            self._book_step(reel, account, before, *account.close(*self._end_of(account, ended_at)))

    def _draft(self, reel: ReelPeriod, camera: str, now: float) -> None:
        """Store an outage in progress as if the reel ended now."""
        draft = self._account(reel, camera, reel.started_at).draft()
        draft.close(*self._end_of(draft, now))
        self._make_up(draft, now)
        self._writer.note_draft(reel, draft)

    def _make_up(self, account: CameraReel, at: float) -> Hole | None:
        """Where frames are counted, a camera with fewer than another has missed the rest."""
        if not self._line.advance_mm:
            return None
        all_own = (self._accounts.get((account.reel, name)) for name in self._optics)
        most, own = max(a.travel_m for a in all_own if a), account.travel_m
        is_short = most - own > UNEVEN_FRAMES * self._line.advance_mm / 1000 + 1e-3
        return account.make_up(most, at) if is_short else None

    def _hand_on(self, old: ReelPeriod) -> None:
        """A command came late: what was booked from the reel's end on belongs to the next."""
        at = old.ended_at or 0.0
        accounts = [self._accounts.get((old.id, name)) for name in self._optics]
        late = [each for each in accounts if each and each.frames and each.coverage.at >= at]
        if not late:
            return
        new, parts = self.reel_at(at), self._records.reel_parts(old.id, None) or {}
        for account in late:
            camera, coverage = account.camera, account.coverage
            frames, first_m = self._records.frames_since(camera, old.id, at)
            own = {k: p for k, p in parts.items() if p.camera == camera and k != draft_key(camera)}
            if self._line.advance_mm:
                back_m = 0 if first_m is None else account.on_reel(coverage.view.centre) - first_m
                gaps = (
                    p for p in own.values() if isinstance(p, MissedStretch) and p.length_m is None
                )
                breaks = coverage.fix.breaks - any(each.ended_at > moment(at) for each in gaps)
                origin = Fix(coverage.fix.metres - back_m, "measured", breaks)
            else:
                origin = new.anchor(self._travel.fix(camera, at), at)
            later, changed, news = account.split(new.id, origin, at, frames, own)
            self._writer.note_move(account, later, at, changed)
            self._accounts[new.id, camera] = later
            self._odometers[camera].move_to(new.id)
            self._writer.note_account(account, news)
            self._book_step(new, later, later.metres, None, News())
        old.cut_to(max(each.length_m for each in accounts if each))

    def _book_step(
        self, reel: ReelPeriod, account: CameraReel, before: Metres, hole: Hole | None, news: News
    ) -> None:
        camera = account.camera
        if hole:
            span = Span(*map(account.on_reel, hole.span)) if hole.span else None
            self._gaps.add_missed(camera, hole, reel.id, span)
        reel.extend_to(account.length_m, reopened=not account.closed)
        self._writer.note_metres(camera, before, account.metres)
        self._writer.note_reel(reel)
        self._writer.note_account(account, news)

    def _summarise(self, reel: ReelPeriod, ended_at: float) -> None:
        accounts = [self._accounts[reel.id, camera] for camera in self._optics]
        for account in accounts:
            before = account.metres
            self._book_step(reel, account, before, self._make_up(account, ended_at), News())
        self._writer.summarise(reel, accounts, self._records.reel_parts(reel.id, MissedStretch))
        for old in self._book.complete(reel):
            self._writer.forget(old.id)
            for camera in self._optics:
                self._accounts.pop((old.id, camera), None)
