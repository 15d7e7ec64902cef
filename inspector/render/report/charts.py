"""The geometry of a reel's charts. Their size does not grow with the number of defects."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from inspector.line.record import CameraRecord, ReelRecord

WIDTH = 1000
TRACE_HEIGHT = 110
NARROWEST_BAR = 2


class Bar(NamedTuple):
    x: int
    width: int
    start_m: float
    end_m: float
    merged: int
    """How many stretches it stands for."""


@dataclass(frozen=True)
class Axis:
    """The reel's length. Offset cameras may see a little beyond either end."""

    start_m: float
    end_m: float

    @classmethod
    def of(cls, record: ReelRecord) -> "Axis":
        metres = [0.0, record.length_m]
        metres += [m for each in record.defects for m in (each.start_m, each.end_m)]
        metres += [m for each in record.missed for m in each.extent or ()]
        metres += [point.position_m for camera in record.cameras for point in camera.diameters]
        start_m, end_m = min(metres), max(metres)
        return cls(start_m, end_m if end_m > start_m else start_m + 1)

    def x(self, metres: float) -> float:
        return round(WIDTH * (metres - self.start_m) / (self.end_m - self.start_m), 1)

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.end_m - self.start_m) / 10
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        steps = range(math.ceil(self.start_m / step), math.floor(self.end_m / step) + 1)
        return [(self.x(n * step), f"{n * step:g} m") for n in steps]

    def bars(self, stretches: Iterable[tuple[float, float]]) -> list[Bar]:
        """Stretches that would touch in the picture become one bar."""
        bars: list[Bar] = []
        for start_m, end_m in sorted((min(ends), max(ends)) for ends in stretches):
            left = min(int(self.x(start_m)), WIDTH - NARROWEST_BAR)
            right = max(math.ceil(self.x(end_m)), left + NARROWEST_BAR)
            merged = 1
            if bars and left <= bars[-1].x + bars[-1].width:
                last = bars.pop()
                left, right = last.x, max(right, last.x + last.width)
                start_m, end_m, merged = last.start_m, max(end_m, last.end_m), last.merged + 1
            bars.append(Bar(left, right - left, start_m, end_m, merged))
        return bars


class Lane(NamedTuple):
    camera: CameraRecord
    bars: dict[str, list[Bar]]
    """By kind of defect, and under `missed` and `unknown`."""


class DefectMap(NamedTuple):
    axis: Axis
    lanes: list[Lane]

    @classmethod
    def of(cls, record: ReelRecord) -> "DefectMap":
        axis = Axis.of(record)
        return cls(axis, [_lane(record, camera, axis) for camera in record.cameras])


def _lane(record: ReelRecord, camera: CameraRecord, axis: Axis) -> Lane:
    stretches: dict[str, list[tuple[float, float]]] = {}
    for gap in record.missed:
        if gap.camera == camera.camera and (extent := gap.extent):
            stretches.setdefault("unknown" if gap.length_m is None else "missed", []).append(extent)
    for defect in record.defects:
        if defect.camera == camera.camera:
            stretches.setdefault(defect.kind, []).append((defect.start_m, defect.end_m))
    return Lane(camera, {kind: axis.bars(each) for kind, each in stretches.items()})


class Trace(NamedTuple):
    """One camera's diameters as SVG paths: marks, since a line would bridge what was missed."""

    camera: str
    ranges: str
    means: str
    levels: list[tuple[float, float]]
    """Height and millimetres, as are the limits."""
    limits: list[tuple[float, float]]

    @classmethod
    def of(cls, camera: CameraRecord, axis: Axis) -> "Trace":
        points = camera.diameters
        limits = [mm for mm in (camera.min_diameter_mm, camera.max_diameter_mm) if mm is not None]
        shown = limits + [mm for point in points for mm in (point.min_mm, point.max_mm)]
        margin = max((max(shown) - min(shown)) / 8, 0.02)
        low, high = min(shown) - margin, max(shown) + margin

        def y(mm: float) -> float:
            return round(TRACE_HEIGHT * (high - mm) / (high - low), 1)

        return cls(
            camera.camera,
            "".join(f"M{axis.x(p.position_m)} {y(p.min_mm)}V{y(p.max_mm)}" for p in points),
            "".join(f"M{axis.x(p.position_m)} {y(p.mean_mm)}h0" for p in points),
            [(y(mm), mm) for mm in (low, (low + high) / 2, high)],
            [(y(mm), mm) for mm in limits],
        )
