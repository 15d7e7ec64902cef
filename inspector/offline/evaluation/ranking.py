"""How well scores tell defective from sound, whatever the limit."""

from collections.abc import Sequence

import numpy as np

from inspector.detection.result import Array

# The leading bits of a positive float32 rise with it, so they are a logarithmic scale for free:
# here 512 steps to each doubling.
_DROPPED_BITS = 14
_RANGE = np.array([2.0**-16, 2.0**16], np.float32)
_FIRST_STEP, _LAST_STEP = map(int, _RANGE.view(np.int32) >> _DROPPED_BITS)
BINS = _LAST_STEP - _FIRST_STEP + 3
"""The first and the last lie beyond every score, and are kept for what was not inspected."""


def pixel_histograms(score_map: Array | None, truth: Array) -> Array:
    """Sound and defective pixels by rising score, 2 x `BINS`. With no scores, all rank worst."""
    counts = np.zeros((2, BINS), np.int64)
    if score_map is None:
        defective = np.count_nonzero(truth)
        counts[0, -1], counts[1, 0] = truth.size - defective, defective
        return counts
    bins = np.clip(score_map, *_RANGE, dtype=np.float32).view(np.int32)
    bins >>= _DROPPED_BITS
    bins -= _FIRST_STEP - 1
    counts[1] = np.bincount(bins[truth], minlength=BINS)
    counts[0] = np.bincount(bins.ravel(), minlength=BINS) - counts[1]
    return counts


def auroc_of_histograms(counts: Array) -> float | None:
    """The chance that a defective sample outscores a sound one, a tie counting half."""
    sound, defective = counts.astype(np.float64)
    pairs = sound.sum() * defective.sum()
    return float(defective @ (sound.cumsum() - sound / 2) / pairs) if pairs else None


def auroc(good: Sequence[float], defective: Sequence[float]) -> float | None:
    """Exact. Scores may be infinite."""
    levels, ranks = np.unique([*good, *defective], return_inverse=True)
    halves = np.split(ranks, [len(good)])
    return auroc_of_histograms(np.stack([np.bincount(h, minlength=len(levels)) for h in halves]))


def best_catch_rate(
    good: Sequence[float], defective: Sequence[float], rejected_percent: int
) -> float | None:
    """The share of defects above the lowest limit that rejects no more of the good frames."""
    if not good or not defective:
        return None
    limit = sorted(good, reverse=True)[len(good) * rejected_percent // 100]
    return sum(score > limit for score in defective) / len(defective)
