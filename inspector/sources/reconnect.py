"""Opening a live camera again whenever it fails."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from threading import Event

from inspector.sources.protocol import Capture, Health, idle

FIRST_RETRY_S = 0.5
LAST_RETRY_S = 5.0
STARTING_S = 3.0

_WAITING = Health("waiting for the first frame")

Connection = Generator[Capture | Health | None, None, None]
"""One opening of a camera: its captures, None as a sign of life, and at last its problem."""


def reconnecting(connect: Callable[[Event], Connection], stop: Event) -> Iterator[Capture | Health]:
    retry_s, health = FIRST_RETRY_S, _WAITING
    began = time.monotonic()
    while not stop.is_set():
        with closing(connect(stop)) as connection:
            for event in connection:
                if isinstance(event, Capture):
                    retry_s, health = FIRST_RETRY_S, Health()
                    yield health
                    yield event
                elif event is None and health is _WAITING and time.monotonic() - began < STARTING_S:
                    continue  # An ordinary start is no outage.
                elif not stop.is_set():
                    yield (health := event or health)
        yield from idle(stop, retry_s, health)
        retry_s = min(2 * retry_s, LAST_RETRY_S)
