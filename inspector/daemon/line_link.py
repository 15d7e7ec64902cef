"""Passing the PLC's readings to the line, and the line's standstill to the cameras."""

from collections.abc import Iterable
from contextlib import nullcontext
from threading import Event
from typing import Protocol, runtime_checkable

from inspector.config import MqttSettings
from inspector.daemon.pulse import Pulse
from inspector.outputs.listener import Delivery, Listener

LOOK_EVERY_S = 0.05


class MovingLine(Protocol):
    @property
    def topic(self) -> str | None: ...
    def note_reading(self, payload: bytes, at: float, /) -> object: ...
    def is_standing(self) -> bool: ...


@runtime_checkable
class _WatchesForFreezing(Protocol):
    expect_motion: bool


class LineLink:
    def __init__(
        self, line: MovingLine, sources: Iterable[object], mqtt: MqttSettings, token: str
    ) -> None:
        self._line = line
        self._watchful = [
            each for each in sources if isinstance(each, _WatchesForFreezing) and each.expect_motion
        ]
        self._listener: Listener | None = None
        self.caught_up = Event()
        """Set once readings can arrive, or the broker is not there."""
        if line.topic:
            self._listener = Listener(
                mqtt, f"inspplc{token}", line.topic, self._note, durable=False
            )
            self.caught_up = self._listener.attempted
        else:
            self.caught_up.set()

    def run(self, stop: Event, pulse: Pulse) -> None:
        """One thread, until `stop` is set."""
        with self._listener.listening() if self._listener else nullcontext():
            while not stop.is_set():
                pulse.beat()
                if self._listener:
                    self._listener.require_alive()
                is_moving = not self._line.is_standing()
                for source in self._watchful:
                    source.expect_motion = is_moving
                stop.wait(LOOK_EVERY_S)

    def _note(self, delivery: Delivery) -> None:
        # Only a replay from the broker's memory has the flag, and it may be of any age.
        if not delivery.message.retain:
            self._line.note_reading(delivery.payload, delivery.at)
