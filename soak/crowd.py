"""Time new files from close to subscriber, in an empty folder and among many finished files."""

import argparse
import os
import sys
import time
from contextlib import closing

import numpy as np

from inspector.sources.tree import mark_from
from inspector.store.database import Batch, Store
from soak.bench import Bench, bench, conclude, small_frame
from tests.support.line import Subscriber

PERIOD_S = 0.03
WARM_UP = 10
LINKS_PER_FILE = 50_000


def _fill(line: Bench, finished: int) -> None:
    """Links and ready-made marks, which take seconds where inspecting would take minutes."""
    done = []
    for number in range(finished):
        path = line.folder / f"frames/old-{number}.bmp"
        if number % LINKS_PER_FILE == 0:
            path.write_bytes(small_frame(False))
            original, status = path, path.stat()
        else:
            os.link(original, path)
        done.append(("top", mark_from(path.name, status)))
    with closing(Store(line.folder / "state")) as store:
        store.record(Batch(done=done))


def run(finished: int, samples: int) -> dict[str, float]:
    with bench("surface") as line:
        _fill(line, finished)
        line.broker.start("set_tcp_nodelay true")
        with closing(Subscriber(line.broker.port)) as subscriber:
            line.start_daemon()
            closed = []
            for number in range(WARM_UP + samples):
                with line.frame_path(number).open("wb", buffering=0) as file:
                    file.write(small_frame(False))
                    closed.append(time.monotonic())
                time.sleep(PERIOD_S)
                if number < WARM_UP:  # The first waits for the scan at the start.
                    subscriber.received("top/result", number + 1)
            results = subscriber.received("top/result", len(closed))
            heard = [one.timestamp for one in subscriber.messages if one.topic.endswith("/result")]
        latencies = 1000 * (np.array(heard[: len(closed)]) - closed)[WARM_UP:]
        return {
            "old_files_inspected": sum(each["frame"].startswith("old") for each in results),
            "median_ms": round(float(np.median(latencies)), 2),
            "p99_ms": round(float(np.quantile(latencies, 0.99)), 2),
            "memory_mb": round(line.metric("process_resident_memory_bytes") / 1e6),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finished", type=int, default=200_000)
    parser.add_argument("--samples", type=int, default=300, help="1500 or more span a scan")
    args = parser.parse_args()
    empty, full = run(0, args.samples), run(args.finished, args.samples)
    passed = full["median_ms"] < 2 * empty["median_ms"] and not full["old_files_inspected"]
    sys.exit(conclude({"empty": empty, "full": full}, passed))
