"""What is yet to be stored and said about the reels."""

from collections.abc import Iterable, Mapping

from pydantic import TypeAdapter

from inspector.config import Settings
from inspector.line.camera_reel import CameraReel
from inspector.line.geometry import Optics
from inspector.line.record import (
    CameraRecord,
    Changes,
    Metres,
    MissedStretch,
    Move,
    ReelDefect,
    ReelPart,
    ReelRecord,
)
from inspector.line.reels import ReelPeriod
from inspector.line.tracker import News
from inspector.messages import CameraTotals, DefectEnd, Message, ReelSummary, id_from, moment

_ACCOUNT = TypeAdapter(CameraReel)
_ACCOUNT_KEY = "sweep/"  # As schema 1 spells it.


def stored_accounts(state: Mapping[str, str]) -> list[CameraReel]:
    return [_ACCOUNT.validate_json(state[key]) for key in state if key.startswith(_ACCOUNT_KEY)]


def draft_key(camera: str) -> str:
    """Of the missed stretch that is still growing."""
    return f"{camera}/open"


class RecordWriter:
    def __init__(
        self, settings: Settings, optics: Mapping[str, Optics], reels: Iterable[str]
    ) -> None:
        """`reels` are those that the store already has."""
        self._settings, self._optics = settings, optics
        self._listed = set(reels)
        self._drafts = {(reel, camera): 0.0 for reel in self._listed for camera in optics}
        """The accounts whose stored record may show an outage in progress, and how far it goes."""
        self._begin()

    def note_settings(self, settings: Settings) -> None:
        self._settings = settings

    def note_reel(self, reel: ReelPeriod) -> None:
        self._reels[reel.id] = reel

    def note_part(self, reel: str, key: str, part: ReelPart) -> None:
        self._changes.parts[reel, key] = part

    def note_metres(self, camera: str, before: Metres, after: Metres) -> None:
        steps = zip(self._metres.get(camera, Metres()), after, before, strict=True)
        self._metres[camera] = Metres(*(total + (new - old) for total, new, old in steps))

    def note_account(self, account: CameraReel, news: News) -> None:
        reel, camera, parts = account.reel, account.camera, self._changes.parts
        self._accounts[reel, camera] = account
        if self._drafts.pop((reel, camera), None) is not None:
            parts[reel, draft_key(camera)] = None
        if stretch := account.latest_stretch():
            parts[reel, f"{camera}/{account.coverage.stretches}"] = stretch
        for track in news.changed:
            parts[reel, track.id] = account.defect(track)
        self._messages += [self._end(reel, account.defect(each)) for each in news.ended]

    def note_draft(self, reel: ReelPeriod, draft: CameraReel) -> None:
        """An account as if its reel ended now. The next real one replaces it."""
        if stretch := draft.latest_stretch():
            self._drafts[reel.id, draft.camera], self._reels[reel.id] = draft.length_m, reel
            self.note_part(reel.id, draft_key(draft.camera), stretch)
            self.note_part(reel.id, draft.camera, draft.record(self._optics[draft.camera]))

    def note_move(
        self,
        old: CameraReel,
        new: CameraReel,
        at: float,
        parts: Mapping[tuple[str, str], ReelPart | None],
    ) -> None:
        """Subscribers learn of a moved defect from its end."""
        moved = [part for part in parts.values() if isinstance(part, ReelDefect)]
        shift_m, ids = old.on_reel(new.origin.metres), [each.id for each in moved]
        self._changes.parts |= parts
        self._changes.moves.append(Move(old.camera, at, old.reel, new.reel, shift_m, ids))
        self._messages += [self._end(new.reel, d) for d in moved if not new.tracker.is_open(d.id)]

    def summarise(
        self, reel: ReelPeriod, accounts: list[CameraReel], missed: Mapping[str, ReelPart] | None
    ) -> None:
        """`missed` are the reel's stored stretches, if the store can tell."""
        records = [account.record(self._optics[account.camera]) for account in accounts]
        latest = {key: part for (id_, key), part in self._changes.parts.items() if id_ == reel.id}
        stretches = [
            p for p in {**(missed or {}), **latest}.values() if isinstance(p, MissedStretch)
        ]
        whole, shared = (
            self._head(reel).with_parts([*records, *stretches]),
            set(CameraTotals.model_fields),
        )
        self._messages.append(
            ReelSummary(
                **whole.model_dump(
                    include={"station", "reel", "started_at", "ended_at", "length_m"}
                ),
                inspected_m=None if missed is None else whole.inspected_m,
                defects=sum(account.defects for account in accounts),
                cameras={
                    record.camera: CameraTotals(
                        **record.model_dump(include=shared), defects=account.defects
                    )
                    for record, account in zip(records, accounts, strict=True)
                },
            )
        )

    def forget(self, reel: str) -> None:
        """Its record stays, but no frame can add to it."""
        self._listed.discard(reel)
        for camera in self._optics:
            self._drafts.pop((reel, camera), None)
            self._changes.state[_key_of(reel, camera)] = None

    def drain(self) -> tuple[Changes, list[Message], dict[str, Metres]]:
        changes, messages, metres = self._changes, self._messages, self._metres
        for reel in self._reels.values():
            changes.reels[reel.id] = self._head(reel)
        for key, account in self._accounts.items():
            changes.state.setdefault(_key_of(*key), _ACCOUNT.dump_json(account).decode())
            if key not in self._drafts:
                changes.parts[key] = account.record(self._optics[account.camera])
        self._begin()
        return changes, messages, metres

    def _begin(self) -> None:
        self._changes = Changes()
        self._messages: list[Message] = []
        self._metres: dict[str, Metres] = {}
        self._reels: dict[str, ReelPeriod] = {}
        self._accounts: dict[tuple[str, str], CameraReel] = {}

    def _end(self, reel: str, defect: ReelDefect) -> DefectEnd:
        return DefectEnd(
            id=id_from(defect.id, defect.start_m, defect.end_m),
            station=self._settings.station,
            reel=reel,
            alert_id=defect.id,
            **defect.model_dump(exclude={"id", "frame", "captured_at", "thumbnail"}),
        )

    def _head(self, reel: ReelPeriod) -> ReelRecord:
        if reel.id not in self._listed:  # A camera that never delivers is listed too.
            self._listed.add(reel.id)
            for name in self._optics:
                self._changes.parts.setdefault((reel.id, name), CameraRecord(camera=name))
        used = {"recipe", "cameras", "algorithm", "detection", "line"}
        return ReelRecord(
            reel=reel.id,
            station=self._settings.station,
            started_at=moment(reel.started_at),
            ended_at=None if reel.ended_at is None else moment(reel.ended_at),
            complete=reel.complete,
            length_m=max(reel.length_m, *(self._drafts.get((reel.id, n), 0) for n in self._optics)),
            settings=self._settings.model_dump(mode="json", include=used),
        )


def _key_of(reel: str, camera: str) -> str:
    return f"{_ACCOUNT_KEY}{camera}/{reel}"
