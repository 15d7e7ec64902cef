"""What a picture file tells about itself before any pixel is decoded."""

import errno
import os
import struct
from dataclasses import dataclass
from typing import BinaryIO

from PIL import Image, ImageFile
from PIL.ExifTags import Base

from inspector.sources.decoding import frames_in, open_tiff

# We apply our own limit, and report damage in the frame's result.
Image.MAX_IMAGE_PIXELS = None

_LAST_BYTES = {"PNG": b"IEND", "JPEG": b"\xff\xd9", "MPO": b"\xff\xd9"}
_SAMPLE_BYTES = {"L": 1, "RGB": 3, "I": 2}
_TAIL = 512
_OLDEST_BMP = 12
_BMP_RUN_LENGTHS = frozenset({1, 2})


@dataclass(frozen=True)
class Header:
    sizes: list[tuple[int, int]]
    """Each page's width and height. Empty if the file is no picture."""
    cut_short: bool = False
    """The file ends before its pixels do, or its end was never written."""
    pages_missing: bool = False
    ends_blank: bool = False
    """The last pixels are zeros: black, or room that the writer has yet to fill."""
    orientation: int = 1
    """A JPEG's."""


def read_header(file: BinaryIO) -> Header:
    """Raises `OSError` only if the file cannot be read."""
    signature = os.pread(file.fileno(), 2, 0)
    readers = {b"BM": _bmp_header, b"II": _tiff_header, b"MM": _tiff_header}
    try:
        return readers.get(signature, _other_header)(file)
    except Exception as error:  # The parsers raise all kinds on damaged input.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        # Many TIFF writers put the header last.
        return Header([], cut_short=signature in readers)


def _bmp_header(file: BinaryIO) -> Header:
    """Pillow refuses some layouts of bits that the decoder takes."""
    fields = os.pread(file.fileno(), 34, 0)
    start, version = struct.unpack_from("<II", fields, 10)
    layout = "<HHHH" if version == _OLDEST_BMP else "<iiHHI"
    width, height, _, bits, *compression = struct.unpack_from(layout, fields, 18)
    sizes = [(abs(width), abs(height))]
    if _BMP_RUN_LENGTHS.intersection(compression):
        return Header(sizes)
    return _header(sizes, file, start + (abs(width) * bits + 31) // 32 * 4 * abs(height))


def _other_header(file: BinaryIO) -> Header:
    length = os.fstat(file.fileno()).st_size
    picture = Image.open(file, formats=("PNG", "JPEG", "PPM"))
    if last_bytes := _LAST_BYTES.get(str(picture.format)):
        turn = picture.getexif().get(Base.Orientation, 1) if picture.format != "PNG" else 1
        is_cut = last_bytes not in _bytes_before(file, length)
        return Header([picture.size], cut_short=is_cut, orientation=turn)
    return _header([picture.size], file, _end_of_pnm(picture) or length)


def _end_of_pnm(picture: ImageFile.ImageFile) -> int | None:
    """None where only decoding can tell."""
    codec, _, start, arguments = picture.tile[0]
    if codec == "ppm_plain" or picture.mode not in _SAMPLE_BYTES:
        return None
    # Pillow calls 16-bit colour "RGB" too, and passes the largest value along.
    wide = picture.mode == "RGB" and isinstance(arguments, tuple) and arguments[-1] > 255
    return start + picture.width * picture.height * _SAMPLE_BYTES[picture.mode] * (1 + wide)


def _tiff_header(file: BinaryIO) -> Header:
    sizes, end = [], 0
    with open_tiff(file) as tiff:
        for page in frames_in(tiff):
            sizes.append((page.imagewidth, page.imagelength))
            end = max(end, *map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
        # The library stops quietly at a broken link between pages. The true last link is zero.
        width, link_at = tiff.tiff.offsetsize, tiff.pages.next_page_offset or 0
    if os.pread(file.fileno(), width, link_at) != bytes(width):
        return Header(sizes, cut_short=True, pages_missing=True)
    return _header(sizes, file, end)


def _header(sizes: list[tuple[int, int]], file: BinaryIO, end: int) -> Header:
    if end > os.fstat(file.fileno()).st_size:
        return Header(sizes, cut_short=True)
    if _bytes_before(file, end) != bytes(_TAIL):
        return Header(sizes)
    never_written = os.lseek(file.fileno(), end - 1, os.SEEK_HOLE) < end
    return Header(sizes, cut_short=never_written, ends_blank=True)


def _bytes_before(file: BinaryIO, end: int) -> bytes:
    return os.pread(file.fileno(), min(end, _TAIL), max(end - _TAIL, 0))
