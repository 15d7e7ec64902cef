import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linear_sum_assignment
from skimage import color, measure
from skimage import metrics as reference
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from algorithms import metrics


def test_two_partitions_worked_by_formula():
    labels, truth = [0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 0]
    assert metrics.accuracy(labels, truth) == approx(5 / 6)
    assert metrics.normalised_mutual_information(labels, truth) == approx(0.47870, abs=1e-5)


def test_one_class_each_is_full_agreement():
    assert metrics.accuracy([3] * 7, [True] * 7) == 1
    assert metrics.normalised_mutual_information([3] * 7, [True] * 7) == 1


@pytest.mark.parametrize("classes", [(2, 2), (1, 4), (7, 3), (3, 40), (300, 300)])
@pytest.mark.parametrize("step", [1, -1, 10**6, 2**40, 0.5])
def test_agreement_matches_scikit_learn(classes, step):
    rng = np.random.default_rng(classes)
    labels, truth = (rng.integers(0, count, 600) for count in classes)
    truth[:200] = labels[:200] % classes[1]
    table = contingency_matrix(labels, truth)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert metrics.accuracy(labels * step, truth) == approx(best / 600)
    assert metrics.normalised_mutual_information(labels * step, truth) == approx(
        normalized_mutual_info_score(truth, labels)
    )


def test_a_class_for_every_pixel_needs_no_square_table():
    labels = np.arange(40_000).reshape(200, 200)
    assert metrics.accuracy(labels, labels // 2) == 0.5
    assert metrics.region_count(labels) == 40_000


def test_partition_scores():
    distances = (np.array([[0, 1, 2, 8, 9, 10]]).T - [0.99602, 9.00398]) ** 2
    converged = distances[:, ::-1] / distances.sum(axis=1, keepdims=True)
    for memberships, expected in [
        (np.eye(3, dtype=int), (1, 0)),
        (np.full((4, 5, 3), 1 / 3, np.float32), (1 / 3, math.log(3))),
        (converged, (0.97889, 0.05465)),
    ]:
        scores = metrics.partition_coefficient(memberships), metrics.partition_entropy(memberships)
        assert scores == approx(expected, abs=1e-5)


def test_four_pixels_worked_by_formula():
    image, labels = np.uint8([[0, 2, 10, 10]]), [[0, 0, 1, 1]]
    rendered = metrics.render(labels, [1, 10])
    assert metrics.mean_squared_error(image, rendered) == 0.5
    assert metrics.peak_signal_to_noise(image, rendered) == approx(51.141, abs=1e-3)
    assert metrics.liu_yang_f(image, rendered, labels) == approx(0.0005)
    assert metrics.peak_signal_to_noise(image, image) == math.inf


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dtype, peak", [(np.uint8, 255), (np.uint16, 65535), (float, 1)])
def test_fidelity_matches_scikit_image(channels, dtype, peak):
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 3, (15, 14)).repeat(10, axis=0).repeat(9, axis=1)
    y = metrics.render(labels, rng.uniform(0, peak, (3, channels)))
    image = (y + rng.normal(0, 0.04 * peak, y.shape)).clip(0, peak).astype(dtype)
    x = image.astype(float)
    psnr = reference.peak_signal_noise_ratio(x, y, data_range=peak)
    assert metrics.peak_signal_to_noise(image, y, peak) == approx(psnr)
    window = {"gaussian_weights": True, "use_sample_covariance": False}
    ssim = reference.structural_similarity(x, y, data_range=peak, channel_axis=2, **window)
    assert metrics.structural_similarity(image, y, peak) == approx(ssim, abs=1e-4)
    own, other = (color.rgb2lab(each * np.ones(3) / peak) for each in (x, y))
    ncd = color.deltaE_cie76(own, other).sum() / np.linalg.norm(own, axis=2).sum()
    assert metrics.normalised_colour_difference(image, y, peak) == approx(ncd, rel=1e-4)


def test_colour_difference_from_black():
    black = np.zeros((2, 2, 3))
    assert metrics.normalised_colour_difference(black, black) == 0
    assert metrics.normalised_colour_difference(black, black + 1) == math.inf


def test_an_impulse_is_a_region():
    labels = np.repeat([[0, 0, 0, 1, 1, 1]], 5, axis=0)
    assert metrics.region_count(labels) == 2
    labels[2, 1] = 1
    assert metrics.region_count(labels) == 3


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (25, 31)])
def test_regions_match_scikit_image(shape):
    rng = np.random.default_rng(2)
    labels, image = rng.integers(0, 3, shape), rng.uniform(0, 255, (*shape, 3))
    rendered = metrics.render(labels, rng.uniform(0, 255, (3, 3)))
    regions, count = measure.label(labels, background=-1, connectivity=1, return_num=True)
    errors = [(image - rendered)[regions == number + 1] for number in range(count)]
    f = count**0.5 * sum((e**2).sum() / len(e) ** 0.5 for e in errors) / (1000 * labels.size)
    assert metrics.region_count(labels) == count
    assert metrics.liu_yang_f(image, rendered, labels) == approx(f)


@pytest.mark.parametrize(
    "metric, arguments, cause",
    [
        (metrics.accuracy, [np.zeros((2, 3)), np.zeros((3, 2))], "shapes differ"),
        (metrics.mean_squared_error, [np.zeros((2, 3)), np.zeros((2, 3, 3))], "shapes differ"),
        (metrics.liu_yang_f, [np.zeros((2, 3))] * 2 + [np.zeros((3, 2))], "shapes differ"),
        (metrics.structural_similarity, [np.zeros((10, 40))] * 2, "at least 11"),
        (metrics.partition_entropy, [[[np.nan, 1]]], "NaN"),
        (metrics.region_count, [[]], "nothing to measure"),
        (metrics.region_count, [[0, 1]], "height x width"),
    ],
)
def test_bad_input_is_named(metric, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        metric(*arguments)
