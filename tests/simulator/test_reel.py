import numpy as np

from inspector.simulator import Look, Reel


def test_overlapping_frames_show_the_same_cable_moved_left():
    still_camera = {"noise": 0, "uneven_light": 0, "light_drift": 0, "dust": 0, "tilt_degrees": 0}
    reel = Reel(advance_px=200, defect_every_px=300, look=Look(legend="ACME PVC", **still_camera))
    for index in range(20):
        first, second = reel.frame(index), reel.frame(index + 1)
        assert first.mask.any()
        assert np.array_equal(first.mask[:, 200:], second.mask[:, :-200])
        assert np.abs(first.image[:, 200:].astype(int) - second.image[:, :-200]).max() <= 1


def test_listed_defects_are_where_the_frames_show_them():
    reel = Reel(seed=4)
    planted = reel.defects(0, 120_000)
    assert len(planted) == 20
    for defect in planted:
        (seen,) = reel.at(defect.start_px - 100).defects
        x, _, width, _ = seen.box
        assert seen.kind == defect.kind
        assert 100 <= x < x + width <= 100 + defect.end_px - defect.start_px


def test_a_clean_reel_has_no_defects():
    reel = Reel(defect_every_px=None)
    assert reel.defects(0, 10**6) == []
    assert not any(reel.frame(index).mask.any() for index in range(15))
