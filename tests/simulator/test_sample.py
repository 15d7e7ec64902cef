from dataclasses import replace

import cv2
import numpy as np
import pytest

from inspector.simulator import DEFECTS, SURFACE_DEFECTS, Look, sample

PRINTED = Look(legend="ACME 3x1.5 PVC", noise=0)


def noiseless(seed):
    clean = {"noise": 0, "impulses": 0, "jpeg_quality": None, "dark_border_px": 0, "defocus_px": 0}
    return replace(Look.random(seed), **clean)


def grey(frame):
    return cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY).astype(int)


def test_the_seed_decides_the_picture():
    assert np.array_equal(sample(1, "cut").image, sample(1, "cut").image)
    assert not np.array_equal(sample(1, look=Look()).image, sample(2, look=Look()).image)


def test_a_good_frame_has_no_truth():
    frame = sample(3)
    assert not frame.mask.any()
    assert frame.defects == ()


@pytest.mark.parametrize("size", [(640, 480), (200, 333), (64, 48)])
@pytest.mark.parametrize("kind", DEFECTS)
def test_the_box_is_tight_around_the_mask(kind, size):
    for seed in range(6):
        frame = sample(seed, kind, size=size)
        assert frame.image.shape == (size[1], size[0], 3)
        assert [(d.kind, d.box) for d in frame.defects] == [(kind, cv2.boundingRect(frame.mask))]


@pytest.mark.parametrize("product", ["cable", "surface"])
@pytest.mark.parametrize("kind", SURFACE_DEFECTS)
def test_a_mark_has_the_contrast_asked_for_and_the_mask_is_its_upper_half(kind, product):
    for seed in range(6):
        conditions = {"look": noiseless(seed), "product": product}
        marked = sample(seed, kind, contrast=60, **conditions)
        change = np.abs(grey(marked) - grey(sample(seed, **conditions)))
        inside = marked.mask > 0
        assert np.median(change[inside]) == pytest.approx(60, abs=1.5)
        assert change[inside].min() >= 28
        assert change[~inside].max() <= 32


@pytest.mark.parametrize(("kind", "sign"), [("lump", 1), ("neck", -1)])
def test_a_lump_adds_cable_and_a_neck_takes_it_away(kind, sign):
    changed = sample(5, kind, look=Look(noise=0))
    change = grey(changed) - grey(sample(5, look=Look(noise=0)))
    assert sign * np.median(change[changed.mask > 0]) > 45


def test_a_patch_covers_a_third_of_the_cable():
    for seed in range(6):
        covered = np.count_nonzero(sample(seed, "patch", look=Look()).mask)
        assert covered / (640 * Look().diameter_px) == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize(("upright", "along"), [(False, 0), (True, 1)])
def test_a_die_line_runs_the_whole_length(upright, along):
    assert sample(0, "die_line", look=Look(upright=upright)).mask.any(axis=along).all()


def test_the_legend_shows_in_about_one_frame_of_five():
    shown = sum(grey(sample(seed, look=PRINTED)).max() > 190 for seed in range(100))
    assert 10 <= shown <= 30


def test_a_pinhole_in_the_legend_lies_clear_of_the_words_and_between_them():
    for seed in range(6):
        printed = sample(seed, look=PRINTED, show_legend=True)
        ink = grey(printed) != grey(sample(seed, look=PRINTED, show_legend=False))
        holed = sample(seed, "pinhole", look=PRINTED, show_legend=True)
        x, y, _, height = holed.defects[0].box
        assert not ink[holed.mask > 0].any()
        assert ink[y : y + height, :x].any() and ink[y : y + height, x:].any()


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"defect": "dent"}, "dent"),
        ({"defect": "lump", "product": "surface"}, "lump"),
        ({"product": "pipe"}, "pipe"),
        ({"contrast": 200}, "contrast"),
        ({"show_legend": True}, "legend"),
        ({"look": Look(diameter_px=600)}, "600 px"),
    ],
)
def test_an_impossible_request_names_its_cause(request_, cause):
    with pytest.raises(ValueError, match=cause):
        sample(0, **request_)
