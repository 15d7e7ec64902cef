"""Driving one camera through its vendor's GenTL producer, as a process of its own.

A driver holds the GIL while it waits, may hang or crash, and looks for cameras only once.
"""

import logging
import math
import signal
import socket
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from ctypes import CDLL
from pathlib import Path
from typing import Any

from genicam import genapi, gentl
from harvesters.core import Callback, DeviceInfo, Harvester, ImageAcquirer
from harvesters.util.pfnc import Dictionary

from inspector.sources.frame_numbers import LossCounter
from inspector.sources.gentl_link import Grabbed, Order, receive, send
from inspector.sources.pixel_formats import PixelFormat

FeatureValue = bool | int | float | str
BUFFERS = 16
FETCH_S = 0.2

FLOAT_TOLERANCE = 0.01
"""Cameras round exposure times and rates to their clock."""

DRIVER_ERRORS = (gentl.GenericException, genapi.GenericException)

# It would log a traceback at every attempt. The causes are in the camera's status.
logging.getLogger("harvesters").setLevel(logging.CRITICAL)
logging.getLogger("harvesters.core").setLevel(logging.CRITICAL)


class CameraFault(Exception):
    """Why a camera does not deliver, in words for the user."""


class _IncompleteBuffers(Callback):  # type: ignore[misc]
    """A fetch gives None both for these and for a timeout; only this callback tells them apart."""

    def __init__(self, losses: LossCounter) -> None:
        self._losses = losses

    def emit(self, context: object = None) -> None:
        self._losses.incomplete += 1


Report = tuple[Grabbed | str | None, bytes]
"""A frame with its bytes, the fault that ends the work, or a sign of life."""


def drive(order: Order) -> Generator[Report, None, None]:
    try:
        with Harvester() as harvester:
            acquirer = harvester.create(_find(harvester, Path(order.producer), order.serial))
            node_map = acquirer.remote_device.node_map
            set_features(node_map, {"AcquisitionMode": "Continuous"} | order.features)
            if not PixelFormat.named(name := node_map.PixelFormat.value):
                raise CameraFault(
                    f"PixelFormat {name} is not supported: set a Mono, Bayer, RGB or BGR one"
                )
            Dictionary.get_proxy(name).expand = lambda raw: raw  # It scrambles some packed formats.
            acquirer.num_buffers = max(BUFFERS, acquirer.min_num_buffers)
            acquirer.timeout_period_on_update_event_data_call = 50
            acquirer.start()
            yield from _stream(acquirer, order)
    except CameraFault as fault:
        yield str(fault), b""
    except DRIVER_ERRORS as error:
        yield f"the camera failed: {describe(error)}", b""


def _stream(acquirer: ImageAcquirer, order: Order) -> Iterator[Report]:
    losses = LossCounter()
    acquirer.add_callback(acquirer.Events.INCOMPLETE_BUFFER, _IncompleteBuffers(losses))
    deadline = time.monotonic() + order.timeout_s
    if order.triggered:
        yield None, b""
    while True:
        if (buffer := acquirer.try_fetch(timeout=FETCH_S)) is not None:
            with buffer:
                yield _grabbed(buffer, losses)
        elif time.monotonic() < deadline:
            yield None, b""
            continue
        elif losses.incomplete:
            raise CameraFault("only incomplete frames: check the link and the packet size")
        elif order.triggered:
            # Past the cache, so that it raises if the camera is gone.
            acquirer.remote_device.node_map.Width.to_string(False, True)
            yield None, b""
        else:
            raise CameraFault(f"no frame for {order.timeout_s:g} s")
        deadline = time.monotonic() + order.timeout_s


def _grabbed(buffer: Any, losses: LossCounter) -> Report:
    at, number = time.time(), None
    if not (components := buffer.payload and buffer.payload.components):
        raise CameraFault("the camera sends data that is no picture")
    part = components[0]
    with suppress(*DRIVER_ERRORS):
        number = int(buffer.module.frame_id)
    form = part.data_format, part.width, part.height, part.x_padding
    return Grabbed(at, losses.lost_before(number), *form), buffer.module.raw_buffer[
        part.data_offset :
    ]


def _find(harvester: Harvester, producer: Path, serial: str | None) -> DeviceInfo:
    _require_producer(producer)
    harvester.add_file(str(producer))
    harvester.update()
    devices = harvester.device_info_list
    serials = [device.property_dict["serial_number"] for device in devices]
    found = ", ".join(map(repr, serials)) or "none"
    if serial is None and len(devices) > 1:
        raise CameraFault(f"choose a camera with `serial`: {producer.name} finds {found}")
    for device, its_serial in zip(devices, serials, strict=True):
        if serial in (None, its_serial):
            return device
    wanted = "no camera" if serial is None else f"no camera with serial {serial!r}"
    raise CameraFault(f"{wanted}: {producer.name} finds {found}")


def _require_producer(path: Path) -> None:
    """The bindings crash the process on any other library."""
    try:
        library = CDLL(str(path))
    except OSError as error:
        raise CameraFault(f"cannot load the producer: {error}") from None
    if not hasattr(library, "GCInitLib"):
        raise CameraFault(f"{path} is not a GenTL producer")


def set_features(node_map: Any, features: Mapping[str, FeatureValue]) -> None:
    """Write in order, then read all back, since one feature can limit another."""
    for name, wanted in features.items():
        try:
            node = node_map.get_node(name)
        except (genapi.GenericException, AttributeError):
            raise CameraFault(f"the camera has no feature {name}") from None
        try:
            # A read-only feature is fine if it already has the value.
            if genapi.is_writable(node.get_access_mode()):
                node.value = wanted
        except (*DRIVER_ERRORS, TypeError, ValueError, OverflowError) as error:
            offer = f"it offers {', '.join(node.symbolics)}" if hasattr(node, "symbolics") else ""
            raise CameraFault(
                f"cannot set {name} to {wanted!r}: {offer or describe(error)}"
            ) from None
    for name, wanted in features.items():
        actual = getattr(node_map.get_node(name), "value", None)
        if not _agree(actual, wanted):
            raise CameraFault(f"{name} reads back as {actual!r}, not {wanted!r}")


def describe(error: Exception) -> str:
    """Without the place in the driver's source code."""
    return str(error).partition(" : ")[0].strip() or type(error).__name__


def _agree(actual: object, wanted: FeatureValue) -> bool:
    if isinstance(actual, float) and not isinstance(wanted, str):
        return math.isclose(actual, wanted, rel_tol=FLOAT_TOLERANCE)
    return actual == wanted


def main() -> None:
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.SIG_IGN)  # The daemon ends it, by closing the link.
    with (
        socket.socket(fileno=int(sys.argv[1])) as link,
        suppress(OSError, EOFError),
        closing(drive(receive(link)[0])) as reports,
    ):
        for report in reports:
            send(link, *report)


if __name__ == "__main__":
    main()
