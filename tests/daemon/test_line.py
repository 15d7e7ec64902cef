"""`[line]` in the real daemon."""

import json
import os
import time

from paho.mqtt.publish import single

from inspector.daemon.demo import HOST
from inspector.store.reading import current_reel, read_reel
from soak.bench import small_frame
from tests.support.programs import wait_for


def test_a_reel_change_with_500_files_waiting_puts_each_on_its_own_reel(
    tmp_path, frames, daemon, mosquitto, subscriber
):
    def start_reel(name):
        single(
            "inspector/line1/command/reel_start",
            json.dumps({"reel": name}),
            1,
            hostname=HOST,
            port=mosquitto.port,
        )
        wait_for(lambda: current_reel(state) == name)
        return read_reel(state, name).started_at.timestamp()

    state, waiting = tmp_path / "state", tmp_path / "waiting"
    daemon.settings += [
        "line = {mm_per_px = 1, advance_mm = 160}",
        "commands.enabled = true",
        'cameras.top.product = "surface"',
        "cameras.top.settle_s = 0.1",
    ]
    daemon.start(mosquitto.port, top=("folder", "frames"))
    subscriber.wait_for_status("online")
    began = start_reel("A")
    time.sleep(0.4)
    changed = start_reel("B")
    daemon.process.kill()
    daemon.process.wait()
    waiting.mkdir()
    for number in range(500):
        path = waiting / f"{number}.bmp"
        path.write_bytes(small_frame(number in (10, 299, 310)))
        at = began + (number + 2) / 1000 if number < 300 else changed + (number - 298) / 1000
        os.utime(path, (at, at))
    waiting.rename(frames / "waiting")
    daemon.start(mosquitto.port, top=("folder", "frames"))
    (summary,) = subscriber.received("reel", 1)
    wait_for(lambda: read_reel(state, "B").cameras[0].frames == 200)
    assert (summary["reel"], summary["length_m"], summary["cameras"]["top"]["frames"]) == (
        "A",
        48,
        300,
    )
    alerts = subscriber.received("top/defect", 3)
    assert [(each["reel"], round(each["position_m"], 2)) for each in alerts] == [
        ("A", 1.68),
        ("A", 47.92),
        ("B", 1.68),
    ]
    assert [each["alert_id"] for each in subscriber.received("top/defect_end", 3)] == [
        each["id"] for each in alerts
    ]
    assert all(defect.thumbnail for defect in read_reel(state, "A").defects)
    assert 'inspector_missed_meters_total{camera="top"} 0.0' in daemon.get("/metrics")
