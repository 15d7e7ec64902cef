"""Feed the daemon many files. After a warm-up, memory, handles and threads must stay flat."""

import argparse
import sys
import time
from pathlib import Path

from soak.bench import Bench, bench, conclude
from tests.support.programs import wait_for

STEP = 500
DEFECT_EVERY = 50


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


def run(frames: int, warm_up: int) -> dict[str, dict[str, float]]:
    with bench() as line:
        line.broker.start()
        line.start_daemon()

        def feed(start: int, end: int) -> dict[str, float]:
            for first in range(start, end, STEP):
                numbers = range(first, min(first + STEP, end))
                for number in numbers:
                    line.drop_frame(number, number % DEFECT_EVERY == 0)
                wait_for(lambda n=numbers.stop: line.metric("inspector_frames_total") >= n, 120)
                for number in numbers:
                    line.frame_path(number).unlink()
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
    outcome = run(**vars(parser.parse_args()))
    sys.exit(conclude(outcome, passed(outcome)))
