"""Faults that only a test inside the process can cause."""

import asyncio
import json
import socket
import time
from threading import Event

import pytest
from paho.mqtt.client import Client

from inspector.adapters.journal import Throttle
from inspector.config import (
    FolderCamera,
    HttpSettings,
    MqttSettings,
    Settings,
    SimulatorCamera,
    VideoCamera,
)
from inspector.daemon import camera_reader, service
from inspector.daemon.service import Daemon
from inspector.detection.detector import Detector
from inspector.detection.result import Inspection
from inspector.sources.protocol import Capture, Health
from inspector.sources.simulator import SimulatorSource
from tests.support.line import write_video
from tests.support.programs import http_get, wait_for


@pytest.fixture
def operate(tmp_path, mosquitto, subscriber):
    """Runs a daemon until `observe(address)` returns, or until it ends by itself."""
    settings = Settings(
        state_dir=tmp_path / "state",
        workers=1,
        cameras={"top": SimulatorCamera(fps=500)},
        mqtt=MqttSettings(port=mosquitto.port),
        http=HttpSettings(port=0),
    )

    async def run(observe, changes):
        daemon, observing = Daemon(settings.model_copy(update=changes)), []

        def on_ready(address):
            if observe:
                observing.append(asyncio.create_task(asyncio.to_thread(observe, address)))
                observing[0].add_done_callback(lambda _: daemon.stop())

        code = await asyncio.wait_for(daemon.run(on_ready), 300)
        await asyncio.gather(*observing)
        return code

    return lambda observe=None, **changes: asyncio.run(run(observe, changes))


def test_failed_and_dropped_frames_never_pass(operate, subscriber, monkeypatch):
    def fail_slowly(*_, **__):
        time.sleep(0.02)
        raise MemoryError

    def has_dropped(address):
        return 'dropped_total{camera="top"} 0.0' not in http_get(str(address / "metrics"))

    monkeypatch.setattr(Detector, "warm_up", lambda _: None)
    monkeypatch.setattr(Detector, "inspect", fail_slowly)
    assert operate(lambda address: wait_for(lambda: has_dropped(address))) == 0
    subscriber.wait_for_status("stopped")
    results = subscriber.received("top/result", 8)
    assert {(each["verdict"], each["score"]) for each in results} == {("not_inspected", None)}
    assert "MemoryError" in results[0]["reason"]
    gaps = {(gap["cause"], gap["event"]) for gap in subscriber.received("top/gap")}
    assert {("frames_dropped", "start"), ("frames_dropped", "end")} < gaps
    assert ("not_inspected", "start") in gaps
    assert ("not_inspected", "end") not in gaps


def test_a_source_that_raises_is_restarted_and_its_gap_outlives_the_daemon(
    operate, subscriber, monkeypatch, caplog
):
    attempts, events = [], SimulatorSource.events

    def break_off(self, stop):
        attempts.append(stop)
        if len(attempts) == 1:
            yield Health()
            yield Capture(list, 1000.0)
        raise ValueError("rtsp://me:hunter2@camera")

    monkeypatch.setattr(caplog.handler, "filters", [Throttle()])
    monkeypatch.setattr(camera_reader, "RESTART_AFTER_S", 0.01)
    monkeypatch.setattr(SimulatorSource, "events", break_off)
    assert operate(lambda _: wait_for(lambda: len(attempts) > 5)) == 0
    assert caplog.text.count("ValueError") == 2
    monkeypatch.setattr(SimulatorSource, "events", events)
    slow = {"top": SimulatorCamera(fps=1)}
    assert operate(lambda _: subscriber.received("top/result", 1), cameras=slow) == 0
    gaps = subscriber.received("top/gap", 4)
    for cause in "camera_down", "daemon_down":
        start, end = (gap for gap in gaps if gap["cause"] == cause)
        assert (start["event"], end["event"], start["gap_id"]) == ("start", "end", end["gap_id"])
        assert end["started_at"] == "1970-01-01T00:16:40.000Z" < end["ended_at"]
    assert "hunter2" not in caplog.text + json.dumps(gaps)


def test_a_worker_that_hangs_ends_the_daemon(operate, caplog, monkeypatch):
    monkeypatch.setattr(service, "WATCH_EVERY_S", 0.05)
    monkeypatch.setattr(Detector, "warm_up", lambda _: None)
    monkeypatch.setattr("inspector.worker.inspect_page", lambda *_: Event().wait())
    assert operate(hang_timeout_s=1) == 1
    assert "hang, so the daemon ends: worker 0" in caplog.text


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_the_death_of_the_network_thread_ends_the_daemon(operate, caplog, monkeypatch):
    monkeypatch.setattr(service, "FIRST_CONNECTION_S", 0)
    monkeypatch.setattr(Client, "loop_forever", lambda *_, **__: time.sleep(0.1) or 1 / 0)
    assert operate(cameras={"top": SimulatorCamera(fps=1)}) == 1
    assert "network thread has died" in caplog.text


def test_an_idle_line_feeds_the_watchdog(operate, frames, monkeypatch):
    def hear_watchdog(address):
        assert [manager.recv(99) for _ in range(31)] == [b"READY=1"] + [b"WATCHDOG=1"] * 30
        assert json.loads(http_get(str(address / "healthz")))["healthy"]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", "240000")
        idle = {"top": FolderCamera(path=frames)}
        assert operate(hear_watchdog, cameras=idle, hang_timeout_s=2) == 0


def test_a_video_that_breaks_off_exits_1_and_leaves_a_gap(operate, subscriber, tmp_path):
    clip = tmp_path / "clip.avi"
    write_video(clip, [False] * 6)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert operate(cameras={"top": VideoCamera(path=str(clip))}) == 1
    assert "breaks off" in subscriber.received("top/gap", 1)[0]["reason"]


def test_a_backlog_that_moves_is_no_hang(operate, tmp_path, monkeypatch):
    write_video(tmp_path / "clip.avi", [False] * 10)
    monkeypatch.setattr(Detector, "warm_up", lambda _: None)
    slow = Inspection.refused("slow")
    monkeypatch.setattr(Detector, "inspect", lambda *_, **__: time.sleep(0.15) or slow)
    monkeypatch.setattr(service, "WATCH_EVERY_S", 0.05)
    camera = VideoCamera(path=str(tmp_path / "clip.avi"))
    assert operate(cameras={"top": camera}, hang_timeout_s=1) == 0
