"""FCM with a penalty from the neighbours: Ahmed et al. (2002), and Chen and Zhang (2004).

With z the mean of the neighbours, or their median for FCM_S2:

    FCM_S:    D = |x - v|^2 + alpha * mean over the neighbours r of |x_r - v|^2
    S1, S2:   D = |x - v|^2 + alpha |z - v|^2

Each equals (1 + alpha) |y - v|^2 plus a term without v, where y = (x + alpha z) / (1 + alpha).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from algorithms import filters, rules
from algorithms.base import Algorithm, Alpha, Radius
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile


@dataclass
class BlendedPoints(Points):
    tile: Tile
    z: Array
    alpha: float
    with_variance: bool

    @cached_property
    def _floor(self) -> Array:
        """The term without v. Labels do not need it."""
        apart = rules.squared_gaps(self.tile.own, self.z)
        floor = apart / (1 + self.alpha)
        if self.with_variance:
            floor += (filters.neighbour_spread(self.tile) - apart).clip(min=0)
        return self.alpha * floor

    def dissimilarity(self, centres: Array) -> Array:
        return np.asarray((1 + self.alpha) * super().dissimilarity(centres) + self._floor)

    def labels(self, centres: Array) -> Array:
        return rules.least(super().dissimilarity(centres))


class Blending(Algorithm):
    alpha: Alpha = 4.2
    radius: Radius = 1

    @property
    def reach(self) -> int:
        return self.radius

    def blend(self, tile: Tile, z: Array) -> Array:
        y = z * self.alpha
        y += tile.values[:, tile.points]
        y *= 1 / (1 + self.alpha)
        return y

    def _penalised(self, tile: Tile, z: Array, *, with_variance: bool = False) -> Points:
        y = self.blend(tile, z)
        return BlendedPoints(y, tile.weight, self.m, tile, z, self.alpha, with_variance)


class FcmS(Blending):
    """Adds each neighbour's distance from the centre."""

    name: Literal["fcm_s"] = "fcm_s"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return self._penalised(tile, filters.neighbour_mean(tile), with_variance=True)


class FcmS1(Blending):
    """Adds the distance of the neighbours' mean."""

    name: Literal["fcm_s1"] = "fcm_s1"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return self._penalised(tile, filters.neighbour_mean(tile))


class FcmS2(Blending):
    """Adds the distance of the neighbours' median."""

    name: Literal["fcm_s2"] = "fcm_s2"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return self._penalised(tile, filters.neighbour_median(tile))
