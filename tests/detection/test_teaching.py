import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.untaught import overlap
from inspector.detection.taught import tails
from inspector.detection.taught.recipe import Recipe
from inspector.detection.taught.teaching import teach
from inspector.simulator import Look, sample
from tests.support.detecting import box_overlap, detector

SIZE = (480, 200)
THIN = Look(diameter_px=70, noise=4)


def teaching(images, **view):
    return teach(((str(n), image) for n, image in enumerate(images)), detector(**view))


def taught(images, **view):
    recipe = Recipe.from_bytes(teaching(images, **view).recipe.to_bytes())
    return replace(detector(**view), recipe=recipe)


def cable(seed, defect=None, look=THIN, **options):
    return sample(seed, defect, look=look, size=SIZE, **options)


def weave(seed, size=(160, 200)):
    """A coarse texture, far too rough to pass untaught."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(size)
    threads = 35 * np.sin(x / 2.1 + rng.uniform(0, 7)) * np.sin(y / 1.7 + rng.uniform(0, 7))
    fibres = cv2.blur(rng.normal(0, 30, size), (5, 2))
    return ((130 + threads + fibres) * rng.uniform(0.9, 1.1)).clip(0, 255).astype(np.uint8)


def holed(image, centre=(90, 70)):
    return cv2.circle(image.copy(), centre, 6, 40, -1)


@cache
def weave_detector():
    return taught(weave(seed, (150 + seed, 220 - seed)) for seed in range(30))


def test_texture_passes_once_taught_and_a_hole_in_it_does_not():
    assert detector().inspect(weave(100)).verdict != "pass"
    assert {weave_detector().inspect(weave(seed)).verdict for seed in range(100, 160)} == {"pass"}
    (region,) = weave_detector().inspect(holed(weave(100))).regions
    assert box_overlap(region.box, (84, 64, 13, 13)) > 0.3


@pytest.mark.parametrize(
    "other",
    [np.full((160, 200), 130, np.uint8), cv2.merge([weave(1) // 3, weave(1), weave(1)])],
    ids=["blank", "another colour"],
)
def test_another_product_does_not_pass(other):
    assert weave_detector().inspect(other).verdict != "pass"


def test_settings_apply_to_texture():
    image = holed(weave(100))
    for change in ({"ignore": [(75, 55, 30, 30)]}, {"roi": (110, 0, 90, 160)}):
        viewing = replace(detector(**change), recipe=weave_detector().recipe)
        assert viewing.inspect(image).verdict == "pass"
    keen = replace(detector(limits={"sensitivity": 2}), recipe=weave_detector().recipe)
    usual = weave_detector().inspect(weave(100)).score
    assert keen.inspect(weave(100)).score == pytest.approx(2 * usual, rel=0.01)


def test_defective_teaching_frames_are_named_and_do_not_blind_a_texture():
    frames = [holed(weave(n), (40 + n, 80)) if n in (3, 11, 20) else weave(n) for n in range(30)]
    assert set(teaching(frames).suspicious) == {"3", "11", "20"}
    assert taught(frames).inspect(holed(weave(100))).verdict == "defect"


@pytest.mark.parametrize("kind", ["pinhole", "scuff", "die_line", "lump"])
def test_defective_teaching_frames_are_named_and_do_not_blind_a_cable(kind):
    frames = [cable(n, kind if n in (2, 9, 15) else None, contrast=60).image for n in range(24)]
    assert set(teaching(frames).suspicious) == {"2", "9", "15"}
    judge = taught(frames)
    assert {judge.inspect(cable(n, kind).image).verdict for n in range(50, 56)} == {"defect"}


@pytest.mark.parametrize("colour", [(20, 20, 20), (40, 200, 230)])
def test_a_taught_stripe_passes_and_its_absence_does_not(colour):
    striped = replace(THIN, stripe=colour)
    judge = taught(cable(n, look=striped).image for n in range(15))
    assert {judge.inspect(cable(n, look=striped).image).verdict for n in range(50, 80)} == {"pass"}
    assert judge.inspect(cable(50).image).verdict == "defect"
    frame = cable(51, "cut", look=striped)
    assert overlap(judge.inspect(frame.image), frame.mask) > 0.5


def test_a_stripe_that_was_not_taught_is_a_defect():
    judge = taught(cable(n).image for n in range(12))
    image = cable(50, look=replace(THIN, stripe=(255, 215, 160))).image
    assert detector().inspect(image).verdict == "pass"
    assert judge.inspect(image).regions[0].length_px > 0.9 * SIZE[0]


def test_print_passes_with_new_numbers_and_a_pinhole_between_its_words_does_not():
    printed = replace(THIN, legend="FIBRE 24F")
    judge = taught(cable(n, look=printed).image for n in range(100))
    for metres in range(48_700, 99_000, 2111):
        good = cable(metres, look=printed, show_legend=True).image
        assert (detector().inspect(good).verdict, judge.inspect(good).verdict) == ("defect", "pass")
        frame = cable(metres, "pinhole", look=printed, show_legend=True)
        assert overlap(judge.inspect(frame.image), frame.mask) > 0.5


def test_a_cables_recipe_does_not_pass_an_empty_backdrop():
    empty = np.full((200, 480, 3), Look().backdrop, np.uint8)
    found = taught(cable(n).image for n in range(10)).inspect(empty)
    assert (found.verdict, found.reason[:10]) == ("not_inspected", "no product")


def test_too_few_usable_frames():
    frames = [weave(n) if n < 9 else weave(n) // 30 for n in range(12)]
    with pytest.raises(ValueError, match=r"10 usable frames, not 9 \(9: too dark"):
        teaching(frames)


def test_the_extrapolated_limit_keeps_its_rate_on_maxima():
    rng = np.random.default_rng(0)
    limits = np.array([tails.rare_score(rng.gumbel(size=40), 0.001) for _ in range(300)])
    assert 0.0002 < np.median(1 - np.exp(-np.exp(-limits))) < 0.0015
    assert tails.vouched_rate(200) == pytest.approx(0.0149, abs=1e-4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda table: table.update(version=2), "newer"),
        (lambda table: table.update(format="other"), "not a recipe"),
        (lambda table: table.update(texture=None), "damaged"),
        (lambda table: table["texture"]["usual"].pop(), "damaged"),
        (lambda table: table["texture"].update(tone=[0, None, 0]), "damaged"),
        (lambda table: table["texture"].update(tone={}), "damaged"),
    ],
)
def test_a_damaged_recipe_is_refused(damage, message):
    table = json.loads(weave_detector().recipe.to_bytes())
    damage(table)
    with pytest.raises(ValueError, match=message):
        Recipe.from_bytes(json.dumps(table).encode())


def test_a_stored_recipe_of_version_1_still_judges_the_same():
    """Fails when a filter changes its meaning, which needs a new version and a migration."""
    stored = (Path(__file__).parent / "weave-version-1.recipe").read_bytes()
    judge = replace(detector(), recipe=Recipe.from_bytes(stored))
    for image in (weave(100), holed(weave(101))):
        expected = weave_detector().inspect(image).score
        assert judge.inspect(image).score == pytest.approx(expected, rel=0.02)
