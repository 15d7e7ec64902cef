"""The SQLite file: results, alerts, the outbox, finished files, and who saw a cable."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from inspector.errors import SettingsError
from inspector.messages import Alert, Result
from inspector.sources.protocol import FileMark

RESULTS_KEPT = 100_000

_MIGRATIONS = (
    """
    CREATE TABLE identity (token TEXT NOT NULL);
    INSERT INTO identity VALUES (lower(hex(randomblob(7))));
    CREATE TABLE results (
        number INTEGER PRIMARY KEY, camera TEXT NOT NULL, captured_at REAL NOT NULL,
        payload TEXT NOT NULL
    );
    CREATE TABLE alerts (
        number INTEGER PRIMARY KEY, camera TEXT NOT NULL, captured_at REAL NOT NULL,
        payload TEXT NOT NULL
    );
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL
    );
    CREATE TABLE done_files (
        camera TEXT, name BLOB, size INTEGER NOT NULL, modified_ns INTEGER NOT NULL,
        PRIMARY KEY (camera, name)
    ) WITHOUT ROWID;
    """,
    "CREATE TABLE cable_cameras (camera TEXT PRIMARY KEY) WITHOUT ROWID;",
)
"""The schema version is the number of these that a file has been through."""


class Letter(NamedTuple):
    """A message that waits for the broker's acknowledgement."""

    number: int
    topic: str
    payload: str


class Store:
    """Safe to share between threads. Holds the state folder against a second daemon."""

    def __init__(self, state_dir: Path) -> None:
        self._lock = Lock()
        with ExitStack() as stack:
            try:
                state_dir.mkdir(parents=True, exist_ok=True)
                guard = stack.enter_context((state_dir / "lock").open("w"))
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._db = sqlite3.connect(state_dir / "inspector.db", check_same_thread=False)
                stack.callback(self._db.close)
                self._migrate()
            except BlockingIOError:
                raise SettingsError(f"state_dir: another daemon is using {state_dir}") from None
            except (OSError, sqlite3.Error) as error:
                raise SettingsError(f"state_dir: cannot use {state_dir}: {error}") from None
            self._resources = stack.pop_all()
        self.token: str = self._db.execute("SELECT token FROM identity").fetchone()[0]
        """Random, and fixed for the life of the state folder."""
        self.pending: int = self._db.execute("SELECT count(*) FROM outbox").fetchone()[0]
        """How many letters are in the outbox."""

    def _migrate(self) -> None:
        version = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(_MIGRATIONS):
            raise sqlite3.DatabaseError("a newer version of inspector wrote it")
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT")

    def close(self) -> None:
        with self._lock:
            self._resources.close()

    def record(
        self,
        results: Sequence[Result],
        alerts: Sequence[Alert],
        done: Iterable[tuple[str, FileMark]],
        cable_cameras: Iterable[str] = (),
    ) -> None:
        """Store all of it or none. `done` pairs cameras with their finished files."""
        with self._lock:
            with self._db as db:
                for table, messages in ("results", results), ("alerts", alerts):
                    db.executemany(
                        f"INSERT INTO {table} (camera, captured_at, payload) VALUES (?, ?, ?)",
                        [
                            (one.camera, one.captured_at.timestamp(), one.payload)
                            for one in messages
                        ],
                    )
                db.executemany(
                    "INSERT INTO outbox (topic, payload) VALUES (?, ?)",
                    [(alert.topic, alert.payload) for alert in alerts],
                )
                db.executemany(
                    "INSERT OR REPLACE INTO done_files VALUES (?, ?, ?, ?)",
                    [_done_row(camera, mark) for camera, mark in done],
                )
                db.executemany(
                    "INSERT OR IGNORE INTO cable_cameras VALUES (?)",
                    [(camera,) for camera in cable_cameras],
                )
                db.execute(
                    "DELETE FROM results WHERE number <= (SELECT max(number) FROM results) - ?",
                    [RESULTS_KEPT],
                )
            self.pending += len(alerts)

    def is_done(self, camera: str, mark: FileMark) -> bool:
        query = "SELECT 1 FROM done_files WHERE (camera, name, size, modified_ns) = (?, ?, ?, ?)"
        with self._lock:
            return self._db.execute(query, _done_row(camera, mark)).fetchone() is not None

    def cable_cameras(self) -> set[str]:
        """The cameras that were ever recorded as having seen a cable."""
        with self._lock:
            return {camera for (camera,) in self._db.execute("SELECT camera FROM cable_cameras")}

    def letters(self, after: int, limit: int) -> list[Letter]:
        query = "SELECT number, topic, payload FROM outbox WHERE number > ? ORDER BY number LIMIT ?"
        with self._lock:
            return [Letter(*row) for row in self._db.execute(query, (after, limit))]

    def acknowledge(self, numbers: Iterable[int]) -> None:
        with self._lock:
            with self._db as db:
                rows = [(number,) for number in numbers]
                removed = db.executemany("DELETE FROM outbox WHERE number = ?", rows).rowcount
            self.pending -= removed


def _done_row(camera: str, mark: FileMark) -> tuple[str, bytes, int, int]:
    return camera, os.fsencode(mark.name), mark.size, mark.modified_ns
