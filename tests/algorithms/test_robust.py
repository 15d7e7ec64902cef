import tracemalloc

import cv2
import numpy as np
import pytest

from algorithms import segment
from benchmarks.scenes import accuracy, blot
from tests.algorithms import oracle
from tests.algorithms.pictures import IMPULSE, step_with_impulse


@pytest.mark.parametrize(
    ("alpha", "centres", "membership"),
    [(1, (0.06942, 0.96615), 0.49363), (2, (0.09733, 0.95561), 0.66278)],
)
def test_check_values(alpha, centres, membership):
    found = segment(step_with_impulse(), alpha=alpha, exact=True)
    assert found.converged
    assert found.centres.ravel() == pytest.approx(centres, abs=1e-5)
    assert found.memberships()[IMPULSE][0] == pytest.approx(membership, abs=1e-5)
    assert found.labels[IMPULSE] == (membership < 0.5)


def test_objective_falls_from_its_check_value():
    steps = [
        segment(step_with_impulse(), alpha=1, start=(0, 1), max_iterations=n, exact=True)
        for n in (0, 1, 2, 300)
    ]
    objectives = [step.objective() for step in steps]
    assert steps[1].centres.ravel() == pytest.approx((0.05909, 0.96959), abs=1e-5)
    assert (objectives[0], objectives[-1]) == pytest.approx((4.23603, 3.76386), abs=1e-5)
    assert objectives == sorted(objectives, reverse=True)


@pytest.mark.parametrize(
    ("start", "steps", "centre"),
    [(85 / 12, 1, 5.08142), (85 / 12, 2, 5.00319), (85 / 12, 300, 5.000006), (30, 300, 29.99887)],
)
def test_an_outlier_does_not_pull_the_centre(start, steps, centre):
    values = [[3, 4, 4.4, 4.7, 4.9, 5, 5.1, 5.3, 5.6, 6, 7, 30]]
    found = segment(values, alpha=0, start=[start], max_iterations=steps, exact=True)
    assert found.centres.item() == pytest.approx(centre, abs=6e-6)


def clouds(seed):
    """No gap between the classes: the worst case for a sample."""
    rng = np.random.default_rng(seed)
    smooth = cv2.resize(rng.uniform(0, 255, (6, 8, 3)), (440, 300), interpolation=cv2.INTER_CUBIC)
    return (smooth + rng.normal(0, 5, smooth.shape)).clip(0, 255).astype(np.uint8)


SIZE = (440, 300)
VARIED = {
    "blot": lambda: (blot(1, SIZE)[0], 2),
    "heavy noise": lambda: (blot(2, SIZE, noise=30, impulses=0.08)[0], 2),
    "halves": lambda: (blot(3, SIZE, share=0.5)[0], 2),
    "rare class": lambda: (blot(4, SIZE, share=0.0005, impulses=0)[0], 2),
    "16-bit grey": lambda: (blot(5, SIZE)[0][:, :, 1].astype(np.uint16) * 257, 2),
    "float": lambda: (blot(6, SIZE)[0] / 255, 2),
    "clouds": lambda: (clouds(7), 2),
    "grey clouds in four": lambda: (clouds(8)[:, :, 0], 4),
}


@pytest.mark.parametrize("name", VARIED)
def test_default_path_agrees_with_the_oracle(name):
    image, clusters = VARIED[name]()
    start = segment(image, clusters=clusters, exact=True, max_iterations=0).centres
    labels, centres = oracle.robust_fcm(image, start)
    found = segment(image, clusters=clusters)
    assert np.mean(found.labels == labels) >= 0.999
    assert (np.abs(found.centres - centres) / np.ptp(image, axis=(0, 1))).max() < 0.005


@pytest.mark.parametrize("seed", range(12))
def test_two_colours_are_told_apart(seed):
    image, truth = blot(seed, (640, 480), share=0.05 + 0.04 * seed)
    assert accuracy(segment(image).labels, truth) >= 0.995


def test_a_class_too_rare_for_the_sample_survives():
    image, truth = blot(0, share=0.00003, impulses=0)
    labels = segment(image).labels
    found = labels != labels[0, 0]
    assert (found & (truth == 1)).sum() / (found | (truth == 1)).sum() > 0.7


def test_extra_memory_stays_under_twice_the_frame():
    image, _ = blot(0)
    segment(image)
    tracemalloc.start()
    segment(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * image.nbytes


def test_the_adaptive_weight_is_the_distance_from_the_mean():
    image = blot(0, (40, 30), share=0.3, impulses=0.1)[0]
    start = segment(image, max_iterations=0).centres
    labels, centres = oracle.robust_fcm(image, start, alpha=None)
    found = segment(image, adaptive=True, exact=True)
    assert found.centres == pytest.approx(centres, abs=0.01)
    assert np.array_equal(found.labels, labels)
