"""Feed the daemon many files. After a warm-up, memory, handles and threads must stay flat."""

import argparse
import sys
import time
from functools import cache, partial
from pathlib import Path

import cv2

from inspector.simulator import Look, sample
from soak.bench import Bench, bench, conclude
from tests.support.programs import wait_for

FILES_AT_ONCE = 200
DEFECT_EVERY = 5
"""Files."""


@cache
def _tiff(defective: bool, pages: int) -> bytes:
    """A TIFF, of which only the first page can be defective."""
    good = sample(1, size=(64, 48), product="surface", look=Look()).image
    first = good.copy()
    if defective:
        cv2.circle(first, (32, 24), 4, (0, 255, 255), cv2.FILLED)
    uncompressed = [cv2.IMWRITE_TIFF_COMPRESSION, 1]
    return cv2.imencodemulti(".tif", [first] + [good] * (pages - 1), uncompressed)[1].tobytes()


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


def run(frames: int, warm_up: int, pages: int = 1, workers: int = 2) -> dict[str, dict[str, float]]:
    with bench("surface") as line:
        line.broker.start()
        line.daemon.settings += [f"workers = {workers}"]
        line.start_daemon()

        def has_inspected(count: int) -> bool:
            time.sleep(0.1)  # Each scrape takes time from the daemon.
            return line.metric("inspector_frames_total") >= count

        def feed(start: int, end: int) -> dict[str, float]:
            for first in range(start // pages, end // pages, FILES_AT_ONCE):
                numbers = range(first, min(first + FILES_AT_ONCE, end // pages))
                paths = [line.frame_path(number).with_suffix(".tif") for number in numbers]
                for number, path in zip(numbers, paths, strict=True):
                    path.write_bytes(_tiff(number % DEFECT_EVERY == 0, pages))
                wait_for(partial(has_inspected, numbers.stop * pages), 120)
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
    flat = all(end[name] <= warm[name] for name in ("handles", "threads"))
    return flat and end["memory_mb"] < 1.05 * warm["memory_mb"] and end["alerts"] > warm["alerts"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--warm-up", type=int, default=10_000)
    parser.add_argument("--pages", type=int, default=10, help="frames in each file")
    parser.add_argument("--workers", type=int, default=1)
    outcome = run(**vars(parser.parse_args()))
    sys.exit(conclude(outcome, passed(outcome)))
