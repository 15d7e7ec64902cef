"""Values worked out from the equations, independently of this package."""

import numpy as np
import pytest
import skfuzzy

from algorithms import segment
from algorithms.colour import from_lab, to_lab
from algorithms.features import FeaturePicture
from algorithms.picture import Picture
from algorithms.variants.n_fgfcm import radius_changes
from benchmarks.scenes import accuracy, blot
from tests.algorithms.pictures import IMPULSE, step_with_impulse

SIX = [[0, 1, 2, 8, 9, 10]]
NOISY, TRUTH = blot(3, (24, 20), share=0.3, noise=25, impulses=0.05)


def exactly(image, name, start, **parameters):
    return segment(image, name, start=start, exact=True, **parameters)


def test_fcm():
    first = exactly(SIX, "fcm", (0, 10), max_iterations=0)
    assert first.memberships()[0, 2] == pytest.approx((16 / 17, 1 / 17))
    found = exactly(SIX, "fcm", (0, 10))
    assert found.centres.ravel() == pytest.approx((0.99602, 9.00398), abs=1e-5)
    assert found.objective() * 10**2 == pytest.approx(3.93552, abs=1e-5)


@pytest.mark.parametrize(("clusters", "m"), [(2, 2), (3, 1.5), (4, 3)])
def test_fcm_agrees_with_scikit_fuzzy(clusters, m):
    begun = segment(NOISY, "fcm", clusters, m=m, start="random", max_iterations=0)
    first = begun.memberships().reshape(-1, clusters).T.astype(float)
    points = NOISY.reshape(-1, 3).T.astype(float)
    centres, u, *_ = skfuzzy.cmeans(points, clusters, m, 0, 20, init=first)
    found = exactly(NOISY, "fcm", begun.centres, m=m, tolerance=1e-12, max_iterations=20)
    assert found.centres == pytest.approx(centres, abs=0.01)
    assert found.memberships().reshape(-1, clusters) == pytest.approx(u.T, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "centres", "membership"),
    [
        ("fcm_s", (0.17012, 0.90893), 0.81106),
        ("fcm_s1", (0.16725, 0.91292), 0.81223),
        ("fcm_s2", (0.05570, 0.98800), 0.81922),
        ("flicm", (0.06764, 0.98358), 0.77459),
        ("adaptive_fcm", (0, 1), 1),
    ],
)
def test_the_impulse_is_removed(name, centres, membership):
    found = exactly(step_with_impulse(), name, (0, 1))
    assert found.centres.ravel() == pytest.approx(centres, abs=3e-5)
    assert found.memberships()[IMPULSE][0] == pytest.approx(membership, abs=3e-5)


@pytest.mark.parametrize(
    ("name", "parameters", "lower"),
    [
        ("suppressed_fcm", {}, 0.99769),
        ("is_fcm", {}, 0.99901),
        ("suppressed_fcm", {"alpha": 0}, 1),
    ],
)
def test_suppressed_centres(name, parameters, lower):
    assert exactly(SIX, name, (0, 10), **parameters).centres[0] == pytest.approx(lower, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "suppressed"),
    [
        ("suppressed_fcm", (0.8, 0.15, 0.05)),
        ("is_fcm", (0.8367, 0.1225, 0.0408)),
        ("ffa_sfcm", (0.92, 0.06, 0.02)),
    ],
)
def test_suppression_rules(name, suppressed):
    start = 50 + 10 / np.sqrt([0.6, 0.3, 0.1])  # FCM gives a pixel of 50 these memberships.
    values = np.array([50, *start])
    if name == "ffa_sfcm":
        values = from_lab(np.outer(values, (1, 0, 0)))[:, 1]
    parameters = {"texture_weight": 0} if name == "ffa_sfcm" else {}
    found = exactly([values], name, values[1:], max_iterations=0, **parameters)
    assert found.memberships()[0, 0] == pytest.approx(suppressed, abs=1e-4)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), 1.0, 1 / 255])
