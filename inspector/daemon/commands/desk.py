"""Taking commands from the broker in order, obeying each once, and answering it."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from queue import Empty, Full, Queue, SimpleQueue
from threading import Event

from inspector.config import Settings
from inspector.daemon.commands.actions import Actions
from inspector.daemon.commands.payloads import Command, Reply, Status, id_in, parse
from inspector.daemon.complaints import Complaint
from inspector.daemon.pulse import Pulse
from inspector.errors import SettingsError
from inspector.files import as_text
from inspector.messages import id_from, topic_of
from inspector.outputs.listener import Delivery, Listener
from inspector.store.commands import CommandLog
from inspector.store.database import Store, StoreError

log = logging.getLogger(__name__)

MAX_WAITING = 1000
"""Only QoS 0 gets this far: the broker holds back the rest until some are acknowledged."""
MAX_AHEAD_S = 60.0
QUIET_S = 0.2
RETRY_S = 1.0
FILE_CLOCK_TICK_S = 0.01
RETAINED = "a retained command is not obeyed; clear it, and publish without the retain flag"


class Desk:
    def __init__(self, settings: Settings, store: Store, actions: Actions) -> None:
        self.caught_up = Event()
        """Set once the commands that waited at the broker are obeyed, or it is not there."""
        self._station = settings.station
        self._actions = actions
        self._log = CommandLog(store)
        self._inbox: Queue[Delivery] = Queue(MAX_WAITING)
        self._late_replies: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._at_work: dict[str, Reply] = {}
        self._flood_complaint = Complaint()
        self._delay_complaint = Complaint()
        # Replies lie one level deeper, out of this filter's reach.
        topic = topic_of(settings.station, "command", "+")
        self._listener = Listener(
            settings.mqtt, f"inspcmd{store.token}", topic, self._enqueue, durable=True
        )

    def run(self, stop: Event, pulse: Pulse) -> None:
        """One thread, until `stop` is set."""
        with self._listener.listening():
            while not stop.is_set():
                self._listener.require_alive()
                was_subscribed = self._listener.attempted.is_set()
                pulse.rest()
                try:
                    delivery = self._inbox.get(timeout=QUIET_S)
                except Empty:
                    if was_subscribed:
                        self.caught_up.set()
                else:
                    self._handle(delivery, stop, pulse)
                self._send_late_replies()
            self._actions.finish()
            self._send_late_replies()

    def _enqueue(self, delivery: Delivery) -> None:
        try:
            self._inbox.put_nowait(delivery)
        except Full:
            self._flood_complaint.make("commands come faster than they are obeyed; some are lost")
            self._listener.acknowledge(delivery)

    def _handle(self, delivery: Delivery, stop: Event, pulse: Pulse) -> None:
        """Unless acknowledged, the command stays with the broker for the next start."""
        while not stop.is_set():
            pulse.beat()
            try:
                reply = self._answer(delivery)
            except (StoreError, ConnectionError) as error:
                self._delay_complaint.make(f"a command has to wait: {error}")
                stop.wait(RETRY_S)
                continue
            except Exception as error:  # Left unacknowledged, it would come back for ever.
                log.exception("a command failed")
                reply = self._reply(delivery, delivery.at, "failed", repr(error))
            # File times lag by a tick, and a file written after the reply must count as later.
            time.sleep(max(0, min(delivery.at - time.time(), 0) + FILE_CLOCK_TICK_S))
            self._send(reply)
            self._listener.acknowledge(delivery)
            return

    def _answer(self, delivery: Delivery) -> Reply:
        message = delivery.message
        try:
            command = parse(_name_of(delivery), delivery.payload)
            if self._listener.was_retained(message):
                raise ValueError(RETAINED)
        except ValueError as error:
            return self._reply(delivery, delivery.at, "refused", str(error))
        # The broker repeats a message under its first number, and flags it.
        key = id_from(command.name, command.model_dump_json(), command.id or message.mid)
        receipt = self._log.receive(key, delivery.at, may_be_repeat=bool(command.id or message.dup))
        if receipt.reply:
            return Reply.model_validate_json(receipt.reply)
        if key in self._at_work and (command.id or message.dup):
            return self._at_work[key]
        reply = self._obey(delivery, command, key, receipt.received_at)
        if reply.status == "started":
            self._at_work[key] = reply
        else:
            self._settle(key, reply)
        return reply

    def _obey(self, delivery: Delivery, command: Command, key: str, received_at: float) -> Reply:
        at = command.at.timestamp() if command.at else received_at

        def report_later(status: Status, text: str) -> None:
            reply = self._reply(delivery, at, status, text)
            self._late_replies.put(partial(self._conclude, key, reply))

        try:
            if not 0 <= at <= delivery.at + MAX_AHEAD_S:
                raise ValueError(
                    f"at: is before 1970, or over {MAX_AHEAD_S:.0f} s ahead of the daemon's clock"
                )
            return self._reply(delivery, at, *self._actions.carry_out(command, at, report_later))
        except (ValueError, SettingsError) as error:
            return self._reply(delivery, delivery.at, "refused", str(error))

    def _conclude(self, key: str, reply: Reply) -> None:
        self._at_work.pop(key, None)
        with suppress(StoreError):  # Then a repeat is judged afresh.
            self._settle(key, reply)
        self._send(reply)

    def _settle(self, key: str, reply: Reply) -> None:
        if reply.ok:
            self._log.answer(key, reply.model_dump_json())
        else:  # Once the cause is mended, the same command may be sent again.
            self._log.forget(key)

    def _send_late_replies(self) -> None:
        for _ in range(self._late_replies.qsize()):
            self._late_replies.get()()

    def _reply(self, delivery: Delivery, at: float, status: Status, text: str) -> Reply:
        return Reply(
            station=self._station,
            command=_name_of(delivery),
            id=id_in(delivery.payload),
            ok=status in ("done", "started"),
            status=status,
            message=as_text(text),
            at=datetime.fromtimestamp(at, UTC),
        )

    def _send(self, reply: Reply) -> None:
        level = logging.INFO if reply.ok else logging.WARNING
        log.log(level, "command %r %s: %r", reply.command, reply.status, reply.message)
        topic = topic_of(self._station, "command", reply.command, "reply")
        self._listener.publish(topic, reply.model_dump_json())


def _name_of(delivery: Delivery) -> str:
    """Cut short, so that the reply's topic is never too long."""
    return delivery.message.topic.rpartition("/")[2][:64]
