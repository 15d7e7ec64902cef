"""Freeze and kill an RTSP server. The camera must show as down within 10 s, and then resume."""

import argparse
import signal
import sys
import time
from contextlib import closing

from soak.bench import bench, conclude
from tests.support.line import Subscriber, write_video
from tests.support.programs import Mediamtx, wait_for

PASSWORD = "hunter2"


def run(faults: list[str]) -> dict[str, float]:
    """Gives the longest time that each kind of fault took to show."""
    figures: dict[str, float] = {}
    with bench() as line, closing(Mediamtx(line.folder)) as server:
        clip = line.folder / "clip.avi"
        write_video(clip, [False, True] * 3)
        url = server.start(clip).replace("://", f"://admin:{PASSWORD}@")
        line.broker.start()

        def wait_for_frames() -> None:
            seen = line.metric("inspector_frames_total")
            try:
                wait_for(lambda: line.metric("inspector_frames_total") > seen + 10)
                wait_for(lambda: line.metric("inspector_camera_up"))
            except AssertionError as error:
                error.add_note(f"ffmpeg's exit code: {server.feeder.poll()}")
                error.add_note(line.daemon.log.read_text() + (server.folder / "log").read_text())
                raise

        with closing(Subscriber(line.broker.port)) as subscriber:
            line.daemon.start(line.broker.port, top=("video", url))
            wait_for_frames()
            for fault in faults:
                began = time.monotonic()
                server.process.send_signal(signal.SIGSTOP if fault == "freeze" else signal.SIGKILL)
                wait_for(lambda: not line.metric("inspector_camera_up"))
                figures[fault] = max(figures.get(fault, 0), round(time.monotonic() - began, 1))
                if fault == "freeze":
                    server.process.send_signal(signal.SIGCONT)
                else:
                    server.close()
                    server.start(clip)
                wait_for_frames()
            said = [message.payload.decode() for message in subscriber.messages]
        said += line.daemon.log.read_text(), line.daemon.get("/metrics")
    return figures | {"passwords_shown": "".join(said).count(PASSWORD)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    figures = run(["freeze", "kill"] * parser.parse_args().rounds)
    passed = max(figures["freeze"], figures["kill"]) < 10 and not figures["passwords_shown"]
    sys.exit(conclude(figures, passed))
