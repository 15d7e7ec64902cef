"""Frames through OpenCV: a device, an RTSP or HTTP stream, or a video file."""

import itertools
import os
import time
from collections.abc import Iterator
from threading import Event

import cv2
import numpy as np

from inspector.config import VideoCamera
from inspector.detection.result import Image
from inspector.sources.images import Page
from inspector.sources.protocol import Capture, Health
from inspector.sources.reconnect import Connection, reconnecting
from inspector.system.errors import SettingsError


def _open(camera: VideoCamera) -> cv2.VideoCapture:
    # FFmpeg would print the URL, password included.
    os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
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
        """The last event is a `Health` with a problem if the file breaks off."""
        yield Health()
        announced = int(self._video.get(cv2.CAP_PROP_FRAME_COUNT))
        count, reached_ms = 0, 0.0
        decoded, image = self._video.retrieve()
        while decoded and not stop.is_set():
            yield Capture.grabbed(count, image)
            count, reached_ms = count + 1, self._video.get(cv2.CAP_PROP_POS_MSEC)
            decoded, image = self._video.read()
        # Some formats list only a duration, which at a varying rate is no count of frames.
        reached = max(count, round(reached_ms / 1000 * self._video.get(cv2.CAP_PROP_FPS)) + 1)
        self._video.release()
        if not decoded and reached < announced:
            problem = f"the video breaks off after {count} of its {announced} frames"
            yield Capture(lambda: [Page(str(count), None, problem)], time.time())
            yield Health(problem)


class StreamSource:
    """A live camera, opened again whenever it fails."""

    live = True

    def __init__(self, camera: VideoCamera) -> None:
        self.expect_motion = camera.frozen_s > 0
        """While False, as on a standing line, equal frames are ordinary. Any thread may set it."""
        self._camera = camera
        self._numbers = itertools.count()
        self._last: Image | None = None

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        return reconnecting(self._connect, stop)

    def _connect(self, stop: Event) -> Connection:
        video = _open(self._camera)
        try:
            problem = "no frames from" if video.isOpened() else "cannot open"
            moved_at = time.monotonic()
            for image in self._images(video, stop):
                if self._is_fresh(image):
                    moved_at = time.monotonic()
                    yield Capture.grabbed(next(self._numbers), image)
                elif time.monotonic() - moved_at >= self._camera.frozen_s:
                    problem = "frozen picture from"
                    break
                else:
                    yield None
            yield Health(f"{problem} {self._camera.public_path}")
        finally:
            video.release()

    def _is_fresh(self, image: Image) -> bool:
        """A sensor's noise makes any two real frames differ. A repeat shows no new product."""
        last, self._last = self._last, image
        if last is None or not self.expect_motion:
            return True
        # A few rows settle nearly every case.
        return not (np.array_equal(last[::64], image[::64]) and np.array_equal(last, image))

    def _images(self, video: cv2.VideoCapture, stop: Event) -> Iterator[Image]:
        while not stop.is_set():
            asked = time.monotonic()
            decoded, image = video.read()
            # A read that times out can still succeed, with a stale frame from the decoder.
            if not decoded or time.monotonic() - asked >= self._camera.timeout_s:
                return
            yield image
