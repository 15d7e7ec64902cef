from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from inspector.config import SettingsError
from inspector.detection.result import Inspection
from inspector.line.diameters import MAX_BINS
from inspector.messages import GapCause
from inspector.simulator import Reel
from inspector.store.reading import find_alert
from tests.line.rig import T0, showing, view_of


def extents(rig):
    return [(end.start_m, end.end_m) for end in rig.said("defect_end")]


@pytest.mark.parametrize(
    ("direction", "metres"), [("left", 0.11), ("right", 0.29), ("up", 0.035), ("down", 0.165)]
)
def test_the_leading_edge_of_the_first_frame_is_zero(make_rig, direction, metres):
    rig = make_rig({"top": {"direction": direction}}, advance_mm=100)
    rig.show(showing((100, 30, 20, 10)))
    assert [(each.position_m, each.position_quality) for each in rig.alerts] == [
        (metres, "measured")
    ]


@pytest.mark.parametrize("advance", [7, 100, 400])
def test_one_alert_each_for_neighbours_and_for_a_long_defect(make_rig, advance):
    rig = make_rig(advance_mm=advance)
    defects = [(500, 520), (521, 540), (500, 520, 130), (1000, 2500)]
    for left in range(0, 3500, advance):
        rig.show(view_of(defects, left))
    record = rig.record()
    assert [alert.kind for alert in rig.alerts] == ["defect"] * 4
    assert sorted(extents(rig)) == [(0.5, 0.52), (0.5, 0.52), (0.521, 0.54), (1, 2.5)]
    assert record.cameras[0].affected_m == approx(1.539)
    assert not record.missed


def test_no_second_alert_while_the_line_stands_reverses_or_restarts(make_rig):
    rig = make_rig(counter_topic="plc")
    for step, left in enumerate([0] * 9 + [200, 400, 600, 400, 200, 0, 0]):
        rig.log.note(9 + left / 1000, T0 + step)
        rig.show(view_of([(100, 120)] * (step != 3), left), at=T0 + step)
        rig.commit(closing=step == 5)
        rig.restart()
    assert len(rig.alerts) == 1
    assert extents(rig) == [(0.1, 0.12)]


def test_without_readings_each_defect_still_raises_an_alert(make_rig):
    rig = make_rig(speed_topic="plc")
    for defects in [(100, 120)], [], [(100, 120)]:
        rig.show(view_of(defects, 0))
    assert [alert.position_quality for alert in rig.alerts] == ["unknown"] * 2
    assert [(each.cause, each.length_m) for each in rig.record().missed] == [
        ("position_unknown", None)
    ]


@pytest.mark.parametrize("box", [(100, 90, 10, 10), (0, 90, 400, 4)])
def test_a_stationary_mark_recurs_and_is_never_masked(make_rig, box):
    rig = make_rig(advance_mm=250, repeat_m=10)
    assert {rig.show(showing(box)).verdict for _ in range(110)} == {"defect"}
    assert [alert.kind for alert in rig.alerts] == ["defect"] + ["stationary_mark"] * 3
    (camera,) = rig.record().cameras
    assert camera.affected_m == approx(camera.inspected_m, abs=0.3)


def test_unlisted_regions_and_a_wrong_diameter_raise_one_alert_each(make_rig):
    rig = make_rig(advance_mm=300, max_diameter_mm=50)
    verdicts = [rig.show(showing(diameter_px=px)).verdict for px in [45] * 500 + [55] * 3 + [45]]
    assert verdicts[-5:] == ["pass", "defect", "defect", "defect", "pass"]
    rig.show(showing((10, 10, 5, 5), count=70))
    record = rig.record()
    assert [(each.kind, each.shape) for each in record.defects] == [
        ("diameter", None),
        ("defect", "spot"),
        ("defect", "crowd"),
    ]
    trace = record.cameras[0].diameters
    assert len(trace) <= MAX_BINS
    assert max(point.max_mm for point in trace) == 55


