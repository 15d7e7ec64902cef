"""From an image to its classes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms import tiles
from algorithms.base import Algorithm
from algorithms.fitting import Fit, fit
from algorithms.picture import Array, Picture
from algorithms.points import Points
from algorithms.registry import DEFAULT, configure


@dataclass(frozen=True, eq=False)
class Segmentation:
    """It reads the image again for `memberships` and `objective`: leave that unchanged."""

    labels: Array
    """Height x width, uint8: each pixel's row in `centres`."""
    centres: Array
    """Clusters x channels, in the image's units; fewer rows if the image has fewer colours."""
    iterations: int
    converged: bool
    algorithm: Algorithm
    _fit: Fit = field(repr=False)

    def memberships(self) -> Array:
        """Height x width x clusters, float32; each pixel's sum to 1."""
        picture, reach = self._fit.survey.picture, self.algorithm.reach
        parts = (points.memberships(self._fit.centres) for points in self._bands())
        return np.concatenate(
            [np.moveaxis(tiles.unpadded(part, picture, reach), 0, -1) for part in parts]
        )

    def objective(self) -> float:
        """J = sum of u^m D, with the image normalised to [0, 1]."""
        return sum(points.objective(self._fit.centres) for points in self._bands())

    def _bands(self) -> Iterator[Points]:
        survey = self._fit.survey
        for tile in tiles.bands(survey.picture, self.algorithm.reach):
            yield self.algorithm.points(tile, survey)


def segment(
    image: ArrayLike,
    algorithm: str | Algorithm = DEFAULT,
    clusters: int | None = None,
    *,
    exact: bool = False,
    **parameters: Any,
) -> Segmentation:
    """Cluster the pixels of an RGB or grey image. Equal input gives equal output.

    `algorithm` is a name from `available()` or what `configure` returned; `clusters` (default 2)
    and `parameters` override its own. `exact` iterates over every pixel, to the full tolerance.
    """
    if clusters is not None:
        parameters["clusters"] = clusters
    if not isinstance(parameters.get("start", ""), str):
        start = np.asarray(parameters["start"], float)
        parameters["start"] = start.reshape(len(start), -1).tolist()
        parameters.setdefault("clusters", len(start))
    if isinstance(algorithm, str):
        algorithm = configure(algorithm, **parameters)
    elif parameters:
        algorithm = configure(**{**dict(algorithm), **parameters})
    picture = Picture.of(image, per_channel=algorithm.stretches_channels)
    found = fit(algorithm, picture, exact=exact)
    labels = algorithm.label(found.survey, found.centres)
    centres = picture.to_own_units(found.centres)
    return Segmentation(labels, centres, found.iterations, found.converged, algorithm, found)
