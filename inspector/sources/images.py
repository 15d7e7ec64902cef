"""Picture files: which count, in what order, and their pixels."""

import mmap
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import cv2
import numpy as np
from natsort import natsort_keygen

from inspector.detection.result import Image
from inspector.sources.headers import Header, read_header
from inspector.system.files import MAX_MEGAPIXELS, as_text

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pnm", ".pbm", ".pgm", ".ppm")

_UNDECODABLE = "cannot decode the file: empty, damaged, not a picture, or of over 4 channels"

# OpenCV would print lines for each odd file, and a camera's URL with its password.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

natural_key = natsort_keygen()
"""Sort key for names that puts `2.png` before `10.png`."""


@dataclass(frozen=True)
class Page:
    """One picture to inspect, or the reason why there is none."""

    name: str
    image: Image | None
    problem: str | None = None


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~"))


def is_picture(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not is_hidden(name)


def _raise(error: OSError) -> None:
    raise error


def walk(
    folder: str | Path, on_error: Callable[[OSError], None] = _raise
) -> Iterator[os.DirEntry[str]]:
    """Every picture and subfolder below `folder`; a subfolder comes before it is listed."""
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if not is_hidden(entry.name):
                        yield entry
                        yield from walk(entry.path, on_error)
                elif is_picture(entry.name) and entry.is_file():
                    yield entry
    except OSError as error:
        on_error(error)


def find_pictures(folder: Path) -> list[Path]:
    """The pictures below `folder`, in natural order. Raises `OSError`."""
    paths = (entry.path for entry in walk(folder) if entry.is_file())
    return [Path(path) for path in sorted(paths, key=natural_key)]


def read_pages(path: Path, name: str) -> Iterable[Page]:
    """Read and decode a file; see `fetch`."""
    try:
        with path.open("rb", buffering=0) as file:
            return fetch(file, read_header(file), name)()
    except OSError as error:
        return unreadable(error, name)


def unreadable(error: OSError, name: str) -> list[Page]:
    return [Page(as_text(name), None, f"cannot read the file: {error.strerror}")]


def fetch(
    file: BinaryIO, header: Header, name: str, max_megapixels: float = MAX_MEGAPIXELS
) -> Callable[[], Iterable[Page]]:
    """Take the file's bytes now, to be decoded by a later call. Raises `OSError`.

    That call gives at least one page. Several are called `name#1`, `name#2` and so on.
    """
    name = as_text(name)
    refusals = [_refusal(*size, max_megapixels) for size in header.sizes] or [_UNDECODABLE]
    if header.sizes and header.pages_missing:
        refusals.append("cannot decode this page or any later one: damaged or cut short")
    file.seek(0)
    if len(refusals) > 1:
        return partial(_decode_in_turn, _snapshot(file), name, refusals)
    if refusals[0]:
        return lambda: [Page(name, None, refusals[0])]
    content = file.read()
    return lambda: [_decode(content, name, 0)]


def _refusal(width: int, height: int, max_megapixels: float) -> str | None:
    if width * height <= max_megapixels * 1e6:
        return None
    return f"{width} x {height} pixels is over the limit of {max_megapixels:g} megapixels"


def _snapshot(file: BinaryIO) -> mmap.mmap:
    """Mapping the file itself would crash the process if its writer cut it meanwhile."""
    with TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.truncate(copy.tell() or 1)  # Nothing empty can be mapped.
        return mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ)


def _decode_in_turn(content: mmap.mmap, name: str, refusals: list[str | None]) -> Iterator[Page]:
    for index, refusal in enumerate(refusals):
        title = f"{name}#{index + 1}"
        yield Page(title, None, refusal) if refusal else _decode(content, title, index)
        content.madvise(mmap.MADV_DONTNEED)


def _decode(content: bytes | mmap.mmap, name: str, index: int) -> Page:
    try:
        # Unlike imread, decoding from memory refuses a truncated JPEG.
        decoded, images = cv2.imdecodemulti(
            np.frombuffer(content, np.uint8),
            cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH,
            range=(index, index + 1),
        )
    except cv2.error:
        decoded = False
    return Page(name, images[0]) if decoded else Page(name, None, _UNDECODABLE)
