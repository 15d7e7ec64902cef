"""More processes instead of more threads: two stations on one broker, and two Dask workers."""

from contextlib import ExitStack, closing, redirect_stdout

import distributed

from benchmarks.commands import FILES, result_times, row
from benchmarks.frames import clean, write_folder
from benchmarks.timing import median_seconds
from inspector.cli import main as inspector
from inspector.daemon.demo import HOST
from soak.bench import bench
from tests.support.line import DaemonProcess, Subscriber
from tests.support.programs import wait_for


def main():
    images = [clean(n) for n in range(12)]
    print("| What | Figure | Beside | Ratio |\n|---|---|---|---|")
    one, two = (stations(images, count) for count in (1, 2))
    row("two stations, one worker each", f"{two:.0f} frames/s", "one such station", two / one)
    with bench() as line, ExitStack() as stack:
        folder = str(write_folder(line.folder / "archive", images, FILES))
        options = {"threads_per_worker": 1, "host": HOST}
        options |= dict.fromkeys(["dashboard_address", "worker_dashboard_address"], f"{HOST}:0")
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=2, **options))
        with redirect_stdout(stack.enter_context((line.folder / "results").open("w"))):
            local, spread = (
                median_seconds(inspector, ["inspect", folder, "--json", *how], repeats=1)
                for how in (["--workers", "1"], ["--scheduler", cluster.scheduler_address])
            )
    row(
        "`inspect` on two Dask workers",
        f"{FILES / spread:.0f} frames/s",
        "one thread",
        local / spread,
    )


def stations(images, count):
    """Frames a second at the subscriber, while all stations have files waiting."""
    with bench() as line, ExitStack() as stack:
        line.broker.start("set_tcp_nodelay true")
        subscriber = stack.enter_context(closing(Subscriber(line.broker.port)))
        for number in range(count):
            write_folder(line.folder / f"{number}/frames", images, FILES)
        for number in range(count):
            daemon = stack.enter_context(closing(DaemonProcess(line.folder / str(number))))
            daemon.settings = [f'station = "s{number}"', "workers = 1"]
            daemon.start(line.broker.port, top=("folder", "frames"))
        wait_for(lambda: len(result_times(subscriber)) == count * FILES, 120)
        heard = result_times(subscriber)[count * FILES // 4 : -count * FILES // 4]
    return (len(heard) - 1) / (heard[-1] - heard[0])
