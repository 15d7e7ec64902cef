from threading import Event, Thread
from types import SimpleNamespace

import pytest
from paho.mqtt.publish import single

from inspector.adapters.mqtt.readings import ReadingSubscriber
from inspector.config import MqttSettings
from inspector.daemon.demo import HOST
from inspector.system.heartbeat import Heartbeat
from tests.support.programs import wait_for


class RecordingLine:
    topic = "plc/speed"

    def __init__(self):
        self.readings = []

    def note_reading(self, payload, at):
        if payload == b"bad":
            raise RuntimeError
        self.readings.append(payload)

    def is_standing(self, now):
        return self.readings[-1:] == [b"0"]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_only_fresh_readings_count_and_a_standstill_reaches_the_cameras(mosquitto, protocol):
    def publish(payload):
        single("plc/speed", payload, qos=1, retain=True, hostname=HOST, port=mosquitto.port)

    mosquitto.start()
    publish("99")
    line, stop = RecordingLine(), Event()
    watchful, lax = (SimpleNamespace(expect_motion=each) for each in (True, False))
    settings = MqttSettings(port=mosquitto.port, protocol=protocol)
    link = ReadingSubscriber(line, [watchful, lax, object()], settings, "token")
    Thread(target=link.run, args=(stop, Heartbeat(60)), daemon=True).start()
    try:
        assert link.caught_up.wait(10)
        publish("bad")
        publish("0")
        wait_for(lambda: not watchful.expect_motion)
        publish("5")
        wait_for(lambda: watchful.expect_motion)
    finally:
        stop.set()
    assert (line.readings, lax.expect_motion) == ([b"0", b"5"], False)