def test_lost_frames_advance_and_count_as_missed(make_rig):
    rig = make_rig({"top": {"roi": (100, 0, 200, 200)}}, advance_mm=200)
    rig.show(showing())
    rig.show(showing(), lost=3)
    rig.show(Inspection.refused("unreadable"), size=None)
    rig.show(showing((100, 0, 20, 20)))
    assert rig.alerts[0].position_m == 1.31
    rig.note_outage("top", GapCause.CAMERA_DOWN, rig.now)
    assert rig.show(showing()).position_quality == "unknown"
    assert [(each.cause, each.start_m, each.length_m) for each in rig.record().missed] == [
        ("frames_dropped", 0.3, 0.6),
        ("not_inspected", 1.1, 0.2),
        ("camera_down", None, None),
    ]


def test_a_line_that_is_too_fast_gives_one_stretch(make_rig):
    rig = make_rig(advance_mm=500)
    for _ in range(101):
        rig.show(showing())
    assert [(each.cause, each.length_m) for each in rig.record().missed] == [("too_fast", 10)]


def test_a_summary_waits_for_a_backlog_but_not_for_a_dead_camera(make_rig):
    rig = make_rig({"top": {}, "dead": {}}, speed_m_min=60)
    rig.line.start_reel("A", T0)
    rig.line.start_reel("B", T0 + 5)
    rig.commit(T0 + 99, busy=["top"])
    assert not rig.said("reel")
    reels = [rig.show(showing(), at=T0 + step / 4).reel for step in range(-1, 22)]
    assert reels[1:] == ["A"] * 20 + ["B"] * 2
    rig.commit(T0 + 99, busy=["top"])
    summary = next(each for each in rig.said("reel") if each.reel == "A")
    assert (summary.cameras["top"].missed_m, summary.cameras["dead"].missed_m) == (0, 5)
    assert rig.record("A").complete
    rig.line.start_reel("B", T0 + 9)
    for refused in "A", "", "a\nb":
        with pytest.raises(ValueError, match="id"):
            rig.line.start_reel(refused, T0 + 9)
    with pytest.raises(SettingsError, match="'B', 'A'"):
        rig.record("C")


def test_a_kilometre_with_three_cameras_a_stop_an_outage_and_a_restart(make_rig):
    offsets = {"a": 0, "b": 300, "c": 750}
    rig = make_rig({name: {"offset_mm": mm} for name, mm in offsets.items()}, counter_topic="plc")
    planted = [(each.start_px, each.end_px) for each in Reel(seed=3).defects(0, 995_000)]
    speeds = [2] * 1000 + [0] * 100 + [3.5] * 1500 + [1] * 750 + [2.5] * 800  # m/s, for 0.1 s.
    rig.line.start_reel("R", T0)
    travel, views = 0, {name: [] for name in offsets}
    for step, speed in enumerate(speeds):
        at, left, travel = T0 + step / 10, travel, travel + speed * 100
        if step == 2800:
            rig.commit()
            rig.restart()
            for name in offsets:
                rig.note_outage(name, GapCause.DAEMON_DOWN, rig.now)
        if 2800 <= step < 2900:
            continue
        zero = -40_000 if step < 1050 else 200_000  # The counter is reset during the stop.
        rig.log.note((left - zero) / 1000, at)
        if step == 1500:
            rig.note_outage("b", GapCause.CAMERA_DOWN, rig.now)
        for name, offset in offsets.items():
            if name != "b" or not 1500 <= step < 1600:
                views[name].append(left - offset)
                rig.show(view_of(planted, left - offset), name, at)
    rig.line.end_reel(rig.now + 0.1)
    rig.commit(rig.now + 60)
    record = rig.record("R")
    assert record.complete
    assert record.length_m == approx(1000, abs=0.5)
    for camera in record.cameras:
        holes = [(a + 400, b) for a, b in pairwise(views[camera.camera]) if b > a + 400]
        assert camera.missed_m == approx(sum(b - a for a, b in holes) / 1000, rel=0.01)
        seen = [
            each for each in planted if not any(a <= each[0] and each[1] <= b for a, b in holes)
        ]
        ends = [each for each in rig.said("defect_end") if each.camera == camera.camera]
        alerts = [each.id for each in rig.alerts if each.camera == camera.camera]
        assert [end.alert_id for end in ends] == alerts
        assert len(seen) > 150
        for end, (start_px, end_px) in zip(ends, seen, strict=True):
            assert (end.start_m, end.end_m) == approx((start_px / 1000, end_px / 1000), abs=0.005)


