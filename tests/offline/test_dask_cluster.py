import json
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from inspector.cli import main
from inspector.daemon.demo import HOST, free_port
from inspector.simulator import Look, sample
from tests.support.line import INSPECTOR

distributed = pytest.importorskip("distributed")
FRAMES = 600  # Enough that both workers are still busy when one is killed.
VARYING = ("id", "latency_ms")


@pytest.fixture(scope="module")
def labelled_set(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    for number in range(FRAMES):
        kind = "cut" if number % 3 == 0 else None
        path = root / f"test/{kind or 'good'}/{number}.bmp"
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(
            str(path), sample(number, kind, size=(240, 160), look=Look(diameter_px=60)).image
        )
    return root


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, a client of it, and two worker processes in another folder."""
    options = {
        "dashboard_address": f"{HOST}:0",
        "host": HOST,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.LocalCluster(n_workers=0, **options) as local, local.get_client() as client:
        command = [Path(sys.executable).with_name("dask"), "worker", local.scheduler_address]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=1", f"--host={HOST}"]
        command.append(f"--dashboard-address={HOST}:0")  # It serves HTTP even without one.
        workers = [subprocess.Popen(command, cwd=tmp_path) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=60)
            yield local.scheduler_address, client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def steady(lines):
    return [{k: v for k, v in json.loads(line).items() if k not in VARYING} for line in lines]


def test_a_cluster_agrees_with_a_local_run_though_a_worker_is_killed(
    cluster, labelled_set, monkeypatch, capfd
):
    address, client, workers = cluster
    monkeypatch.chdir(labelled_set)
    main(["inspect", "test", "--json"])
    local = steady(capfd.readouterr().out.splitlines())
    main(["evaluate", ".", "--json"])
    figures = json.loads(capfd.readouterr().out)
    main(["evaluate", ".", "--json", "--scheduler", address])
    assert json.loads(capfd.readouterr().out) == figures

    command = [*INSPECTOR, "inspect", "test", "--json", "--out", "marked", "--scheduler", address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        first = run.stdout.readline()
        assert all(client.processing().values()), "both workers should still have work"
        workers[0].kill()
        assert steady([first, *run.stdout]) == local
    assert (run.returncode, len(local)) == (1, FRAMES)
    assert len(list(labelled_set.glob("marked/*/*_mask.png"))) == FRAMES


def test_an_absent_scheduler_is_named(labelled_set, monkeypatch, capsys):
    monkeypatch.setattr("inspector.offline.dask_cluster.PATIENCE_S", 0.2)
    address = f"tcp://{HOST}:{free_port()}"
    assert main(["inspect", str(labelled_set), "--scheduler", address]) == 2
    assert address in capsys.readouterr().err
