"""The words and the metre count printed along a cable."""

from dataclasses import dataclass

import numpy as np

from inspector.simulator.look import Floats, Look
from inspector.simulator.stencils import lettering

FRAMES_PER_LEGEND = 5
_SPACE_PX = 20
"""Room for the largest pinhole between two words."""


@dataclass(frozen=True)
class Legend:
    start: int
    opacity: Floats
    spaces: tuple[int, ...]
    """The middle of each space between words, from `start`."""


def print_legend(look: Look, metres: int, frame_length: int) -> Legend:
    """The look's legend, starting at 0 along the cable."""
    words = [*(look.legend or "").split(), f"{metres:05d}m"]
    height = max(8, round(min(0.22 * look.diameter_px, frame_length / 32)))
    space = max(_SPACE_PX, height)
    pieces = [np.pad(lettering(word, height), ((0, 0), (0, space))) for word in words]
    ends = np.cumsum([piece.shape[1] for piece in pieces])
    return Legend(0, np.hstack(pieces), tuple(int(end) - space // 2 for end in ends[:-1]))
