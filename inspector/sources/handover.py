"""Which versions of a folder's files have been handed on, and what follows their commit."""

import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from threading import Lock

from inspector.sources.disposal import Disposal
from inspector.sources.images import Page
from inspector.sources.protocol import Capture, DoneMarks, FileMark

RECENT_FILES = 1024


@dataclass
class _Handed:
    mark: FileMark
    inspected: bool = False


class Handover:
    """Holds only files in hand and a few recent ones; the store knows the rest."""

    def __init__(self, disposal: Disposal | None) -> None:
        self._disposal = disposal
        self._lock = Lock()
        self._uncommitted: dict[str, FileMark] = {}
        self._recent: OrderedDict[str, _Handed] = OrderedDict()

    def is_new(self, mark: FileMark, done: DoneMarks) -> bool:
        # In this order, so that a commit between the two look-ups is not missed.
        if in_hand := self._uncommitted.get(mark.name):
            return in_hand != mark
        return done.find([mark.name]).get(mark.name) != mark

    def replaces_latest(self, name: str, done: DoneMarks) -> bool:
        """Whether the file handed on last had this name; after a start, whether any had."""
        return name == next(reversed(self._recent)) if self._recent else bool(done.find([name]))

    def capture(self, mark: FileMark, load: Callable[[], Iterable[Page]], at: float) -> Capture:
        picture = self._recent[mark.name] = _Handed(mark)
        self._recent.move_to_end(mark.name)
        if len(self._recent) > RECENT_FILES:
            self._recent.popitem(last=False)

        def committed(all_inspected: bool) -> None:
            picture.inspected = all_inspected
            self._committed(mark, picture)

        return self._hand_on(mark, load, at, committed)

    def retime(self, mark: FileMark) -> Iterator[Capture]:
        """For a recent file that got new times: a capture with no pages, which renews its mark."""
        picture = self._recent.get(mark.name)
        if picture and picture.mark != mark and picture.mark.size == mark.size:
            picture.mark = mark
            yield self._hand_on(mark, list, time.time(), lambda _: self._committed(mark, picture))

    def _hand_on(
        self,
        mark: FileMark,
        load: Callable[[], Iterable[Page]],
        at: float,
        committed: Callable[[bool], None],
    ) -> Capture:
        with self._lock:
            self._uncommitted[mark.name] = mark
        return Capture(load, at, mark, committed=committed)

    def _committed(self, mark: FileMark, picture: _Handed) -> None:
        with self._lock:
            if self._uncommitted.get(mark.name) == mark:
                del self._uncommitted[mark.name]
        if picture.inspected and self._disposal:
            self._disposal.request(mark)
