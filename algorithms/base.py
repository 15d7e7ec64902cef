"""What every variant has in common: its settings, and the steps that it may replace."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from algorithms import fitting, tiles
from algorithms.evolution import Evolution
from algorithms.fitting import Fit
from algorithms.picture import Array, Picture
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile

# Named, so that a variant can change a default and keep the limits and the description.
Start = Annotated[
    Literal["histogram", "random", "mean_shift", "differential_evolution"]
    | tuple[tuple[float, ...], ...],
    Field(description="Where the centres begin, or the centres in the image's units."),
]
Tolerance = Annotated[
    float, Field(gt=0, description="Stop when no centre moves this share of the range.")
]
MaxIterations = Annotated[int, Field(ge=0, le=100_000, description="Stop here at the latest.")]
Alpha = Annotated[float, Field(ge=0, le=1e6, description="The weight of the neighbourhood.")]
Radius = Annotated[int, Field(ge=1, le=7, description="The window's radius; 1 is 3x3.")]


class Algorithm(BaseModel):
    """The fields are the parameters, in Python and in the settings file alike."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str
    clusters: int = Field(2, ge=1, le=255, description="The number of classes.")
    m: float = Field(2.0, gt=1, le=20, description="The fuzzifier; larger is softer.")
    start: Start = "histogram"
    seed: int = Field(0, ge=0, description="For the random and evolutionary starts.")
    tolerance: Tolerance = 1e-5
    max_iterations: MaxIterations = 300

    stretches_channels: ClassVar[bool] = False
    """Whether each channel is normalised to [0, 1] by itself."""
    disagreement: ClassVar[float] = 0.01
    """The share of labels that fitting on a sample may cost."""
    starts_from_fcm: ClassVar[bool] = False
    """Whether plain FCM runs first, unless centres are given."""

    @property
    def reach(self) -> int:
        """The radius of the neighbourhood that `points` reads."""
        return 0

    @property
    def evolution(self) -> Evolution:
        return Evolution()

    def tolerance_for(self, *, exact: bool) -> float:
        return self.tolerance if exact else max(self.tolerance, self.disagreement / 200)

    def bandwidth_for(self, survey: Survey) -> float:
        """The radius of mean shift, in working units."""
        return 0.5 * float(np.sqrt(max(survey.variance, 1e-12)))

    def features(self, picture: Picture) -> Picture:
        """The space to cluster in."""
        return picture

    def points(self, tile: Tile, survey: Survey) -> Points:
        return Points(tile.own, tile.weight, self.m)

    def fit(self, begun: Fit, *, exact: bool) -> Fit:
        return fitting.fit(self, begun, exact=exact)

    def bands(self, found: Fit) -> Iterator[Points]:
        """Every pixel, from top to bottom."""
        if found.whole is not None:
            return iter([found.whole])
        survey = found.survey
        return (self.points(tile, survey) for tile in tiles.bands(survey.picture, self.reach))

    def label(self, found: Fit) -> Array:
        """Every pixel's class."""
        parts = (points.labels(found.centres) for points in self.bands(found))
        return np.concatenate(
            [tiles.unpadded(part, found.survey.picture, self.reach) for part in parts]
        )
