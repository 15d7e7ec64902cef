"""The commands, each as a process on one core, and the daemon on all cores."""

import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.frames import HD, clean, write_folder
from benchmarks.timing import otsu_script
from soak.bench import bench
from tests.support.line import INSPECTOR, Subscriber
from tests.support.programs import wait_for

FILES = 600
OTSU = """
import sys, cv2
from functools import partial
from pathlib import Path
from benchmarks.timing import otsu_script
for path in Path(sys.argv[1]).iterdir():
    otsu_script(cv2.imread(str(path)))
"""


def seconds(*command, repeats=1):
    def once():
        began = time.perf_counter()
        done = subprocess.run(
            [str(word) for word in command],
            capture_output=True,
            preexec_fn=lambda: os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}),
        )
        assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
        return time.perf_counter() - began

    return min(once() for _ in range(repeats))


def row(what, figure, peer, ratio):
    print(f"| {what} | {figure} | {peer} | {ratio:.2f} |", flush=True)


def result_times(subscriber):
    return [one.timestamp for one in subscriber.messages if one.topic.endswith("/result")]


def main():
    images = [clean(n) for n in range(12)]
    print("| What | Figure | Beside | Ratio |\n|---|---|---|---|")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        rate, imports = file_commands(scratch, images)
        daemon_from_folder(images, rate, imports)
        daemon_from_video(scratch, images)


def file_commands(scratch, images):
    many = write_folder(scratch / "set/test/good", images, FILES)
    one, forty = (write_folder(scratch / f"{n}", images[:1], n) for n in (1, 40))
    imports = seconds(sys.executable, "-c", "import numba, cv2", repeats=5)
    start = seconds(*INSPECTOR, "inspect", one, "--json", repeats=5)
    row("start to first result", f"{start:.2f} s", "time of `import numba, cv2`", start / imports)
    whole = seconds(*INSPECTOR, "inspect", many, "--json")
    otsu, otsu_start = (seconds(sys.executable, "-c", OTSU, folder) for folder in (many, one))
    rate, otsu_rate = (FILES - 1) / (whole - start), (FILES - 1) / (otsu - otsu_start)
    row(
        "`inspect`, once started",
        f"{rate:.0f} frames/s",
        "the Otsu script's rate",
        rate / otsu_rate,
    )
    row(
        f"`inspect`, {FILES} files in all", f"{whole:.1f} s", "the Otsu script's rate", otsu / whole
    )
    recipe = scratch / "cable.recipe"
    teaching = seconds(*INSPECTOR, "teach", forty, "--out", recipe, "--force", repeats=2)
    row("`teach`, 40 frames", f"{teaching:.1f} s", "time to inspect 1,000", teaching * rate / 1000)
    for path in sorted(many.iterdir())[100:]:
        path.unlink()
    scoring = seconds(*INSPECTOR, "evaluate", scratch / "set", "--json") - start
    row(
        "`evaluate`",
        f"{100 / scoring:.0f} frames/s",
        "the Otsu script's rate",
        100 / scoring / otsu_rate,
    )
    cv2.imwrite(str(small := scratch / "small.bmp"), clean(0, (640, 480)))
    comparing = seconds(*INSPECTOR, "compare", small, "--out", scratch / "compared")
    row(
        "`compare`, 640x480",
        f"{comparing:.1f} s",
        "time of `import numba, cv2`",
        comparing / imports,
    )
    return rate, imports


def daemon_from_folder(images, one_core_rate, imports):
    with bench() as line:
        source = write_folder(line.folder / "source", images, len(images))
        line.broker.start("set_tcp_nodelay true")
        line.daemon.settings = ["line.mm_per_px = 0.1", "line.advance_mm = 150"]
        with closing(Subscriber(line.broker.port)) as subscriber:
            line.start_daemon()

            heard = partial(result_times, subscriber)
            for number in range(2 * FILES):
                (draft := line.folder / "draft").hardlink_to(source / f"{number % len(images)}.bmp")
                draft.rename(line.frame_path(number))
            wait_for(lambda: len(heard()) == 2 * FILES, 120)
            rate = (2 * FILES - 101) / (heard()[-1] - heard()[100])
            row(
                "daemon, folder",
                f"{rate:.0f} frames/s",
                "`inspect` on one core",
                rate / one_core_rate,
            )

            # Writing the files would take the cores from the daemon, so they are renamed in.
            began, closed = time.monotonic(), []
            for number in range(FILES):
                (draft := line.folder / "draft").hardlink_to(source / f"{number % len(images)}.bmp")
                time.sleep(max(began + 2 * number / rate - time.monotonic(), 0))
                closed.append(time.monotonic())
                draft.rename(line.frame_path(2 * FILES + number))
            wait_for(lambda: len(heard()) == 3 * FILES, 60)
            late = np.quantile(np.array(heard()[2 * FILES :]) - closed, 0.99)
            row(
                "its 99th percentile at half load",
                f"{late * 1e3:.1f} ms",
                "one frame's time",
                late * one_core_rate,
            )
            reel = subscriber.received("top/result")[-1]["reel"]
        status = Path(f"/proc/{line.daemon.process.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        row("its peak memory", f"{peak:.0f} MB", "400 MB", peak / 400)
        page = line.folder / "reel.html"
        reporting = seconds(
            *INSPECTOR, "report", reel, "--config", line.daemon.config, "--out", page
        )
        row(
            "`report` of that reel",
            f"{reporting:.2f} s",
            "time of `import numba, cv2`",
            reporting / imports,
        )


def daemon_from_video(scratch, images, count=240):
    writer = cv2.VideoWriter(
        str(path := scratch / "line.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 25, HD
    )
    for number in range(count):
        writer.write(images[number % len(images)])
    writer.release()
    video, began = cv2.VideoCapture(str(path)), time.perf_counter()
    while (frame := video.read()[1]) is not None:
        otsu_script(frame)
    otsu_rate = count / (time.perf_counter() - began)
    with bench() as line:
        line.broker.start()
        with closing(Subscriber(line.broker.port)) as subscriber:
            line.daemon.start(line.broker.port, top=("video", path))
            subscriber.received("top/result", count)
            heard = result_times(subscriber)
    rate = (count - 1) / (heard[-1] - heard[0])
    row(
        "daemon, MJPEG video",
        f"{rate:.0f} frames/s",
        "the Otsu script's rate on it",
        rate / otsu_rate,
    )
