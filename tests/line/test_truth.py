"""The record of random lines, against what really happened."""

import os

import pytest
from pytest import approx

from tests.line.random_line import STEP_S, VIEW_M, RandomLine

SEEDS = range(int(os.environ.get("RANDOM_LINES", "60")))
EDGE_M = VIEW_M + 3 * STEP_S  # A reel's ends are known to a view and a frame.


@pytest.fixture
def run(tmp_path, closed_later):
    def start(*arguments):
        line = RandomLine(tmp_path, *arguments)
        closed_later(line.rig.store)
        return line, line.run()

    return start


@pytest.mark.parametrize("seed", SEEDS)
def test_the_record_claims_no_more_than_was_seen(run, seed):
    line, records = run(seed)
    about = {alert.id: (alert.camera, alert.regions[0].area_px) for alert in line.rig.alerts}
    assert set(about.values()) == line.seen
    for reel, record in records.items():
        start_m, end_m = line.metres[list(line.bounds[reel])]
        # With such a counter, a reel may end where the position is only estimated.
        edge_m = EDGE_M + 3 * bool({"coarse", "silent", "stall"} & line.faults.keys())
        assert record.complete
        for camera in record.cameras:
            unseen_m = line.unseen_m(camera.camera, reel)
            assert camera.inspected_m <= end_m - start_m - unseen_m + edge_m
            assert record.inspected_m <= camera.inspected_m
            assert camera.missed_m <= unseen_m + edge_m
            if not camera.unmeasured_gaps:
                assert camera.inspected_m + camera.missed_m == approx(record.length_m, abs=edge_m)
                if not any(each.unmeasured_gaps for each in record.cameras):
                    assert (
                        record.length_m == approx(end_m - start_m, abs=edge_m)
                        or "stuck" in line.faults
                    )
        for defect in record.defects:
            if defect.position_quality == "measured":
                start, _, length = line.defects[about[defect.id][1]]
                # Readings are timed by their arrival, which allows for 20 ms of travel.
                allowed = 0.002 + 0.056 * (line.source == "counter") + length / 2000
                assert defect.position_m == approx(start + length / 2000 - start_m, abs=allowed)


@pytest.mark.parametrize("fault", [None, "stray", "stall", "coarse", "reset", "late"])
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 15])
def test_a_counters_slip_adds_no_metres_and_no_alerts(run, seed, fault):
    line, records = run(seed, "counter", [fault] if fault else [])
    # A coarse counter needs two steps to show the speed.
    settled = [each for each in line.rig.alerts if line.defects[each.regions[0].area_px][0] > 3.5]
    assert len(settled) == len(
        {(each.reel, each.camera, each.regions[0].area_px) for each in settled}
    )
    for reel, record in records.items():
        start_m, end_m = line.metres[list(line.bounds[reel])]
        assert record.length_m == approx(end_m - start_m, abs=2 if fault == "coarse" else EDGE_M)
        assert [each.missed_m for each in record.cameras] == [0] * len(line.cameras)
    qualities = [each.position_quality for each in line.rig.alerts]
    if fault == "coarse":
        assert "measured" not in qualities
    else:
        assert qualities.count("measured") > 0.7 * len(qualities)
