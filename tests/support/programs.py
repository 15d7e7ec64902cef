"""Finding, starting and waiting for other programs. All listen on loopback only."""

import json
import os
import shutil
import socket
import subprocess
import time
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from inspector.daemon.demo import HOST, free_port


def require(program):
    """The program's path. Skips the test without it, or fails it if REQUIRE_PROGRAMS=1."""
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if path is None:
        give_up = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") == "1" else pytest.skip
        give_up(f"{program} is not installed")
    return path


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def http_get(url):
    with build_opener(ProxyHandler({})).open(url, timeout=10) as response:
        return response.read().decode()


class Server:
    """A program on a port that stays the same across restarts."""

    program: str

    def __init__(self, folder):
        self.executable = require(self.program)
        self.folder = folder / self.program
        self.folder.mkdir()
        self.port = free_port()
        self.process = None

    def launch(self, *arguments):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [self.executable, *arguments], cwd=self.folder, stdout=log, stderr=log
            )
        wait_for(self._is_listening)

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Mosquitto(Server):
    program = "mosquitto"

    def start(self, *lines):
        # "user root" only keeps a root process from dropping the right to read the test's files.
        lines = f"listener {self.port} {HOST}", "allow_anonymous true", "user root", *lines
        (self.folder / "conf").write_text("\n".join(lines) + "\n")
        self.launch("-c", "conf")


class Prometheus(Server):
    program = "prometheus"

    def start(self, target_port):
        job = {"job_name": "inspector", "static_configs": [{"targets": [f"{HOST}:{target_port}"]}]}
        self.start_with({"global": {"scrape_interval": "250ms"}, "scrape_configs": [job]})

    def start_with(self, config):
        (self.folder / "prometheus.yml").write_text(json.dumps(config))
        # Debian's build defaults to the system's settings and data.
        own_files = "--config.file=prometheus.yml", "--storage.tsdb.path=data"
        self.launch(*own_files, f"--web.listen-address={HOST}:{self.port}")

    def value(self, query):
        try:
            answer = http_get(
                f"http://{HOST}:{self.port}/api/v1/query?{urlencode({'query': query})}"
            )
        except OSError:  # It listens before it is ready.
            return None
        series = json.loads(answer)["data"]["result"]
        return float(series[0]["value"][1]) if series else None


class Mediamtx(Server):
    program = "mediamtx"

    def start(self, clip):
        """Serve the clip in a loop, and give its URL."""
        url = f"rtsp://{HOST}:{self.port}/top"
        config = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "rtspAddress": f"{HOST}:{self.port}",
            "rtspTransports": ["tcp"],
            "paths": {"top": {}},
        }
        (self.folder / "conf.yml").write_text(json.dumps(config))
        feed = [
            require("ffmpeg"),
            "-nostdin",
            "-v",
            "quiet",
            "-re",
            "-stream_loop",
            "-1",
            "-i",
            clip,
        ]
        copy = ["-c", "copy"] if clip.suffix == ".mp4" else []
        self.launch("conf.yml")
        self.feeder = subprocess.Popen([*feed, *copy, "-f", "rtsp", "-rtsp_transport", "tcp", url])
        return url

    def close(self):
        if self.process:
            self.feeder.kill()
            self.feeder.wait()
        super().close()
