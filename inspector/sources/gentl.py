"""Finding, opening and setting up cameras through a vendor's GenTL producer."""

import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from ctypes import CDLL
from pathlib import Path
from threading import Lock
from typing import Any

from genicam import genapi, gentl
from harvesters.core import DeviceInfo, Harvester, ImageAcquirer

from inspector.config.cameras import FeatureValue

FLOAT_TOLERANCE = 0.01
"""Cameras round exposure times and rates to their clock."""

DRIVER_ERRORS = (gentl.GenericException, genapi.GenericException)

# It would log a traceback at every attempt. The causes are in the camera's status.
logging.getLogger("harvesters").setLevel(logging.CRITICAL)
logging.getLogger("harvesters.core").setLevel(logging.CRITICAL)


class CameraFault(Exception):
    """Why a camera does not deliver, in words for the user."""


class Producer:
    """A process can load a producer only once, so its cameras share this object."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = Lock()
        self._harvester = Harvester()
        self._open_cameras = 0

    @contextmanager
    def camera(self, serial: str | None) -> Iterator[ImageAcquirer]:
        with self._lock:
            try:
                acquirer = self._harvester.create(self._find(serial))
            except BaseException:
                self._unload_if_idle()
                raise
            self._open_cameras += 1
        try:
            yield acquirer
        finally:
            with suppress(*DRIVER_ERRORS):  # An unplugged camera cannot be told to stop.
                acquirer.destroy()
            with self._lock:
                self._harvester.image_acquirers.remove(acquirer)
                self._open_cameras -= 1
                self._unload_if_idle()

    def _unload_if_idle(self) -> None:
        if not self._open_cameras:
            self._harvester.reset()

    def _find(self, serial: str | None) -> DeviceInfo:
        devices = self._discover()
        serials = [device.property_dict["serial_number"] for device in devices]
        found = ", ".join(map(repr, serials)) or "none"
        if serial is None and len(devices) > 1:
            raise CameraFault(f"choose a camera with `serial`: {self._path.name} finds {found}")
        for device, its_serial in zip(devices, serials, strict=True):
            if serial in (None, its_serial):
                return device
        wanted = "no camera" if serial is None else f"no camera with serial {serial!r}"
        raise CameraFault(f"{wanted}: {self._path.name} finds {found}")

    def _discover(self) -> list[DeviceInfo]:
        harvester = self._harvester
        devices: list[DeviceInfo] = harvester.device_info_list
        if not self._open_cameras:
            _require_producer(self._path)
            harvester.add_file(str(self._path))
            harvester.update()
            return list(harvester.device_info_list)
        # `update` would close the cameras that are running, and no public call spares them.
        devices.clear()
        for interface in harvester._ifaces:
            interface.module.update_device_info_list(harvester.timeout_for_update)
            for device in interface.module.device_info_list:
                devices.append(DeviceInfo(module=device, parent=interface))
        return devices


def _require_producer(path: Path) -> None:
    """The bindings crash the process on any other library."""
    try:
        library = CDLL(str(path))
    except OSError as error:
        raise CameraFault(f"cannot load the producer: {error}") from None
    if not hasattr(library, "GCInitLib"):
        raise CameraFault(f"{path} is not a GenTL producer")


_producers: dict[Path, Producer] = {}


def producer_at(path: Path) -> Producer:
    path = path.resolve()
    return _producers.setdefault(path, Producer(path))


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
