"""Deleting or moving the files whose results are stored."""

import itertools
import logging
import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from inspector.sources.protocol import DoneMarks, FileMark
from inspector.sources.tree import Tree

log = logging.getLogger(__name__)

GRACE_S = 0.5
"""A copier would fail if its file went before it had set the times."""


class Disposal:
    """Works on its own thread, which finishes its queue before the process ends."""

    def __init__(
        self, tree: Tree, move_to: Path | None, open_done: Callable[[], DoneMarks]
    ) -> None:
        self._tree = tree
        self._move_to = move_to
        self._open_done = open_done
        self._thread = ThreadPoolExecutor(1, "disposal")

    def request(self, mark: FileMark) -> None:
        self._thread.submit(self._dispose, mark, time.monotonic() + GRACE_S)

    def _dispose(self, mark: FileMark, due: float) -> None:
        time.sleep(max(due - time.monotonic(), 0))
        try:
            target = self._move_to and _free_place(self._move_to / mark.name)
            if self._tree.mark(mark.name) != mark:  # This is not the version that was inspected.
                return
            if target:
                shutil.move(self._tree.root / mark.name, target)
            else:
                (self._tree.root / mark.name).unlink()
            with closing(self._open_done()) as done:
                done.forget([mark])
        except Exception as error:  # The executor would swallow it.
            log.warning("cannot clear away %r: %s", mark.name, error)


def _free_place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    numbered = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))
