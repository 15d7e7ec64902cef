"""Frames from a GigE Vision or USB3 Vision camera. Needs the `genicam` extra."""

import itertools
import time
from collections.abc import Iterator
from threading import Event
from typing import Any

from harvesters.core import Callback, ImageAcquirer

from inspector.config import GenicamCamera
from inspector.sources.frame_numbers import LossCounter
from inspector.sources.gentl import DRIVER_ERRORS, CameraFault, describe, producer_at, set_features
from inspector.sources.images import Page
from inspector.sources.pixel_formats import PixelFormat
from inspector.sources.protocol import Capture, Health
from inspector.sources.reconnect import Connection, reconnecting

BUFFERS = 16
FETCH_S = 0.2
_DRIVER_WAIT_MS = 50


class _IncompleteBuffers(Callback):  # type: ignore[misc]
    """A fetch gives None both for these and for a timeout; only this callback tells them apart."""

    def __init__(self, losses: LossCounter) -> None:
        self._losses = losses

    def emit(self, context: object = None) -> None:
        self._losses.incomplete += 1


class GenicamSource:
    """A live camera, opened and set up again whenever it fails."""

    live = True

    def __init__(self, camera: GenicamCamera) -> None:
        self._camera = camera
        self._producer = producer_at(camera.producer)
        self._numbers = itertools.count()

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        return reconnecting(self._connect, stop)

    def _connect(self, stop: Event) -> Connection:
        try:
            with self._producer.camera(self._camera.serial) as acquirer:
                node_map = acquirer.remote_device.node_map
                set_features(node_map, {"AcquisitionMode": "Continuous"} | self._camera.features)
                _supported(node_map.PixelFormat.value)
                acquirer.num_buffers = max(BUFFERS, acquirer.min_num_buffers)
                acquirer.timeout_period_on_update_event_data_call = _DRIVER_WAIT_MS
                acquirer.start()
                yield from self._stream(acquirer, stop)
        except CameraFault as fault:
            yield Health(str(fault))
        except DRIVER_ERRORS as error:
            yield Health(f"the camera failed: {describe(error)}")

    def _stream(self, acquirer: ImageAcquirer, stop: Event) -> Connection:
        losses = LossCounter()
        acquirer.add_callback(acquirer.Events.INCOMPLETE_BUFFER, _IncompleteBuffers(losses))
        timeout_s = self._camera.timeout_s
        deadline = time.monotonic() + timeout_s
        if self._camera.triggered:
            yield Health()
        while not stop.is_set():
            if (buffer := acquirer.try_fetch(timeout=FETCH_S)) is not None:
                with buffer:
                    capture = self._capture(buffer, losses)
                yield capture
            elif time.monotonic() < deadline:
                yield None
                continue
            elif losses.incomplete:
                raise CameraFault("only incomplete frames: check the link and the packet size")
            elif self._camera.triggered:
                # Past the cache, so that it raises if the camera is gone.
                acquirer.remote_device.node_map.Width.to_string(False, True)
                yield None
            else:
                raise CameraFault(f"no frame for {timeout_s:g} s")
            deadline = time.monotonic() + timeout_s

    def _capture(self, buffer: Any, losses: LossCounter) -> Capture:
        captured_at = time.time()
        if not (components := buffer.payload and buffer.payload.components):
            raise CameraFault("the camera sends data that is no picture")
        part = components[0]
        pixel_format, width, height = _supported(part.data_format), part.width, part.height
        samples = part.data.copy()  # The driver fills its buffer again.
        name = str(next(self._numbers))

        def load() -> list[Page]:
            try:
                return [Page(name, pixel_format.picture(samples, width, height))]
            except ValueError:
                return [Page(name, None, f"the buffer does not hold {width} x {height} pixels")]

        return Capture(load, captured_at, missed_before=losses.lost_before(_number_of(buffer)))


def _supported(name: str) -> PixelFormat:
    if pixel_format := PixelFormat.named(name):
        return pixel_format
    raise CameraFault(f"PixelFormat {name} is not supported: set a Mono, Bayer, RGB or BGR one")


def _number_of(buffer: Any) -> int | None:
    try:
        return int(buffer.module.frame_id)
    except DRIVER_ERRORS:
        return None
