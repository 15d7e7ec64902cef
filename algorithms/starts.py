"""Where the centres begin. The default and the exact path share it, so they meet in one optimum."""

from dataclasses import replace

import numpy as np

from algorithms import mean_shift, peaks, rules
from algorithms.base import Algorithm
from algorithms.fitting import Fit
from algorithms.picture import Array, Picture
from algorithms.survey import Survey

SEARCHED_PIXELS = 2048  # What the starts other than the histogram look at.
FARTHEST_START = 1e6  # In ranges of the image; keeps squared distances finite.


def begin(algorithm: Algorithm, picture: Picture) -> Fit:
    everything = Survey(picture)
    clusters: int | None = algorithm.clusters
    if not isinstance(algorithm.start, str):
        return Fit(everything, _given(algorithm.start, clusters, picture), 0, False)
    searched = everything.sample(SEARCHED_PIXELS)
    if clusters is None or algorithm.start == "mean_shift":
        centres = mean_shift.modes(searched.values(), algorithm.bandwidth_for(searched))[:clusters]
        clusters = clusters or len(centres)
    smallest_sample = 0.0
    if algorithm.start == "random":
        centres = _drawn(searched.values(), clusters, algorithm.seed)
    elif algorithm.start != "mean_shift":
        centres, smallest_sample = _from_histogram(everything, clusters)
    if len(centres) < clusters:
        centres, smallest_sample = peaks.completed(everything, centres, clusters), np.inf
    centres = centres[np.argsort(centres.sum(axis=1), kind="stable")]
    begun = Fit(everything, centres, 0, False, smallest_sample=smallest_sample)
    if algorithm.start == "differential_evolution":
        return _evolved(algorithm, _after_fcm(algorithm, begun), searched)
    return _after_fcm(algorithm, begun) if algorithm.starts_from_fcm else begun


def _given(start: tuple[tuple[float, ...], ...], clusters: int | None, picture: Picture) -> Array:
    count, channels = clusters or min(max(len(start), 1), 255), picture.source.pixels.shape[2]
    if [len(centre) for centre in start] != [channels] * count:
        raise ValueError(f"start must hold {count} centres of {channels} values each")
    if np.abs(picture.source.to_working(np.array(start))).max() > FARTHEST_START:
        raise ValueError("start lies far outside the image's values")
    return picture.to_working(np.array(start))


def _drawn(values: Array, clusters: int, seed: int) -> Array:
    """Distinct values, since equal centres never part."""
    rng, fresh = np.random.default_rng(seed), np.ones(values.shape[1], bool)
    centres: list[Array] = []
    while len(centres) < clusters and fresh.any():
        centres.append(values[:, rng.choice(np.flatnonzero(fresh))].astype(float))
        fresh &= rules.squared_distances(values, centres[-1][None])[0] > 0
    return np.array(centres)


def _from_histogram(everything: Survey, clusters: int) -> tuple[Array, float]:
    """The peaks of the smallest sample in which they are firm, and that sample's size."""
    picture, source = everything.picture, everything.picture.source
    if source is not picture:
        colours, size = _from_histogram(Survey(source), clusters)
        return picture.to_working(source.to_own_units(colours)), size
    for size in everything.sample_sizes(1):
        centres, firm = peaks.histogram_start(everything.sample(size), clusters)
        if firm:
            return centres, size
    return peaks.histogram_start(everything, clusters)[0], np.inf


def _after_fcm(algorithm: Algorithm, begun: Fit) -> Fit:
    plain = Algorithm(name="fcm", m=algorithm.m)
    return replace(begun, centres=plain.fit(begun, exact=False).centres)


def _evolved(algorithm: Algorithm, begun: Fit, searched: Survey) -> Fit:
    batches = [algorithm.points(tile, searched) for tile in searched.tiles(algorithm.reach)]

    def cost(centres: Array) -> float:
        return sum(points.least_objective(centres) for points in batches)

    best = algorithm.evolution.best(cost, begun.centres, searched.values(), algorithm.seed)
    return replace(begun, centres=best)
