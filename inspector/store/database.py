"""The SQLite file: results, alerts, gaps, the outbox, and what cameras must remember."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import NamedTuple, Self

from inspector.line.position import MAX_POINTS, Point
from inspector.line.record import Changes
from inspector.messages import Alert, Gap, Message, Result
from inspector.sources.protocol import FileMark
from inspector.store.done_files import DoneFiles
from inspector.store.line_tables import read_state, write_changes
from inspector.store.schema import DATABASE_NAME, migrate
from inspector.system.errors import SettingsError

PRUNED_AT_ONCE = 2000
"""Results. The recorder gets its turn between such steps."""


class StoreError(Exception):
    """The file cannot be read or written: a full or failing disk, most likely."""


class Unsent(NamedTuple):
    """A message that waits for the broker's acknowledgement."""

    number: int
    topic: str
    payload: str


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
        with ExitStack() as stack:
            try:
                state_dir.mkdir(parents=True, exist_ok=True)
                guard = stack.enter_context((state_dir / "lock").open("w"))
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._db = sqlite3.connect(self._path, timeout=2, check_same_thread=False)
                stack.callback(self._db.close)
                migrate(self._db)
            except BlockingIOError:
                raise SettingsError(f"state_dir: another daemon is using {state_dir}") from None
            except (OSError, sqlite3.Error) as error:
                raise SettingsError(f"state_dir: cannot use {state_dir}: {error}") from None
            self._resources = stack.pop_all()
        self.token: str = self._db.execute("SELECT token FROM identity").fetchone()[0]
        """Random, and fixed for the life of the state folder."""
        self.pending: int = self._db.execute("SELECT count(*) FROM outbox").fetchone()[0]
        """How many messages are in the outbox."""

    def close(self) -> None:
        with self._lock:
            self._resources.close()

    @contextmanager
    def access(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db
            except sqlite3.Error as error:
                raise StoreError(str(error)) from error

    def record(self, batch: Batch) -> None:
        """Store all of it, or none and raise `StoreError`."""
        try:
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

    def prune_results(
        self, stored_before: float, max_bytes: int, shortfall_bytes: int
    ) -> Iterator[None]:
        """Step by step, delete the oldest results: those over a limit, and the shortfall."""
        with self.access() as db:
            oldest = db.execute(
                "SELECT bytes_so_far FROM results ORDER BY number LIMIT 1"
            ).fetchone()
            up_to = _result_bytes_so_far(db) - max_bytes
        if oldest and shortfall_bytes:
            up_to = max(up_to, oldest[0] + shortfall_bytes)
        statement = """
            DELETE FROM results WHERE number < (SELECT min(number) FROM results) + ?
            AND (stored_at < ? OR bytes_so_far <= ?)
        """
        while oldest:
            with self.access() as db:
                with db:
                    gone = db.execute(statement, (PRUNED_AT_ONCE, stored_before, up_to)).rowcount
                if shortfall_bytes:  # Otherwise new rows soon fill the freed pages.
                    db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
            if gone < PRUNED_AT_ONCE:
                return
            time.sleep(0.001)  # The lock is not fair.
            yield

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

    def done_files(self, camera: str) -> DoneFiles:
        """For the calling thread, which closes it."""
        return DoneFiles(self._path, camera)

    def outbox(self, after: int, limit: int) -> list[Unsent]:
        query = "SELECT number, topic, payload FROM outbox WHERE number > ? ORDER BY number LIMIT ?"
        with self.access() as db:
            return [Unsent(*row) for row in db.execute(query, (after, limit))]

    def acknowledge(self, numbers: Iterable[int]) -> None:
        with self.access() as db:
            with db:
                rows = [(number,) for number in numbers]
                removed = db.executemany("DELETE FROM outbox WHERE number = ?", rows).rowcount
            self.pending -= removed


def _done_row(camera: str, mark: FileMark) -> tuple[str, bytes, int, int]:
    return camera, os.fsencode(mark.name), mark.size, mark.modified_ns


def _result_bytes_so_far(db: sqlite3.Connection) -> int:
    newest = db.execute("SELECT bytes_so_far FROM results ORDER BY number DESC LIMIT 1").fetchone()
    return int(newest[0]) if newest else 0


def _insert_results(db: sqlite3.Connection, results: Sequence[Result]) -> None:
    total, now = _result_bytes_so_far(db), time.time()
    for result in results:
        payload = result.payload
        total += len(payload)
        row = result.camera, result.captured_at.timestamp(), now, total, payload
        db.execute("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?)", row)


def _insert_records(db: sqlite3.Connection, batch: Batch) -> None:
    for message in batch.messages:
        payload = message.payload
        db.execute("INSERT INTO outbox VALUES (NULL, ?, ?)", (message.topic, payload))
        if isinstance(message, Alert):
            at, thumbnail = message.captured_at.timestamp(), batch.thumbnails.get(message.id)
            row = message.id, message.camera, at, payload, thumbnail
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
