"""`inspector run` and `inspector demo` as processes, against real servers."""

import json
import re
import subprocess
import sys

import cv2
import pytest

from benchmarks.photographs import BOXES
from tests.support.line import COLD_START_S, INSPECTOR, Subscriber, write_frame, write_video
from tests.support.photographs import photograph
from tests.support.programs import require, wait_for

DEFECTS = [number % 4 == 1 for number in range(24)]
VERDICTS = ["defect" if defective else "pass" for defective in DEFECTS]


def test_folder_and_video_reach_mosquitto_and_prometheus(
    tmp_path, frames, daemon, mosquitto, subscriber, prometheus
):
    write_video(tmp_path / "clip.avi", DEFECTS)
    prometheus.start(daemon.http_port)
    daemon.start(mosquitto.port, top=("folder", "frames"), side=("video", "clip.avi"))
    assert 'inspector_frames_total{camera="top",verdict="defect"} 0.0' in daemon.get("/metrics")
    wait_for(lambda: subscriber.received("top/status", 1)[-1]["up"])
    for number, defective in enumerate(DEFECTS):
        write_frame(frames / f"{number}.png", defective)
    (frames / "99.png").write_text("damaged")

    for camera, suffix, extra in ("top", ".png", ["not_inspected"]), ("side", "", []):
        verdicts = VERDICTS + extra
        results = subscriber.received(f"{camera}/result", len(verdicts))
        assert [each["verdict"] for each in results] == verdicts
        assert [each["frame"] for each in results[:24]] == [f"{n}{suffix}" for n in range(24)]
        alerts = subscriber.received(f"{camera}/defect", sum(DEFECTS))
        defective_ids = [each["id"] for each in results if each["verdict"] == "defect"]
        assert [alert["result_id"] for alert in alerts] == defective_ids

        counts = {f'inspector_defects_total{{camera="{camera}"}}': len(alerts)} | {
            f'inspector_frames_total{{camera="{camera}",verdict="{name}"}}': verdicts.count(name)
            for name in ("pass", "defect", "not_inspected")
        }
        for query, count in counts.items():
            wait_for(lambda query=query, count=count: prometheus.value(query) == count)

    lint = [require("promtool"), "check", "metrics"]
    subprocess.run(lint, input=daemon.get("/metrics"), text=True, check=True)
    health = json.loads(daemon.get("/healthz"))
    assert (health["healthy"], health["cameras_up"]) == (True, {"top": True, "side": False})
    daemon.stop()
    subscriber.wait_for_status("stopped")
    assert subscriber.texts("status") == ["online", "stopped"]


def test_the_end_of_a_video_exits_0_with_all_delivered(tmp_path, daemon, mosquitto, subscriber):
    write_video(tmp_path / "clip.avi", DEFECTS)
    daemon.start(mosquitto.port, top=("video", "clip.avi"))
    assert daemon.process.wait(60) == 0
    subscriber.wait_for_status("stopped")
    assert [each["verdict"] for each in subscriber.received("top/result")] == VERDICTS
    assert len(subscriber.received("top/defect")) == sum(DEFECTS)


def test_a_crash_with_no_broker_loses_and_repeats_nothing(frames, daemon, mosquitto, closed_later):
    daemon.start(mosquitto.port, top=("folder", "frames"))
    write_frame(frames / "before.png", defective=True)
    wait_for(lambda: "inspector_outbox_pending 1.0" in daemon.get("/metrics"))
    daemon.process.kill()
    daemon.process.wait()

    mosquitto.start()
    subscriber = closed_later(Subscriber(mosquitto.port))
    write_frame(frames / "after.png", defective=True)
    daemon.start(mosquitto.port, top=("folder", "frames"))
    alerts = subscriber.received("top/defect", 2)
    assert [alert["frame"] for alert in alerts] == ["before.png", "after.png"]
    assert [each["frame"] for each in subscriber.received("top/result", 1)] == ["after.png"]
    daemon.process.kill()
    subscriber.wait_for_status("offline")


def test_the_demo_prints_alerts_from_its_embedded_broker():
    demo = subprocess.run(
        [*INSPECTOR, "demo", "--seconds", "3"], capture_output=True, text=True, timeout=COLD_START_S
    )
    assert (demo.returncode, demo.stderr) == (0, "")
    passed, defective = re.search(r"(\d+) passed, (\d+) with a defect", demo.stdout).groups()
    assert 0 < demo.stdout.count("ALERT inspector/demo/top/defect") <= int(defective) < int(passed)


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", *INSPECTOR[1:], "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "demo" in shown.stdout
    assert not re.search(r"\b(numba|cv2)\b", shown.stderr)


@pytest.mark.parametrize("name", BOXES)
def test_overlapping_crops_of_a_photograph_give_one_alert(
    name, frames, daemon, mosquitto, subscriber
):
    image, (_, top, _, height) = photograph(f"cable/{name}.bmp"), BOXES[name]
    daemon.settings += ['line = {mm_per_px = 0.1, advance_mm = 5, direction = "up"}']
    daemon.start(mosquitto.port, top=("folder", "frames"))
    starts = range(0, 701, 50)
    for start in starts:
        (frames / f"{start}.png").write_bytes(cv2.imencode(".png", image[start : start + 300])[1])
    results = subscriber.received("top/result", len(starts))
    assert all(each["brightness"] > 0.4 and each["sharpness"] > 0.3 for each in results)
    assert 'inspector_brightness_ratio{camera="top"} 0.' in daemon.get("/metrics")
    daemon.stop()
    subscriber.wait_for_status("stopped")
    alert, *others = subscriber.received("top/defect")
    assert top <= alert["position_m"] * 10_000 <= top + height
    # Just below the cut lies a pair of white specks, which is a mark of its own.
    assert [round(each["position_m"] * 1000) for each in others] == ([53] if name == "cut" else [])
    clean = [
        each
        for start, each in zip(starts, results, strict=True)
        if not top - 340 < start < top + height + 40
    ]
    assert {each["verdict"] for each in clean} == {"pass"}
