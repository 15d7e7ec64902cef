"""From the scores of a few good frames to those that good frames will rarely reach."""

import numpy as np

from inspector.detection.result import Array

CONFIDENCE = 0.95


def rare_score(scores: Array, rate: float) -> float:
    """The score that one good frame in 1/`rate` exceeds.

    A frame's score is a maximum over many places, so the upper half of the scores is continued
    with the exponential tail that maxima have.
    """
    ranked = np.sort(scores)
    half = len(ranked) // 2
    excess = (ranked[half + 1 :] - ranked[half]).mean() if len(ranked) > 2 else 0.0
    return float(ranked[half] + excess * np.log(0.5 / rate))


def vouched_rate(frames: int) -> float:
    """The highest rate of alarms that so many passing frames could well have hidden."""
    return float(1 - (1 - CONFIDENCE) ** (1 / frames))
