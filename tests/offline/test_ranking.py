import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from inspector.offline.evaluation.ranking import (
    auroc,
    auroc_of_histograms,
    best_catch_rate,
    pixel_histograms,
)


@pytest.mark.parametrize("good_frames", [1, 19, 20, 70, 100])
def test_frame_figures_match_scikit_learn_with_ties(good_frames):
    rng = np.random.default_rng(good_frames)
    good, bad = list(rng.normal(0, 1, good_frames).round(1)), list(rng.normal(1, 1, 50).round(1))
    labels = [0] * len(good) + [1] * len(bad)
    rejected, caught, _ = roc_curve(labels, good + bad, drop_intermediate=False)
    assert auroc(good, bad) == pytest.approx(roc_auc_score(labels, good + bad))
    assert best_catch_rate(good, bad, 5) == pytest.approx(caught[rejected <= 0.05].max())


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_pixel_auroc_matches_scikit_learn_at_any_scale(scale):
    rng = np.random.default_rng(0)
    truths = rng.random((3, 60, 80)) < 0.05
    maps = (scale * np.maximum(rng.normal(truths + 0.5, 1), 0)).astype(np.float32)
    counts = sum(map(pixel_histograms, maps, truths))
    expected = roc_auc_score(truths.ravel(), maps.ravel())
    assert auroc_of_histograms(counts) == pytest.approx(expected, abs=1e-4)


def test_pixels_that_were_not_inspected_rank_worse_than_any_score():
    truth = np.array([[False, True]])
    perfect = pixel_histograms(np.array([[0, np.inf]], np.float32), truth)
    assert auroc_of_histograms(perfect) == 1
    assert auroc_of_histograms(perfect + pixel_histograms(None, truth)) == 0.25


def test_no_limit_saves_good_frames_that_were_not_inspected():
    assert best_catch_rate([math.inf, 0.1], [9.0], 5) == 0


def test_one_class_gives_no_figure():
    assert auroc([0.1], []) is auroc([], [2.0]) is best_catch_rate([], [2.0], 5) is None