def test_an_outage_across_a_reel_change_shows_on_both_reels(make_rig):
    rig = make_rig(advance_mm=300)
    first = rig.show(showing()).reel
    rig.note_outage("top", GapCause.CAMERA_DOWN, rig.now)
    rig.line.start_reel("B", T0 + 1)
    rig.show(showing(), at=T0 + 2)
    for reel in first, "B":
        missed = rig.record(reel).missed
        assert [(each.cause, each.length_m) for each in missed] == [("camera_down", None)]


def test_every_defect_raises_an_alert_while_the_counter_sticks(make_rig):
    rig = make_rig(counter_topic="plc")
    for step in range(220):
        rig.log.note(9.3 + min(step, 10) * 0.2, T0 + step / 10)
        is_marked = step >= 20 and step % 2
        rig.show(showing(*[(50 + step * 37 % 13 * 20, 90, 12, 10)] * is_marked), at=T0 + step / 10)
    assert len(rig.alerts) == 100
    assert "measured" not in {each.position_quality for each in rig.alerts}
    (gap,) = rig.gaps.take_news()
    assert (gap.cause, "the pictures move" in gap.reason) == ("position_unknown", True)


def test_a_standing_line_with_texture_and_a_faint_flicker_is_believed(make_rig):
    rig, rng = make_rig(counter_topic="plc"), np.random.default_rng(0)
    texture, (faint,) = rng.normal(100, 8, (4, 25)), showing((50, 90, 12, 10)).regions
    for step in range(100):
        rig.log.note(9.3, T0 + step / 10)
        regions = (replace(faint, score=1.05),) * (step % 3 == 1)
        pattern = texture * (1 + step % 2 / 10) + rng.normal(0, 1, texture.shape)
        rig.show(replace(showing(), regions=regions, pattern=pattern), at=T0 + step / 10)
    assert (len(rig.alerts), rig.record().missed) == (1, ())


def test_at_a_fixed_speed_a_jump_of_the_clock_adds_no_metres(make_rig):
    rig = make_rig(speed_m_min=120)
    rig.line.start_reel("A", T0)
    for step in range(30):
        rig.show(showing(), at=T0 + step / 10 + 3600 * (step == 12))
    assert rig.record().length_m == approx(6.2, abs=0.01)


@pytest.mark.parametrize(
    "line", [{"speed_m_min": 120}, {"advance_mm": 200}, {"counter_topic": "p"}]
)
def test_a_late_reel_start_divides_the_record_at_its_time(make_rig, line):
    rig = make_rig(**line)
    rig.line.start_reel("A", T0)
    for step in range(100):
        if step == 70:
            rig.commit()
            rig.restart()
            rig.line.start_reel("B", T0 + 4.9999)
        rig.log.note(3.3 + step * 0.2, T0 + step / 10)
        refused = Inspection.refused("too dark") if 60 <= step < 65 else None
        rig.show(refused or view_of([(9000, 9020), (11000, 11020)], 200 * step), at=T0 + step / 10)
    rig.line.end_reel(T0 + 10)
    rig.commit(T0 + 60)
    first, second = rig.record("A"), rig.record("B")
    assert (first.length_m, second.length_m) == approx((10, 10.2), abs=0.01)
    assert [(each.cameras[0].frames, each.inspected_m) for each in (first, second)] == [
        (50, approx(10, abs=0.01)),
        (50, approx(9.4, abs=0.01)),
    ]
    assert [each.position_m for r in (first, second) for each in r.defects] == approx(
        [9.01, 1.01], abs=0.002
    )
    assert [(each.reason, each.start_m) for each in second.missed] == [
        ("too dark", approx(2.2, abs=0.002))
    ]
    moved = rig.alerts[1].id
    assert [each.reel for each in rig.said("defect_end") if each.alert_id == moved] == ["A", "B"]
    assert find_alert(rig.settings.state_dir, moved).reel == "B"


