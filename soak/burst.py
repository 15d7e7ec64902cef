"""Write many files as fast as possible. Each must be inspected exactly once."""

import argparse
import json
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing

from soak.bench import bench, conclude, small_frame
from tests.support.programs import wait_for


def run(files: int, linger_s: float) -> dict[str, int]:
    with bench("surface") as line:
        line.broker.start()
        line.start_daemon()
        for number in range(files):
            line.frame_path(number).write_bytes(small_frame(False))
        wait_for(lambda: line.metric("inspector_frames_total") >= files, 60 + files / 20)
        time.sleep(linger_s)  # For a repeat to show.
        line.daemon.stop()
        with closing(sqlite3.connect(line.folder / "state/inspector.db")) as db:
            results = [json.loads(text) for (text,) in db.execute("SELECT payload FROM results")]
    inspected = Counter(each["frame"] for each in results if each["verdict"] != "not_inspected")
    return {"files": files, "results": len(results), "inspected": len(inspected)}


def passed(figures: dict[str, int]) -> bool:
    return figures["files"] == figures["results"] == figures["inspected"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    figures = run(parser.parse_args().files, linger_s=10)
    sys.exit(conclude(figures, passed(figures)))
