"""What all users' files have in common: their names, their size, and writing them whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from inspector.system.errors import SettingsError

MAX_MEGAPIXELS = 100.0


def as_text(name: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(name).decode(errors="backslashreplace")


def require_writable(path: Path) -> None:
    """Fail before the work rather than after it."""
    try:
        if not path.parent.is_dir():
            raise SettingsError(f"cannot write {path}: no such folder: {path.parent}")
        if path.exists() and not path.is_file():
            raise SettingsError(f"cannot write {path}: it is a folder or a device")
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None
    if not os.access(path.parent, os.W_OK):
        raise SettingsError(f"cannot write {path}: its folder is not writable")


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, which then takes the place of `path` whole or not at all."""
    # Not from `tempfile`, whose files the daemon's user could not read.
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        try:
            yield draft
            sync(draft)
            draft.replace(path)
            sync(path.parent)  # Or a power cut could undo the new name.
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
