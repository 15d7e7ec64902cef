"""A whole line in one process: simulated cable, daemon, broker and subscriber."""

import asyncio
import logging
import socket
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from amqtt.broker import Broker  # type: ignore[import-untyped]
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from yarl import URL

from inspector.config import HttpSettings, MqttSettings, Settings, SimulatorCamera
from inspector.config.line import LineSettings
from inspector.daemon.service import Daemon
from inspector.messages import Alert, Result, topic_of

HOST = "127.0.0.1"
STATION = "demo"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker() -> AsyncIterator[int]:
    """An MQTT 3.1.1 broker on loopback. Gives its port."""
    logging.getLogger("amqtt").setLevel(logging.ERROR)
    logging.getLogger("transitions").setLevel(logging.ERROR)
    port = free_port()
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
            "plugins": {
                "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
            },
        }
    )
    await broker.start()
    try:
        yield port
    finally:
        await broker.shutdown()


class _Subscriber:
    """Prints what arrives over MQTT, and knows nothing else of the daemon."""

    def __init__(self, port: int) -> None:
        self.verdicts: Counter[str] = Counter()
        self.alerts = 0
        self.subscribed = Event()
        self.saw_stop = Event()
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe(topic_of(STATION, "#"), qos=1)  # type: ignore[assignment]
        client.on_subscribe = lambda *_: self.subscribed.set()
        client.on_message = lambda _, __, message: self._receive(message)
        client.connect_async(HOST, port)
        client.loop_start()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _receive(self, message: MQTTMessage) -> None:
        if message.topic.endswith(Result.last_level):
            self.verdicts[Result.model_validate_json(message.payload).verdict] += 1
        elif message.topic.endswith(Alert.last_level):
            self.alerts += 1
            alert = Alert.model_validate_json(message.payload)
            worst = alert.regions[0]
            print(
                f"ALERT {message.topic}  frame {alert.frame}: {worst.shape} at {list(worst.box)},"
                f" score {worst.score:.1f}",
                flush=True,
            )
        elif message.payload == b"stopped":
            self.saw_stop.set()


async def run_demo(seconds: float | None) -> int:
    print("Starting. The first run compiles the kernels, which takes a while.", flush=True)
    async with embedded_broker() as port:
        subscriber = _Subscriber(port)
        try:
            await asyncio.to_thread(subscriber.subscribed.wait, 10)
            with TemporaryDirectory(prefix="inspector-demo-") as state_dir:
                code = await _run_daemon(port, Path(state_dir), seconds)
            await asyncio.to_thread(subscriber.saw_stop.wait, 2)
        finally:
            await asyncio.to_thread(subscriber.close)
    verdicts = subscriber.verdicts
    print(
        f"{verdicts.total()} frames: {verdicts['pass']} passed, {verdicts['defect']} with a defect,"
        f" {verdicts['not_inspected']} not inspected. {subscriber.alerts} alerts received."
    )
    return code


async def _run_daemon(broker_port: int, state_dir: Path, seconds: float | None) -> int:
    daemon = Daemon(
        Settings(
            station=STATION,
            state_dir=state_dir,
            cameras={"top": SimulatorCamera(product="cable")},
            line=LineSettings(mm_per_px=0.1, advance_mm=48.0),  # The simulator advances 480 px.
            mqtt=MqttSettings(host=HOST, port=broker_port, protocol="3.1.1"),
            http=HttpSettings(host=HOST, port=0),
        )
    )

    def announce(address: URL) -> None:
        print(f"MQTT     {HOST}:{broker_port}, topics {topic_of(STATION, '#')}")
        print(f"Page     {address}/")
        print(f"Metrics  {address / 'metrics'}")
        print("Inspecting a simulated cable. Ctrl-C stops.", flush=True)
        if seconds is not None:
            asyncio.get_running_loop().call_later(seconds, daemon.stop)

    return await daemon.run(announce)
