"""What a variant or a start may need to know of the pixels as a whole."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from algorithms import rules, tiles
from algorithms.picture import Array, Picture
from algorithms.tiles import Tile

SAMPLE_SIZES = (4096, 32_768)


@dataclass
class Survey:
    """All of a picture's pixels, or a sample that stands for them."""

    picture: Picture
    sample_size: int | None = None

    def __post_init__(self) -> None:
        self._kept: dict[int, list[Tile]] = {}
        self._samples: dict[int, Survey] = {}
        self._measured: dict[Callable[[Survey], Array], Array] = {}

    def sample_sizes(self, reach: int) -> list[int]:
        """The samples that cost less than the picture, although they hold every neighbour too."""
        cost = max(4, (2 * reach + 1) ** 2 // 2)
        return [size for size in SAMPLE_SIZES if cost * size <= self.picture.size]

    def sample(self, size: int) -> "Survey":
        """This survey itself, if the picture is no larger."""
        if self.picture.size <= size:
            return self
        return self._samples.setdefault(size, Survey(self.picture, size))

    def measured(self, statistic: Callable[["Survey"], Array]) -> Array:
        """A variant's own statistic, worked out once for all tiles."""
        if statistic not in self._measured:
            self._measured[statistic] = statistic(self)
        return self._measured[statistic]

    def values(self) -> Array:
        """Channels x pixels."""
        parts = [tile.own for tile in self.tiles(0)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def tiles(self, reach: int) -> Iterable[Tile]:
        if self.sample_size is None and self.picture.size > 4 * tiles.BAND_PIXELS:
            return tiles.bands(self.picture, reach)  # Made afresh, to keep memory small.
        if reach not in self._kept:
            if self.sample_size is None:
                self._kept[reach] = list(tiles.bands(self.picture, reach))
            else:
                positions = tiles.spread_positions(self.picture.shape, self.sample_size)
                self._kept[reach] = [tiles.gather(self.picture, positions, reach)]
        return self._kept[reach]

    @cached_property
    def covariance(self) -> Array:
        """Between the channels, in working units, with divisor n."""
        picture = self.picture
        origin = ((picture.pixels[0, 0] - picture.low) / picture.span).astype(np.float32)
        channels = len(origin)
        moments, count = np.zeros((channels, channels + 1)), 0.0
        for tile in self.tiles(1):
            # About one of the pixels, so that float32 keeps a small spread.
            centred = (tile.own - origin[:, None]) * tile.weight
            moments += rules.weighted_sums(centred, centred).sum(axis=0)
            count += float(tile.weight.sum())
        mean = moments[:, -1] / count
        return moments[:, :-1] / count - np.outer(mean, mean)

    @property
    def variance(self) -> float:
        """Summed over the channels."""
        return float(np.trace(self.covariance))
