"""Feed the daemon many reels. After a warm-up, memory, handles and threads must stay flat."""

import argparse
import json
import sys
import time
from functools import cache, partial
from pathlib import Path

import cv2
from paho.mqtt.publish import single

from inspector.daemon.demo import HOST
from inspector.simulator import Look, sample
from soak.bench import Bench, bench, conclude
from tests.support.programs import wait_for

FILES_AT_ONCE = 200
DEFECT_EVERY = 10
FRAMES_PER_REEL = 1000


@cache
def _jpeg(seed: int, defective: bool) -> bytes:
    image = sample(seed, "stain" if defective else None, contrast=80, look=Look()).image
    return cv2.imencode(".jpg", image)[1].tobytes()


def _usage(line: Bench) -> dict[str, float]:
    process = Path(f"/proc/{line.daemon.process.pid}")
    counts = []
    for _ in range(5):  # The least of several, since a scan or a scrape holds a handle briefly.
        counts.append(len(list((process / "fd").iterdir())))
        time.sleep(0.03)
    return {
        "memory_mb": round(line.metric("process_resident_memory_bytes") / 1e6, 1),
        "handles": min(counts),
        "threads": len(list((process / "task").iterdir())),
    }


def run(frames: int, warm_up: int, workers: int = 2) -> dict[str, dict[str, float]]:
    with bench() as line:
        line.broker.start()
        line.daemon.settings += [
            f"workers = {workers}",
            "commands.enabled = true",
            "line = {mm_per_px = 0.1, advance_mm = 64}",
        ]
        line.start_daemon()

        def has_inspected(count: int) -> bool:
            time.sleep(0.1)  # Each scrape takes time from the daemon.
            return line.metric("inspector_frames_total") >= count

        def feed(start: int, end: int) -> dict[str, float]:
            for first in range(start, end, FILES_AT_ONCE):
                numbers = range(first, min(first + FILES_AT_ONCE, end))
                if first % FRAMES_PER_REEL == 0:
                    payload = json.dumps({"reel": f"R{first}"})
                    single(
                        "inspector/line1/command/reel_start",
                        payload,
                        1,
                        hostname=HOST,
                        port=line.broker.port,
                    )
                paths = [line.frame_path(number).with_suffix(".jpg") for number in numbers]
                for number, path in zip(numbers, paths, strict=True):
                    path.write_bytes(_jpeg(number % 7, number % DEFECT_EVERY == 0))
                wait_for(partial(has_inspected, numbers.stop), 120)
                for path in paths:
                    path.unlink()
            wait_for(lambda: line.metric("inspector_outbox_pending") == 0)
            return {
                "frames": line.metric("inspector_frames_total"),
                "alerts": line.metric("inspector_defects_total"),
                **_usage(line),
            }

        return {"warm": feed(0, warm_up), "end": feed(warm_up, frames)}


def passed(figures: dict[str, dict[str, float]]) -> bool:
    warm, end = figures["warm"], figures["end"]
    # The second writer of pictures starts only when two alerts first come together.
    flat = end["handles"] <= warm["handles"] and end["threads"] <= warm["threads"] + 1
    return flat and end["memory_mb"] < 1.05 * warm["memory_mb"] and end["alerts"] > warm["alerts"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--warm-up", type=int, default=15_000)
    parser.add_argument("--workers", type=int, default=2)
    outcome = run(**vars(parser.parse_args()))
    sys.exit(conclude(outcome, passed(outcome)))
