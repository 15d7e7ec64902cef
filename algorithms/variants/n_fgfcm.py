"""FGFCM with a radius for each pixel, after Yang and Su.

    xi = sum w x_r / sum w,    w = exp(-|x_r - x|^2 / (lambda_g sigma^2)) / (1 + distance)

Each round takes one FCM step on xi, then widens the windows of confident pixels and narrows the
others. The radii never settle by themselves, so they freeze, and FCM runs on to convergence.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from algorithms import filters, fitting, levels, tiles
from algorithms.base import Algorithm
from algorithms.fitting import Fit
from algorithms.picture import Array, Picture
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile
from algorithms.variants.prefiltered import LambdaG

LARGEST_RADIUS = 7
CONFIDENCES = (0.2, 0.3, 0.4)
CHANGES = np.array([-2, -1, 1, 2])
GATHERED_PLACES = 131_072


class NFgfcm(Algorithm):
    """Smooths widely inside a class and narrowly at its edge."""

    name: Literal["n_fgfcm"] = "n_fgfcm"
    radius: int = Field(5, ge=1, le=LARGEST_RADIUS, description="Every window's first radius.")
    rounds: int = Field(10, ge=0, le=100, description="How often the radii change.")
    lambda_g: LambdaG = 6.0

    def fit(self, begun: Fit, *, exact: bool) -> Fit:
        survey, picture = begun.survey, begun.survey.picture
        sampled = not exact and bool(survey.sample_sizes(1))
        if sampled:
            sizes = survey.sample_sizes(1)
            size = next((size for size in sizes if size >= begun.smallest_sample), sizes[-1])
            windows = Windows(self, survey, tiles.spread_positions(picture.shape, size))
        else:
            windows = Windows(self, survey, np.arange(picture.size))
        history: list[Array] = []

        def one_round(centres: Array) -> Array:
            points = windows.points()
            moved = fitting.step_over([points])(centres)
            if sampled:
                moved = np.where(fitting.scarce_clusters(points, centres)[:, None], centres, moved)
            windows.adjust(points, moved)
            history.append(moved)
            return moved

        begun = fitting.iterate(one_round, begun, min(self.rounds, self.max_iterations), 0)
        xi = self._replayed(survey, history) if sampled else windows.filtered()
        span = np.full(len(xi), float(survey.measured(levels.level_count)))
        pixels = np.ascontiguousarray(xi.T).reshape(picture.pixels.shape)
        filtered = Survey(Picture(pixels, 0 * span, span, span))
        return super().fit(replace(begun, survey=filtered), exact=exact)

    def filter(self, tile: Tile, survey: Survey) -> Array:
        xi = filters.similarity_mean(tile, filters.nearness(tile.reach), self.lambda_g)
        return levels.to_levels(xi, survey).astype(np.uint8)

    def level_points(self, xi: Array, survey: Survey) -> Points:
        x = np.ascontiguousarray(xi) / survey.measured(levels.level_count)
        return Points(x, np.ones(x.shape[1], np.float32), self.m)

    def _replayed(self, survey: Survey, history: list[Array]) -> Array:
        """Every pixel's xi. One that is confident under the widest window is taken to reach it."""
        picture = survey.picture
        widest = min(self.radius + 2 * len(history), LARGEST_RADIUS)
        parts = []
        for tile in tiles.bands(picture, widest):
            parts.append(tiles.unpadded(self.filter(tile, survey), picture, widest))
        xi = np.concatenate(parts, axis=1).reshape(-1, picture.size)
        if history:
            sure = radius_changes(self.level_points(xi, survey).memberships(history[-1])) == 2
            doubtful = Windows(self, survey, np.flatnonzero(~sure))
            doubtful.remember(widest, xi[:, ~sure])
            for centres in history:
                doubtful.adjust(doubtful.points(), centres)
            xi[:, ~sure] = doubtful.filtered()
        return xi


class Windows:
    """Some pixels and their radii. A pixel is filtered at most once for each radius."""

    def __init__(self, algorithm: NFgfcm, survey: Survey, positions: Array) -> None:
        self._algorithm, self._survey, self._positions = algorithm, survey, positions
        count, channels = len(positions), survey.picture.pixels.shape[2]
        self._radii = np.full(count, algorithm.radius)
        self._xi = np.zeros((channels, LARGEST_RADIUS + 1, count), np.uint8)
        self._known = np.zeros((LARGEST_RADIUS + 1, count), bool)

    def remember(self, radius: int, xi: Array) -> None:
        self._xi[:, radius], self._known[radius] = xi, True

    def filtered(self) -> Array:
        slots = self._radii * len(self._radii) + np.arange(len(self._radii))
        missing = np.flatnonzero(~self._known.take(slots))
        for radius in np.flatnonzero(np.bincount(self._radii[missing])).tolist():
            wanted = missing[self._radii[missing] == radius]
            batch = GATHERED_PLACES // (2 * radius + 1) ** 2
            for first in range(0, len(wanted), batch):
                some = wanted[first : first + batch]
                tile = tiles.gather(self._survey.picture, self._positions[some], radius)
                self._xi[:, radius, some] = self._algorithm.filter(tile, self._survey)
            self._known[radius, wanted] = True
        return np.asarray(self._xi.reshape(len(self._xi), -1).take(slots, axis=1))

    def points(self) -> Points:
        return self._algorithm.level_points(self.filtered(), self._survey)

    def adjust(self, points: Points, centres: Array) -> None:
        changes = radius_changes(points.memberships(centres))
        self._radii = (self._radii + changes).clip(1, LARGEST_RADIUS)


def radius_changes(u: Array) -> Array:
    confidence = 0.5 * (len(u) * u.max(axis=0) - 1) / max(len(u) - 1, 1)
    grade = sum((confidence >= least).view(np.uint8) for least in CONFIDENCES)
    return np.asarray(CHANGES.take(grade))
