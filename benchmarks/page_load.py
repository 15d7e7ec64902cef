"""What five open pages and one stalled client cost: `python -m benchmarks.page_load`.

The daemon works through a backlog of 1080p files as fast as it can, watched and unwatched in turn.
Needs Mosquitto.
"""

import asyncio
import socket
import time
from contextlib import closing
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import cv2
from aiohttp import ClientSession
from prometheus_client.parser import text_string_to_metric_families

from inspector.simulator import sample
from tests.support.line import DaemonProcess
from tests.support.programs import HOST, Mosquitto, wait_for

FILES = 30_000
DEFECT_EVERY = 200
PAGES = 5
POLLS_S = {"/live": 0.25, "/history": 1.5}
"""As in the page's script."""
TURNS = (False, True, True, False) * 3
"""Whether it is watched. In this order a steady drift favours neither."""
TURN_S = 2.0


def fill(folder: Path) -> None:
    good, bad = folder.with_name("good.bmp"), folder.with_name("bad.bmp")
    cv2.imwrite(str(good), sample(1, size=(1920, 1080)).image)
    cv2.imwrite(str(bad), sample(1, "scratch", size=(1920, 1080)).image)
    folder.mkdir()
    for number in range(FILES):
        (folder / f"{number}.bmp").hardlink_to(good if number % DEFECT_EVERY else bad)


def frames_done(daemon: DaemonProcess) -> float:
    families = text_string_to_metric_families(daemon.get("/metrics"))
    samples = (each for family in families for each in family.samples)
    return sum(each.value for each in samples if each.name == "inspector_frames_total")


async def poll(port: int, path: str, every_s: float) -> None:
    async with ClientSession(f"http://{HOST}:{port}", raise_for_status=True) as page:
        while True:
            await (await page.get(path)).read()
            await asyncio.sleep(every_s)


async def watch(port: int) -> None:
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect((HOST, port))
        stalled.sendall(f"GET /live HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode() * 200)
        async with asyncio.TaskGroup() as pages:
            polls = [pages.create_task(poll(port, *each)) for each in [*POLLS_S.items()] * PAGES]
            await asyncio.sleep(TURN_S)
            for task in polls:
                task.cancel()


def frames_per_second(daemon: DaemonProcess, watched: bool) -> float:
    before, started = frames_done(daemon), time.perf_counter()
    asyncio.run(watch(daemon.http_port) if watched else asyncio.sleep(TURN_S))
    after = frames_done(daemon)
    if after >= FILES:
        raise SystemExit("the backlog ran out; raise FILES")
    return (after - before) / (time.perf_counter() - started)


def main() -> None:
    rates: dict[bool, list[float]] = {False: [], True: []}
    with (
        TemporaryDirectory() as folder,
        closing(Mosquitto(Path(folder))) as broker,
        closing(DaemonProcess(Path(folder))) as daemon,
    ):
        fill(Path(folder) / "frames")
        broker.start()
        daemon.settings.append("line = {mm_per_px = 0.1, advance_mm = 150}")
        daemon.start(broker.port, top=("folder", "frames"))
        wait_for(lambda: frames_done(daemon) > 100)
        for watched in TURNS:
            rates[watched].append(frames_per_second(daemon, watched))
    for watched, each in rates.items():
        label = "watched" if watched else "unwatched"
        print(f"{label:10} {mean(each):.0f} frames/s (turns: {min(each):.0f} to {max(each):.0f})")
    print(f"cost       {1 - mean(rates[True]) / mean(rates[False]):.1%}; the limit is 10%")


if __name__ == "__main__":
    main()
