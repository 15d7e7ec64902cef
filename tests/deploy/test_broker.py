"""The shipped Mosquitto settings, and the subscriber of docs/mqtt.md."""

import os
import re
import subprocess
import sys
from threading import Thread

import pytest

from inspector.adapters.mqtt.publisher import Publisher
from inspector.config import MqttSettings
from inspector.daemon.demo import HOST, free_port
from inspector.messages import Alert
from inspector.store.database import Batch
from tests.support.deployment import DEPLOY, ROOT, replaced
from tests.support.line import result
from tests.support.programs import require, wait_for

SHIPPED = DEPLOY / "mosquitto"
PASSWORD = "for-the-test"


@pytest.fixture
def broker(mosquitto):
    folder = mosquitto.folder
    (folder / "conf.d").mkdir()
    (folder / "acl").write_text((SHIPPED / "acl").read_text())
    users = re.findall(r"^user (.*)", (folder / "acl").read_text(), re.MULTILINE)
    (folder / "passwords").write_text("".join(f"{user}:{PASSWORD}\n" for user in users))
    subprocess.run([require("mosquitto_passwd"), "-U", folder / "passwords"], check=True)
    places = {"/etc/mosquitto": folder, "/var/lib/mosquitto": folder}
    places["listener 1883"] = f"listener {mosquitto.port}"
    conf = replaced((SHIPPED / "mosquitto.conf").read_text(), places)
    (folder / "conf").write_text("user root\n" + conf)
    return mosquitto


def deliver(alerts, store, port):
    store.record(Batch(messages=alerts))
    settings = MqttSettings(port=port, username="line1", password=PASSWORD)
    publisher = Publisher(settings, "line1", store)
    thread = Thread(target=publisher.run)
    thread.start()
    try:
        wait_for(lambda: not publisher.pending)
    finally:
        publisher.close()
        thread.join()


def publish(port, user, topic, payload="{}", *options):
    """What mosquitto_pub complains of."""
    login = ["-u", user, "-P", PASSWORD] if user else []
    command = [require("mosquitto_pub"), "-h", HOST, "-p", str(port), "-V", "5", "-q", "1", *login]
    command += [*options, "-t", topic, "-m", payload]
    return subprocess.run(command, capture_output=True, text=True, timeout=30).stderr


def test_the_subscriber_gets_5000_alerts_sent_while_it_was_away(broker, store, tmp_path):
    def listen_until(last_word):
        output = tmp_path / "output"
        with (
            output.open("w") as file,
            subprocess.Popen(
                [sys.executable, "-c", script],
                cwd=tmp_path,
                env=os.environ | {"MQTT_PASSWORD": PASSWORD},
                stdout=file,
            ) as subscriber,
        ):
            try:
                wait_for(lambda: last_word in output.read_text())
            finally:
                subscriber.kill()
        return [line.split()[0] for line in output.read_text().splitlines() if line != "subscribed"]

    [script] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/mqtt.md").read_text(), re.DOTALL)
    script = replaced(script, {"1883": broker.port})
    alerts = [Alert.about(result(str(number))) for number in range(5000)]
    broker.launch("-c", "conf")
    assert listen_until("subscribed") == []

    deliver(alerts[:-1], store, broker.port)
    for alert in alerts[0], alerts[-1]:  # The first is a repeat.
        assert publish(broker.port, "line1", alert.topic, alert.payload) == ""
    broker.process.terminate()
    broker.process.wait()
    broker.launch("-c", "conf")
    assert listen_until(alerts[-1].id) == [alert.id for alert in alerts]


def test_only_the_named_users_may_publish_also_over_tls(broker):
    certs, tls_port = broker.folder / "certs", free_port()
    certs.mkdir()
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -keyout broker.key -out broker.pem"
    )
    request += f" -addext subjectAltName=IP:{HOST}"
    subprocess.run([require("openssl"), *request.split()], cwd=certs, check=True)
    places = {"/etc/mosquitto": broker.folder, "8883 0.0.0.0": f"{tls_port} {HOST}"}
    tls = replaced((SHIPPED / "tls.conf").read_text(), places)
    (broker.folder / "conf.d/tls.conf").write_text(tls)
    broker.launch("-c", "conf")

    pause, defect = "inspector/line1/command/pause", "inspector/line1/top/defect"
    for port, options in (broker.port, []), (tls_port, ["--cafile", certs / "broker.pem"]):
        for user, topic in ("line1", defect), ("control", pause):
            assert publish(port, user, topic, "{}", *options) == ""
        for user, topic in (None, defect), ("subscriber", pause), ("control", defect):
            assert "not authorized" in publish(port, user, topic, "{}", *options).lower()
