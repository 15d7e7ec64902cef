"""Finding the centres: the one iteration loop, and how few pixels it can get away with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from algorithms import peaks, rules
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import SAMPLE_SIZES, Survey

if TYPE_CHECKING:
    from algorithms.base import Algorithm

CENTRE_ERROR = 0.004  # Of the range: how far a quarter of a trusted sample strays from the whole.
MOST_FULL_PASSES = 30

Step = Callable[[Array], Array]


@dataclass(frozen=True)
class Fit:
    survey: Survey
    centres: Array
    iterations: int
    converged: bool
    contraction: float = 0.0
    """The last move over the one before: how slowly the iteration settles."""
    smallest_sample: float = 0
    """A smaller sample would miss a class."""
    whole: Points | None = None
    """The picture as one band, where the memberships do not follow from the centres alone."""


def fit(algorithm: "Algorithm", begun: Fit, *, exact: bool) -> Fit:
    """Unless `exact`, use the smallest trustworthy sample, or correct one by full passes."""
    everything, most = begun.survey, algorithm.max_iterations
    tolerance = algorithm.tolerance_for(exact=exact)
    sizes = [] if exact else everything.sample_sizes(algorithm.reach)
    for size in sizes:
        if size >= begun.smallest_sample:
            sample = everything.sample(size)
            (points,) = _points(algorithm, sample)
            found = iterate(step_over([points]), replace(begun, survey=sample), most, tolerance)
            if _trusted(found, points, algorithm.disagreement):
                return found
            if size == SAMPLE_SIZES[-1] and not scarce_clusters(points, found.centres).any():
                # So large a sample ends near the optimum that all the pixels would reach.
                near = _corrected(
                    algorithm, replace(begun, centres=found.centres), sample, tolerance
                )
                return replace(near, iterations=max(near.iterations, found.iterations))
    if sizes:
        return _corrected(algorithm, begun, everything.sample(sizes[-1]), tolerance)
    return iterate(step_over(list(_points(algorithm, everything))), begun, most, tolerance)


def iterate(
    step: Step, begun: Fit, most: int, tolerance: float, settled: Callable[[], bool] = lambda: True
) -> Fit:
    """Step until the centres rest and whatever else changes has `settled`."""
    centres, iterations, converged = begun.centres, begun.iterations, False
    move = earlier_move = np.inf
    while iterations < most and not converged:
        previous, centres = centres, step(centres)
        earlier_move, move = move, float(np.abs(centres - previous).max())
        iterations, converged = iterations + 1, move < tolerance and settled()
    contraction = move / earlier_move if 0 < earlier_move < np.inf else 0.0
    return Fit(begun.survey, centres, iterations, converged, contraction, begun.smallest_sample)


def _points(algorithm: "Algorithm", survey: Survey) -> Iterable[Points]:
    return (algorithm.points(tile, survey) for tile in survey.tiles(algorithm.reach))


def step_over(batches: Iterable[Points]) -> Step:
    def step(centres: Array) -> Array:
        sums = [points.sums(centres) for points in batches]
        return rules.centres_from(sums[0] if len(sums) == 1 else np.concatenate(sums), centres)

    return step


def scarce_clusters(points: Points, centres: Array) -> Array:
    """Which clusters have too few sampled pixels to speak for them."""
    return np.bincount(points.labels(centres), minlength=len(centres)) < peaks.FIRM_PIXELS


def _trusted(found: Fit, points: Points, disagreement: float) -> bool:
    """Whether each quarter of the sample, whose error is twice the whole's, tells the same."""
    if scarce_clusters(points, found.centres).any():
        return False
    labels = points.labels(found.centres)
    # An error in one step adds up over a slowly settling iteration.
    growth = 1 / (1 - min(found.contraction, 0.99))
    errors = growth * np.array(
        [
            rules.centres_from(part[None], found.centres) - found.centres
            for part in points.sums(found.centres)
        ]
    )
    if np.sqrt((errors**2).mean(axis=0)).max() > max(CENTRE_ERROR, 1.5 * disagreement):
        return False
    changed = [np.count_nonzero(points.labels(found.centres + e) != labels) for e in errors]
    return bool(np.mean(changed) <= disagreement / 2 * len(labels))


def _corrected(algorithm: "Algorithm", found: Fit, sample: Survey, tolerance: float) -> Fit:
    """Iterate on the sample, with its bias measured by a pass over every pixel and taken out.

    A class too rare for the sample moves by the full passes alone.
    """
    (tile,) = sample.tiles(algorithm.reach)
    points = algorithm.points(tile, found.survey)
    sample_step = step_over([points])
    before, most = found.iterations, algorithm.max_iterations
    for _ in range(MOST_FULL_PASSES):
        anchor = found.centres
        target = step_over(_points(algorithm, found.survey))(anchor)
        step = _unbiased(sample_step, anchor, target, scarce_clusters(points, anchor))
        again = iterate(step, replace(found, iterations=before), most, tolerance)
        found = replace(again, iterations=max(found.iterations, again.iterations))
        # What is left of the bias is a small share of the distance travelled since the pass.
        travelled = np.abs(found.centres - anchor).max()
        if not found.converged or travelled < 2 * algorithm.disagreement:
            return found
    return replace(found, converged=False)


def _unbiased(sample_step: Step, anchor: Array, target: Array, scarce: Array) -> Step:
    bias = sample_step(anchor) - target
    return lambda centres: np.where(scarce[:, None], target, sample_step(centres) - bias)
