"""The SQLite file: results, alerts, gaps, the outbox, and what cameras must remember."""

import fcntl
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self, TextIO

from inspector.line.position import MAX_POINTS, Point
from inspector.line.record import Changes, ReelPart
from inspector.messages import Alert, Gap, Message, Result
from inspector.sources.protocol import FileMark
from inspector.store import recovery
from inspector.store.done_files import DoneFiles
from inspector.store.line_tables import frames_since, read_parts, read_state, write_changes
from inspector.store.schema import DATABASE_NAME, migrate
from inspector.system.errors import SettingsError

log = logging.getLogger(__name__)


class StoreError(Exception):
    """The file cannot be read or written: a full or failing disk, most likely."""


class Unsent(NamedTuple):
    """A message that waits for the broker's acknowledgement."""

    number: int
    topic: str
    payload: str
    queued_at: float


@dataclass
class Batch:
    """What one transaction holds."""

    results: list[Result] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    """Kept for good, and put in the outbox in this order."""
    thumbnails: dict[str, bytes | None] = field(default_factory=dict)
    """By the id of their alert."""
    done: list[tuple[str, FileMark]] = field(default_factory=list)
    """Cameras and their finished files."""
    last_frames: dict[str, float] = field(default_factory=dict)
    """When each live camera's newest frame was captured."""
    open_gaps: list[Gap] = field(default_factory=list)
    """All of them, as they stand at the end of this batch."""
    line: Changes = field(default_factory=Changes)
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not self.line and not (
            self.results or self.messages or self.done or self.last_frames or self.after_commit
        )

    def extend(self, later: Self) -> None:
        self.results += later.results
        self.messages += later.messages
        self.thumbnails |= later.thumbnails
        self.done += later.done
        self.last_frames |= later.last_frames
        self.open_gaps = later.open_gaps
        self.line.extend(later.line)
        self.after_commit += later.after_commit


class Store:
    """Safe to share between threads. Holds the state folder against a second daemon."""

    def __init__(self, state_dir: Path) -> None:
        self._lock = Lock()
        self._path = state_dir / DATABASE_NAME
        self.problem: str | None = None
        """Why the latest batch could not be recorded."""
        self.incidents: list[str] = []
        """How the file was lost or damaged, each time that it has been rebuilt."""
        self._identity: tuple[int, ...] | None = None
        self.token = ""
        """Random, and fixed for the life of the state folder."""
        self.pending = self._last_number = 0
        """How many messages are in the outbox, and the number of the last to leave it."""
        with ExitStack() as stack:
            try:
                self._guard = self._claim_folder()
                stack.callback(lambda: self._guard.close())
                self._db = self._connect()
                stack.callback(lambda: self._db.close())
                self._take_up() if recovery.is_sound(self._db) else self._rebuild("damaged")
            except BlockingIOError:
                raise SettingsError(f"state_dir: another daemon is using {state_dir}") from None
            except (OSError, sqlite3.Error) as error:
                raise SettingsError(f"state_dir: cannot use {state_dir}: {error}") from None
            self._resources = stack.pop_all()

    def close(self) -> None:
        with suppress(StoreError):
            self.check_file()
        with self._lock:
            self._resources.close()
            self._identity = None

    @contextmanager
    def access(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db
            except (OSError, sqlite3.Error) as error:
                if isinstance(error, sqlite3.Error) and recovery.is_damage(error):
                    with suppress(OSError, sqlite3.Error):
                        self._rebuild("damaged")
                raise StoreError(str(error)) from error

    def check_file(self) -> None:
        """What is open can still be read after it has been deleted, so nothing is lost."""
        with self.access():
            if self._identity and recovery.identity_of(self._path) != self._identity:
                self._rebuild("deleted or replaced")

    def _claim_folder(self) -> TextIO:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            guard = stack.enter_context(self._path.with_name("lock").open("w"))
            fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.pop_all()
        return guard

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=2, check_same_thread=False)

    def _take_up(self) -> None:
        migrate(self._db)
        self.token = self._db.execute("SELECT token FROM identity").fetchone()[0]
        self.pending = self._db.execute("SELECT count(*) FROM outbox").fetchone()[0]
        self._identity = recovery.identity_of(self._path)

    def _rebuild(self, fate: str) -> None:
        if not self._path.with_name("lock").exists():
            self._guard, lost = self._claim_folder(), self._guard
            lost.close()
        self._db.rollback()
        kept = recovery.rebuild(self._db, self._path, self.token or None, self._last_number)
        self._db = self._connect()
        self._take_up()
        note = f"; the old file is kept as {kept.name}" if kept else ""
        self.incidents.append(
            f"the database was {fate}, and is rebuilt from what could be read{note}"
        )
        log.error("%s", self.incidents[-1])

    def record(self, batch: Batch) -> None:
        """Store all of it, or none and raise `StoreError`."""
        try:
            self.check_file()
            with self.access() as db:
                with db:
                    _insert_results(db, batch.results)
                    _insert_records(db, batch)
                    _insert_camera_memory(db, batch)
                    write_changes(db, batch.line)
                self.pending += len(batch.messages)
        except StoreError as error:
            self.problem = str(error)
            raise
        self.problem = None

    def open_gaps(self) -> list[Gap]:
        with self.access() as db:
            rows = db.execute("SELECT payload FROM gaps WHERE ended_at IS NULL")
            return [Gap.model_validate_json(payload) for (payload,) in rows]

    def last_frames(self) -> dict[str, float]:
        with self.access() as db:
            return dict(db.execute("SELECT camera, captured_at FROM last_frames"))

    def line_state(self) -> tuple[dict[str, str], list[Point]]:
        with self.access() as db:
            return read_state(db, MAX_POINTS)

    def has_reel(self, reel_id: str) -> bool:
        with suppress(StoreError), self.access() as db:
            return bool(db.execute("SELECT 1 FROM reels WHERE reel = ?", [reel_id]).fetchone())
        return False  # Inspection goes on, and commands are refused meanwhile.

    def reel_parts(self, reel_id: str, only: type[ReelPart] | None) -> dict[str, ReelPart] | None:
        """None if the store is behind or cannot be read."""
        with suppress(StoreError), self.access() as db:
            return None if self.problem else read_parts(db, reel_id, only)
        return None

    def frames_since(self, camera: str, reel_id: str, at: float) -> tuple[int, float | None]:
        with suppress(StoreError), self.access() as db:
            return frames_since(db, camera, reel_id, at)
        return 0, None

    def done_files(self, camera: str) -> DoneFiles:
        """For the calling thread, which closes it."""
        return DoneFiles(self._path, camera, lambda: len(self.incidents), self._note_damage)

    def _note_damage(self, error: sqlite3.Error) -> None:
        with suppress(StoreError), self.access() as db:
            if recovery.is_damage(error) and not recovery.is_sound(db):
                self._rebuild("damaged")

    def outbox(self, after: int, limit: int) -> list[Unsent]:
        query = "SELECT * FROM outbox WHERE number > ? ORDER BY number LIMIT ?"
        with self.access() as db:
            entries = [Unsent(*row) for row in db.execute(query, (after, limit))]
            self._last_number = max([self._last_number, *(each.number for each in entries)])
            return entries

    def acknowledge(self, numbers: Iterable[int]) -> None:
        rows = [(number,) for number in numbers]
        with self.access() as db:
            with db:
                removed = db.executemany("DELETE FROM outbox WHERE number = ?", rows).rowcount
            self.pending -= removed