@pytest.mark.parametrize(
    ("name", "parameters", "level"),
    [
        ("fgfcm", {}, 104),
        ("fgfcm", {"lambda_s": 0.001}, 104),
        ("enfcm", {}, 110),
        ("fgfcm", {"form": "mean"}, 111),
        ("fgfcm", {"form": "median"}, 100),
        ("n_fgfcm", {"radius": 1}, 103),
    ],
)
def test_filtered_levels(name, parameters, level, scale):
    patch = np.full((3, 3), 100, np.uint8)
    patch[0, 0] = 200
    found = exactly(patch * scale, name, (0, 250.0 * scale), max_iterations=0, **parameters)
    dark, light = np.sqrt(found.memberships()[1, 1])
    assert 250 * light / (dark + light) == pytest.approx(level, abs=1e-3)


def test_radii_follow_confidence():
    top = np.array([0.95, 0.85, 0.75, 0.6])
    assert radius_changes(np.array([top, 1 - top])).tolist() == [2, 1, -1, -2]


def test_the_window_outvotes_a_pixel():
    image = np.full((5, 5), 1 / 4)
    image[2, 2] = 2 / 3
    found = exactly(image, "spatial_fcm", (0, 1), max_iterations=0)
    assert found.memberships()[2, 2] == pytest.approx((0.6301, 0.3699), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *((name, {"alpha": 0}) for name in ("fcm_s", "fcm_s1", "fcm_s2", "enfcm")),
        ("suppressed_fcm", {"alpha": 1}),
        ("spatial_fcm", {"q": 0}),
        ("mahalanobis_fcm", {}),
    ],
)
def test_special_cases_are_fcm(name, parameters):
    grey = NOISY[:, :, :1].repeat(3, axis=2)
    found, plain = segment(grey, name, exact=True, **parameters), segment(grey, "fcm", exact=True)
    assert found.memberships() == pytest.approx(plain.memberships(), abs=1e-4)


def test_mahalanobis_ignores_a_linear_colour_map():
    mix, start = np.array([[2, 1, 0], [0, 1, -1], [1, 0, 3]]), NOISY[0, :2].astype(float)
    one = exactly(NOISY, "mahalanobis_fcm", start, max_iterations=5)
    other = exactly(NOISY @ mix, "mahalanobis_fcm", start @ mix, max_iterations=5)
    assert one.memberships() == pytest.approx(other.memberships(), abs=1e-4)


def test_lab():
    assert to_lab([1, 0, 0]) == pytest.approx((53.24, 80.09, 67.20), abs=0.005)
    colours = np.random.default_rng(0).random((50, 3)) ** 3
    assert from_lab(to_lab(colours)) == pytest.approx(colours, abs=1e-5)


def test_texture_of_a_ramp():
    ramp = from_lab(np.outer(50 + np.arange(4), (1, 0, 0)))[:, 1]
    picture = FeaturePicture.fused(Picture.of(np.tile(ramp, (4, 1)), per_channel=False), 1.0)
    assert picture.pixels[1, 2] == pytest.approx((52, 0, 2, 0, 1), abs=1e-3)


@pytest.mark.parametrize("count", [2, 3, 4, 6])
def test_mean_shift_counts_the_colours(count):
    colours = np.array([[5, 1, 1], [1, 5, 1], [1, 1, 5], [5, 5, 1], [5, 5, 5], [1, 1, 1]]) * 40
    stripes = colours[:count].repeat(16, axis=0) + np.random.default_rng(0).normal(0, 3, (40, 1, 3))
    found = segment(stripes.astype(np.uint8), "ffa_sfcm")
    assert len(found.centres) == count
    assert found.centres[found.labels[0, ::16]] == pytest.approx(colours[:count], abs=3)


def test_evolution_improves_on_its_first_member():
    costs = [
        segment(NOISY, "fcm_s1", 4, start=start, max_iterations=0).objective()
        for start in (segment(NOISY, "fcm", 4).centres, "differential_evolution")
    ]
    assert costs[1] < costs[0]


@pytest.mark.parametrize("name", ["fcm_s2", "fgfcm", "flicm", "adaptive_fcm", "defcm"])
def test_neighbours_help_against_noise(name):
    assert accuracy(segment(NOISY, name).labels, TRUTH) > accuracy(
        segment(NOISY, "fcm").labels, TRUTH
    )
