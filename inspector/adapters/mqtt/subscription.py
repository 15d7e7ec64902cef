"""Receiving from the broker, on connections apart from the one that carries the alerts."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple
from uuid import uuid4

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from inspector.adapters.mqtt.client import make_client
from inspector.config import MqttSettings

log = logging.getLogger(__name__)

PROBE_PATIENCE_S = 5.0
CLOSING_PATIENCE_S = 1.0


class Delivery(NamedTuple):
    message: MQTTMessage
    at: float
    connection: int
    """A message's number means something only on the connection that brought it."""

    @property
    def payload(self) -> bytes:
        return bytes(self.message.payload)


class Subscription:
    """`receive` is called on the network thread, so it must be quick.

    If `durable`, the broker keeps each message until `acknowledge`, also while the daemon is down.
    Otherwise nothing is kept, and a message is as fresh as its arrival.
    """

    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        topic: str,
        receive: Callable[[Delivery], None],
        *,
        durable: bool,
    ) -> None:
        self.attempted = Event()
        """Set once the first subscription has succeeded or failed."""
        self._settings = settings
        self._topic = topic
        self._receive = receive
        self._durable = durable
        self._connection = 0
        self._gone = Event()
        client = self._client = make_client(settings, client_id, persistent=durable)
        client.manual_ack_set(True)
        client.on_connect = lambda _, __, ___, code, ____: self._on_connect(code)
        client.on_subscribe = lambda _, __, ___, codes, ____: self._on_subscribe(codes[0])
        client.on_message = lambda _, __, message: self._on_message(message)
        client.on_disconnect = lambda *_: self._on_down()
        client.on_connect_fail = lambda *_: self._on_down()

    @contextmanager
    def listening(self) -> Iterator[None]:
        self._client.loop_start()
        try:
            yield
        finally:
            self._gone.clear()
            if self._client.disconnect() == MQTTErrorCode.MQTT_ERR_SUCCESS:
                self._gone.wait(CLOSING_PATIENCE_S)  # For the last replies to leave.

    def require_alive(self) -> None:
        if self._client.has_died:
            raise RuntimeError(
                f"the network thread that listens to {self._topic} has died"
            ) from self._client.failure

    def acknowledge(self, delivery: Delivery) -> None:
        if delivery.connection == self._connection:
            self._client.ack(delivery.message.mid, delivery.message.qos)

    def publish(self, topic: str, payload: str) -> None:
        self._client.publish(topic, payload, qos=1)

    def was_retained(self, message: MQTTMessage) -> bool:
        """Raises `ConnectionError` if that cannot be told just now."""
        if message.retain or self._settings.protocol == "5":
            return message.retain
        # MQTT 3.1.1 clears the flag for those already subscribed. A new subscriber sees it.
        return message.payload in _retained_at(self._settings, message.topic)

    def _on_connect(self, code: ReasonCode) -> None:
        if code.is_failure:
            return
        qos = int(self._durable)
        if self._settings.protocol == "5":
            options = SubscribeOptions(
                qos,
                retainAsPublished=self._durable,
                retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB,
            )
            self._client.subscribe(self._topic, options=options)
        else:
            self._client.subscribe(self._topic, qos)

    def _on_subscribe(self, code: ReasonCode) -> None:
        if code.is_failure:
            log.error("the broker refused the subscription to %s (%s)", self._topic, code)
        self.attempted.set()

    def _on_down(self) -> None:
        self._connection += 1
        self._gone.set()
        self.attempted.set()

    def _on_message(self, message: MQTTMessage) -> None:
        try:
            self._receive(Delivery(message, time.time(), self._connection))
        except Exception:
            log.exception("cannot handle a message on %s", self._topic)


def _retained_at(settings: MqttSettings, topic: str) -> list[bytes]:
    payloads: list[bytes] = []
    answered = Event()
    client = make_client(settings, f"inspprobe{uuid4().hex[:14]}")

    def on_connect(*_: object) -> None:
        client.subscribe(topic)

    def on_subscribe(*_: object) -> None:
        # The answer to this comes after any retained message, which marks the end of the wait.
        client.unsubscribe(topic)

    def on_message(_: Client, __: object, message: MQTTMessage) -> None:
        if message.retain:
            payloads.append(bytes(message.payload))

    client.on_connect, client.on_subscribe, client.on_message = on_connect, on_subscribe, on_message
    client.on_unsubscribe = lambda *_: answered.set()
    client.loop_start()
    try:
        if not answered.wait(PROBE_PATIENCE_S):
            raise ConnectionError("the broker does not tell whether it was retained")
    finally:
        client.disconnect()
    return payloads
