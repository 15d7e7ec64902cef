"""Publishing: results as they come, statuses retained, and the outbox until acknowledged."""

import logging
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, islice
from queue import Empty, SimpleQueue
from threading import Event

from paho.mqtt.reasoncodes import ReasonCode

from inspector.adapters import events
from inspector.adapters.mqtt.client import make_client
from inspector.config import MqttSettings
from inspector.messages import CameraStatus, topic_of
from inspector.store.database import Store, StoreError, Unsent

log = logging.getLogger(__name__)

MOST_IN_FLIGHT = 16
"""Below the 20 unacknowledged messages that Mosquitto accepts from a client."""
MAX_UNSENT_RESULTS = 2000
"""Bounds memory behind a stalled broker, and keeps paho's 16-bit message ids from wrapping."""
RETRY_REFUSED_S = 5.0
CLOSING_PATIENCE_S = 5.0


class Publisher:
    """All state belongs to the thread in `run`; other threads, paho's too, only queue tasks."""

    def __init__(self, settings: MqttSettings, station: str, store: Store) -> None:
        self.connected = False
        self.attempted = Event()
        """Set once the first connection has succeeded or failed."""
        self._store = store
        self._broker = f"{settings.host}:{settings.port}"
        self._status_topic = topic_of(station, "status")
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._retained = {self._status_topic: "online"}
        self._give_up_at: float | None = None
        # These three go by paho's message id.
        self._unsent_results: set[int] = set()
        self._statuses_in_flight: set[int] = set()
        self._in_flight: dict[int, int] = {}
        self._last_number = 0
        self._acknowledged: set[int] = set()
        # Messages that the store could not take. Negative numbers keep them apart from its own.
        self._unstored: dict[int, Unsent] = {}
        self._unstored_numbers = count(-1, -1)
        self._refused: set[int] = set()
        self._on_progress: Callable[[], None] = lambda: None
        self._retry_at: float | None = None

        client = self._client = make_client(settings, f"inspector{store.token}")
        client.will_set(self._status_topic, "offline", qos=1, retain=True)
        client.on_connect = lambda _, __, ___, code, ____: self._later(self._on_connect, code)
        client.on_publish = lambda _, __, mid, code, ___: self._later(self._on_publish, mid, code)
        client.on_disconnect = lambda *_: self._later(self._on_down, "connection closed")
        # Paho passes no cause, but calls this while it handles the exception.
        client.on_connect_fail = lambda *_: self._later(self._on_down, str(sys.exception()))

    def handle(self, event: events.Event) -> None:
        if isinstance(event, CameraStatus):
            self._later(self._retain, event.topic, event.payload)
        elif isinstance(event, events.Recorded):
            self._later(self._send_recorded, event)

    @property
    def pending(self) -> int:
        return self._store.pending + len(self._unstored)

    def close(self) -> None:
        """Make `run` return, once the broker has taken what it will."""
        self._later(self._begin_closing)

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        self._on_progress = on_progress
        self._client.loop_start()
        self._work_while(lambda: self._give_up_at is None and not self._client.has_died)
        if self._give_up_at is None:
            raise RuntimeError("the MQTT client's network thread has died")
        self._work_while(lambda: self._awaits(self._in_flight))
        self._retain(self._status_topic, "stopped")
        self._work_while(lambda: self._awaits(self._statuses_in_flight))
        self._client.on_disconnect = lambda *_: self._later(setattr, self, "connected", False)
        self._client.disconnect()
        self._work_while(lambda: self._awaits(True))
        if self._store.pending:
            log.warning("%d messages wait in the outbox for the next start", self._store.pending)

    def _later(self, task: Callable[..., None], *arguments: object) -> None:
        self._tasks.put(partial(task, *arguments))

    def _awaits(self, outstanding: object) -> bool:
        return bool(outstanding) and self.connected and time.monotonic() < (self._give_up_at or 0)

    def _work_while(self, condition: Callable[[], bool]) -> None:
        while condition():
            self._on_progress()
            with suppress(Empty):
                self._tasks.get(timeout=0.5)()
            for _ in range(self._tasks.qsize()):
                self._tasks.get()()
            if self._acknowledged:
                with suppress(StoreError):  # They stay pending, and the next round tries again.
                    self._store.acknowledge(self._acknowledged)
                    self._acknowledged.clear()
            if self.connected and self.pending:
                self._send_outbox()

    def _begin_closing(self) -> None:
        self._give_up_at = time.monotonic() + CLOSING_PATIENCE_S

    def _send_outbox(self) -> None:
        if self._retry_at is not None and time.monotonic() >= self._retry_at:
            self._retry_at, self._last_number = None, 0
            self._refused.clear()
        # Paho itself repeats what is in flight after a reconnection.
        in_flight = set(self._in_flight.values())
        with suppress(StoreError):
            for entry in self._store.outbox(self._last_number, self._room()):
                self._last_number = entry.number
                if entry.number not in in_flight and entry.number not in self._acknowledged:
                    self._send(entry)
        due = (n for n in self._unstored if n not in in_flight and n not in self._refused)
        for number in islice(due, self._room()):
            self._send(self._unstored[number])

    def _room(self) -> int:
        return MOST_IN_FLIGHT - len(self._in_flight)

    def _send(self, entry: Unsent) -> None:
        sent = self._client.publish(entry.topic, entry.payload, qos=1)
        self._in_flight[sent.mid] = entry.number

    def _send_recorded(self, event: events.Recorded) -> None:
        if event.is_stored:
            self._unstored.clear()
        else:  # Deliver from memory what the store could not take.
            for message, number in zip(event.messages, self._unstored_numbers, strict=False):
                self._unstored[number] = Unsent(number, message.topic, message.payload)
        for result in event.results:
            if self.connected and len(self._unsent_results) < MAX_UNSENT_RESULTS:
                self._unsent_results.add(self._client.publish(result.topic, result.payload).mid)

    def _retain(self, topic: str, payload: str) -> None:
        self._retained[topic] = payload
        if self.connected:
            sent = self._client.publish(topic, payload, qos=1, retain=True)
            self._statuses_in_flight.add(sent.mid)

    def _on_connect(self, code: ReasonCode) -> None:
        if code.is_failure:
            self._on_down(f"refused: {code}")
            return
        log.info("connected to the broker at %s", self._broker)
        self.connected = True
        for topic, payload in self._retained.items():
            self._retain(topic, payload)
        self.attempted.set()

    def _on_down(self, problem: str) -> None:
        log.warning("no broker at %s (%s); alerts wait in the outbox", self._broker, problem)
        self.connected = False
        self._unsent_results.clear()
        self.attempted.set()

    def _on_publish(self, mid: int, code: ReasonCode) -> None:
        self._unsent_results.discard(mid)
        self._statuses_in_flight.discard(mid)
        number = self._in_flight.pop(mid, None)
        if number is None:
            return
        if code.is_failure:
            log.warning("the broker refused an alert (%s); it stays in the outbox", code)
            self._retry_at = self._retry_at or time.monotonic() + RETRY_REFUSED_S
            self._refused.add(number)
        else:
            self._unstored.pop(number, None)
            if number > 0:
                self._acknowledged.add(number)
            if self._give_up_at is not None:
                self._begin_closing()
