"""Taking commands from the broker to the dispatcher, in order."""

import logging
from queue import Empty, Full, Queue
from threading import Event

from inspector.adapters.mqtt.subscription import Delivery, Subscription
from inspector.config import Settings
from inspector.control.commands import Reply
from inspector.control.dispatcher import Dispatcher, Request
from inspector.messages import topic_of
from inspector.store.database import StoreError
from inspector.system.heartbeat import Heartbeat

log = logging.getLogger(__name__)

MAX_WAITING = 1000
"""Only QoS 0 gets this far: the broker holds back the rest until some are acknowledged."""
QUIET_S = 0.2
RETRY_S = 1.0
RETAINED = "a retained command is not obeyed; clear it, and publish without the retain flag"


class CommandSubscriber:
    def __init__(self, settings: Settings, token: str, dispatcher: Dispatcher) -> None:
        self.caught_up = Event()
        """Set once the commands that waited at the broker are obeyed, or it is not there."""
        self._dispatcher = dispatcher
        self._inbox: Queue[Delivery] = Queue(MAX_WAITING)
        # Replies lie one level deeper, out of this filter's reach.
        topic = topic_of(settings.station, "command", "+")
        self._subscription = Subscription(
            settings.mqtt, f"inspcmd{token}", topic, self._enqueue, durable=True
        )

    def run(self, stop: Event, heartbeat: Heartbeat) -> None:
        """One thread, until `stop` is set."""
        with self._subscription.listening():
            while not stop.is_set():
                self._subscription.require_alive()
                was_subscribed = self._subscription.attempted.is_set()
                heartbeat.rest()
                try:
                    self._deliver(self._inbox.get(timeout=QUIET_S), stop, heartbeat)
                except Empty:
                    if was_subscribed:
                        self.caught_up.set()
            self._dispatcher.finish()

    def _enqueue(self, delivery: Delivery) -> None:
        try:
            self._inbox.put_nowait(delivery)
        except Full:
            log.error("commands come faster than they are obeyed; some are lost")
            self._subscription.acknowledge(delivery)

    def _deliver(self, delivery: Delivery, stop: Event, heartbeat: Heartbeat) -> None:
        """Unless acknowledged, the command stays with the broker for the next start."""
        message = delivery.message
        name = message.topic.rpartition("/")[2][:64]  # So the reply's topic is never too long.
        facts = name, delivery.payload, delivery.at, self._send, message.mid, bool(message.dup)
        while not stop.is_set():
            heartbeat.beat()
            try:
                objection = RETAINED if self._subscription.was_retained(message) else None
                self._dispatcher.dispatch(Request(*facts, objection))
                self._subscription.acknowledge(delivery)
                return
            except (StoreError, ConnectionError) as error:
                log.error("a command has to wait: %s", error)
                stop.wait(RETRY_S)

    def _send(self, reply: Reply) -> None:
        topic = topic_of(reply.station, "command", reply.command, "reply")
        self._subscription.publish(topic, reply.model_dump_json())
