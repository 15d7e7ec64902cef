"""Robust neighbourhood FCM.

Wang, Yang, Ge, Liu, Qian, "Fuzzy c-means clustering under uneven noise and its application", with
the distance of Wu and Yang (2002). With z the 3x3 mean and K(a, v) = exp(-|a - v|^2 / Var(X)):

    D = (1 - K(x, v)) + alpha (1 - K(z, v))
    v = sum u^m (K(x, v) x + alpha K(z, v) z) / sum u^m (K(x, v) + alpha K(z, v))
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from algorithms import filters, rules, screening, tiles
from algorithms.base import Algorithm, Alpha, Tolerance
from algorithms.fitting import Fit
from algorithms.jit import kernel
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.rules import decay
from algorithms.survey import Survey
from algorithms.tiles import Tile


@dataclass
class RobustPoints(Points):
    z: Array
    alpha: Array
    beta: float

    def dissimilarity(self, centres: Array) -> Array:
        return self._terms(centres)[0]

    def labels(self, centres: Array) -> Array:
        # Far from all centres D rounds to 1 + alpha, while K, and then distance, still differ.
        _, pull_x, pull_z = self._terms(centres)
        return rules.least(1e-30 * rules.squared_distances(self.x, centres) - pull_x - pull_z)

    def sums(self, centres: Array) -> Array:
        dissimilarity, pull_x, pull_z = self._terms(centres)
        weights = self._fuzzified(rules.membership_rule(dissimilarity, self.m))
        pull_x *= weights
        pull_z *= weights
        return np.asarray(rules.weighted_sums(pull_x, self.x) + rules.weighted_sums(pull_z, self.z))

    def _terms(self, centres: Array) -> tuple[Array, Array, Array]:
        to_x = rules.squared_distances(self.x, centres)
        to_z = rules.squared_distances(self.z, centres)
        return _saturate(to_x, to_z, self.alpha, self.beta), to_x, to_z


class RobustFcm(Algorithm):
    """A distance that levels off, on each pixel and its 3x3 mean: outliers pull no centre."""

    name: Literal["robust_fcm"] = "robust_fcm"
    tolerance: Tolerance = 1e-6
    alpha: Alpha = 2.0
    adaptive: bool = Field(
        False, description="Replace `alpha` by each pixel's distance from its 3x3 mean."
    )

    stretches_channels: ClassVar[bool] = True
    disagreement: ClassVar[float] = 0.001

    @property
    def reach(self) -> int:
        return 1

    def points(self, tile: Tile, survey: Survey) -> Points:
        x, z = tile.own, filters.window_mean(tile)
        if self.adaptive:
            alpha = np.sqrt(rules.squared_gaps(x, z))
        else:
            alpha = np.full(tile.count, self.alpha, np.float32)
        return RobustPoints(x, tile.weight, self.m, z, alpha, 1 / max(survey.variance, 1e-12))

    def label(self, found: Fit) -> Array:
        survey, picture, centres = found.survey, found.survey.picture, found.centres
        if len(centres) != 2 or picture.size <= tiles.BAND_PIXELS:
            return super().label(found)
        labels = np.empty(picture.shape, np.uint8)
        for positions in screening.doubtful_pixels(picture, centres, labels):
            tile = tiles.gather(picture, positions, self.reach)
            labels.ravel()[positions] = self.points(tile, survey).labels(centres)
        return labels


@kernel
def _saturate(to_x: Array, to_z: Array, alpha: Array, beta: float) -> Array:
    """Return D, and turn the squared distances into K(x, v) and alpha K(z, v) in place."""
    dissimilarity, scale = np.empty_like(to_x), np.float32(beta)
    for i in range(len(to_x)):
        own, mean, out = to_x[i], to_z[i], dissimilarity[i]
        for j in range(len(out)):
            own[j], out[j] = decay(scale * own[j])
        for j in range(len(out)):
            near, far = decay(scale * mean[j])
            mean[j] = alpha[j] * near
            out[j] += alpha[j] * far
    return dissimilarity
