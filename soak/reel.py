"""A reel past three cameras of the real daemon, with a length counter, speed changes, a stop,
a camera outage and a kill. Each planted defect must give one alert per camera that sees it."""

import argparse
import json
import os
import sys
import time
from contextlib import closing
from functools import cache
from itertools import pairwise
from typing import Any

import cv2
from paho.mqtt.publish import multiple

from inspector.daemon.demo import HOST
from inspector.line.record import ReelRecord
from inspector.simulator import Reel
from inspector.store.reading import current_reel, read_reel
from soak.bench import Bench, bench, conclude
from tests.support.line import Subscriber
from tests.support.programs import wait_for

SIZE = 320, 240
MM_PER_PX = 0.5
OFFSETS_PX = {"a": 0, "b": -400, "c": -800}
PERIOD_S = 0.1
Views = dict[str, list[tuple[float, int]]]
"""Each camera's frames: the time, and the left edge on the cable in pixels."""


def travels(length_px: float) -> list[int]:
    """Three speeds, and a stop after the first."""
    lefts = [0]
    for third, advance in enumerate((200, 100, 200), 1):
        while lefts[-1] < length_px * third / 3:
            lefts.append(lefts[-1] + advance)
        lefts += lefts[-1:] * (20 if third == 1 else 0)
    return lefts


def write_frames(line: Bench, cable: Reel, views: Views) -> None:
    @cache
    def picture(left: int) -> bytes:
        return cv2.imencode(".bmp", cable.at(left).image)[1].tobytes()

    for camera, frames in views.items():
        (line.folder / "drafts" / camera).mkdir(parents=True)
        (line.folder / camera).mkdir()
        for number, (at, left) in enumerate(frames):
            path = line.folder / "drafts" / camera / f"{number}.bmp"
            path.write_bytes(picture(left))
            os.utime(path, (at, at))


def inspect(
    line: Bench, counts: list[tuple[float, float]], views: Views
) -> tuple[ReelRecord, Subscriber]:
    def recorded() -> ReelRecord | None:
        reel = current_reel(state)
        return read_reel(state, reel) if reel else None

    def wait_for_frames(least: float) -> None:
        wait_for(
            lambda: (reel := recorded()) and sum(each.frames for each in reel.cameras) >= least, 600
        )

    state, total = line.folder / "state", sum(map(len, views.values()))
    cameras = {name: ("folder", name) for name in views}
    line.daemon.settings.append(
        f'line = {{mm_per_px = {MM_PER_PX}, counter_topic = "plc", time_key = "at"}}'
    )
    for name, offset in OFFSETS_PX.items():
        own = f"offset_mm = {offset * MM_PER_PX}", "settle_s = 0.2", 'product = "cable"'
        line.daemon.settings += [f"cameras.{name}.{each}" for each in own]
    line.broker.start("max_queued_messages 0")
    with closing(Subscriber(line.broker.port)) as subscriber:
        line.daemon.start(line.broker.port, **cameras)
        subscriber.wait_for_status("online")
        time.sleep(1)
        readings: Any = [("plc", json.dumps({"value": value, "at": at}), 1) for at, value in counts]
        multiple(readings, HOST, line.broker.port)
        time.sleep(1)
        for camera in views:
            (line.folder / "drafts" / camera).rename(line.folder / camera / "frames")
        wait_for_frames(total / 2)
        line.daemon.process.kill()
        line.daemon.process.wait()
        line.daemon.start(line.broker.port, **cameras)
        wait_for_frames(total)
        wait_for(lambda: not line.metric("inspector_outbox_pending"))
        line.daemon.stop()
    return read_reel(state, str(current_reel(state))), subscriber


def run(metres: float) -> dict[str, dict[str, float]]:
    cable, scale = Reel(seed=1, size=SIZE, defect_every_px=3000), MM_PER_PX / 1000
    lefts = travels(metres / scale)
    moments = [time.time() - (len(lefts) - step) * PERIOD_S for step in range(len(lefts))]
    outage = range(len(lefts) * 8 // 10, len(lefts) * 9 // 10)
    views = {
        name: [
            (at, left - offset)
            for step, (at, left) in enumerate(zip(moments, lefts, strict=True))
            if name != "b" or step not in outage
        ]
        for name, offset in OFFSETS_PX.items()
    }
    with bench() as line:
        write_frames(line, cable, views)
        counts = [(at, 70 + left * scale) for at, left in zip(moments, lefts, strict=True)]
        record, subscriber = inspect(line, counts, views)
    figures = {}
    for camera in record.cameras:
        edges = [left for _, left in views[camera.camera]]
        holes = [(a + SIZE[0], b) for a, b in pairwise(edges) if b > a + SIZE[0]]
        planted = [
            (each.start_px * scale, each.end_px * scale)
            for each in cable.defects(edges[0], edges[-1] + SIZE[0])
            if not any(a <= each.start_px and each.end_px <= b for a, b in holes)
        ]
        found = [each for each in record.defects if each.camera == camera.camera]
        hits = [[each for each in found if each.start_m < b and each.end_m > a] for a, b in planted]
        errors = [
            max(abs(hit.start_m - a), abs(hit.end_m - b))
            for (a, b), own in zip(planted, hits, strict=True)
            for hit in own
        ]
        figures[camera.camera] = {
            "frames": camera.frames,
            "planted": len(planted),
            "with_one_alert": sum(len(own) == 1 for own in hits),
            "alerts": len({each["id"] for each in subscriber.received(f"{camera.camera}/defect")}),
            "worst_extent_error_mm": round(max(errors, default=0) * 1000, 1),
            "missed_m": camera.missed_m,
            "truly_missed_m": round(sum(b - a for a, b in holes) * scale, 4),
        }
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--metres", type=float, default=30)
    figures = run(parser.parse_args().metres)
    passed = all(
        each["planted"] == each["with_one_alert"] == each["alerts"]
        and each["worst_extent_error_mm"] <= 5
        and abs(each["missed_m"] - each["truly_missed_m"]) <= each["truly_missed_m"] / 100
        for each in figures.values()
    )
    sys.exit(conclude(figures, passed))
