"""What every algorithm promises."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from algorithms import available, segment
from benchmarks.scenes import accuracy, blot

STARTS = ["histogram", "random", "mean_shift", "differential_evolution"]
SMALL, TRUTH = blot(1, (48, 40), share=0.35, impulses=0)
every_algorithm = pytest.mark.parametrize("name", available())


def assert_sound(found, image):
    image, u = np.atleast_3d(image), found.memberships()
    count = len(found.centres)
    assert found.labels.shape == image.shape[:2]
    assert (u.shape, found.centres.shape) == ((*image.shape[:2], count), (count, image.shape[2]))
    assert u.min() >= 0
    assert np.abs(u.sum(axis=2) - 1).max() < 1e-5
    assert (np.take_along_axis(u, found.labels[:, :, None], 2)[:, :, 0] > u.max(2) - 1e-5).all()
    slack = 0.01 * (float(image.max()) - float(image.min()))
    assert (found.centres >= float(image.min()) - slack).all()
    assert (found.centres <= float(image.max()) + slack).all()
    assert np.isfinite(found.objective())


@every_algorithm
@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(
    image=arrays(
        np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3]))
    ),
    clusters=st.integers(1, 5),
    m=st.sampled_from([1.0001, 1.5, 2, 20]),
    start=st.sampled_from(STARTS),
    exact=st.booleans(),
)
def test_any_picture_gets_a_sound_and_repeatable_result(name, image, clusters, m, start, exact):
    kept = image.copy()
    found, again = (segment(image, name, clusters, m=m, start=start, exact=exact) for _ in "12")
    assert_sound(found, image)
    assert len(found.centres) <= clusters
    assert np.array_equal(found.centres, again.centres)
    assert np.array_equal(image, kept)


@every_algorithm
@pytest.mark.parametrize("start", STARTS)
def test_every_start_finds_two_colours(name, start):
    if name == "mahalanobis_fcm":  # Whitening makes the noise of other channels as wide as the gap.
        found = segment(SMALL[:, :, np.ptp(SMALL, axis=(0, 1)).argmax()], name, 2, start=start)
    else:
        found = segment(SMALL, name, 2, start=start)
    assert accuracy(found.labels, TRUTH) > 0.97


@every_algorithm
@pytest.mark.parametrize("channels", [slice(None), 0])
def test_storage_does_not_matter(name, channels):
    image = blot(2, (48, 40), share=0.3, noise=30)[0][:, :, channels]
    expected = segment(image, name, 3)
    for scale in (np.uint16(257), np.float32(1), 1 / 255):
        found = segment(image * scale, name, 3)
        assert np.array_equal(found.labels, expected.labels)
        assert found.centres / scale == pytest.approx(expected.centres, abs=0.1)


@every_algorithm
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, -1e9)])
def test_extreme_ranges(name, scale, offset):
    image = TRUTH * float(scale) + offset
    found = segment(image, name, 2)
    assert_sound(found, image)
    assert accuracy(found.labels, TRUTH) > 0.97


@every_algorithm
def test_there_are_no_more_classes_than_colours(name):
    for image in (np.full((1, 1), 7.0), np.full((9, 9, 3), 200, np.uint8)):
        found = segment(image, name)
        assert_sound(found, image)
        assert len(found.centres) == 1
    assert_sound(segment(TRUTH, name, 5), TRUTH)


@every_algorithm
@pytest.mark.parametrize(
    ("image", "parameters", "complaint"),
    [
        ([[0, np.nan]], {}, "NaN"),
        ([[-1e308, 1e308]], {}, "span"),
        ([[0, 1e-320]], {}, "span"),
        (np.zeros((0, 3)), {}, "empty"),
        (SMALL, {"m": 1}, "m:"),
        (SMALL, {"clusters": 0}, "clusters"),
        (SMALL, {"start": "guess"}, "start"),
        (SMALL, {"start": (0, 1)}, "3 values"),
        (TRUTH, {"start": (0, 1e30)}, "far outside"),
        (SMALL, {"speed": 1}, "speed"),
    ],
)
def test_refusals(name, image, parameters, complaint):
    with pytest.raises(ValueError, match=complaint):
        segment(image, name, **parameters)


def test_the_seed_chooses_the_random_start():
    one, other = (segment(SMALL, start="random", seed=n, max_iterations=0) for n in (0, 1))
    assert not np.array_equal(one.centres, other.centres)


@cache
def large(seed):
    return blot(seed, (400, 250), share=0.25, noise=25, impulses=0.04)[0]


@every_algorithm
@pytest.mark.parametrize("seed", [5, 6])
def test_sampling_changes_few_labels(name, seed):
    found, exact = (segment(large(seed), name, 2, exact=exact) for exact in (False, True))
    assert np.mean(found.labels == exact.labels) >= 0.99
    assert_sound(found, large(seed))
