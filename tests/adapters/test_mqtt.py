import json
import re
import signal
import socket
import subprocess
from contextlib import suppress
from threading import Thread

import pytest

from inspector.adapters.events import Recorded
from inspector.adapters.mqtt import publisher as mqtt
from inspector.adapters.mqtt.publisher import Publisher
from inspector.config import MqttSettings
from inspector.daemon.demo import HOST
from inspector.detection.result import Region
from inspector.messages import Alert
from inspector.store.database import Batch
from tests.support.line import Subscriber, result
from tests.support.programs import require, wait_for


@pytest.fixture
def publish(mosquitto, store):
    """Puts alerts in the outbox, and starts a publisher."""
    running = []

    def start(count=1, **settings):
        alerts = [Alert.about(result(str(number))) for number in range(count)]
        store.record(Batch(messages=alerts))
        publisher = Publisher(MqttSettings(**{"port": mosquitto.port} | settings), "line1", store)
        thread = Thread(target=publisher.run)
        thread.start()
        running.append((publisher, thread))
        assert publisher.attempted.wait(10)
        return publisher, [alert.id for alert in alerts]

    yield start
    for publisher, thread in running:
        publisher.close()
        thread.join()


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_backlog_arrives_once_and_in_order(subscriber, publish, store, protocol):
    _, ids = publish(200, protocol=protocol)
    assert [alert["id"] for alert in subscriber.received("top/defect", 200)] == ids
    wait_for(lambda: store.pending == 0)


def test_an_alert_in_flight_outlives_the_broker(mosquitto, publish, store):
    mosquitto.start()
    publisher, _ = publish(0)
    mosquitto.process.send_signal(signal.SIGSTOP)
    store.record(Batch(messages=[Alert.about(result())]))
    publisher.handle(Recorded([result()]))
    wait_for(lambda: any(each.number for each in list(publisher._in_flight.values())))
    mosquitto.close()
    wait_for(lambda: not publisher.connected)
    assert store.pending == 1
    mosquitto.start("log_type debug", "log_dest stderr")
    wait_for(lambda: store.pending == 0)
    assert (mosquitto.folder / "log").read_text().count("top/defect") == 1


def test_a_denied_alert_waits_until_allowed(
    mosquitto, publish, store, caplog, closed_later, monkeypatch
):
    monkeypatch.setattr(mqtt, "RETRY_REFUSED_S", 0.1)
    acl = mosquitto.folder / "acl"
    acl.write_text("topic read inspector/#\n")
    mosquitto.start(f"acl_file {acl}")
    subscriber = closed_later(Subscriber(mosquitto.port))
    publisher, ids = publish()
    unstored = Alert.about(result())
    publisher.handle(Recorded(messages=[unstored], is_stored=False))
    wait_for(lambda: "Not authorized" in caplog.text)
    wait_for(lambda: publisher.pending == 2)
    assert store.pending == 1
    acl.write_text("topic readwrite inspector/#\n")
    mosquitto.process.send_signal(signal.SIGHUP)
    assert {alert["id"] for alert in subscriber.received("top/defect", 2)} == {*ids, unstored.id}
    wait_for(lambda: publisher.pending == 0)


