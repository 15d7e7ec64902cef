"""Faults that only a test inside the process can cause."""

import asyncio
import sqlite3
import time

import pytest

from inspector.config import HttpSettings, MqttSettings, Settings, SimulatorCamera
from inspector.daemon.service import Daemon
from inspector.detection.detector import Detector
from inspector.store.database import Store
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

    async def run(observe):
        daemon, observing = Daemon(settings), []

        def on_ready(address):
            if observe:
                observing.append(asyncio.create_task(asyncio.to_thread(observe, address)))
                observing[0].add_done_callback(lambda _: daemon.stop())

        code = await asyncio.wait_for(daemon.run(on_ready), 300)
        await asyncio.gather(*observing)
        return code

    return lambda observe=None: asyncio.run(run(observe))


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


def test_a_store_that_cannot_commit_ends_the_daemon(operate, caplog, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Store, "record", fail)
    assert operate() == 1
    assert "disk is full" in caplog.text
