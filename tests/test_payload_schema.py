import json
import subprocess

import pytest
from jsonschema import Draft202012Validator, ValidationError
from paho.mqtt.client import topic_matches_sub

from inspector.daemon.demo import HOST
from inspector.messages import Message
from inspector.payload_schema import payload_schema
from tests.support.deployment import ROOT
from tests.support.line import result, write_frame
from tests.support.programs import require

SCHEMA = json.loads((ROOT / "docs/mqtt.schema.json").read_text())


def validate(topic, payload):
    """Gives the topic's filter."""
    [pattern] = (each for each in SCHEMA["x-topics"] if topic_matches_sub(each, topic))
    definition = SCHEMA["x-topics"][pattern]
    value = payload if "enum" in definition else json.loads(payload)
    Draft202012Validator(definition | {"$defs": SCHEMA["$defs"]}).validate(value)
    return pattern


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def test_the_committed_schema_is_what_the_code_gives():
    assert payload_schema() == SCHEMA, "python -m inspector.payload_schema > docs/mqtt.schema.json"
    Draft202012Validator.check_schema(SCHEMA)
    sent = {kind.__name__ for kind in descendants(Message) if hasattr(kind, "last_level")}
    assert sent <= SCHEMA["$defs"].keys()


def test_a_wrong_verdict_is_invalid():
    good = result()
    validate(good.topic, good.payload)
    with pytest.raises(ValidationError):
        validate(good.topic, good.payload.replace('"defect"', '"fine"'))


def test_all_that_a_daemon_publishes_is_valid(daemon, frames, mosquitto, subscriber):
    daemon.settings = ["line.mm_per_px = 0.1", "line.advance_mm = 60.0", "commands.enabled = true"]
    daemon.settings.append("line.summary_wait_s = 0.2")
    daemon.start(mosquitto.port, top=("folder", frames))
    for number in range(4):
        write_frame(frames / f"{number}.png", defective=number == 1)
    (frames / "4.png").write_text("damaged")
    subscriber.received("top/result", 5)
    command = [require("mosquitto_pub"), "-h", HOST, "-p", str(mosquitto.port), "-q", "1"]
    subprocess.run([*command, "-t", "inspector/line1/command/reel_end", "-m", "{}"], check=True)
    for topic in "command/reel_end/reply", "reel", "top/defect_end", "top/gap":
        subscriber.received(topic, 1)
    daemon.stop()
    seen = {validate(each.topic, each.payload.decode()) for each in subscriber.messages}
    assert all(
        topic_matches_sub("+/+/command/+", each) for each in SCHEMA["x-topics"].keys() - seen
    )
