"""A watched folder: each complete picture once, oldest first.

Scanning is the truth, because network shares send no events. Events only tell sooner, and more
surely, that a file is complete.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from threading import Event
from typing import NamedTuple

from inotify_simple import INotify, flags  # type: ignore[import-untyped]

from inspector.config import FolderCamera
from inspector.sources.images import decode_pages, is_picture, natural_key, unreadable, walk
from inspector.sources.protocol import Capture, FileMark, Health

SCAN_EVERY_S = 0.5
SCAN_SHARE = 0.05
"""A huge folder is scanned less often, so that scanning takes at most this share of the time."""
CLOSED_HOLD_S = 0.02
"""Copying programs set a file's times just after they close it."""
OPEN_HOLD_S = 60.0
"""How long a writer that is known to hold the file open may pause."""
_FINISHED = flags.CLOSE_WRITE | flags.MOVED_TO
_WATCHED = _FINISHED | flags.MODIFY | flags.ATTRIB | flags.CREATE


class _Hold(NamedTuple):
    until: float
    scanned: FileMark | None = None
    """What a scan saw, which must not change meanwhile. None if events tell of each write."""


class FolderSource:
    live = False

    def __init__(self, camera: FolderCamera, is_done: Callable[[FileMark], bool]) -> None:
        self._root = camera.path
        self._settle_s = camera.settle_s
        self._is_done = is_done
        self._taken: dict[str, FileMark] = {}
        self._unreadable: set[str] = set()
        self._held: dict[str, _Hold] = {}
        self._watched: dict[int, str] = {}
        self._next_scan = 0.0

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        with INotify() as inotify:
            yield self._scan(inotify)
            # New files must not overtake those that were here at the start.
            if self._held:
                stop.wait(self._settle_s)
            while not stop.is_set():
                yield from self._follow_events(inotify)
                for mark in self._complete_files():
                    if stop.is_set():
                        return
                    yield from self._take(mark)
                if time.monotonic() >= self._next_scan:
                    yield self._scan(inotify)

    def _scan(self, inotify: INotify) -> Health:
        started = time.monotonic()
        errors: list[OSError] = []
        present = set()
        prefix = str(self._root).rstrip("/") + "/"
        self._watched.clear()
        self._watch(inotify, "")
        for entry in walk(self._root, errors.append):
            name = entry.path.removeprefix(prefix)
            if entry.is_dir():
                self._watch(inotify, name + "/")
            elif mark := self._mark(name, errors.append):
                present.add(name)
                if name not in self._held and self._is_new(mark):
                    self._let_settle(mark)
        self._taken = {name: mark for name, mark in self._taken.items() if name in present}
        self._unreadable &= present
        now = time.monotonic()
        self._next_scan = now + max(SCAN_EVERY_S, (now - started) / SCAN_SHARE)
        if errors:
            return Health(f"cannot read {errors[0].filename!r}: {errors[0].strerror}")
        return Health()

    def _watch(self, inotify: INotify, subfolder: str) -> None:
        with suppress(OSError):  # The scan still finds the files, or says why not.
            self._watched[inotify.add_watch(self._root / subfolder, _WATCHED)] = subfolder

    def _follow_events(self, inotify: INotify) -> Iterator[Capture]:
        wake = min([self._next_scan, *(hold.until for hold in self._held.values())])
        wait_s = min(max(wake - time.monotonic(), CLOSED_HOLD_S / 4), SCAN_EVERY_S)
        retouched = set()
        for event in inotify.read(timeout=round(wait_s * 1000)):
            if event.mask & flags.Q_OVERFLOW:
                self._held.clear()
            if event.mask & (flags.ISDIR | flags.Q_OVERFLOW):
                self._next_scan = 0.0
            elif event.wd in self._watched and is_picture(event.name):
                name = self._watched[event.wd] + event.name
                if event.mask & (_FINISHED | flags.MODIFY):
                    hold_s = CLOSED_HOLD_S if event.mask & _FINISHED else OPEN_HOLD_S
                    self._held[name] = _Hold(time.monotonic() + hold_s)
                elif event.mask & flags.ATTRIB:
                    retouched.add(name)
        # Last, so that a write which followed the change is already known.
        for name in retouched:
            yield from self._follow_attributes(name)

    def _follow_attributes(self, name: str) -> Iterator[Capture]:
        """New permissions earn another try; new times alone do not make a new picture."""
        hold, taken, mark = self._held.get(name), self._taken.get(name), self._mark(name)
        was_written = hold is not None and hold.scanned is None
        if name in self._unreadable:
            self._unreadable.remove(name)
            self._taken.pop(name, None)
        elif taken and mark and not was_written and mark != taken and mark.size == taken.size:
            self._taken[name] = mark
            yield Capture(list, mark.modified_ns / 1e9, mark)

    def _complete_files(self) -> list[FileMark]:
        now = time.monotonic()
        complete = []
        for name in [name for name, hold in self._held.items() if hold.until <= now]:
            scanned, mark = self._held.pop(name).scanned, self._mark(name)
            if mark is None or not self._is_new(mark):
                continue
            # Some writers make an empty file first and open it again to fill it.
            if mark == scanned or (scanned is None and mark.size > 0):
                complete.append(mark)
            else:
                self._let_settle(mark)
        return sorted(complete, key=lambda mark: (mark.modified_ns, natural_key(mark.name)))

    def _take(self, mark: FileMark) -> Iterator[Capture]:
        """Read here rather than on a worker, so that the bytes are those the mark describes."""
        captured_at = mark.modified_ns / 1e9
        try:
            content = (self._root / mark.name).read_bytes()
        except OSError as error:
            self._unreadable.add(mark.name)
            capture = Capture(partial(unreadable, error, mark.name), captured_at)
        else:
            if (changed := self._mark(mark.name)) and changed != mark:
                self._let_settle(changed)
                return
            self._unreadable.discard(mark.name)
            capture = Capture(partial(decode_pages, content, mark.name), captured_at, mark)
        self._taken[mark.name] = mark
        yield capture

    def _let_settle(self, mark: FileMark) -> None:
        self._held[mark.name] = _Hold(time.monotonic() + self._settle_s, mark)

    def _is_new(self, mark: FileMark) -> bool:
        if self._taken.get(mark.name) != mark and self._is_done(mark):
            self._taken[mark.name] = mark
        return self._taken.get(mark.name) != mark

    def _mark(
        self, name: str, on_error: Callable[[OSError], None] = lambda _: None
    ) -> FileMark | None:
        try:
            status = os.stat(f"{self._root}/{name}")  # noqa: PTH116 (a Path per file slows scans)
        except FileNotFoundError:
            return None
        except OSError as error:
            on_error(error)
            return None
        return FileMark(name, status.st_size, status.st_mtime_ns)
