"""A state folder of release 0.1.0, with the reports that it gave. Reel B is still running."""

import json
import subprocess
from pathlib import Path

from paho.mqtt.publish import single

from inspector.daemon.demo import HOST
from inspector.render.report import as_json
from inspector.simulator import Look, sample
from inspector.store.database import Store
from inspector.store.reading import read_reel, recent_alerts
from tests.support.pictures import save_picture


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_it_opens_whole_and_goes_on(tmp_path, frames, daemon, mosquitto, subscriber):
    packed, state = Path(__file__).with_name("state-schema-1.tar.xz"), tmp_path / "state"
    subprocess.run(["tar", "-xf", packed, "-C", tmp_path], check=True)
    Store(state).close()
    assert [bool(close_up) for _, close_up in recent_alerts(state, 9)] == [True] * 3
    for reel in "AB":
        old = json.loads((tmp_path / f"{reel}.json").read_text())
        assert holds(json.loads(as_json(read_reel(state, reel))), old)

    image = sample(1, size=(320, 240), look=Look(diameter_px=90)).image
    save_picture(frames / "15.png", image)
    daemon.settings += ["line = {mm_per_px = 0.5, advance_mm = 160}", "commands.enabled = true"]
    daemon.start(mosquitto.port, top=("folder", "frames"))
    assert [each["frame"] for each in subscriber.received("top/defect", 1)] == ["12.png"]
    (result,) = subscriber.received("top/result", 1)
    assert (result["reel"], result["position_m"], result["position_quality"]) == (
        "B",
        0.88,
        "measured",
    )
    single(
        "inspector/line1/command/reel_start",
        '{"reel": "A", "id": "a"}',
        1,
        hostname=HOST,
        port=mosquitto.port,
    )
    assert subscriber.received("command/reel_start/reply", 1)[0]["message"] == "reel A started"
    assert read_reel(state, "B").ended_at is None
