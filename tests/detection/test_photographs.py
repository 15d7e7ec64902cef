import numpy as np
import pytest

from tests.support.detecting import box_overlap, detector
from tests.support.photographs import photograph

# Model-labelled.
BOXES = {"cut": (268, 483, 84, 33), "scratches": (243, 527, 60, 191)}
CLEAN_ROWS = [("cut", 0, 280), ("cut", 560, 1000), ("scratches", 0, 510)]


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
