"""Listing a watched folder on a thread of its own, so that no new file waits for that."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from queue import Queue
from threading import Event, Thread
from typing import NamedTuple

from inspector.sources.protocol import DoneMarks, FileMark
from inspector.sources.tree import Tree

log = logging.getLogger(__name__)

SCAN_EVERY_S = 0.5
SCAN_SHARE = 0.05
"""A huge folder is scanned less often, so that scanning takes at most this share of the time."""
PRUNE_EVERY_S = 30.0
"""A mark goes when two rounds in a row find its file gone: a folder may return bit by bit."""
UNANSWERED_S = 8.0
_BATCH = 64


class Scan(NamedTuple):
    started: float
    unfinished: list[FileMark]
    problem: str | None


class Scanner:
    def __init__(
        self, tree: Tree, open_done: Callable[[], DoneMarks], on_folder: Callable[[str], None]
    ) -> None:
        self._tree = tree
        self._open_done = open_done
        self._on_folder = on_folder
        self._scans: Queue[Scan | Exception] = Queue()
        self._wake = Event()
        self._closed = False
        self._busy_since: float | None = None
        self._gone: set[str] = set()
        self._next_prune = 0.0
        # A daemon thread and never joined, because a dead share can block it for good.
        Thread(target=self._run, name="scanner", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self.hurry()

    def hurry(self) -> None:
        self._wake.set()

    def news(self) -> Scan | None:
        scan = None if self._scans.empty() else self._scans.get()
        if isinstance(scan, Exception):
            raise scan
        return scan

    def is_stuck(self) -> bool:
        since = self._busy_since
        return since is not None and time.monotonic() - since > UNANSWERED_S

    def _run(self) -> None:
        try:
            with closing(self._open_done()) as done:
                while not self._closed:
                    started = time.monotonic()
                    if self._scans.empty():
                        self._scans.put(self._scan(done))
                    self._busy_since = None
                    self._wake.wait(max(SCAN_EVERY_S, (time.monotonic() - started) / SCAN_SHARE))
                    self._wake.clear()
        except Exception as error:
            self._scans.put(error)

    def _scan(self, done: DoneMarks) -> Scan:
        started = self._busy_since = time.monotonic()
        errors: list[OSError] = []
        unfinished, finished, vouched = [], 0, set()
        for batch in _batches(self._tree.marks("", self._enter, errors.append)):
            self._busy_since = time.monotonic()
            known = done.find([mark.name for mark in batch])
            for mark in batch:
                if known.get(mark.name) != mark:
                    unfinished.append(mark)
                    continue
                finished += 1
                if (folder := mark.name.rpartition("/")[0]) not in vouched:
                    vouched.add(folder)
                    self._tree.vouch(mark.name)
        self._busy_since, problem = None, None
        if errors:
            problem = f"cannot read {str(errors[0].filename)!r}: {errors[0].strerror}"
        elif not (finished or unfinished or self._tree.is_genuine("")) and done.count():
            problem = f"{str(self._tree.root)!r} has lost all its pictures: is it mounted?"
        elif started >= self._next_prune:
            self._next_prune = started + PRUNE_EVERY_S
            self._prune(done, finished)
        return Scan(started, unfinished, problem)

    def _enter(self, folder: str) -> None:
        self._busy_since = time.monotonic()
        self._on_folder(folder)

    def _prune(self, done: DoneMarks, finished: int) -> None:
        suspected, self._gone = self._gone, set()
        if done.count() > finished:
            self._gone = set(filter(self._tree.is_gone, done.names()))
        try:
            for name in self._gone & suspected:
                marks = done.find([name]).values()
                if self._tree.is_gone(name):
                    done.forget(marks)
        except sqlite3.OperationalError as error:
            log.warning("cannot forget files that are gone: %s", error)
        self._gone -= suspected
        self._tree.drop_vanished_folders()


def _batches(marks: Iterator[FileMark]) -> Iterator[list[FileMark]]:
    return iter(lambda: list(islice(marks, _BATCH)), [])
