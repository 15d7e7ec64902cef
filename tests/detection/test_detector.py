from dataclasses import replace

import cv2
import numpy as np
import pytest

import algorithms
from benchmarks.clustering import clustering_by, random_labels
from benchmarks.frames import clean, spotted
from benchmarks.untaught import overlap, product_of
from inspector.detection.result import MAX_REGIONS
from inspector.simulator import DEFECTS, SURFACE_DEFECTS, Look, sample
from tests.support.detecting import box_overlap, detector


def plain(level=150, size=(240, 320)):
    noise = np.random.default_rng(0).normal(level, 2, (*size, 3))
    return noise.clip(0, 255).astype(np.uint8)


def test_good_frames_pass_with_a_score():
    found = [detector().inspect(sample(s, product=product_of(s)).image) for s in range(80)]
    assert [(f.verdict, f.product) for f in found] == [("pass", product_of(s)) for s in range(80)]
    assert all(0 < f.score < 1 for f in found)


@pytest.mark.parametrize(
    ("product", "kind"),
    [("cable", kind) for kind in DEFECTS] + [("surface", kind) for kind in SURFACE_DEFECTS],
)
def test_each_kind_is_found_and_outlined(product, kind):
    frames = [sample(seed, kind, product=product) for seed in range(6)]
    overlaps = [overlap(detector(product=product).inspect(f.image), f.mask) for f in frames]
    # A die line on the flank of a thin cable's highlight is one of the few misses.
    assert sorted(overlaps)[kind == "die_line"] > 0.2
    assert np.mean(overlaps) > 0.65


@pytest.mark.parametrize("seed", [7301285, 7301780])
def test_heavy_noise_on_a_surface_is_no_cable(seed):
    found = detector().inspect(sample(seed, product="surface").image)
    assert (found.verdict, found.product) == ("pass", "surface")


@pytest.mark.parametrize("degrees", [15, 30, 45, 60, -35, -45])
def test_a_slanting_cable(degrees):
    turn = cv2.getRotationMatrix2D((600, 600), degrees, 1)
    turn[:, 2] -= (280, 360)
    level = sample(1, size=(1200, 1200), look=Look(diameter_px=80, wander_px=0, tilt_degrees=0))
    rows = np.flatnonzero(level.image[:, 600, 0] > 120)
    image = cv2.warpAffine(np.roll(level.image, 600 - int(rows.mean()), 0), turn, (640, 480))
    found = detector().inspect(image)
    assert (found.verdict, found.diameter_px) == ("pass", pytest.approx(80, abs=3))
    cv2.circle(image, (320, 240), 4, (0, 0, 0), -1)
    (region,) = detector().inspect(image).regions
    assert box_overlap(region.box, (316, 236, 9, 9)) > 0.6


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image.astype(np.uint16) * 16,
        lambda image: image.astype(np.float32) / 255,
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
    ],
)
def test_depth_and_channels_do_not_change_the_finding(convert):
    frame = sample(3, "cut", look=Look())
    (region,) = detector().inspect(convert(frame.image)).regions
    assert box_overlap(region.box, frame.defects[0].box) > 0.8


def test_a_region_is_measured():
    image = plain()
    image[100:104, 50:130] -= 60
    (region,) = detector().inspect(image).regions
    assert (region.box, region.area_px, region.shape) == ((50, 100, 80, 4), 320, "line")
    assert (region.length_px, region.width_px) == (80, 4)
    assert region.contrast == pytest.approx(-60, abs=2)
    assert set(region.outline) == {(50, 100), (129, 100), (129, 103), (50, 103)}


def test_a_change_of_colour_alone_is_a_defect():
    image = plain()
    cv2.circle(image, (160, 120), 10, (150, 127, 195), -1)
    assert detector().inspect(image).regions[0].box == (150, 110, 21, 21)


def test_a_cable_that_ends_in_the_frame_does_not_pass():
    for end in (200, 400, 560, 620):
        image = sample(2, look=Look(dust=0)).image
        image[:, end:] = Look().backdrop
        assert detector().inspect(image).verdict != "pass"


def test_many_defects_are_counted_and_the_worst_listed():
    image = plain(size=(480, 640))
    for y in range(20, 460, 40):
        for x in range(20, 620, 40):
            cv2.circle(image, (x, y), 3, (60, 60, 60), -1)
    found = detector().inspect(image)
    assert (found.region_count, len(found.regions)) == (11 * 15, MAX_REGIONS)
    assert cv2.connectedComponents(found.mask)[0] == 11 * 15 + 1


def test_the_configured_algorithm_segments_a_clean_frame():
    used = []

    def spy(image, algorithm):
        used.append((algorithm.alpha, algorithm.start))
        return algorithms.segment(image, algorithm)

    tuned = replace(detector(), algorithm=algorithms.configure(alpha=3.5))
    with clustering_by(spy):
        assert tuned.inspect(sample(1, look=Look()).image).verdict == "pass"
    assert used == [(3.5, "histogram")]


