import re
import signal
import subprocess
from threading import Thread

import pytest

from inspector.adapters.events import Recorded
from inspector.adapters.mqtt import publisher as mqtt
from inspector.adapters.mqtt.publisher import Publisher
from inspector.config import MqttSettings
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
        publisher = Publisher(MqttSettings(port=mosquitto.port, **settings), "line1", store)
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
    wait_for(lambda: publisher._in_flight)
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
