"""From an image to its classes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms import starts, tiles
from algorithms.base import Algorithm
from algorithms.fitting import Fit
from algorithms.picture import Array, Picture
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
        parts = (
            points.memberships(self._fit.centres) for points in self.algorithm.bands(self._fit)
        )
        return np.concatenate(
            [np.moveaxis(tiles.unpadded(part, picture, reach), 0, -1) for part in parts]
        )

    def objective(self) -> float:
        """J = sum of u^m D, with the image normalised to [0, 1]."""
        bands = self.algorithm.bands(self._fit)
        return sum(points.objective(self._fit.centres) for points in bands)


def segment(
    image: ArrayLike,
    algorithm: str | Algorithm = DEFAULT,
    clusters: int | None = None,
    *,
    exact: bool = False,
    **parameters: Any,
) -> Segmentation:
    """Cluster the pixels of an RGB or grey image. Equal input gives equal output.

    `algorithm` is a name from `available()` or what `configure` returned; `clusters`
    and `parameters` override its own. `exact` iterates over every pixel, to the full tolerance.
    """
    if clusters is not None:
        parameters["clusters"] = clusters
    if not isinstance(parameters.get("start", ""), str):
        start = np.atleast_1d(np.asarray(parameters["start"], float))
        parameters["start"] = start.reshape(len(start), -1).tolist()
        parameters.setdefault("clusters", len(start))
    if isinstance(algorithm, str):
        algorithm = configure(algorithm, **parameters)
    elif parameters:
        algorithm = configure(**{**dict(algorithm), **parameters})
    picture = algorithm.features(Picture.of(image, per_channel=algorithm.stretches_channels))
    found = algorithm.fit(starts.begin(algorithm, picture), exact=exact)
    labels = algorithm.label(found)
    centres = picture.to_own_units(found.centres)
    return Segmentation(labels, centres, found.iterations, found.converged, algorithm, found)


def warm_up(algorithm: Algorithm) -> None:
    """Compile or load the kernels for 8-bit grey pictures, of which large ones need their own."""
    for side in (16, 320):
        picture = np.zeros((side, side), np.uint8)
        picture[: side // 2] = picture[-2, -2] = 255
        segment(picture, algorithm)
