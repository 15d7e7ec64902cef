"""Publishing: results as they come, statuses retained, and the outbox until acknowledged."""

import logging
import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count, islice
from queue import Empty, SimpleQueue
from threading import Event
from typing import NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from inspector.adapters import events
from inspector.adapters.mqtt.client import WatchedClient, make_client
from inspector.adapters.mqtt.packet_limit import PacketLimit
from inspector.config import MqttSettings
from inspector.messages import CameraStatus, Result, topic_of
from inspector.store.database import Store, StoreError, Unsent
from inspector.system.errors import SettingsError

log = logging.getLogger(__name__)

MOST_IN_FLIGHT = 16
"""Below the 20 unacknowledged messages that Mosquitto accepts. MQTT 5 may name fewer."""
MAX_UNSENT_RESULTS = 2000
"""Bounds memory behind a stalled broker."""
IDS_PER_WAIT = 30_000
"""Results share 65,535 ids with alerts, and must not come round to one that is in flight."""
ACK_PATIENCE_S = 10.0
RETRY_REFUSED_S = 5.0
RECONNECT_S = 1.0, 5.0
CLOSING_PATIENCE_S = 5.0


class _InFlight(NamedTuple):
    number: int | None
    """In the outbox. None for a status."""
    size: int
    sent_at: float
    serial: int


