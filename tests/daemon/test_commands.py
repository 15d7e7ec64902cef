"""Commands, readings and reloads, through Mosquitto to a daemon in this process."""

import asyncio
import json
import os
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from threading import Event

import pytest
from paho.mqtt.publish import single

from inspector.config import load_settings
from inspector.daemon.demo import HOST
from inspector.daemon.service import Daemon
from inspector.detection.result import Inspection
from inspector.sources.folder import FolderSource
from inspector.sources.protocol import Capture
from inspector.store.commands import SwitchLog
from inspector.store.database import StoreError
from tests.support.pictures import save_picture
from tests.support.programs import wait_for
from tests.support.recipes import cable, recipe_bytes

PROTOCOLS = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


class Station:
    def __init__(self, folder, port, subscriber):
        self.folder, self.port, self.subscriber = folder, port, subscriber
        self.lines = ["commands.enabled = true"]
        (folder / "recipes").mkdir()
        (folder / "recipes/blue.recipe").write_bytes(recipe_bytes())

    def run(self, scenario, protocol="5"):
        """One life of the daemon."""
        config = self.folder / "inspector.toml"
        config.write_text(
            f'mqtt = {{port = {self.port}, protocol = "{protocol}"}}\nhttp.port = 0\nworkers = 2\n'
            'cameras.top.kind = "folder"\ncameras.top.path = "frames"\n'
            "cameras.top.settle_s = 0.01\n" + "\n".join(self.lines)
        )

        async def live():
            async with _running(Daemon(load_settings(config))):
                await asyncio.to_thread(scenario)

        asyncio.run(live())

    def publish(self, name, payload, **options):
        topic = f"inspector/line1/command/{name}"
        single(topic, payload, qos=1, hostname=HOST, port=self.port, **options)

    def replies(self, name, at_least):
        return self.subscriber.received(f"command/{name}/reply", at_least)

    def command(self, name, *, retain=False, **payload):
        before = len(self.replies(name, 0))
        self.publish(name, json.dumps(payload), retain=retain)
        return self.replies(name, before + 1)[before]

    def drop(self, name, at=None, seed=0):
        draft = self.folder / "draft.bmp"
        save_picture(draft, cable(seed))
        if at:
            os.utime(draft, (at, at))
        draft.rename(self.folder / "frames" / name)

    def result(self, name, at=None):
        self.drop(name, at)
        results = self.subscriber.received
        return wait_for(lambda: [r for r in results("top/result") if r["frame"] == name])[0]


@asynccontextmanager
async def _running(daemon):
    ready = asyncio.get_running_loop().create_future()
    life = asyncio.create_task(daemon.run(ready.set_result))
    await asyncio.wait([life, ready], return_when=asyncio.FIRST_COMPLETED)
    try:
        assert not life.done()
        yield
    finally:
        daemon.stop()
        assert await life == 0


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


@pytest.fixture
def station(tmp_path, frames, mosquitto, subscriber):
    return Station(tmp_path, mosquitto.port, subscriber)


@PROTOCOLS
def test_retained_commands_are_refused_and_queued_ones_obeyed(station, protocol):
    station.publish("pause", "{}", retain=True)

    def first():
        assert "retained" in station.replies("pause", 1)[0]["message"]
        assert "retained" in station.command("pause", retain=True, camera="top")["message"]
        station.publish("pause", "", retain=True)
        assert not station.replies("pause", 3)[2]["ok"]
        assert station.result("1.bmp")["verdict"] == "pass"

    def second():
        assert station.subscriber.received("top/result", 2)[1]["recipe"] == "blue.recipe"

    station.run(first, protocol)
    station.publish("recipe", json.dumps({"recipe": "blue", "at": iso(time.time())}))
    station.drop("2.bmp", time.time() + 0.01)
    station.run(second, protocol)


