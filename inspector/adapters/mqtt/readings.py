"""Passing the PLC's readings to the line, and the line's standstill to the cameras."""

import logging
import time
from collections.abc import Callable, Iterable
from threading import Event
from typing import Protocol, runtime_checkable

from inspector.adapters.mqtt.subscription import Delivery, Subscription
from inspector.config import MqttSettings
from inspector.line.position import PositionLog
from inspector.system.heartbeat import Heartbeat

log = logging.getLogger(__name__)

LOOK_EVERY_S = 0.05


@runtime_checkable
class _WatchesForFreezing(Protocol):
    expect_motion: bool


class ReadingSubscriber:
    def __init__(
        self,
        positions: PositionLog,
        sources: Iterable[object],
        mqtt: MqttSettings,
        token: str,
        on_ignored: Callable[[], None] = lambda: None,
    ) -> None:
        self._positions = positions
        self._on_ignored = on_ignored
        self._watchful = [
            each for each in sources if isinstance(each, _WatchesForFreezing) and each.expect_motion
        ]
        self._subscription = Subscription(
            mqtt, f"inspplc{token}", str(positions.topic), self._note, durable=False
        )
        self.caught_up = self._subscription.attempted
        """Set once readings can arrive, or the broker is not there."""

    def run(self, stop: Event, heartbeat: Heartbeat) -> None:
        """One thread, until `stop` is set."""
        with self._subscription.listening():
            while not stop.wait(LOOK_EVERY_S):
                heartbeat.beat()
                self._subscription.require_alive()
                for source in self._watchful:
                    source.expect_motion = not self._positions.is_standing(time.time())

    def _note(self, delivery: Delivery) -> None:
        # Only a replay from the broker's memory has the flag, and it may be of any age.
        if not delivery.message.retain:
            try:
                self._positions.note_reading(delivery.payload, delivery.at)
            except ValueError as error:
                self._on_ignored()
                log.error("a reading on %s is ignored: %s", self._positions.topic, error)
