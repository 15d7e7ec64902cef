"""A daemon, a broker and a watched folder, and small frames to put there."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2

from inspector.simulator import Look, sample
from tests.support.line import DaemonProcess
from tests.support.programs import Mosquitto


@cache
def small_frame(defective: bool) -> bytes:
    image = sample(1, size=(160, 120), product="surface", look=Look()).image.copy()
    if defective:
        cv2.circle(image, (80, 60), 8, (0, 255, 255), cv2.FILLED)
    return cv2.imencode(".bmp", image)[1].tobytes()


@dataclass
class Bench:
    folder: Path
    daemon: DaemonProcess
    broker: Mosquitto

    def start_daemon(self) -> None:
        self.daemon.start(self.broker.port, top=("folder", "frames"))

    def frame_path(self, number: int) -> Path:
        return self.folder / f"frames/{number}.bmp"

    def drop_frame(self, number: int, defective: bool) -> None:
        draft = self.folder / "draft"
        draft.write_bytes(small_frame(defective))
        draft.rename(self.frame_path(number))

    def metric(self, prefix: str) -> float:
        """The sum of the series whose name starts so."""
        lines = self.daemon.get("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))


@contextmanager
def bench(product: str | None = None) -> Iterator[Bench]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        (folder / "frames").mkdir()
        broker = stack.enter_context(closing(Mosquitto(folder)))
        daemon = stack.enter_context(closing(DaemonProcess(folder)))
        daemon.settings += [f'cameras.top.product = "{product}"'] if product else []
        yield Bench(folder, daemon, broker)


def conclude(figures: dict[str, Any], passed: bool) -> int:
    print(json.dumps(figures, indent=2), "PASSED" if passed else "FAILED")
    return int(not passed)
