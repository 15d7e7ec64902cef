"""Filter once, round to grey levels, then plain FCM.

EnFCM: Szilagyi et al., "MR brain image segmentation using an enhanced fuzzy c-means algorithm"
(2003). FGFCM: Cai, Chen, Zhang, "Fast and robust fuzzy c-means clustering algorithms
incorporating local information for image segmentation" (2007). Over the neighbours r:

    EnFCM:  xi = (x + alpha * mean x_r) / (1 + alpha)
    FGFCM:  xi = sum S x_r / sum S,    sigma^2 = mean |x_r - x|^2,
            S = exp(-max(|rows|, |columns|) / lambda_s - |x_r - x|^2 / (lambda_g sigma^2))
"""

from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from algorithms import filters, levels
from algorithms.base import Algorithm, Radius
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile
from algorithms.variants.fcm_s import Blending

LambdaG = Annotated[
    float, Field(ge=1e-3, le=1e6, description="How unlike a neighbour may be and still count.")
]


class Enfcm(Blending):
    """Clusters a blend of each pixel and its neighbours' mean."""

    name: Literal["enfcm"] = "enfcm"

    def points(self, tile: Tile, survey: Survey) -> Points:
        return _rounded(self.blend(tile, filters.neighbour_mean(tile)), tile, survey, self.m)


class Fgfcm(Algorithm):
    """Clusters a mean of each pixel's neighbours in which the similar ones weigh most."""

    name: Literal["fgfcm"] = "fgfcm"
    form: Literal["weighted", "mean", "median"] = Field(
        "weighted", description="The filter: by similarity, or the window's mean or median."
    )
    radius: Radius = 1
    lambda_s: float = Field(3.0, gt=0, description="How far away a neighbour may be and count.")
    lambda_g: LambdaG = 6.0

    @property
    def reach(self) -> int:
        return self.radius

    def points(self, tile: Tile, survey: Survey) -> Points:
        if self.form == "weighted":
            xi = filters.similarity_mean(tile, _taps(self.radius, self.lambda_s), self.lambda_g)
        else:
            xi = filters.window_mean(tile) if self.form == "mean" else filters.window_median(tile)
        return _rounded(xi, tile, survey, self.m)


@lru_cache
def _taps(radius: int, lambda_s: float) -> Array:
    """Relative to the nearest ring, so that they cannot all underflow."""
    rings = filters.neighbour_steps(radius).max(axis=0)
    return np.asarray(np.exp((1 - rings) / lambda_s), np.float32)


def _rounded(xi: Array, tile: Tile, survey: Survey, m: float) -> Points:
    return Points(
        levels.to_levels(xi, survey) / survey.measured(levels.level_count), tile.weight, m
    )