def test_random_labels_change_most_verdicts():
    frames = [sample(seed, "stain" if seed % 2 else None).image for seed in range(20)]
    verdicts = [detector(product="cable").inspect(image).verdict for image in frames]
    with clustering_by(random_labels):
        chance = [detector(product="cable").inspect(image).verdict for image in frames]
    assert verdicts == ["pass", "defect"] * 10
    assert np.mean(np.array(verdicts) != chance) > 0.8


def test_the_size_of_a_region_goes_into_its_verdict():
    spot, scratch = plain(), plain()
    spot[100:106, 100:106] -= 17
    scratch[100:104, 60:260] -= 17
    assert [detector().inspect(each).verdict for each in (spot, scratch)] == ["pass", "defect"]


def test_outlines_come_from_the_configured_algorithm():
    image = sample(4, "stain", look=Look(noise=10)).image
    pixelwise = replace(detector(), algorithm=algorithms.configure(alpha=0))
    assert (pixelwise.inspect(image).mask != detector().inspect(image).mask).any()


class TestSettings:
    def spotted(self, depth=50):
        image = plain()
        image[60:68, 200:208] -= depth
        return image

    def test_sensitivity(self):
        assert detector().inspect(self.spotted(16)).verdict == "pass"
        assert detector(limits={"sensitivity": 2}).inspect(self.spotted(16)).verdict == "defect"
        assert detector(limits={"sensitivity": 0.3}).inspect(self.spotted(50)).verdict == "pass"
        assert detector(limits={"sensitivity": 0.3}).inspect(self.spotted(120)).verdict == "defect"

    def test_smallest_defect(self):
        found = detector(limits={"min_defect_px": 20}).inspect(self.spotted())
        assert found.verdict == "pass"
        assert found.score < 1

    def test_region_of_interest_keeps_the_frames_coordinates(self):
        assert detector(roi=(0, 0, 150, 240)).inspect(self.spotted()).verdict == "pass"
        (region,) = detector(roi=(150, 20, 170, 200)).inspect(self.spotted()).regions
        assert region.box == (200, 60, 8, 8)

    @pytest.mark.parametrize("kind", ["stain", "lump"])
    def test_ignored_area(self, kind):
        frame = sample(5, kind, look=Look(upright=True))
        x, y, width, height = frame.defects[0].box
        area = (max(x - 8, 0), max(y - 8, 0), width + 16, height + 16)
        assert detector(ignore=[area]).inspect(frame.image).verdict == "pass"
        assert detector(ignore=[(0, 0, 20, 20)]).inspect(frame.image).verdict == "defect"


@pytest.mark.parametrize(
    ("image", "view", "reason"),
    [
        (plain(3), {}, "too dark"),
        (sample(1, look=Look()).image // 20, {}, "too dark"),
        (plain(258), {}, "washed out"),
        (sample(1, look=Look(jacket=(900, 900, 900))).image, {}, "washed out"),
        (plain(60), {"product": "cable"}, "no product"),
        (plain(size=(8, 300)), {}, "too small"),
        (plain(), {"roi": (300, 0, 100, 100)}, "roi"),
        (plain(), {"ignore": [(0, 0, 320, 240)]}, "ignore"),
        (np.full((64, 64), np.nan), {}, "NaN"),
        (np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8), {}, "too noisy"),
    ],
)
def test_what_cannot_be_judged_is_not_passed(image, view, reason):
    found = detector(**view).inspect(image)
    assert (found.verdict, found.score) == ("not_inspected", None)
    assert reason in found.reason


@pytest.mark.parametrize("seed", range(60))
def test_any_picture_gets_a_consistent_verdict(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(24, [60, 400][seed % 2], 2)
    image = np.full((height, width, 3), rng.integers(20, 240, 3), np.uint8)
    for _ in range(rng.integers(4)):
        ends = (rng.uniform(-1, 2, (2, 2)) * (width, height)).astype(int).tolist()
        cv2.line(image, *ends, rng.integers(0, 256, 3).tolist(), int(rng.integers(1, 60)))
    found = detector().inspect(image[:, :, 0] if seed % 3 == 0 else image)
    assert (found.verdict == "defect") == bool(found.regions) == ((found.score or 0) >= 1)
    assert all(found.mask[y, x] for region in found.regions for x, y in region.outline)


@pytest.mark.parametrize("turns", range(4))
def test_a_speck_counts_no_more_at_the_border(turns):
    image = plain()
    image[-2:, 100:104] = 110
    assert detector().inspect(np.rot90(image, turns)).verdict == "pass"


def test_rows_of_spots_are_no_cable():
    for number in (2, 3):
        found = detector().inspect(spotted(clean(number, product="surface")))
        assert (found.product, found.region_count) == ("surface", 1000)


@pytest.mark.parametrize("seed", [9703599, 9703706])
def test_dust_on_the_outline_near_the_frames_end_passes(seed):
    assert detector().inspect(sample(seed).image).verdict == "pass"
