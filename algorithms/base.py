"""What every variant has in common: its settings, and the steps that it may replace."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from algorithms import tiles
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile


class Algorithm(BaseModel):
    """The fields are the parameters, in Python and in the settings file alike."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str
    clusters: int = Field(2, ge=1, le=255, description="The number of classes.")
    m: float = Field(2.0, gt=1, le=20, description="The fuzzifier; larger is softer.")
    start: Literal["histogram"] | tuple[tuple[float, ...], ...] = Field(
        "histogram", description="Where the centres begin, or the centres in the image's units."
    )
    tolerance: float = Field(
        1e-6, gt=0, description="Stop when no centre moves this share of the range."
    )
    max_iterations: int = Field(300, ge=0, le=100_000, description="Stop here at the latest.")

    stretches_channels: ClassVar[bool] = False
    """Whether each channel is normalised to [0, 1] by itself."""
    disagreement: ClassVar[float] = 0.01
    """The share of labels that fitting on a sample may cost."""

    @property
    def reach(self) -> int:
        """The radius of the neighbourhood that `points` reads."""
        return 0

    def points(self, tile: Tile, survey: Survey) -> Points:
        return Points(tile.own, tile.weight, self.m)

    def label(self, survey: Survey, centres: Array) -> Array:
        """Every pixel's class."""
        picture = survey.picture
        return np.concatenate(
            [
                tiles.unpadded(self.points(tile, survey).labels(centres), picture, self.reach)
                for tile in tiles.bands(picture, self.reach)
            ]
        )
