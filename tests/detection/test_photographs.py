from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.photographs import BOXES, CLEAN_ROWS, tally
from inspector.detection.taught.teaching import teach
from tests.support.detecting import box_overlap, detector
from tests.support.photographs import data_folder, photograph

ROPE_DAMAGE = {
    "defect_d1": (590, 160, 510, 170),
    "defect_d6": (480, 0, 420, 280),
}  # Model-labelled.


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", BOXES)
def test_the_defect_gets_one_tight_box(name, turned):
    image, (x, y, width, height) = photograph(f"cable/{name}.bmp"), BOXES[name]
    if turned:
        x, y, width, height = y, image.shape[1] - x - width, height, width
    found = detector().inspect(np.rot90(image, turned))
    assert box_overlap(found.regions[0].box, (x, y, width, height)) > 0.7
    assert len(found.regions) <= 2
    surroundings = (x - 40, y - 40, width + 80, height + 80)
    assert all(box_overlap(region.box, surroundings) > 0 for region in found.regions)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize(("name", "first", "last"), CLEAN_ROWS)
def test_clean_stretches_pass(name, first, last, turns):
    found = detector().inspect(np.rot90(photograph(f"cable/{name}.bmp")[first:last], turns))
    assert (found.verdict, found.product) == ("pass", "cable")


def test_random_views_are_measured_and_judged():
    counts = tally(detector(product="cable"), data_folder(), range(200))
    assert counts["measured"] >= 0.99 * counts["views"]
    assert counts["clean right"] >= 0.95 * counts["clean"]
    assert counts["real right"] + counts["painted right"] >= 0.98 * (
        counts["real"] + counts["painted"]
    )


@pytest.mark.parametrize("gain", [0.5, 1])
@pytest.mark.parametrize("name", ["good_n1", "good_n2", *ROPE_DAMAGE])
def test_steel_rope_is_judged_by_its_own_repetition(name, gain):
    image = cv2.convertScaleAbs(photograph(f"steel_rope/{name}.jpg"), alpha=gain)
    found = detector(product="cable").inspect(image)
    assert found.verdict == ("defect" if name in ROPE_DAMAGE else "pass")
    if name in ROPE_DAMAGE:
        assert box_overlap(found.regions[0].box, ROPE_DAMAGE[name]) > 0


def test_a_real_rope_is_taught_as_a_cable():
    def frames(part):
        return [(p.name, cv2.imread(str(p))) for p in sorted((data_folder() / "rope").glob(part))]

    judge = replace(detector(), recipe=teach(frames("train/good/*"), detector()).recipe)
    good, cut = (
        [judge.inspect(image) for _, image in frames(f"test/{kind}/*")] for kind in ("good", "cut")
    )
    assert {(each.verdict, each.product) for each in good} == {("pass", "cable")}
    assert np.mean([each.verdict == "defect" for each in cut]) > 0.7
