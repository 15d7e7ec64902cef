"""A camera over a simulated cable line."""

import itertools
import time
from collections.abc import Iterator
from functools import partial
from threading import Event

from inspector.config import SimulatorCamera
from inspector.simulator import Reel
from inspector.sources.images import Page
from inspector.sources.protocol import Capture, Health, idle


class SimulatorSource:
    live = True

    def __init__(self, camera: SimulatorCamera) -> None:
        self._reel = Reel(seed=camera.seed, defect_every_px=camera.defect_every_px or None)
        self._period_s = 1 / camera.fps

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        yield Health()
        started = time.monotonic()
        for number in itertools.count():
            yield from idle(stop, started + number * self._period_s - time.monotonic(), Health())
            if stop.is_set():
                return
            yield Capture(partial(self._draw, number), time.time())

    def _draw(self, number: int) -> list[Page]:
        return [Page(str(number), self._reel.frame(number).image)]
