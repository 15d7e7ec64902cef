"""A watched folder: each complete picture once, oldest first.

Scanning is the truth, because network shares send no events. Events only tell sooner, and more
surely, that a file is complete.
"""

import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from threading import Event

from inotify_simple import Event as Notice  # type: ignore[import-untyped]
from inotify_simple import INotify, flags

from inspector.config import FolderCamera
from inspector.sources.arrivals import Arrivals, Sign
from inspector.sources.disposal import Disposal
from inspector.sources.handover import Handover
from inspector.sources.headers import Header, read_header
from inspector.sources.images import fetch, is_hidden, is_picture, unreadable
from inspector.sources.protocol import HEARTBEAT_S, Capture, DoneMarks, FileMark, Health
from inspector.sources.scanner import Scanner
from inspector.sources.tree import Tree, mark_from

POLL_S = 0.05
MAX_CLOCK_LEAD_S = 5.0
OPEN_HOLD_S = 60.0
"""How long a writer that is known to hold the file open may pause."""
CUT_SHORT_PATIENCE = 5
"""A file that plainly lacks its end is given this many times `settle_s`."""
_WRITES = flags.CREATE | flags.MODIFY | flags.CLOSE_WRITE | flags.MOVED_TO
_WATCHED = _WRITES | flags.ATTRIB | flags.MOVE_SELF


class FolderSource:
    live = False

    def __init__(self, camera: FolderCamera, open_done: Callable[[], DoneMarks]) -> None:
        self._camera = camera
        self._open_done = open_done
        self._tree = Tree(camera.path)
        disposal = Disposal(self._tree, camera.move_to, open_done)
        self._handover = Handover(None if camera.after == "keep" else disposal)

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        with INotify() as inotify, closing(self._open_done()) as done:
            watch = _Watch(self._camera, self._tree, self._handover, inotify, done)
            with closing(Scanner(self._tree, self._open_done, watch.add_folder)) as scanner:
                yield from watch.events(scanner, stop)


