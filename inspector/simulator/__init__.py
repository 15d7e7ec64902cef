"""Seeded pictures of cables and plain surfaces whose defects are known to the pixel."""

from inspector.simulator.flaws import DEFECTS, SURFACE_DEFECTS
from inspector.simulator.look import Look
from inspector.simulator.reel import PlantedDefect, Reel
from inspector.simulator.render import Defect, Sample
from inspector.simulator.still import sample

__all__ = [
    "DEFECTS",
    "SURFACE_DEFECTS",
    "Defect",
    "Look",
    "PlantedDefect",
    "Reel",
    "Sample",
    "sample",
]
