"""Finding the centres: the one iteration loop, and how few pixels it can get away with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from algorithms import peaks, rules
from algorithms.base import Algorithm
from algorithms.picture import Array, Picture
from algorithms.points import Points
from algorithms.survey import Survey

SAMPLE_SIZES = (4096, 32_768)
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


def fit(algorithm: Algorithm, picture: Picture, *, exact: bool) -> Fit:
    """Unless `exact`, use the smallest trustworthy sample, or correct one by full passes."""
    everything = Survey(picture)
    tolerance = (
        algorithm.tolerance if exact else max(algorithm.tolerance, algorithm.disagreement / 200)
    )
    sizes = [] if exact else [size for size in SAMPLE_SIZES if 4 * size <= picture.size]
    for size in sizes:
        sample = Survey(picture, size)
        centres, firm = _start(algorithm, sample)
        if firm:
            (points,) = _points(algorithm, sample)
            found = iterate(_step([points]), Fit(sample, centres, 0, False), algorithm, tolerance)
            if _trusted(found, points, algorithm.disagreement):
                return found
    begun = Fit(everything, _start(algorithm, everything)[0], 0, False)
    if sizes:
        return _corrected(algorithm, begun, Survey(picture, sizes[-1]), tolerance)
    return iterate(_step(list(_points(algorithm, everything))), begun, algorithm, tolerance)


def iterate(step: Step, begun: Fit, algorithm: Algorithm, tolerance: float) -> Fit:
    centres, iterations = begun.centres, begun.iterations
    move = earlier_move = np.inf
    while iterations < algorithm.max_iterations and move >= tolerance:
        previous, centres = centres, step(centres)
        earlier_move, move = move, float(np.abs(centres - previous).max())
        iterations += 1
    contraction = move / earlier_move if np.isfinite(earlier_move) else 0.0
    return Fit(begun.survey, centres, iterations, move < tolerance, contraction)


def _start(algorithm: Algorithm, survey: Survey) -> tuple[Array, bool]:
    if algorithm.start == "histogram":
        return peaks.histogram_start(survey, algorithm.clusters)
    expected = (algorithm.clusters, survey.picture.pixels.shape[2])
    if [len(centre) for centre in algorithm.start] != [expected[1]] * expected[0]:
        raise ValueError("start must hold {} centres of {} values each".format(*expected))
    return survey.picture.to_working(np.array(algorithm.start)), True


def _points(algorithm: Algorithm, survey: Survey) -> Iterable[Points]:
    return (algorithm.points(tile, survey) for tile in survey.tiles(algorithm.reach))


def _step(batches: Iterable[Points]) -> Step:
    def step(centres: Array) -> Array:
        sums = [points.sums(centres) for points in batches]
        return rules.centres_from(sums[0] if len(sums) == 1 else np.concatenate(sums), centres)

    return step


def _scarce(points: Points, centres: Array) -> Array:
    """Which clusters have too few sampled pixels to speak for them."""
    return np.bincount(points.labels(centres), minlength=len(centres)) < peaks.FIRM_PIXELS


def _trusted(found: Fit, points: Points, disagreement: float) -> bool:
    """Whether each quarter of the sample, whose error is twice the whole's, tells the same."""
    if _scarce(points, found.centres).any():
        return False
    labels = points.labels(found.centres)
    # An error in one step adds up over a slowly settling iteration.
    growth = 1 / (1 - min(found.contraction, 0.95))
    errors = growth * np.array(
        [
            rules.centres_from(part[None], found.centres) - found.centres
            for part in points.sums(found.centres)
        ]
    )
    if np.sqrt((errors**2).mean(axis=0)).max() > CENTRE_ERROR:
        return False
    changed = [np.count_nonzero(points.labels(found.centres + e) != labels) for e in errors]
    return bool(np.mean(changed) <= disagreement / 2 * len(labels))


def _corrected(algorithm: Algorithm, found: Fit, sample: Survey, tolerance: float) -> Fit:
    """Iterate on the sample, with its bias measured by a pass over every pixel and taken out.

    A class too rare for the sample moves by the full passes alone.
    """
    (tile,) = sample.tiles(algorithm.reach)
    points = algorithm.points(tile, found.survey)
    sample_step = _step([points])
    for _ in range(MOST_FULL_PASSES):
        anchor = found.centres
        target = _step(_points(algorithm, found.survey))(anchor)
        step = _unbiased(sample_step, anchor, target, _scarce(points, anchor))
        again = iterate(step, replace(found, iterations=0), algorithm, tolerance)
        found = replace(again, iterations=max(found.iterations, again.iterations))
        # What is left of the bias is a small share of the distance travelled since the pass.
        travelled = np.abs(found.centres - anchor).max()
        if not found.converged or travelled < 2 * algorithm.disagreement:
            return found
    return replace(found, converged=False)


def _unbiased(sample_step: Step, anchor: Array, target: Array, scarce: Array) -> Step:
    bias = sample_step(anchor) - target
    return lambda centres: np.where(scarce[:, None], target, sample_step(centres) - bias)
