"""Frames through OpenCV: a device, an RTSP or HTTP stream, or a video file."""

import itertools
import logging
import os
import time
from collections.abc import Iterator
from threading import Event

import cv2

from inspector.config import VideoCamera
from inspector.errors import SettingsError
from inspector.sources.protocol import Capture, Health

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LAST_RETRY_S = 5.0


def _open(camera: VideoCamera) -> cv2.VideoCapture:
    # FFmpeg and OpenCV would print the URL, password included.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    if not camera.is_url:
        return cv2.VideoCapture(camera.path, cv2.CAP_V4L2 if camera.is_live else cv2.CAP_FFMPEG)
    timeout_ms = round(camera.timeout_s * 1000)
    options = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: timeout_ms,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: timeout_ms,
        # Each decoder thread holds back a frame, which would hide a stall for one more timeout.
        cv2.CAP_PROP_N_THREADS: 1,
    }
    return cv2.VideoCapture(camera.path, cv2.CAP_FFMPEG, list(itertools.chain(*options.items())))


class RecordingSource:
    """Every frame of a video file, once."""

    live = False

    def __init__(self, camera: VideoCamera) -> None:
        self._path = camera.path
        self._video = _open(camera)
        if not self._video.grab():
            raise SettingsError(f"{camera.path}: not a video that can be decoded")

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        yield Health()
        announced = int(self._video.get(cv2.CAP_PROP_FRAME_COUNT))
        count = 0
        decoded, image = self._video.retrieve()
        while decoded and not stop.is_set():
            yield Capture.grabbed(count, image)
            count += 1
            decoded, image = self._video.read()
        self._video.release()
        if not decoded and count < announced:
            log.warning(
                "%s: ended after %d of the %d frames it lists", self._path, count, announced
            )


class StreamSource:
    """A live camera, opened again whenever it fails."""

    live = True

    def __init__(self, camera: VideoCamera) -> None:
        self._camera = camera
        self._numbers = itertools.count()

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        retry_s = FIRST_RETRY_S
        while not stop.is_set():
            video = _open(self._camera)
            problem = "no frames from" if video.isOpened() else "cannot open"
            for capture in self._captures(video, stop):
                retry_s = FIRST_RETRY_S
                yield Health()
                yield capture
            if not stop.is_set():
                yield Health(f"{problem} {self._camera.public_path}")
            video.release()
            stop.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)

    def _captures(self, video: cv2.VideoCapture, stop: Event) -> Iterator[Capture]:
        while not stop.is_set():
            asked = time.monotonic()
            decoded, image = video.read()
            # A read that times out can still succeed, with a stale frame from the decoder.
            if not decoded or time.monotonic() - asked >= self._camera.timeout_s:
                return
            yield Capture.grabbed(next(self._numbers), image)
