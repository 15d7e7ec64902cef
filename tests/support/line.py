"""The daemon as a user runs it, a subscriber, and frames to show them."""

import json
import os
import socket
import subprocess
import sys
from functools import cache
from threading import Event

import cv2
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from inspector.daemon.demo import HOST, free_port
from inspector.detection.result import Inspection, Verdict
from inspector.messages import Result
from inspector.simulator import sample
from tests.support.programs import http_get, wait_for

INSPECTOR = [sys.executable, "-m", "inspector"]
COLD_START_S = 300


@cache
def frame(defective):
    """A cable; a defective one has a mark that no detector could miss."""
    image = sample(1).image.copy()
    if defective:
        height, width = image.shape[:2]
        cv2.circle(image, (width // 2, height // 2), 14, (0, 255, 255), cv2.FILLED)
    return image


def write_frame(path, defective=False):
    path.write_bytes(cv2.imencode(path.suffix, frame(defective))[1].tobytes())


def write_video(path, defects):
    size = frame(False).shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), 25, size)
    for defective in defects:
        writer.write(frame(defective))
    writer.release()


def result(name="1.png", camera="top"):
    return Result.of(
        Inspection(Verdict.DEFECT, score=2.0),
        station="line1",
        camera=camera,
        frame=name,
        captured_at=1798873200.123,
        algorithm="robust_fcm",
        latency_s=0.0061,
    )


class Subscriber:
    def __init__(self, port, session=""):
        """With a `session`, the broker keeps its messages while it is away."""
        self.messages = []
        subscribed = Event()
        client = self._client = Client(CallbackAPIVersion.VERSION2, session, not session)
        client.reconnect_delay_set(1, 1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: self.messages.append(message)
        client.connect(HOST, port)
        client.subscribe("inspector/#", qos=1)
        client.loop_start()
        assert subscribed.wait(10)

    def texts(self, topic):
        topic = f"inspector/line1/{topic}"
        return [message.payload.decode() for message in self.messages if message.topic == topic]

    def received(self, topic, at_least=0):
        wait_for(lambda: len(self.texts(topic)) >= at_least)
        return [json.loads(text) for text in self.texts(topic)]

    def wait_for_status(self, status):
        wait_for(lambda: self.texts("status")[-1:] == [status])

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class DaemonProcess:
    """`inspector run`, with this object in the place of systemd."""

    def __init__(self, folder):
        self.config = folder / "inspector.toml"
        self.log = folder / "daemon.log"
        self.http_port = free_port()
        self.process = None
        self.settings = []
        """More lines for the settings file."""
        self._manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._manager.bind("")
        self._manager.settimeout(0.1)

    def start(self, broker_port, **cameras):
        lines = [f"mqtt.port = {broker_port}", f"http.port = {self.http_port}"]
        for name, (kind, path) in cameras.items():
            lines.append(f'cameras.{name}.kind = "{kind}"\ncameras.{name}.path = "{path}"')
        self.config.write_text("\n".join(lines + self.settings))
        address = "@" + self._manager.getsockname()[1:].decode()
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*INSPECTOR, "run", "--config", self.config],
                env=os.environ | {"NOTIFY_SOCKET": address},
                stdout=log,
                stderr=log,
            )
        self.wait_for_notice("READY=1")

    def wait_for_notice(self, notice):
        def noticed():
            try:
                return self._manager.recv(100).decode() == notice
            except TimeoutError:
                assert self.process.poll() is None, self.log.read_text()

        wait_for(noticed, COLD_START_S)

    def get(self, path):
        return http_get(f"http://{HOST}:{self.http_port}{path}")

    def stop(self):
        self.process.terminate()
        self.wait_for_notice("STOPPING=1")
        assert self.process.wait(30) == 0, self.log.read_text()

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self._manager.close()
