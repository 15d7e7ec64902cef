"""Publishing: results as they come, statuses retained, and the outbox until acknowledged."""

import logging
import socket
import ssl
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice
from queue import Empty, SimpleQueue
from threading import Event

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from inspector.config import MqttSettings
from inspector.errors import SettingsError
from inspector.messages import CameraStatus, Message, Result, topic_of
from inspector.store.database import Letter, Store, StoreError

log = logging.getLogger(__name__)

LETTERS_IN_FLIGHT = 16
"""Below the 20 unacknowledged messages that Mosquitto accepts from a client."""
MAX_UNSENT_RESULTS = 2000
"""Bounds memory behind a stalled broker, and keeps paho's 16-bit message ids from wrapping."""
MAX_UNSENT_REPLIES = 1000
RETRY_REFUSED_S = 5.0
CLOSING_PATIENCE_S = 5.0
SESSION_EXPIRY_S = 30 * 86400


def make_client(settings: MqttSettings, client_id: str, *, persistent: bool = False) -> Client:
    """If `persistent`, the broker keeps its subscriptions and messages while it is away."""
    version = (
        MQTTProtocolVersion.MQTTv5 if settings.protocol == "5" else MQTTProtocolVersion.MQTTv311
    )
    clean_session = None if settings.protocol == "5" else not persistent
    client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session, protocol=version)
    # Otherwise an exception in a callback ends the network thread.
    client.suppress_exceptions = True
    if settings.username:
        client.username_pw_set(settings.username, settings.read_password())
    if settings.tls:
        try:
            context = ssl.create_default_context(cafile=settings.ca_file)
            if settings.cert_file:
                # Without a password, an encrypted key would prompt for one.
                context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            raise SettingsError(f"mqtt: bad ca_file, cert_file or key_file: {error}") from None
        client.tls_set_context(context)
    client.reconnect_delay_set(1, 5)
    # Otherwise an alert that follows a result waits 40 ms for a delayed TCP acknowledgement.
    client.on_socket_open = lambda _, __, link: link.setsockopt(  # type: ignore[attr-defined]
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )
    if persistent:
        client.max_queued_messages_set(MAX_UNSENT_REPLIES)
    address = settings.host, settings.port, settings.keepalive_s
    if persistent and settings.protocol == "5":
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval = SESSION_EXPIRY_S
        client.connect_async(*address, clean_start=False, properties=session)
    else:
        client.connect_async(*address)
    return client


def network_is_alive(client: Client) -> bool:
    # Paho offers no public way to learn that its thread has died.
    network = client._thread
    return bool(network and network.is_alive())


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
        self._complaints: set[str] = set()
        self._give_up_at: float | None = None
        # These three go by paho's message id.
        self._unsent_results: set[int] = set()
        self._statuses_in_flight: set[int] = set()
        self._letters_in_flight: dict[int, int] = {}
        self._last_letter = 0
        self._acknowledged: set[int] = set()
        # Letters that the store could not take. Negative numbers keep them apart from its own.
        self._unstored: dict[int, Letter] = {}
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

    def publish_results(self, results: Sequence[Result]) -> None:
        """Also looks for new letters, so call it after the store's commit."""
        self._later(self._send_results, results)

    def publish_unstored(self, messages: Sequence[Message]) -> None:
        """Deliver from memory what the store could not take."""
        self._later(self._hold, messages)

    def forget_unstored(self) -> None:
        """They have reached the outbox after all."""
        self._later(self._unstored.clear)

    @property
    def pending(self) -> int:
        return self._store.pending + len(self._unstored)

    def publish_status(self, status: CameraStatus) -> None:
        self._later(self._retain, status.topic, status.payload)

    def close(self) -> None:
        """Make `run` return, once the broker has taken what it will."""
        self._later(self._begin_closing)

    def run(self, on_progress: Callable[[], None] = lambda: None) -> None:
        self._on_progress = on_progress
        self._client.loop_start()
        self._work_while(lambda: self._give_up_at is None and network_is_alive(self._client))
        if self._give_up_at is None:
            raise RuntimeError("the MQTT client's network thread has died")
        self._work_while(lambda: self._awaits(self._letters_in_flight))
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
                self._send_letters()

    def _begin_closing(self) -> None:
        self._give_up_at = time.monotonic() + CLOSING_PATIENCE_S

    def _send_letters(self) -> None:
        if self._retry_at is not None and time.monotonic() >= self._retry_at:
            self._retry_at, self._last_letter = None, 0
            self._refused.clear()
        # Paho itself repeats what is in flight after a reconnection.
        in_flight = set(self._letters_in_flight.values())
        with suppress(StoreError):
            for letter in self._store.letters(self._last_letter, self._room()):
                self._last_letter = letter.number
                if letter.number not in in_flight and letter.number not in self._acknowledged:
                    self._send(letter)
        due = (n for n in self._unstored if n not in in_flight and n not in self._refused)
        for number in islice(due, self._room()):
            self._send(self._unstored[number])

    def _room(self) -> int:
        return LETTERS_IN_FLIGHT - len(self._letters_in_flight)

    def _send(self, letter: Letter) -> None:
        sent = self._client.publish(letter.topic, letter.payload, qos=1)
        self._letters_in_flight[sent.mid] = letter.number

    def _hold(self, messages: Sequence[Message]) -> None:
        for message, number in zip(messages, self._unstored_numbers, strict=False):
            self._unstored[number] = Letter(number, message.topic, message.payload)

    def _send_results(self, results: Sequence[Result]) -> None:
        for result in results:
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
        self._complaints.clear()
        for topic, payload in self._retained.items():
            self._retain(topic, payload)
        self.attempted.set()

    def _on_down(self, problem: str) -> None:
        self._complain(f"no broker at {self._broker} ({problem}); alerts wait in the outbox")
        self.connected = False
        self._unsent_results.clear()
        self.attempted.set()

    def _on_publish(self, mid: int, code: ReasonCode) -> None:
        self._unsent_results.discard(mid)
        self._statuses_in_flight.discard(mid)
        number = self._letters_in_flight.pop(mid, None)
        if number is None:
            return
        if code.is_failure:
            self._complain(f"the broker refused an alert ({code}); it stays in the outbox")
            self._retry_at = self._retry_at or time.monotonic() + RETRY_REFUSED_S
            self._refused.add(number)
        else:
            self._unstored.pop(number, None)
            if number > 0:
                self._acknowledged.add(number)
            if self._give_up_at is not None:
                self._begin_closing()

    def _complain(self, complaint: str) -> None:
        """Once until the next connection: a fault that repeats must not flood the log."""
        if complaint not in self._complaints:
            self._complaints.add(complaint)
            log.warning("%s", complaint)