def test_a_reel_that_starts_in_an_outage_starts_at_zero(make_rig):
    rig = make_rig(speed_m_min=120)
    rig.show(showing(), at=T0 - 1)
    rig.note_outage("top", GapCause.CAMERA_DOWN, T0 - 1)
    rig.line.start_reel("B", T0)
    assert rig.show(showing(), at=T0 + 3).position_m == approx(6.2)
    (stretch,) = rig.record().missed
    assert (stretch.cause, stretch.start_m, stretch.end_m) == ("camera_down", 0, approx(6))


def test_a_camera_that_stops_early_missed_the_rest(make_rig):
    rig = make_rig({"top": {}, "side": {}}, advance_mm=200)
    rig.line.start_reel("A", T0)
    for step in range(50):
        for camera in ["top", "side"][: 1 + (step < 10)]:
            rig.show(showing(), camera, T0 + step / 10)
    rig.commit(T0 + 30)
    assert rig.record().cameras[0].missed_m == approx(8)  # While it runs, too.
    rig.line.end_reel(T0 + 5)
    rig.commit(T0 + 60)
    (summary,) = rig.said("reel")
    assert (summary.inspected_m, summary.cameras["side"].missed_m) == approx((2.2, 8))
    assert len(rig.record("A").missed) == 1


def test_a_camera_that_sits_out_some_frames_is_no_longer_measured(make_rig):
    rig = make_rig({"top": {}, "side": {}}, advance_mm=200)
    for step in range(30):
        top = rig.show(showing(), "top", T0 + step / 10)
        if not 10 <= step < 20:
            side = rig.show(showing(), "side", T0 + step / 10)
    assert (top.position_quality, side.position_quality) == ("measured", "unknown")


def test_a_running_reel_shows_an_outage_until_its_end_is_known(make_rig):
    rig = make_rig(speed_m_min=120)
    rig.show(showing(), at=T0)
    rig.note_outage("top", GapCause.CAMERA_DOWN, T0)
    rig.commit(T0 + 3)
    assert [(each.reason, each.length_m) for each in rig.record().missed] == [("it is down", 5.6)]
    rig.restart()
    rig.show(showing(), at=T0 + 4)
    assert [each.length_m for each in rig.record().missed] == [7.6]


def test_the_headline_is_what_every_camera_saw(make_rig):
    rig = make_rig({"top": {}, "side": {}}, advance_mm=400)
    for step in range(25):
        for camera, dark in ("top", range(2, 7)), ("side", range(12, 17)):
            rig.show(
                Inspection.refused("too dark") if step in dark else showing(), camera, T0 + step
            )
    record = rig.record()
    assert ([each.inspected_m for each in record.cameras], record.inspected_m) == ([8, 8], 6)


def test_one_lost_frame_is_not_blamed_on_the_speed(make_rig):
    rig = make_rig(speed_m_min=180)
    for step in 0, 1, 2, 3, 5, 6:
        rig.show(showing(), at=T0 + step / 10)
    assert [each.cause for each in rig.record().missed] == ["no_frames"]


def test_a_change_of_sensitivity_or_region_holds_from_its_metre(make_rig):
    rig = make_rig(advance_mm=400)
    for step in range(10):
        rig.sensitivity = 1 if step < 4 else 2
        rig.show(replace(showing(), area=(0, 0, 400 if step < 7 else 300, 200)))
    record = rig.record()
    assert [(each.position_m, each.sensitivity) for each in record.changes] == [(0, 1), (1.6, 2)]
    assert [(each.start_m, each.length_m) for each in record.missed] == [(3.1, 0.2)]


def test_a_reel_id_may_have_a_wide_space(make_rig):
    rig = make_rig(advance_mm=400)
    rig.line.start_reel("盘\u30001", T0)
    assert rig.record("盘\u30001").reel == "盘\u30001"


def test_an_outage_before_the_first_reel_leaves_it_measured(make_rig):
    rig = make_rig(advance_mm=400)
    rig.note_outage("top", GapCause.CAMERA_DOWN, T0 - 5)
    assert {rig.show(showing()).position_quality for _ in range(3)} == {"measured"}
    assert rig.record().missed == ()
