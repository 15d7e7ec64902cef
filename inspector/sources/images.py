"""Picture files: which count, in what order, and their pixels."""

import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from natsort import natsort_keygen

from inspector.detection.result import Image

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pnm", ".pbm", ".pgm", ".ppm")

# By signature: the first link's place, the formats of a link and of a count, an entry's size.
_TIFF_LAYOUTS = {
    b"II*\0": (4, "<I", "<H", 12),
    b"MM\0*": (4, ">I", ">H", 12),
    b"II+\0": (8, "<Q", "<Q", 20),
    b"MM\0+": (8, ">Q", ">Q", 20),
}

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


def read_pages(path: Path, name: str) -> list[Page]:
    """Read and decode a file; see `decode_pages`."""
    try:
        return decode_pages(path.read_bytes(), name)
    except OSError as error:
        return unreadable(error, name)


def unreadable(error: OSError, name: str) -> list[Page]:
    return [Page(as_text(name), None, f"cannot read the file: {error.strerror}")]


def decode_pages(content: bytes, name: str) -> list[Page]:
    """At least one page. Several are called `name#1`, `name#2` and so on."""
    name = as_text(name)
    try:
        # Unlike imread, decoding from memory refuses a truncated JPEG.
        decoded, images = cv2.imdecodemulti(
            np.frombuffer(content, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        )
    except cv2.error:
        decoded = False
    if not decoded:
        return [Page(name, None, "cannot decode the file: empty, damaged or not a picture")]
    pages = [Page(f"{name}#{number}", image) for number, image in enumerate(images, 1)]
    if _tiff_goes_on_after(content, len(pages)):
        problem = "cannot decode this page or any later one: the file is damaged or cut short"
        pages.append(Page(f"{name}#{len(pages) + 1}", None, problem))
    return pages if len(pages) > 1 else [Page(name, images[0])]


def _tiff_goes_on_after(content: bytes, pages: int) -> bool:
    """OpenCV reports success for the pages before a break, so follow the links between them."""
    if content[:4] not in _TIFF_LAYOUTS:
        return False
    link_at, link, count, entry_size = _TIFF_LAYOUTS[content[:4]]
    try:
        for _ in range(pages):
            (page_at,) = struct.unpack_from(link, content, link_at)
            (entries,) = struct.unpack_from(count, content, page_at)
            link_at = page_at + struct.calcsize(count) + entries * entry_size
        return bool(struct.unpack_from(link, content, link_at)[0])
    except struct.error:
        return True


def as_text(name: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(name).decode(errors="backslashreplace")
