"""Lumps and neck-downs: where the cable's diameter departs from its neighbourhood's."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.detection.cable import DUST_PX, Cable
from inspector.detection.result import Array
from inspector.detection.series import middle, running_median
from inspector.detection.suspects import Suspects

# Distance to both sides, and the change that counts over it, in diameters. A real, sound cable
# swells by 8% over two diameters, so only a quick change may be a small one.
LIMITS = ((0.25, 0.035), (0.5, 0.04), (1.0, 0.075))
OVERALL_LIMIT = 0.13
SMALLEST_PX = 2.2


@dataclass(frozen=True)
class Bulges:
    cable: Cable
    scores: Array
    """Per station, 1 being the limit; negative for a neck."""

    def suspects(self) -> list[Suspects]:
        diameters, spacing = self.cable.diameters, self.cable.axes.length / len(self.scores)
        reach = min(int(3 * self.cable.diameter / spacing), 100)
        padded = np.pad(diameters, reach, constant_values=self.cable.diameter)
        excess = diameters - running_median(padded, reach)[reach:-reach]
        left, found = self.scores.copy(), []
        while abs(left[peak := int(np.abs(left).argmax())]) >= 1:
            sign = np.sign(left[peak])
            if sign * excess[peak] > 0.5 * SMALLEST_PX:
                first, last = _run(sign * excess > 0.15 * sign * excess[peak], peak)
            else:
                first, last = _run(sign * left > 0.5, peak)
            foot = (last - first) // 6 + 2
            first, last = max(first - foot, 0), min(last + foot, len(left) - 1)
            found.append(_slivers(self.cable, first, last, float(left[peak])))
            left[first : last + 1] = 0
        return found


def score_bulges(cable: Cable, ignored: Array | None, sensitivity: float) -> Bulges:
    diameters, count = cable.diameters, len(cable.along)
    smallest = max(SMALLEST_PX, 7 * cable.jitter)
    doubt = 0.2 * max(cable.blur - 4, 0)  # A soft edge seems to move when its shading does.
    overall = max(OVERALL_LIMIT * cable.diameter, 2 * smallest) + doubt
    excess = diameters - cable.diameter
    scores = [excess / overall]
    for distance, change in LIMITS:
        lag = min(max(round(distance * cable.diameter * count / cable.axes.length), 2), count - 1)
        padded = np.pad(diameters, lag, "reflect")
        before, after = diameters - padded[:count], diameters - padded[2 * lag :]
        common = middle(np.array([before, after, np.zeros(count)]))
        # Near an end both sides are one stretch. If that is the bulge, this is no opposite one.
        for end in (slice(lag), slice(-lag, None)):
            common[end] *= common[end] * (excess[end] - common[end] / 3) > 0
        scores.append(common / (max(change * cable.diameter, smallest) + doubt))
    worst = np.array(scores)[np.abs(scores).argmax(axis=0), np.arange(count)]
    # The last stations have no neighbours on one side to tell dust from a lump.
    unsure = max(3, round(DUST_PX * count / cable.axes.length))
    worst[:unsure] = worst[-unsure:] = 0
    if ignored is not None:
        across = np.rint(cable.edges).astype(int).clip(0, cable.axes.breadth - 1)
        x, y = cable.axes.to_frame(cable.along, across)
        worst[np.convolve(ignored[y, x].any(axis=0), np.ones(5), "same") > 0] = 0
    return Bulges(cable, worst * sensitivity)


def _run(inside: Array, index: int) -> tuple[int, int]:
    gaps = np.flatnonzero(~inside)
    return int(gaps[gaps < index].max(initial=-1)) + 1, int(
        gaps[gaps > index].min(initial=len(inside))
    ) - 1


def _slivers(cable: Cable, first: int, last: int, score: float) -> Suspects:
    """The pixels between each edge and where it should have run."""
    axes, sign = cable.axes, np.sign(score)
    along = np.arange(cable.along[first], cable.along[last] + 1)
    edges = cable.edges_per_pixel[:, along]
    outward = np.array([[-1], [1]])
    ends = edges[:, [0, -1]]
    for end, cut_off in enumerate((first == 0, last == len(cable.along) - 1)):
        if cut_off:
            ends[:, end] = ends[:, end].mean() + outward[:, 0] * cable.diameter / 2
    sound = ends[:, :1] + np.diff(ends) * np.linspace(0, 1, len(along))
    moved = (sign * outward * (edges - sound)).max(axis=1)
    parts = []
    for side in np.flatnonzero(moved >= 0.35 * moved.max()):
        out, edge = outward[side, 0], edges[side]
        low = np.floor(np.minimum(edge, sound[side])) - 3
        across = low[:, None] + np.arange(int(np.abs(edge - sound[side]).max()) + 8)
        backdrop, jacket = (
            cv2.blur(axes.sections(along, edge + out * depth, 1, 1)[:, 0], (1, 15))[:, None]
            for depth in (4, -2.5)
        )
        step = jacket - backdrop
        x, y = axes.to_frame(
            np.broadcast_to(along[:, None], across.shape),
            across.astype(np.int64).clip(0, axes.breadth - 1),
        )
        covered = ((axes.frame[y, x] - backdrop) * step).sum(2) / ((step**2).sum(2) + 1)
        on_wrong_side = sign * out * (across - sound[side][:, None]) > 0
        likeness = np.where(on_wrong_side, covered if sign > 0 else 1 - covered, 0).clip(0, 1)
        between = on_wrong_side & (sign * out * (across - edge[:, None]) < 0)
        if not between.any():  # Even so, it was measured: the edge itself is reported.
            between = np.abs(across - edge[:, None]) <= 1
        contrast = np.broadcast_to(sign * step.mean(axis=2), across.shape)
        parts.append([column.ravel() for column in (x, y, likeness, contrast, between)])
    x, y, likeness, contrast, anchor = map(np.concatenate, zip(*parts, strict=True))
    group = np.zeros(len(x), np.int64)
    return Suspects(
        x, y, likeness, contrast, anchor, group, np.array([abs(score)]), np.array([sign])
    )
