import numpy as np
import pytest

from inspector.detection.result import Inspection, Region, Verdict
from inspector.render.overlay import draw_overlay

SPOT = Region(
    (200, 100, 21, 21), 220, 3.0, 21, 21, -50, "spot", ((210, 100), (220, 120), (200, 120))
)
DEFECT = Inspection(Verdict.DEFECT, 3.0, regions=(SPOT,), region_count=1)


@pytest.mark.parametrize("shape", [(200, 300), (200, 300, 3)])
@pytest.mark.parametrize(
    ("dtype", "value"), [(np.uint8, 153), (np.uint16, 39321), (np.float32, 0.6), (np.float64, 0.6)]
)
def test_any_frame_gets_its_outline_and_box_and_is_itself_left_alone(shape, dtype, value):
    frame = np.full(shape, value, dtype)
    overlay = draw_overlay(frame, DEFECT)
    assert (overlay.shape, overlay.dtype) == ((200, 300, 3), np.uint8)
    assert overlay[120, 210].tolist() == [0, 255, 255]
    assert overlay[96, 210].tolist() == [30, 30, 230]
    assert overlay[112, 210].tolist() == overlay[190, 10].tolist() == [153] * 3
    assert (frame == dtype(value)).all()


def test_each_verdict_has_its_own_colour():
    frame = np.zeros((200, 300), np.uint8)
    inspections = [DEFECT, Inspection(Verdict.PASS, 0.2), Inspection.refused("lamp off")]
    assert len({tuple(draw_overlay(frame, each)[1, 1]) for each in inspections}) == 3


def test_a_frame_with_nan_keeps_its_other_pixels():
    frame = np.full((200, 300), 0.6, np.float32)
    frame[100, 100] = np.nan
    assert draw_overlay(frame, Inspection.refused("not finite"))[190, 10, 0] == 153
