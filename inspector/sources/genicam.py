"""Frames from a GigE Vision or USB3 Vision camera, whose driver runs in a process of its own."""

import itertools
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event

from inspector.config import GenicamCamera
from inspector.detection.result import Array
from inspector.sources.gentl_link import Grabbed, Order, receive, send
from inspector.sources.images import Page
from inspector.sources.pixel_formats import PixelFormat
from inspector.sources.protocol import Capture, Health
from inspector.sources.reconnect import Connection, reconnecting

OPENING_S = 30.0
CLOSING_S = 2.0


class GenicamSource:
    """A live camera, opened and set up again whenever it fails."""

    live = True

    def __init__(self, camera: GenicamCamera) -> None:
        self._order = Order(
            str(camera.producer), camera.serial, camera.features, camera.timeout_s, camera.triggered
        )
        self._numbers = itertools.count()

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        return reconnecting(self._connect, stop)

    def _connect(self, stop: Event) -> Connection:
        with _driver() as link:
            try:
                send(link, self._order)
                yield from self._follow(link, stop)
            except BlockingIOError:
                yield Health("the camera's driver hangs")
            except (EOFError, OSError):
                yield Health("the camera's driver crashed")

    def _follow(self, link: socket.socket, stop: Event) -> Connection:
        _be_patient(link, 1.0)
        for _ in range(int(OPENING_S)):
            with suppress(BlockingIOError):
                link.recv(1, socket.MSG_PEEK)
                break
            if stop.is_set():
                return
            yield None
        _be_patient(link, self._order.timeout_s + 1)
        while not stop.is_set():
            report, content = receive(link)
            if isinstance(report, str):
                yield Health(report)
                return
            if report:
                load = partial(_pages, str(next(self._numbers)), report, content)
                yield Capture(load, report.at, missed_before=report.lost_before)
            else:
                yield Health() if self._order.triggered else None


@contextmanager
def _driver() -> Iterator[socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", "inspector.sources.gentl", str(theirs.fileno())]
        process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL)
    try:
        with ours:
            yield ours
    finally:
        with suppress(subprocess.TimeoutExpired):
            process.wait(CLOSING_S)  # So that it hands the camera back.
        process.kill()
        with suppress(subprocess.TimeoutExpired):
            process.wait(CLOSING_S)


def _be_patient(link: socket.socket, seconds: float) -> None:
    """Python's own timeout would split each frame into many reads."""
    period = struct.pack("ll", *divmod(round(seconds * 1e6), 10**6))
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, period)


def _pages(name: str, frame: Grabbed, content: Array) -> list[Page]:
    with suppress(ValueError):
        if form := PixelFormat.named(frame.pixel_format):
            return [Page(name, form.picture(content, frame.width, frame.height, frame.padding))]
    size = f"{frame.width} x {frame.height}"
    return [Page(name, None, f"the buffer does not hold {size} pixels of {frame.pixel_format}")]