def _done_row(camera: str, mark: FileMark) -> tuple[str, bytes, int, int]:
    return camera, os.fsencode(mark.name), mark.size, mark.modified_ns


def result_bytes_so_far(db: sqlite3.Connection) -> int:
    newest = db.execute("SELECT bytes_so_far FROM results ORDER BY number DESC LIMIT 1").fetchone()
    return int(newest[0]) if newest else 0


def _insert_results(db: sqlite3.Connection, results: Sequence[Result]) -> None:
    total, now = result_bytes_so_far(db), time.time()
    for result in results:
        payload = result.payload
        total += len(payload)
        row = result.camera, result.captured_at.timestamp(), now, total, payload
        db.execute("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?)", row)


def _insert_records(db: sqlite3.Connection, batch: Batch) -> None:
    for message in batch.messages:
        payload = message.payload
        db.execute(
            "INSERT INTO outbox VALUES (NULL, ?, ?, ?)", (message.topic, payload, time.time())
        )
        if isinstance(message, Alert):
            at, thumbnail = message.captured_at.timestamp(), batch.thumbnails.get(message.id)
            row = message.id, message.camera, at, payload, thumbnail
            db.execute("DELETE FROM alerts WHERE id = ?", [message.id])  # A file may come again.
            db.execute("INSERT INTO alerts VALUES (NULL, ?, ?, ?, ?, ?)", row)
    for gap in (*batch.messages, *batch.open_gaps):
        if isinstance(gap, Gap):
            ended_at = gap.ended_at.timestamp() if gap.ended_at else None
            span = gap.gap_id, gap.camera, gap.started_at.timestamp(), ended_at, gap.payload
            db.execute("INSERT OR REPLACE INTO gaps VALUES (?, ?, ?, ?, ?)", span)


def _insert_camera_memory(db: sqlite3.Connection, batch: Batch) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO done_files VALUES (?, ?, ?, ?)",
        [_done_row(camera, mark) for camera, mark in batch.done],
    )
    db.executemany("INSERT OR REPLACE INTO last_frames VALUES (?, ?)", batch.last_frames.items())
