"""The files below a watched folder, by their names relative to it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from inspector.sources.images import walk
from inspector.sources.protocol import FileMark


def mark_from(name: str, status: os.stat_result) -> FileMark:
    # The store keeps 64 bits, which end in the years 1677 and 2262.
    return FileMark(name, status.st_size, min(max(status.st_mtime_ns, -(2**63)), 2**63 - 1))


def _parents(name: str) -> Iterator[str]:
    """Nearest first; the watched folder itself is ""."""
    while name:
        name = name.rpartition("/")[0]
        yield name


class Tree:
    """Tells a deleted file from one behind an empty mount point. Safe to share between threads."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._prefix = str(root).rstrip("/") + "/"
        self._genuine: dict[str, tuple[int, int]] = {}
        """Device and inode of each folder below which a finished file has been seen."""

    def status(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(self._prefix + name)  # noqa: PTH116 (a Path per file is slow)
        except OSError:
            return None

    def mark(self, name: str) -> FileMark | None:
        status = self.status(name)
        return status and mark_from(name, status)

    def marks(
        self, folder: str, on_folder: Callable[[str], None], on_error: Callable[[OSError], None]
    ) -> Iterator[FileMark]:
        """Every picture below `folder`. `on_folder` hears of each folder before it is listed."""
        on_folder(folder)
        for entry in walk(self.root / folder, on_error, self.root):
            name = entry.path.removeprefix(self._prefix)
            if entry.is_dir():
                on_folder(name + "/")
                continue
            try:
                yield mark_from(name, entry.stat())
            except FileNotFoundError:
                pass
            except OSError as error:
                on_error(error)

    def vouch(self, name: str) -> None:
        """This file is known, so while it is in view the folders above it are the real ones."""
        identities = {folder: self._identity(folder) for folder in _parents(name)}
        if self.status(name):
            self._genuine.update({folder: each for folder, each in identities.items() if each})

    def is_genuine(self, folder: str) -> bool:
        return folder in self._genuine and self._genuine.get(folder) == self._identity(folder)

    def is_gone(self, name: str) -> bool:
        try:
            (self.root / name).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return self.is_genuine(next(filter(self._identity, _parents(name)), ""))
        except OSError:
            pass
        return False

    def drop_vanished_folders(self) -> None:
        for folder in list(self._genuine):
            if not self.status(folder):
                del self._genuine[folder]

    def _identity(self, folder: str) -> tuple[int, int] | None:
        status = self.status(folder)
        return status and (status.st_dev, status.st_ino)
