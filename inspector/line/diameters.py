"""A diameter trace whose size does not grow with the reel."""

from dataclasses import dataclass, field
from typing import NamedTuple

from inspector.line.record import DiameterPoint

MAX_BINS = 200


class _Bin(NamedTuple):
    least: float
    most: float
    total: float
    frames: int


@dataclass
class DiameterTrace:
    bin_m: float = 0.05
    bins: dict[int, _Bin] = field(default_factory=dict)

    def add(self, position_m: float, diameter_mm: float) -> None:
        self._merge(int(position_m // self.bin_m), _Bin(diameter_mm, diameter_mm, diameter_mm, 1))
        while len(self.bins) > MAX_BINS:
            narrow, self.bins, self.bin_m = self.bins, {}, 2 * self.bin_m
            for index, each in narrow.items():
                self._merge(index // 2, each)

    def points(self) -> tuple[DiameterPoint, ...]:
        return tuple(
            DiameterPoint(
                position_m=round((index + 0.5) * self.bin_m, 3),
                min_mm=each.least,
                mean_mm=round(each.total / each.frames, 3),
                max_mm=each.most,
            )
            for index, each in sorted(self.bins.items())
        )

    def _merge(self, index: int, new: _Bin) -> None:
        old = self.bins.get(index, new._replace(total=0.0, frames=0))
        self.bins[index] = _Bin(
            min(old.least, new.least),
            max(old.most, new.most),
            round(old.total + new.total, 3),
            old.frames + new.frames,
        )

    def split(self, cut_m: float, shift_m: float) -> "DiameterTrace":
        """Give up all from `cut_m` on, to a trace whose positions are `shift_m` less."""
        later = DiameterTrace(self.bin_m)
        for index in [index for index in self.bins if (index + 0.5) * self.bin_m >= cut_m]:
            later._merge(max(index - round(shift_m / self.bin_m), 0), self.bins.pop(index))
        return later
