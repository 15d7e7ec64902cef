"""Picture files: which count, in what order, and their pixels."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from natsort import natsort_keygen

from inspector.detection.result import Image
from inspector.sources.decoding import decode, decode_tiff_page, frames_in, open_tiff
from inspector.sources.headers import Header, read_header
from inspector.system.files import MAX_MEGAPIXELS, as_text

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pnm", ".pbm", ".pgm", ".ppm")

_UNDECODABLE = "cannot decode the file: empty, damaged, or not a picture"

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
    folder: str | Path, on_error: Callable[[OSError], None] = _raise, root: Path | None = None
) -> Iterator[os.DirEntry[str]]:
    """Every picture and subfolder below `folder`; a subfolder comes before it is listed.

    A link to a folder is followed, unless that would list a picture of `root` twice.
    """
    trees = [Path(os.path.realpath(root or folder))]

    def leads_elsewhere(link: str) -> bool:
        target = Path(os.path.realpath(link))
        is_new = not any(target.is_relative_to(t) or t.is_relative_to(target) for t in trees)
        trees.extend([target] * is_new)
        return is_new

    def below(path: str | Path) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    is_link = entry.is_symlink()
                    if is_hidden(entry.name) or (is_link and not os.path.exists(entry)):  # noqa: PTH110
                        continue  # A link that dangles or loops holds no picture.
                    if entry.is_dir():
                        if not is_link or leads_elsewhere(entry.path):
                            yield entry
                            yield from below(entry.path)
                    elif is_picture(entry.name) and entry.is_file():
                        yield entry
        except OSError as error:
            on_error(error)

    return below(folder)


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
        return partial(list, [Page(name, None, refusals[0])])
    return partial(_decode_single, file.read(), header.orientation, name)


def _refusal(width: int, height: int, max_megapixels: float) -> str | None:
    if width * height <= max_megapixels * 1e6:
        return None
    return f"{width} x {height} pixels is over the limit of {max_megapixels:g} megapixels"


def _snapshot(file: BinaryIO) -> BinaryIO:
    """The writer may change the file before its pages are read, and memory may not hold them."""
    copy = TemporaryFile()  # noqa: SIM115 (the decoding closes it)
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _decode_in_turn(copy: BinaryIO, name: str, refusals: list[str | None]) -> Iterator[Page]:
    with copy:
        try:
            frames = frames_in(open_tiff(copy))
        except Exception:  # It changed after its header was read.
            frames = []
        if len(frames) < refusals.count(None):
            frames, refusals = [], [_UNDECODABLE]
        for index, refusal in enumerate(refusals):
            title = f"{name}#{index + 1}"
            yield (
                Page(title, None, refusal)
                if refusal
                else _page(title, decode_tiff_page, frames[index])
            )


def _decode_single(content: bytes, orientation: int, name: str) -> list[Page]:
    return [_page(name, decode, content, orientation)]


def _page(name: str, decoder: Callable[..., Image], *arguments: object) -> Page:
    try:
        return Page(name, decoder(*arguments))
    except Exception as error:  # The decoders raise all kinds on damaged input.
        return Page(name, None, f"cannot decode the file: {as_text(str(error))[:200].strip()}")