@pytest.mark.parametrize(
    ("password", "ca_file", "complaint"),
    [
        ("hunter2", "ca.pem", None),
        ("hunter3", "ca.pem", "Not authorized"),
        ("hunter2", None, "CERTIFICATE_VERIFY_FAILED"),
        ("hunter2", "other.pem", "CERTIFICATE_VERIFY_FAILED"),
    ],
)
def test_tls_and_password(mosquitto, publish, store, caplog, password, ca_file, complaint):
    folder = mosquitto.folder
    certify = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    for command in (
        [require("openssl"), *certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        [require("openssl"), *re.sub(r"(key|ca)\.pem", "other.pem", certify).split()],
        [require("mosquitto_passwd"), "-c", "-b", "users", "me", "hunter2"],
    ):
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    mosquitto.start("certfile ca.pem", "keyfile key.pem", "password_file users")
    (folder / "secret").write_text(password + "\n")
    ca_file = ca_file and folder / ca_file
    publish(tls=True, ca_file=ca_file, username="me", password_file=folder / "secret")
    if complaint:
        assert complaint in caplog.text
        assert store.pending == 1
    else:
        wait_for(lambda: store.pending == 0)
    assert password not in caplog.text


class Broker:
    """Speaks just enough MQTT 5 to hold back acknowledgements, which Mosquitto never does."""

    def __init__(self, receive_maximum):
        self._server = socket.create_server((HOST, 0))
        self.port, self.alerts, self.results = self._server.getsockname()[1], [], 0
        self.acknowledges, self.connections = False, 0
        self._connack = bytes([0x20, 6, 0, 0, 3, 0x21, 0, receive_maximum])
        Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._server.accept()[0] as link, link.makefile("rb") as packets:
                    self.connections += 1
                    while kind := packets.read(1):
                        size, shift = 0, 0
                        while (byte := packets.read(1)[0]) & 128:
                            size, shift = size | (byte & 127) << shift, shift + 7
                        link.sendall(self._answer(kind[0], packets.read(size | byte << shift)))
                        if kind == b"\xe0":
                            break

    def _answer(self, kind, body):
        if kind & 0xF6 != 0x32:
            self.results += kind == 0x30
            return self._connack if kind == 0x10 else b""
        end = 2 + body[1]
        if is_alert := body[2:end].endswith(b"defect"):
            self.alerts.append(json.loads(body[end + 3 :])["id"])
        return b"\x40\x02" + body[end : end + 2] if self.acknowledges or not is_alert else b""

    def close(self):
        self._server.close()


def test_the_window_is_the_brokers_and_what_is_unanswered_is_sent_again(
    closed_later, publish, store, monkeypatch
):
    broker = closed_later(Broker(receive_maximum=10))
    publisher, ids = publish(40, port=broker.port)
    wait_for(lambda: len(broker.alerts) >= 10 and publisher.oldest_age_s > 0.5)
    assert broker.alerts == ids[:10]
    broker.acknowledges = True
    monkeypatch.setattr(mqtt, "ACK_PATIENCE_S", 0.4)
    wait_for(lambda: not publisher.connected)
    monkeypatch.undo()
    wait_for(lambda: store.pending == 0)
    assert (broker.alerts[10:], publisher.oldest_age_s) == (ids, 0)


def test_no_result_takes_the_id_of_an_alert_in_flight(closed_later, publish, store, monkeypatch):
    monkeypatch.setattr(mqtt, "ACK_PATIENCE_S", 600)
    monkeypatch.setattr(mqtt, "CLOSING_PATIENCE_S", 0)
    broker, results = closed_later(Broker(receive_maximum=10)), [result()] * 1000
    publisher, _ = publish(port=broker.port)
    wait_for(lambda: broker.alerts)
    for _ in range(70):
        publisher.handle(Recorded(results))
        wait_for(lambda: publisher._tasks.empty() and not publisher._unsent_results)
    assert broker.results > 10_000
    assert store.pending == 1


@pytest.mark.parametrize(
    ("protocol", "limit"),
    [("5", "max_packet_size"), ("3.1.1", "max_packet_size"), ("5", "message_size_limit")],
)
def test_an_alert_over_the_packet_limit_is_shortened(
    mosquitto, closed_later, publish, store, monkeypatch, protocol, limit
):
    monkeypatch.setattr(mqtt, "RECONNECT_S", (0.05, 0.05))
    mosquitto.start(f"{limit} 2000")
    subscriber = closed_later(Subscriber(mosquitto.port))
    region = Region((1, 2, 3, 4), 12, 2.0, 4, 3, -50, "spot", ((100, 100),) * 32)
    large = Alert.about(result()).model_copy(update={"regions": (region,) * 50, "region_count": 50})
    store.record(Batch(messages=[large]))
    _, ids = publish(5, protocol=protocol)
    wait_for(lambda: store.pending == 0)
    got = {each["id"]: Alert(**each) for each in subscriber.received("top/defect", 6)}
    assert got.keys() == {large.id, *ids}
    assert (got[large.id].regions[0].box, got[large.id].region_count) == (region.box, 50)
    assert [key for key in got if got[key].shortened] == [large.id]
