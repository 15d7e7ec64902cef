"""A picture file's bytes as pixels, by decoders that report damage rather than paint over it."""

import io
import logging
from contextvars import ContextVar
from typing import BinaryIO

import cv2
import numpy as np
import simplejpeg
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from inspector.detection.result import Image

_JPEG = COMPRESSION.JPEG, COMPRESSION.OJPEG

# OpenCV would print lines for each odd file.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_is_decoding = ContextVar("is_decoding", default=False)


def _refuse_what_is_mended(record: logging.LogRecord) -> bool:
    """Tifffile pads a strip that decodes too short, and only logs that."""
    if _is_decoding.get():
        raise ValueError(record.getMessage().rpartition("> ")[2])
    return False


logging.getLogger("tifffile").setLevel(logging.WARNING)
logging.getLogger("tifffile").addFilter(_refuse_what_is_mended)


def decode(content: bytes, orientation: int) -> Image:
    """Of a file with one picture. Raises all kinds of errors."""
    if content.startswith(b"\xff\xd8"):
        is_grey = simplejpeg.decode_jpeg_header(content)[2] == "Gray"
        pixels = simplejpeg.decode_jpeg(content, "GRAY" if is_grey else "BGR", strict=True)
        return _upright(pixels[..., 0] if is_grey else pixels, orientation)
    if content.startswith((b"II", b"MM")):
        with open_tiff(io.BytesIO(content)) as tiff:
            return decode_tiff_page(frames_in(tiff)[0])
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    if (image := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise ValueError("it is damaged, or not a picture")
    return image


def open_tiff(file: BinaryIO) -> tifffile.TiffFile:
    return tifffile.TiffFile(file, name="picture", is_lsm=False, is_scanimage=False)


def frames_in(tiff: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """Without thumbnails and masks."""
    pages = [page.aspage() for page in tiff.pages]
    return [page for page in pages if not (page.is_reduced or page.is_mask)] or pages


def decode_tiff_page(page: tifffile.TiffPage) -> Image:
    if not all(page.databytecounts):  # The library would fill the hole with black.
        raise ValueError("a part of the picture was never written")
    planes, _, height, width, samples = page.shaped
    token = _is_decoding.set(True)
    try:
        pixels = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    finally:
        _is_decoding.reset(token)
    pixels = pixels.transpose(1, 2, 0, 3).reshape(height, width, planes * samples)
    top = 1 if pixels.dtype.kind == "f" else 2**page.bitspersample - 1
    match page.photometric:
        case PHOTOMETRIC.MINISBLACK | PHOTOMETRIC.CFA if pixels.shape[2] <= 2:
            pixels = pixels[..., 0]
        case PHOTOMETRIC.MINISWHITE:
            pixels = ~pixels[..., 0] if pixels.dtype == bool else top - pixels[..., 0]
        case PHOTOMETRIC.PALETTE if page.colormap is not None:
            wide = page.colormap.max() > 255
            pixels = (page.colormap.T[:, ::-1] >> 8 * wide).astype(np.uint8)[
                pixels[..., 0].astype(int)
            ]
        case PHOTOMETRIC.SEPARATED if pixels.shape[2] >= 4:
            inks = top - pixels[..., :4].astype(np.float32)
            pixels = np.rint(inks[..., 2::-1] * inks[..., 3:] / top).astype(pixels.dtype)
        case PHOTOMETRIC.YCBCR if page.compression not in _JPEG:
            pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2BGR)
        case PHOTOMETRIC.RGB | PHOTOMETRIC.YCBCR | PHOTOMETRIC.MINISBLACK if pixels.shape[2] <= 4:
            pixels = pixels[..., 2::-1]
        case _:
            raise ValueError("its channels are not those of a grey or colour picture")
    if top < 255 and pixels.ndim == 2 and pixels.dtype.kind != "f":
        pixels = pixels.astype(np.uint8) * np.uint8(255 // top)
    return _upright(pixels, page.tags.valueof("Orientation", 1))


def _upright(pixels: Image, orientation: int) -> Image:
    """By the numbers that Exif and TIFF share."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::rows, ::columns])
