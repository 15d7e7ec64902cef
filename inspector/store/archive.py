"""Pictures of defects: the frame and its overlay as files, one folder an hour, and close-ups."""

import logging
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import cv2

from inspector.config import StorageSettings
from inspector.detection.pixels import to_8bit
from inspector.detection.result import Image, Inspection, Region
from inspector.render.overlay import draw_overlay
from inspector.system.files import sync

log = logging.getLogger(__name__)

ARCHIVE_FOLDER = "archive"
GB = 10**9
THUMBNAIL_PX = 160
_HOUR = "%Y-%m-%dT%H"
_HOUR_PATTERN = "????-??-??T??"


class Evidence(NamedTuple):
    """What could be kept of one defective frame. Paths are below the state folder."""

    close_ups: Sequence[bytes] = ()
    image: str | None = None
    overlay: str | None = None
    problem: str | None = None


class Archive:
    """Any thread may `keep`; one thread may `prune`."""

    def __init__(self, state_dir: Path, limits: StorageSettings) -> None:
        self._state_dir = state_dir
        self._limits = limits
        self._lock = Lock()
        self._sizes: Counter[Path] = Counter()
        self._measured = False

    def size_bytes(self) -> int:
        with self._lock:
            return self._sizes.total()

    def free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self._state_dir).free
        except OSError:
            return 0

    def keep(
        self, name: str, frame: Image, found: Inspection, shown: Sequence[Sequence[Region]]
    ) -> Evidence:
        """With a close-up of each of `shown`. Never raises: alerts matter more than pictures."""
        close_ups = []
        try:
            overlay = draw_overlay(frame, found, captioned=False)
            close_ups = [_close_up(overlay, regions) for regions in shown]
            if not self._limits.max_pictures_gb:
                return Evidence(close_ups)
            if self.free_bytes() < self._limits.min_free_gb * GB:
                raise OSError("less is free than storage.min_free_gb")
            stem = f"{ARCHIVE_FOLDER}/{time.strftime(_HOUR + '/%M%S', time.gmtime())}-{name}"
            return Evidence(
                close_ups,
                self._write(f"{stem}.jpg", _jpeg(to_8bit(frame), 95)),
                self._write(f"{stem}_overlay.jpg", _jpeg(overlay, 75)),
            )
        except Exception as error:
            log.error("alerts go without pictures: %s", getattr(error, "strerror", None) or error)
            return Evidence(close_ups, problem=str(error) or repr(error))

    def prune(self, now: float, shortfall_bytes: int) -> Iterator[None]:
        """Step by step, delete the oldest pictures: those over a limit, and the shortfall."""
        folders = sorted((self._state_dir / ARCHIVE_FOLDER).glob(_HOUR_PATTERN))
        if not self._measured:
            for folder in folders:
                self._measure(folder)
                yield
            self._measured = True
        allowed = min(self._limits.max_pictures_gb * GB, self.size_bytes() - shortfall_bytes)
        expiry = time.gmtime(now - self._limits.max_age_days * 86400)
        for folder in folders:
            expired = folder.name < time.strftime(_HOUR, expiry)
            if not expired and self.size_bytes() <= allowed:
                return
            for name in sorted(os.listdir(folder)):  # noqa: PTH208 (names sort faster than paths)
                if not expired and self.size_bytes() <= allowed:
                    return
                if name.endswith(".jpg"):
                    with suppress(FileNotFoundError):
                        self._remove(folder / name)
                    yield
            if folder != folders[-1] or expired:  # A worker may be about to write into the newest.
                with self._lock, suppress(OSError):
                    del self._sizes[folder]
                    folder.rmdir()

    def _write(self, name: str, content: bytes) -> str:
        path = self._state_dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.write_bytes(content)
            sync(path)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        with self._lock:
            self._sizes[path.parent] += len(content)
        return name

    def _remove(self, path: Path) -> None:
        size = path.stat().st_size
        path.unlink()
        with self._lock:
            self._sizes[path.parent] -= size

    def _measure(self, folder: Path) -> None:
        size = sum(picture.stat().st_size for picture in folder.glob("*.jpg"))
        with self._lock:
            self._sizes[folder] = size


def _jpeg(picture: Image, quality: int) -> bytes:
    encoded, content = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    if not encoded:
        raise ValueError("the frame does not fit a JPEG")
    return content.tobytes()


def _close_up(picture: Image, regions: Sequence[Region]) -> bytes:
    """The defect and its surroundings: in a shrunken whole frame a small one would vanish."""
    x, y, width, height = regions[0].box if regions else (0, 0, *picture.shape[1::-1])
    reach = max(THUMBNAIL_PX // 2, width, height)
    x, y = x + width // 2, y + height // 2
    crop = picture[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach]
    scale = min(1, THUMBNAIL_PX / max(crop.shape))
    size = [max(1, round(side * scale)) for side in crop.shape[1::-1]]
    return _jpeg(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), 75)
