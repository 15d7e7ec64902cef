import json
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.untaught import gain_of, overlap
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


PATTERNS = {
    "print that rolls round": replace(THIN, diameter_px=100, legend="FIBRE 24F", twist_px=3000),
    "a twisting stripe": replace(THIN, stripe=(40, 200, 230), twist_px=900),
    "water": replace(THIN, water=3),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_taught_pattern_is_excused_under_any_light_and_hides_nothing_beside_it(name):
    drawn = partial(cable, look=PATTERNS[name], show_legend=True if "print" in name else None)
    judge = taught(drawn(n).image for n in range(80))
    good = [drawn(n, gain=gain_of(n)).image for n in range(48_700, 48_760)]
    assert np.mean([detector().inspect(image).verdict == "defect" for image in good]) > 0.3
    assert [judge.inspect(image).verdict for image in good] == ["pass"] * len(good)
    marked = [drawn(n, ("pinhole", "scratch")[n % 2], gain=gain_of(n)) for n in range(100, 160)]
    beside = [each for each in marked if not (each.mask & each.pattern).any()]
    assert np.mean([overlap(judge.inspect(each.image), each.mask) > 0 for each in beside]) >= 0.95


def test_a_pinhole_between_the_words_of_fixed_print_is_found():
    drawn = partial(cable, look=replace(THIN, legend="FIBRE 24F"))
    judge = taught(drawn(n).image for n in range(100))
    counts = range(48_700, 99_000, 2111)
    assert {judge.inspect(drawn(n, show_legend=True).image).verdict for n in counts} == {"pass"}
    frames = [drawn(n, "pinhole", show_legend=True) for n in counts]
    assert np.mean([overlap(judge.inspect(f.image), f.mask) > 0.3 for f in frames]) > 0.9


@pytest.mark.parametrize(
    ("change", "shape"),
    [
        ({"jacket": (120, 85, 70)}, "colour"),
        ({"jacket": (120, 75, 45)}, "colour"),
        ({"grain": 12}, "finish"),
        ({"grain": 30}, "finish"),
        ({"exposure": 0.4}, None),
        ({"gain": 1.3}, None),
    ],
)
def test_a_change_of_the_whole_jacket_is_a_defect_and_one_of_the_light_is_not(change, shape):
    judge = taught(cable(n).image for n in range(12))
    found = judge.inspect(cable(50, look=replace(THIN, **change)).image)
    assert found.verdict == ("defect" if shape else "pass")
    assert shape is None or shape in [region.shape for region in found.regions]


def test_a_second_finding_leaves_the_first_as_it_was():
    def sheet(seed):
        return np.random.default_rng(seed).normal(150, 2, (240, 320, 3)).astype(np.uint8)

    judge, image = taught(map(sheet, range(20))), sheet(99)
    image[70:73, 30:170] -= 12
    assert [region.box for region in judge.inspect(image).regions] == [(30, 70, 140, 3)]
    image[170:178, 240:248] -= 60
    boxes = [region.box for region in judge.inspect(image).regions]
    assert boxes == [(240, 170, 8, 8), (30, 70, 140, 3)]


def test_a_taught_texture_is_judged_alike_under_less_light_until_it_is_too_dark():
    for gain, verdicts in ((0.4, ["pass", "defect"]), (0.1, ["not_inspected", "defect"])):
        images = [cv2.convertScaleAbs(each, alpha=gain) for each in (weave(100), holed(weave(100)))]
        assert [weave_detector().inspect(image).verdict for image in images] == verdicts


def test_a_blurred_texture_does_not_pass():
    assert weave_detector().inspect(cv2.GaussianBlur(weave(100), (0, 0), 3)).verdict != "pass"


def test_a_rope_is_taught_as_a_cable():
    rope = replace(THIN, strands=6, dust=0)
    judge = taught(cable(n, look=rope).image for n in range(20))
    assert judge.recipe.product == "cable"
    assert {judge.inspect(cable(n, look=rope).image).verdict for n in range(50, 70)} == {"pass"}
    frame = cable(71, "stain", look=rope, contrast=70)
    assert overlap(judge.inspect(frame.image), frame.mask) > 0


def test_a_missing_twin_does_not_pass():
    twins = replace(THIN, diameter_px=50, twin_gap_px=25)
    judge = taught(cable(n, look=twins).image for n in range(10))
    assert judge.inspect(cable(50, look=twins).image).verdict == "pass"
    found = judge.inspect(cable(50, look=replace(twins, twin_gap_px=None)).image)
    assert (found.verdict, found.reason[:18]) == ("not_inspected", "a cable is missing")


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
        (lambda table: table.update(version=3), "newer"),
        (lambda table: table.update(format="other"), "not a recipe"),
        (lambda table: table.update(texture=None), "damaged"),
        (lambda table: table["texture"]["usual"].pop(), "damaged"),
        (lambda table: table["texture"].update(gain=[0, None, 0]), "damaged"),
        (lambda table: table["usual"].update(colours={}), "damaged"),
    ],
)
def test_a_damaged_recipe_is_refused(damage, message):
    table = json.loads(weave_detector().recipe.to_bytes())
    damage(table)
    with pytest.raises(ValueError, match=message):
        Recipe.from_bytes(json.dumps(table).encode())


def stored(name):
    """Written by the release that had version 1, from this file's frames."""
    return (Path(__file__).parent / f"{name}-version-1.recipe").read_bytes()


def migrated(name):
    once = Recipe.from_bytes(stored(name))
    return replace(detector(), recipe=Recipe.from_bytes(once.to_bytes()))


def test_a_texture_of_version_1_gives_the_score_that_it_gave():
    judge = migrated("weave")
    assert judge.inspect(holed(weave(101))).score == pytest.approx(9.48, rel=0.2)
    assert {judge.inspect(weave(seed)).verdict for seed in range(100, 120)} == {"pass"}
    assert judge.inspect(cv2.merge([weave(1) // 3, weave(1), weave(1)])).verdict == "defect"


@pytest.mark.parametrize("name", ["stripe", "print"])
def test_a_cable_of_version_1_passes_with_its_marks_and_not_with_a_pinhole(name):
    look = replace(
        THIN, **{"stripe": {"stripe": (20, 20, 20)}, "print": {"legend": "FIBRE 24F"}}[name]
    )
    judge, drawn = (
        migrated(name),
        partial(cable, look=look, show_legend=True if look.legend else None),
    )
    assert {judge.inspect(drawn(n).image).verdict for n in range(300, 320)} == {"pass"}
    frames = [drawn(n, "pinhole") for n in range(300, 320)]
    assert np.mean([overlap(judge.inspect(f.image), f.mask) > 0 for f in frames]) >= 0.8
    assert judge.inspect(cable(1).image).verdict == ("defect" if look.stripe else "pass")


@pytest.mark.parametrize("key", ["plain", "texture", "frames"])
@pytest.mark.parametrize("value", [{}, {"limit": 0}, "x", [1]])
def test_a_damaged_recipe_of_version_1_is_refused(key, value):
    with pytest.raises(ValueError, match="damaged"):
        Recipe.from_bytes(
            json.dumps(json.loads(stored("weave")) | {key: value or {"x": 1}}).encode()
        )
