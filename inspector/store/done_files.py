"""Reading and pruning the marks of finished files. The store writes them with their results."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from inspector.sources.protocol import FileMark


class DoneFiles:
    """One camera's marks, on a connection of their own: a look-up never waits for a commit."""

    def __init__(
        self,
        database: Path,
        camera: str,
        rebuilds: Callable[[], int],
        on_error: Callable[[sqlite3.Error], None],
    ) -> None:
        self._address = f"{database.absolute().as_uri()}?mode=rw"  # It must not make a new one.
        self._camera, self._rebuilds, self._on_error = camera, rebuilds, on_error
        self._open()

    def _open(self) -> None:
        self._generation = self._rebuilds()
        self._db = sqlite3.connect(self._address, uri=True)
        # A removal that a power cut undoes is simply made again.
        self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = 64")

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            if self._generation != self._rebuilds():
                self.close()
                self._open()
            return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            self._on_error(error)
            raise

    def close(self) -> None:
        self._db.close()

    def find(self, names: Sequence[str]) -> dict[str, FileMark]:
        rows = self._rows(
            "SELECT name, size, modified_ns FROM done_files"
            f" WHERE camera = ? AND name IN ({','.join('?' * len(names))})",
            self._camera,
            *map(os.fsencode, names),
        )
        marks = (FileMark(os.fsdecode(name), size, modified) for name, size, modified in rows)
        return {mark.name: mark for mark in marks}

    def names(self) -> Iterator[str]:
        query = "SELECT name FROM done_files WHERE camera = ? AND name > ? ORDER BY name LIMIT 500"
        last = b""
        while rows := self._rows(query, self._camera, last):
            yield from (os.fsdecode(name) for (name,) in rows)
            (last,) = rows[-1]

    def count(self) -> int:
        query = "SELECT count(*) FROM done_files WHERE camera = ?"
        return int(self._rows(query, self._camera)[0][0])

    def forget(self, marks: Iterable[FileMark]) -> None:
        with self._db as db:
            db.executemany(
                "DELETE FROM done_files WHERE (camera, name, size, modified_ns) = (?, ?, ?, ?)",
                [(self._camera, os.fsencode(name), *version) for name, *version in marks],
            )
