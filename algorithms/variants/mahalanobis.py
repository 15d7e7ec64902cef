"""FCM with the Mahalanobis distance, a baseline of Wang, Yang, Ge, Liu and Qian.

With S the covariance of all pixels:

    D = (x - v)' S^-1 (x - v),    v = sum u^m x / sum u^m
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms import rules
from algorithms.base import Algorithm
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile

FLATTEST = 1e-6  # Of the largest eigenvalue; below it lies float32's noise.


@dataclass
class WhitenedPoints(Points):
    whitening: Array

    def __post_init__(self) -> None:
        self._white = rules.transformed(self.whitening, self.x)

    def dissimilarity(self, centres: Array) -> Array:
        return rules.squared_distances(self._white, centres @ self.whitening.T)


class MahalanobisFcm(Algorithm):
    """Discounts the direction in which colours vary most, which is often the lighting."""

    name: Literal["mahalanobis_fcm"] = "mahalanobis_fcm"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return WhitenedPoints(tile.own, tile.weight, self.m, survey.measured(_whitening))


def _whitening(survey: Survey) -> Array:
    variances, directions = np.linalg.eigh(survey.covariance)
    variances = np.maximum(variances, 1e-20)
    kept = variances >= FLATTEST * variances[-1]
    return np.ascontiguousarray((directions[:, kept] / np.sqrt(variances[kept])).T)