class Publisher:
    """All state belongs to the thread in `run`; other threads, paho's too, only queue tasks.

    Each connection has a new client. What was in flight is sent again from the outbox, within the
    limits of the broker as it now is.
    """

    def __init__(self, settings: MqttSettings, station: str, store: Store) -> None:
        self.connected = False
        self.attempted = Event()
        """Set once the first connection has succeeded or failed."""
        self.refusal: str | None = None
        """Why the broker has not taken a message that is still waiting."""
        self._settings, self._store = settings, store
        self._broker = f"{settings.host}:{settings.port}"
        self._status_topic = topic_of(station, "status")
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._retained = {self._status_topic: "online"}
        self._due_statuses: dict[str, str] = {}
        self._give_up_at: float | None = None
        self._window, self._limit = MOST_IN_FLIGHT, PacketLimit()
        self._serial = 0
        # These two go by paho's message id.
        self._unsent_results: set[int] = set()
        self._in_flight: dict[int, _InFlight] = {}
        self._last_number = 0
        self._acknowledged: set[int] = set()
        # Messages that the store could not take. Negative numbers keep them apart from its own.
        self._unstored: dict[int, Unsent] = {}
        self._unstored_numbers = count(-1, -1)
        self._oldest_at: float | None = None
        self._refused: set[int] = set()
        self._on_progress: Callable[[], None] = lambda: None
        self._retry_at = self._reconnect_at = math.inf
        self._reconnect_s = RECONNECT_S[0]
        self._client = self._new_client()

    def handle(self, event: events.Event) -> None:
        if isinstance(event, CameraStatus):
            self._later(self._retain, event.topic, event.payload)
        elif isinstance(event, events.Recorded):
            self._later(self._send_recorded, event)

    @property
    def pending(self) -> int:
        return self._store.pending + len(self._unstored)

    @property
    def oldest_age_s(self) -> float:
        """Of the messages that the broker has not acknowledged."""
        since = self._oldest_at
        return max(time.time() - since, 0) if since and self.pending else 0.0

    def close(self) -> None:
        """Make `run` return, once the broker has taken what it will."""
        self._later(self._begin_closing)

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        self._on_progress = on_progress
        self._client.loop_start()
        self._work_while(lambda: self._give_up_at is None)
        self._work_while(lambda: self._awaits(self._in_flight))
        self._retain(self._status_topic, "stopped")
        self._send_due()
        self._work_while(lambda: self._awaits(self._in_flight or self._due_statuses))
        self._client.on_disconnect = lambda *_: self._later(setattr, self, "connected", False)
        self._client.disconnect()
        self._work_while(lambda: self._awaits(True))
        if self._store.pending:
            log.warning("%d messages wait in the outbox for the next start", self._store.pending)

    def _new_client(self) -> WatchedClient:
        client = make_client(self._settings, f"inspector{self._store.token}", reconnects=False)
        client.will_set(self._status_topic, "offline", qos=1, retain=True)

        def later(source: Client, task: Callable[..., None], *arguments: object) -> None:
            self._later(lambda: task(*arguments) if source is self._client else None)

        client.on_connect = lambda c, _, __, code, told: later(c, self._on_connect, code, told)
        client.on_publish = lambda c, _, mid, code, __: later(c, self._on_publish, mid, code)
        client.on_disconnect = lambda c, _, __, code, ___: later(
            c, self._on_lost, f"closed: {code}"
        )
        # Paho passes no cause, but calls this while it handles the exception. It then tries again.
        client.on_connect_fail = lambda c, _: later(c, self._complain, str(sys.exception()))
        return client

    def _later(self, task: Callable[..., None], *arguments: object) -> None:
        self._tasks.put(partial(task, *arguments))

    def _awaits(self, outstanding: object) -> bool:
        return bool(outstanding) and self.connected and time.monotonic() < (self._give_up_at or 0)

    def _work_while(self, condition: Callable[[], bool]) -> None:
        while condition():
            self._on_progress()
            with suppress(Empty):
                self._tasks.get(timeout=0.25)()
            for _ in range(self._tasks.qsize()):
                self._tasks.get()()
            with suppress(StoreError):  # They stay pending, and the next round tries again.
                if self._acknowledged:
                    self._store.acknowledge(self._acknowledged)
                    self._acknowledged.clear()
            oldest = list(islice(self._unstored.values(), 1))
            with suppress(StoreError):
                oldest += self._store.outbox(0, 1) if self._store.pending else []
            self._oldest_at = min((each.queued_at for each in oldest), default=None)
            self.refusal = self.refusal if oldest else None
            self._keep_connected()
            self._send_due()

    def _begin_closing(self) -> None:
        self._give_up_at = time.monotonic() + CLOSING_PATIENCE_S

    def _keep_connected(self) -> None:
        now, failure = time.monotonic(), self._client.failure
        if failure and self._reconnect_at == math.inf:
            if not self.connected:
                raise RuntimeError("the MQTT client's network thread has died") from failure
            self._on_lost(f"its answer cannot be read: {failure!r}")
        elif any(now - each.sent_at > ACK_PATIENCE_S for each in self._in_flight.values()):
            self._in_flight.clear()  # MQTT 5 allows a repeat only on a new connection.
            self.refusal = f"no acknowledgement in {ACK_PATIENCE_S:g} s"
            self._on_lost(self.refusal)
        elif now >= self._reconnect_at and self._give_up_at is None:
            try:
                self._client, self._reconnect_at = self._new_client(), math.inf
                self._client.loop_start()
            except SettingsError as error:
                self._reconnect_at = now + RECONNECT_S[1]
                self._complain(str(error))

    def _send_due(self) -> None:
        if not self.connected:
            return
        for topic in list(islice(self._due_statuses, self._room())):
            self._send(None, topic, self._due_statuses.pop(topic))
        if time.monotonic() >= self._retry_at:
            self._retry_at, self._last_number = math.inf, 0
            self._refused.clear()
        skipped = {each.number for each in self._in_flight.values()} | self._acknowledged
        with suppress(StoreError):
            while self._store.pending and (
                due := self._store.outbox(self._last_number, self._room())
            ):
                for entry in due:
                    self._last_number = entry.number
                    if entry.number not in skipped:
                        self._send(*entry[:3])
        held = (n for n in self._unstored if n not in skipped and n not in self._refused)
        for number in list(islice(held, self._room())):
            self._send(*self._unstored[number][:3])

    def _room(self) -> int:
        return max((1 if self._limit.is_in_doubt else self._window) - len(self._in_flight), 0)

    def _send(self, number: int | None, topic: str, payload: str) -> None:
        if (fitting := self._limit.fitted(topic, payload)) is None:
            self._note_refusal(number, "even its shortest form is over the broker's packet limit")
            return
        sent = self._client.publish(topic, fitting, qos=1, retain=number is None)
        size, self._serial = PacketLimit.size_of(topic, fitting), self._serial + 1
        self._in_flight[sent.mid] = _InFlight(number, size, time.monotonic(), self._serial)

    def _send_recorded(self, event: events.Recorded) -> None:
        if event.is_stored:
            self._unstored.clear()
        else:  # Deliver from memory what the store could not take.
            for message, number in zip(event.messages, self._unstored_numbers, strict=False):
                self._unstored[number] = Unsent(number, message.topic, message.payload, time.time())
        for result in event.results if self.connected else ():
            self._send_result(result)

    def _send_result(self, result: Result) -> None:
        oldest = min((each.serial for each in self._in_flight.values()), default=self._serial)
        has_room = len(self._unsent_results) < MAX_UNSENT_RESULTS
        is_probing = self._limit.is_in_doubt and self._in_flight
        may_go = has_room and self._serial - oldest < IDS_PER_WAIT and not is_probing
        if may_go and (payload := self._limit.fitted(result.topic, result.payload)):
            self._unsent_results.add(self._client.publish(result.topic, payload).mid)
            self._serial += 1

    def _retain(self, topic: str, payload: str) -> None:
        self._retained[topic] = self._due_statuses[topic] = payload

    def _on_connect(self, code: ReasonCode, told: Properties | None) -> None:
        if code.is_failure:
            self._on_lost(f"refused: {code}")
            return
        log.info("connected to the broker at %s", self._broker)
        self._window = min(MOST_IN_FLIGHT, getattr(told, "ReceiveMaximum", MOST_IN_FLIGHT))
        self._limit.note_stated(getattr(told, "MaximumPacketSize", math.inf))
        self._due_statuses, self._last_number = dict(self._retained), 0
        self.connected, self._reconnect_s = True, RECONNECT_S[0]
        self.attempted.set()

    def _on_lost(self, problem: str) -> None:
        if self._reconnect_at != math.inf:
            return
        self._limit.note_dropped([each.size for each in self._in_flight.values() if each.number])
        self._client.disconnect()
        self.connected, self._reconnect_at = False, time.monotonic() + self._reconnect_s
        self._reconnect_s = min(2 * self._reconnect_s, RECONNECT_S[1])
        self._unsent_results.clear()
        self._in_flight.clear()
        self._complain(problem)

    def _complain(self, problem: str) -> None:
        log.warning("no broker at %s (%s); alerts wait in the outbox", self._broker, problem)
        self.attempted.set()

    def _on_publish(self, mid: int, code: ReasonCode) -> None:
        self._unsent_results.discard(mid)
        sent = self._in_flight.pop(mid, None)
        if sent is None or sent.number is None:
            return
        self._limit.note_answered()
        if code.is_failure:
            self._note_refusal(sent.number, f"{code}, code {code.value}")
            return
        self._unstored.pop(sent.number, None)
        if sent.number > 0:
            self._acknowledged.add(sent.number)
        if self._give_up_at is not None:
            self._begin_closing()

    def _note_refusal(self, number: int | None, reason: str) -> None:
        log.warning("the broker refuses a message (%s); it stays in the outbox", reason)
        if number is not None:
            self.refusal = reason
            self._retry_at = min(self._retry_at, time.monotonic() + RETRY_REFUSED_S)
            self._refused.add(number)
