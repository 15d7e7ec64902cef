"""Suppressed FCM: after each membership update the winner takes from the others.

Fan, Zhen, Xie, "Suppressed fuzzy c-means clustering algorithm" (2003):

    winner: u <- 1 - alpha + alpha u,    the others: u <- alpha u

IS-FCM sets alpha for each pixel, to its least distance from a centre over its greatest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from algorithms import rules
from algorithms.base import Algorithm
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile


@dataclass
class SuppressedPoints(Points):
    rate: Callable[[Array, Array], Array | float]
    """Alpha, from the squared distances and the memberships."""

    def memberships(self, centres: Array) -> Array:
        distances = self.dissimilarity(centres)
        u = rules.membership_rule(distances, self.m)
        alpha = self.rate(distances, u)
        won = rules.least(distances) == np.arange(len(u), dtype=np.uint8)[:, None]
        u *= alpha
        u += won * np.asarray(1 - alpha, np.float32)
        return u


class SuppressedFcm(Algorithm):
    """Between FCM and k-means: crisper than FCM, and sooner done."""

    name: Literal["suppressed_fcm"] = "suppressed_fcm"
    alpha: float = Field(0.5, ge=0, le=1, description="What losers keep: 1 is FCM, 0 is k-means.")

    def points(self, tile: Tile, survey: Survey) -> Points:
        return SuppressedPoints(tile.own, tile.weight, self.m, lambda _distances, _u: self.alpha)


class IsFcm(Algorithm):
    """Suppresses most where a pixel is clearly nearest to one centre."""

    name: Literal["is_fcm"] = "is_fcm"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return SuppressedPoints(tile.own, tile.weight, self.m, _distance_ratio)


def _distance_ratio(distances: Array, _u: Array) -> Array:
    least, greatest = distances.min(axis=0), distances.max(axis=0)
    return np.asarray(np.sqrt((least + rules.TINY) / (greatest + rules.TINY)))