def test_pause_repeats_refusals_and_a_broker_restart(station, mosquitto, frames):
    station.lines.append('cameras.top.after = "delete"')

    def scenario():
        paused = station.command("pause", id="p1")
        assert (paused["id"], paused["status"]) == ("p1", "done")
        result = station.result("paused.bmp")
        assert (result["verdict"], result["reason"]) == ("not_inspected", "paused by a command")
        assert station.command("resume")["ok"]
        assert station.command("pause", id="p1") == paused
        assert station.result("resumed.bmp")["verdict"] == "pass"
        for name, payload, cause in [
            ("pause", {"camera": "side"}, "side is not one of top"),
            ("pause", {"camra": "top"}, "camra"),
            ("pause", {"at": iso(time.time() + 3600)}, "ahead"),
            ("recipe", {"recipe": "../blue"}, "no folder"),
            ("recipe", {"recipe": "red"}, "no recipe red.recipe"),
            ("reel_start", {"reel": "R1"}, "[line]"),
            ("explode", {}, "no such command"),
        ]:
            reply = station.command(name, id="x", **payload)
            assert (reply["id"], reply["status"]) == ("x", "refused")
            assert cause in reply["message"]

        mosquitto.close()
        mosquitto.start()  # It has forgotten the session.
        wait_for(lambda: is_answered("recipe", '{"recipe": "blue"}'))
        wait_for(lambda: not (frames / "resumed.bmp").exists())
        assert (frames / "paused.bmp").exists()

    def is_answered(name, payload):
        station.subscriber._client.subscribe("inspector/#", qos=1)
        station.publish(name, payload)
        time.sleep(0.1)
        return any(reply["ok"] for reply in station.replies(name, 0))

    station.run(scenario)


def test_a_command_that_cannot_be_stored_comes_again(station, monkeypatch):
    tried = Event()

    def fail(*_):
        tried.set()
        raise StoreError("disk full")

    def first():
        monkeypatch.setattr(SwitchLog, "add", fail)
        station.publish("pause", "{}")
        assert tried.wait(10)

    station.run(first)
    assert not station.replies("pause", 0)
    monkeypatch.undo()
    station.run(lambda: station.replies("pause", 1))
    assert station.replies("pause", 1)[0]["status"] == "done"


def test_teaching_writes_a_recipe_and_replaces_none_unasked(station):
    def scenario():
        assert "exists" in station.command("teach", recipe="blue")["message"]
        assert station.command("teach", recipe="new", frames=10)["status"] == "started"
        assert "still at work" in station.command("teach", recipe="other")["message"]
        for seed in range(10):
            station.drop(f"{seed}.bmp", seed=seed)
        assert station.replies("teach", 4)[3]["status"] == "done"
        assert station.command("recipe", recipe="new")["ok"]
        assert station.result("next.bmp")["recipe"] == "new.recipe"
        station.command("teach", recipe="late", timeout_s=0.01)
        assert "after 0 of 50 frames" in station.replies("teach", 6)[5]["message"]

    station.run(scenario)


def test_commands_are_off_by_default_and_bad_cameras_hold_up_no_other(station, monkeypatch):
    station.lines = [
        f'cameras.{name} = {{kind = "folder", path = "{name}"}}' for name in ("broken", "flood")
    ]
    events = FolderSource.events

    def misbehave(source, stop):
        name = source._tree.root.name
        if name == "broken":
            raise OSError
        while name == "flood" and not stop.is_set():
            yield Capture(lambda: time.sleep(0.005) or [], time.time())
        yield from events(source, stop)

    monkeypatch.setattr(FolderSource, "events", misbehave)

    def scenario():
        station.publish("pause", "{}")
        assert {station.result(f"{n}.bmp")["verdict"] for n in range(5)} == {"pass"}
        assert not station.replies("pause", 0)

    station.run(scenario)


def test_a_reel_change_with_500_files_waiting(station, monkeypatch):
    station.lines += ["line = {mm_per_px = 0.1, advance_mm = 30.0}"]
    monkeypatch.setattr(
        "inspector.worker.inspect_page", lambda *_: Inspection.refused("not needed")
    )
    began = time.time() - 0.1
    station.run(lambda: station.command("reel_start", reel="A/#+", at=iso(began)))
    change = time.time()
    for number in range(500):
        station.drop(f"{number}.bmp", change + (number - 249.5) * 1e-4)
    station.publish("reel_start", json.dumps({"reel": "<b>=B", "at": iso(change)}))
    station.run(lambda: station.subscriber.received("top/result", 500))
    reels = {each["frame"]: each["reel"] for each in station.subscriber.received("top/result")}
    assert [reels[f"{n}.bmp"] for n in range(500)] == ["A/#+"] * 250 + ["<b>=B"] * 250
    assert not [each for each in station.subscriber.messages if "=B" in each.topic]