class _Watch:
    """One run of the source. A new one finds by scanning whatever this one left."""

    def __init__(
        self,
        camera: FolderCamera,
        tree: Tree,
        handover: Handover,
        inotify: INotify,
        done: DoneMarks,
    ) -> None:
        self._camera = camera
        self._tree = tree
        self._handover = handover
        self._inotify = inotify
        self._done = done
        self._arrivals = Arrivals()
        self._folders: dict[int, str] = {}
        self._unreadable: dict[str, FileMark] = {}
        self._versions: Counter[str] = Counter()
        """How often each waiting file was finished, by the events."""
        self._found: set[str] = set()
        """The waiting files that no event announced."""
        self._last_times: tuple[float, float] | None = None
        self._scan_health = Health()
        self._has_scanned = False
        self._last_frame = time.monotonic()
        self._blind_at = 0.0
        """When events were last missed. Until a later scan, new files could overtake old ones."""
        self._resume_at = math.inf

    def add_folder(self, folder: str) -> None:
        with suppress(OSError):  # The scan still finds the files, or says why not.
            self._folders[self._inotify.add_watch(self._tree.root / folder, _WATCHED)] = folder

    def events(self, scanner: Scanner, stop: Event) -> Iterator[Capture | Health]:
        told, told_at, busy = None, time.monotonic(), False
        while not stop.is_set():
            wait_s = 0 if busy else min(max(self._arrivals.next_due - time.monotonic(), 0), POLL_S)
            yield from self._follow_events(scanner, wait_s)
            self._follow_scan(scanner)
            resumed = time.monotonic() >= self._resume_at
            yield from self._queue_complete_files()
            oldest = self._arrivals.pop_oldest() if resumed else None
            busy = oldest is not None
            capture = self._take(*oldest) if oldest else None
            health = self._health(scanner)
            if (self._has_scanned and health != told) or time.monotonic() - told_at >= HEARTBEAT_S:
                told, told_at = health, time.monotonic()
                yield health
            if capture:
                yield capture

    def _health(self, scanner: Scanner) -> Health:
        if scanner.is_stuck():
            return Health(f"{str(self._tree.root)!r} does not answer")
        expected_s = self._camera.expect_frame_s
        silent = expected_s and time.monotonic() - self._last_frame > expected_s
        if silent and self._scan_health == Health():
            return Health(f"no new file for {expected_s:g} s")
        return self._scan_health

    def _follow_scan(self, scanner: Scanner) -> None:
        if not (scan := scanner.news()):
            return
        is_back = self._scan_health.problem and not scan.problem
        self._scan_health, self._has_scanned = Health(scan.problem), True
        found = [
            mark
            for mark in scan.unfinished
            if not self._arrivals.sign(mark.name) and self._handover.is_new(mark, self._done)
        ]
        self._arrivals.hold_together(found, self._camera.settle_s)
        self._found.update(mark.name for mark in found)
        if any(mark.name not in self._unreadable for mark in found):
            self._last_frame = time.monotonic()
        if (is_back or self._resume_at == math.inf) and scan.started >= self._blind_at:
            self._resume_at = time.monotonic() + (self._camera.settle_s if found else 0)
        if not scan.unfinished:
            self._unreadable.clear()
        self._forget_absent()

    def _forget_absent(self) -> None:
        self._found = set(filter(self._arrivals.sign, self._found))
        self._versions = Counter(
            {n: c for n, c in self._versions.items() if self._arrivals.sign(n)}
        )

    def _follow_events(self, scanner: Scanner, wait_s: float) -> Iterator[Capture]:
        touched: set[str] = set()
        for event in self._inotify.read(timeout=math.ceil(wait_s * 1000)):
            self._follow_event(event, scanner, touched)
        while touched:
            marks = {name: self._tree.mark(name) for name in touched}
            # Read on, for a write that came before we looked makes it a new picture after all.
            for event in self._inotify.read(timeout=0):
                self._follow_event(event, scanner, touched)
            for name in [name for name in marks if name in touched]:
                if (mark := marks[name]) == self._tree.mark(name):
                    touched.remove(name)
                    yield from self._handover.retime(mark) if mark else ()

    def _follow_event(self, event: Notice, scanner: Scanner, touched: set[str]) -> None:
        """`touched` collects the files whose attributes changed, and nothing else."""
        folder = self._folders.get(event.wd)
        if event.mask & flags.Q_OVERFLOW:
            touched.clear()
            self._arrivals = Arrivals()
            self._blind_at, self._resume_at = time.monotonic(), math.inf
            scanner.hurry()
        elif event.mask & (flags.IGNORED | flags.MOVE_SELF):
            if event.mask & flags.IGNORED:
                self._folders.pop(event.wd, None)
            if folder == "":
                scanner.hurry()
        elif folder is not None and event.mask & flags.ISDIR:
            if event.mask & _WRITES and not is_hidden(event.name):
                self._enter(f"{folder}{event.name}/")
        elif folder is not None and is_picture(event.name):
            self._follow_file(folder + event.name, event.mask, touched)

    def _follow_file(self, name: str, mask: int, touched: set[str]) -> None:
        if mask & (_WRITES & ~flags.CLOSE_WRITE):  # `touch` closes without having written.
            touched.discard(name)
        if mask & flags.MODIFY:
            self._arrivals.hold(name, Sign.WRITING, OPEN_HOLD_S)
        elif mask & flags.CREATE:  # A link is complete at once, and is never closed.
            self._arrivals.hold(name, Sign.CREATED, self._camera.settle_s)
        elif mask & _WRITES:
            self._versions[name] += 1
            self._arrivals.hold(name, Sign.RENAMED if mask & flags.MOVED_TO else Sign.CLOSED)
        elif self._arrivals.sign(name) in (None, Sign.SCANNED):
            touched.add(name)

    def _enter(self, folder: str) -> None:
        """A new folder's first files can be there before its watch is."""
        for mark in self._tree.marks(folder, self.add_folder, lambda _: None):
            self._arrivals.hold(mark.name, Sign.CLOSED)

    def _queue_complete_files(self) -> Iterator[Capture]:
        for name, hold in self._arrivals.release_due().items():
            if not (status := self._tree.status(name)):
                continue
            mark = mark_from(name, status)
            # Setting only the modification time looks like a write that is never closed.
            if hold.sign is Sign.WRITING and status.st_mtime_ns != status.st_ctime_ns:
                yield from self._handover.retime(mark)
            if hold.mark in (None, mark):
                self._arrivals.enqueue(mark, hold.sign)
            else:
                self._let_settle(mark)

    def _take(self, mark: FileMark, sign: Sign) -> Capture | None:
        """Read here rather than on a worker, so that the bytes are those the mark describes."""
        if not self._handover.is_new(mark, self._done):
            self._versions.pop(mark.name, None)
            return None
        try:
            with (self._tree.root / mark.name).open("rb", buffering=0) as file:
                header = read_header(file)
                if wait_s := self._wait_for_the_rest(header, sign):
                    self._arrivals.hold(mark.name, Sign.OVERDUE, wait_s, mark)
                    return None
                load = fetch(file, header, mark.name, self._camera.max_megapixels)
                status = os.fstat(file.fileno())
                after = mark_from(mark.name, status)
        except FileNotFoundError:
            return None
        except OSError as error:
            return self._report_once(mark, error)
        if after != mark:
            # If a writer did this, its events are read before the next try.
            if sign in (Sign.CLOSED, Sign.RENAMED):
                self._arrivals.hold(mark.name, sign)
            else:
                self._let_settle(after)
            return None
        self._unreadable.pop(mark.name, None)
        self._last_frame = time.monotonic()
        self._tree.vouch(mark.name)
        # A name that is used again holds one frame at a time, and only events count them.
        is_counted = self._versions.pop(mark.name, 0) == 1 and mark.name not in self._found
        self._found.discard(mark.name)
        follows_loss = not is_counted and self._handover.replaces_latest(mark.name, self._done)
        capture = self._handover.capture(mark, load, self._time_of(status))
        return replace(capture, follows_loss=follows_loss)

    def _time_of(self, status: os.stat_result) -> float:
        """A date that cannot be true gives way to the time since the file before arrived."""
        at, arrived, now = status.st_mtime, status.st_ctime, time.time()
        if not 0 <= at <= now + MAX_CLOCK_LEAD_S:
            last_at, last_arrived = self._last_times or (now, arrived)
            at = min(last_at + max(arrived - last_arrived, 0), now)
        self._last_times = at, arrived
        return at

    def _wait_for_the_rest(self, header: Header, sign: Sign) -> float:
        """Some writers close the file after each chunk, so closing alone proves nothing."""
        if sign in (Sign.RENAMED, Sign.OVERDUE):
            return 0
        if sign is Sign.CREATED and (header.cut_short or not header.sizes):
            return OPEN_HOLD_S
        if header.cut_short:
            return CUT_SHORT_PATIENCE * self._camera.settle_s
        doubtful = header.ends_blank or not header.sizes
        return self._camera.settle_s if doubtful and sign is not Sign.SCANNED else 0

    def _report_once(self, mark: FileMark, error: OSError) -> Capture | None:
        """The file gets no mark, so each scan brings another try."""
        if self._unreadable.get(mark.name) == mark:
            return None
        self._unreadable[mark.name] = mark
        return Capture(
            partial(unreadable, error, mark.name), min(max(mark.modified_ns / 1e9, 0), time.time())
        )

    def _let_settle(self, mark: FileMark) -> None:
        self._arrivals.hold_together([mark], self._camera.settle_s)
