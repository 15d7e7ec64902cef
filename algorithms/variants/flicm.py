"""Fuzzy local information c-means.

Krinidis, Chatzis, "A robust fuzzy local information c-means clustering algorithm" (2010). With u
from the previous sweep, over the 3x3 neighbours r:

    D = |x - v|^2 + sum (1 - u_r)^m |x_r - v|^2 / (1 + distance),    v = sum u^m x / sum u^m
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field

from algorithms import filters, fitting, rules, tiles
from algorithms.base import Algorithm, MaxIterations
from algorithms.fitting import Fit
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile

SWEEPS = 3  # Of the sampled path. Each reads one more ring of neighbours.


@dataclass
class UnrolledPoints(Points):
    """Remembers nothing: sweeps afresh from FCM's memberships, so that any tile stands alone."""

    tile: Tile

    def dissimilarity(self, centres: Array) -> Array:
        tile = self.tile.narrowed(1)
        dissimilarity = distances = rules.squared_distances(tile.values, centres)
        for _ in range(self.tile.reach):
            u = rules.membership_rule(dissimilarity, self.m)
            dissimilarity = _swept(tile, distances, u, self.m)
            distances = tile.at_points(distances)
            tile = Tile(distances, tile.weight, tile.steps, 1)
        return dissimilarity


@dataclass
class SweptPoints(Points):
    """A whole picture that keeps its memberships from step to step, as published."""

    tile: Tile
    u: Array
    change: float = np.inf

    def dissimilarity(self, centres: Array) -> Array:
        return _swept(self.tile, rules.squared_distances(self.tile.values, centres), self.u, self.m)

    def sums(self, centres: Array) -> Array:
        u, kept = self.memberships(centres), self.u[:, self.tile.points]
        self.change = float((np.abs(u - kept) * self.weight).max())
        kept[:] = u
        return rules.weighted_sums(self._fuzzified(u), self.x)


class Flicm(Algorithm):
    """Neighbours that belong elsewhere push a pixel away from a class. No weight to tune."""

    name: Literal["flicm"] = "flicm"
    max_iterations: MaxIterations = 500
    membership_tolerance: float = Field(
        1e-3, gt=0, description="Go on, too, while a membership changes by more."
    )

    @property
    def reach(self) -> int:
        return SWEEPS

    def points(self, tile: Tile, survey: Survey) -> Points:
        return UnrolledPoints(tile.own, tile.weight, self.m, tile)

    def fit(self, begun: Fit, *, exact: bool) -> Fit:
        picture = begun.survey.picture
        if not exact and begun.survey.sample_sizes(self.reach):
            return super().fit(begun, exact=False)
        tile = tiles.band(picture, 0, picture.shape[0], self.reach).trimmed(self.reach - 1)
        u = rules.membership_rule(rules.squared_distances(tile.values, begun.centres), self.m)
        whole = SweptPoints(tile.own, tile.weight, self.m, tile, u)
        found = fitting.iterate(
            fitting.step_over([whole]),
            begun,
            self.max_iterations,
            self.tolerance_for(exact=exact),
            lambda: not exact or whole.change <= self.membership_tolerance,
        )
        return replace(found, whole=whole)


def _swept(tile: Tile, distances: Array, u: Array, m: float) -> Array:
    """D at the points, from the distances and memberships at every place."""
    pushes = rules.fuzzified(np.maximum(1 - u, 0), m, tile.inside)
    pushes *= distances
    dissimilarity = filters.neighbour_sums(tile, pushes, filters.nearness(1))
    dissimilarity += distances[:, tile.points]
    return dissimilarity
