"""A file size limit on the running daemon makes its writes fail as a full disk does."""

import json
import resource
import sqlite3
from contextlib import closing
from urllib.error import HTTPError

import pytest

from tests.support.line import Subscriber, write_frame
from tests.support.programs import wait_for


def test_alerts_go_on_and_keep_their_ids(tmp_path, frames, daemon, mosquitto, subscriber):
    def limit_files(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def alerts_on(name, at_least=1):
        def found():
            return [each for each in subscriber.received("top/defect") if each["frame"] == name]

        wait_for(lambda: len(found()) >= at_least)
        return found()

    def stored():
        with closing(sqlite3.connect(tmp_path / "state/inspector.db")) as db:
            return [each for (each,) in db.execute("SELECT id FROM alerts WHERE thumbnail > ''")]

    daemon.settings.append("cameras.top.settle_s = 0.1")
    daemon.start(mosquitto.port, top=("folder", "frames"))
    limit_files(4000)
    for name in "1.bmp", "2.bmp":
        write_frame(frames / name, defective=True)
    held = alerts_on("1.bmp") + alerts_on("2.bmp")
    assert [alert["image"] for alert in held] == [None, None]
    assert "inspector_store_failing 1.0" in daemon.get("/metrics")
    with pytest.raises(HTTPError) as unhealthy:
        daemon.get("/healthz")
    assert "cannot commit" in json.load(unhealthy.value)["problems"][0]
    assert daemon.log.read_text().count("cannot commit") == 1

    limit_files(resource.RLIM_INFINITY)
    wait_for(lambda: "inspector_store_failing 0.0" in daemon.get("/metrics"))
    assert stored() == [alert["id"] for alert in held]

    limit_files(4000)
    write_frame(frames / "3.bmp", defective=True)
    alerts_on("3.bmp")
    daemon.process.kill()
    daemon.process.wait()
    daemon.start(mosquitto.port, top=("folder", "frames"))
    before, after = alerts_on("3.bmp", 2)
    assert before["id"] == after["id"]
    assert (tmp_path / "state" / after["overlay"]).is_file()
    assert len(stored()) == 3


def test_a_database_deleted_under_the_daemon_loses_no_alert(
    tmp_path, frames, daemon, mosquitto, closed_later
):
    daemon.settings += ['cameras.top.after = "delete"', "storage.min_free_gb = 1e6"]
    daemon.start(mosquitto.port, top=("folder", "frames"))
    for number in range(6):
        write_frame(frames / f"{number}.png", defective=True)
        if number == 2:
            wait_for(lambda: not list(frames.iterdir()))
            for path in (tmp_path / "state").glob("inspector.db*"):
                path.unlink()
    wait_for(lambda: not list(frames.iterdir()))
    deleted, low_space = json.loads(daemon.get("/healthz"))["warnings"]
    assert ("deleted" in deleted, "min_free_gb" in low_space) == (True, True)
    daemon.stop()
    mosquitto.start()
    subscriber = closed_later(Subscriber(mosquitto.port))
    daemon.start(mosquitto.port, top=("folder", "frames"))
    assert [each["frame"] for each in subscriber.received("top/defect", 6)] == [
        f"{n}.png" for n in range(6)
    ]
