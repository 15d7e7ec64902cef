"""Inspecting picture files once, as opposed to watching a camera."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from inspector.sources.images import SUFFIXES, find_pictures, read_pages
from inspector.sources.protocol import Capture
from inspector.system.errors import SettingsError
from inspector.system.tuning import tune_for_frames
from inspector.worker import InspectedPage, Setup, inspect_capture

_ITEMS_AHEAD_PER_WORKER = 4

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Mapper(Protocol):
    """Does `work` for each item, and gives the outcomes in order."""

    def __call__(
        self, work: Callable[[Item], Outcome], items: Sequence[Item]
    ) -> AbstractContextManager[Iterator[Outcome]]: ...


@dataclass(frozen=True)
class PictureFile:
    path: Path
    name: str
    """Its path below the folder that the user gave; for a file given itself, its name."""


def find_files(paths: Iterable[Path]) -> list[PictureFile]:
    """The files given, and the pictures below the folders given. Each path must yield one."""
    files = []
    for path in paths:
        try:
            pictures = find_pictures(path)
        except NotADirectoryError:
            if not path.is_file():
                raise SettingsError(f"{path}: not a file or a folder") from None
            files.append(PictureFile(path, path.name))
            continue
        except OSError as error:
            raise SettingsError(f"{error.filename}: {error.strerror}") from None
        if not pictures:
            raise SettingsError(f"{path}: holds no pictures ({' '.join(SUFFIXES)})")
        files += [PictureFile(found, found.relative_to(path).as_posix()) for found in pictures]
    return files


class FileInspector(Setup):
    """Takes a file to its results. It can be pickled, and shared between threads."""

    def inspect(self, file: PictureFile, *, score_map: bool = False) -> Iterator[InspectedPage]:
        """At least one page: a file that cannot be read gives one that is `not_inspected`."""
        capture = Capture(partial(read_pages, file.path, file.name), _modified_at(file.path))
        return inspect_capture(self, capture, score_map=score_map)


def _modified_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:  # Reading it will fail too, and say why.
        return time.time()


@contextmanager
def map_on_threads(
    work: Callable[[Item], Outcome], items: Iterable[Item], workers: int
) -> Iterator[Iterator[Outcome]]:
    """The outcomes in order. Leaving the block drops the work that has not begun."""
    tune_for_frames()
    with (
        ThreadPoolExecutor(workers) as pool,
        closing(map_in_order(pool, work, items, workers * _ITEMS_AHEAD_PER_WORKER)) as outcomes,
    ):
        yield outcomes


def map_in_order(
    executor: Executor, work: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Generator[Outcome, None, None]:
    """Like `Executor.map`, but never more than `ahead` items in front of the consumer."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
