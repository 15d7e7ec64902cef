"""FCM that treats regions, noise and edges each in its own way, and DEFCM, which evolves its start.

Zhang, Wang, Zhang, "Differential evolution adaptive fuzzy c-means segmentation algorithm" (2017).
y is the neighbours' mean for a pixel of a smooth region or of noise, else the pixel itself:

    D = |y - v|^2,    v = sum u^m y / sum u^m
    u <- u * sum over the window of u_r / (1 + |x_r - x|^2 / Var(X)), normalised
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from algorithms import filters, rules
from algorithms.base import Algorithm, Start
from algorithms.evolution import Evolution
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile
from algorithms.variants.spatial import VotingPoints


@dataclass
class AffinityPoints(VotingPoints):
    affinity: Array
    """Neighbours x points: what each one's vote is worth."""

    def votes(self, around: Array) -> Array:
        count = len(self.weight)
        votes = np.zeros((len(around), count), np.float32)
        for offset, worth in zip(self.tile.neighbour_offsets, self.affinity, strict=True):
            votes += worth * around[:, offset : offset + count]
        return votes


class Adapting(Algorithm):
    starts_from_fcm: ClassVar[bool] = True

    @property
    def reach(self) -> int:
        return 2

    def points(self, tile: Tile, survey: Survey) -> Points:
        inner = tile.trimmed(1)
        affinity = 1 / (1 + filters.neighbour_gaps(inner) / max(survey.variance, 1e-12))
        y = replace(inner, values=_smoothed(tile.narrowed(1), survey.measured(_squared_threshold)))
        return AffinityPoints(y.own, y.weight, self.m, y, 1, 1, affinity)


class AdaptiveFcm(Adapting):
    """Smooths regions and impulses, and leaves edges sharp."""

    name: Literal["adaptive_fcm"] = "adaptive_fcm"


class Defcm(Adapting):
    """`adaptive_fcm` from the best centres that differential evolution finds."""

    name: Literal["defcm"] = "defcm"
    start: Start = "differential_evolution"
    population: int = Field(Evolution.population, ge=4, le=1000, description="Sets of centres.")
    mutation: float = Field(Evolution.mutation, gt=0, le=2, description="The step factor F.")
    crossover: float = Field(Evolution.crossover, ge=0, le=1, description="The crossover rate CR.")
    generations: int = Field(
        Evolution.generations, ge=0, le=1000, description="Evolve this long at most."
    )

    @property
    def evolution(self) -> Evolution:
        return Evolution(self.population, self.mutation, self.crossover, self.generations)


def _smoothed(tile: Tile, squared_threshold: Array) -> Array:
    x, z, gaps = tile.own, filters.neighbour_mean(tile), filters.neighbour_gaps(tile)
    neighbours = filters.neighbour_sums(tile, tile.inside[None])[0]
    share = neighbours / (neighbours + 1)
    variance = gaps.sum(axis=0) / (neighbours + 1) - share**2 * rules.squared_gaps(x, z)
    unlike = (gaps > squared_threshold).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return np.where((variance <= squared_threshold) | (neighbours - unlike <= 1), z, x)


def _squared_threshold(survey: Survey) -> Array:
    """Three times the median step between neighbours, or 2% of the range if that is more."""
    pairs = [
        # Half of the neighbours name each pair once.
        filters.neighbour_gaps(tile)[:4][filters.neighbours_present(tile)[:4] * tile.weight > 0]
        for tile in survey.tiles(1)
    ]
    steps, picture = np.sqrt(np.concatenate(pairs)), survey.picture
    extent = float(np.linalg.norm(picture.to_working(picture.high)))
    usual = float(np.median(steps)) if len(steps) else 0.0
    return np.array(max(3 * usual, 0.02 * extent) ** 2, np.float32)
