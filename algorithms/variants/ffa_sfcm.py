"""Suppressed FCM on fused colour and texture features.

Lan, Han, "Adaptive suppressed fuzzy clustering colour image segmentation with fused features".
Mean shift finds the number of classes and their centres. The rate of suppression is the mean of
a pixel's losing memberships:

    alpha = (1 - max u) / (c - 1)
"""

from typing import Literal

import numpy as np
from pydantic import Field

from algorithms.base import Algorithm, MaxIterations, Start
from algorithms.features import LAB_RANGE, FeaturePicture
from algorithms.picture import Array, Picture
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile
from algorithms.variants.suppressed import SuppressedPoints


class FfaSfcm(Algorithm):
    """Lab colour with the texture of 4x4 blocks, and as many classes as mean shift finds."""

    name: Literal["ffa_sfcm"] = "ffa_sfcm"
    clusters: int | None = Field(  # type: ignore[assignment]
        None, ge=1, le=255, description="The number of classes; mean shift's if left out."
    )
    start: Start = "mean_shift"
    max_iterations: MaxIterations = 100
    texture_weight: float = Field(1.0, ge=0, le=1e3, description="Texture's weight beside Lab.")
    bandwidth: float | None = Field(
        None, gt=0, description="Mean shift's radius in Lab units; half the spread if left out."
    )

    def bandwidth_for(self, survey: Survey) -> float:
        return self.bandwidth / LAB_RANGE if self.bandwidth else super().bandwidth_for(survey)

    def features(self, picture: Picture) -> Picture:
        return FeaturePicture.fused(picture, self.texture_weight)

    def points(self, tile: Tile, survey: Survey) -> Points:
        return SuppressedPoints(tile.own, tile.weight, self.m, _mean_loser)


def _mean_loser(_distances: Array, u: Array) -> Array:
    return np.asarray(np.maximum(1 - u.max(axis=0), 0) / max(len(u) - 1, 1))
