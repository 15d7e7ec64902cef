"""Marks that stay put in the picture while the product moves: dirt, or a continuous fault."""

from dataclasses import dataclass, field, replace

from inspector.detection.result import Box
from inspector.line.geometry import SLACK_SHARE, Span, is_same_place
from inspector.line.tracker import Sighting

LASTING_VIEWS = 5
"""In fields of view: a fault this long is continuous, and a mark unseen this long is gone."""


@dataclass
class Spot:
    number: int
    box: Box
    first_m: float
    last_m: float
    stationary: bool = False


@dataclass
class StationaryMarks:
    spots: list[Spot] = field(default_factory=list)
    count: int = 0

    def successor(self) -> "StationaryMarks":
        return replace(self, spots=[replace(each) for each in self.spots])

    def classify(self, sightings: list[Sighting], view: Span, tolerance_m: float) -> list[Sighting]:
        """One inspected frame's sightings, with those of stationary marks named so."""
        lasting, here = LASTING_VIEWS * view.length, view.start
        unseen, seen, classified = list(self.spots), [], []
        for sighting in sightings:
            if sighting.region is None:
                classified.append(sighting)
                continue
            box = sighting.region.box
            if spot := next((each for each in unseen if is_same_place(each.box, box)), None):
                unseen.remove(spot)
            else:
                self.count += 1
                spot = Spot(self.count, box, here, here)
            spot.last_m = here
            # A long defect fills frame after frame, and still is one defect.
            fills_view = sighting.along.length > (1 - 2 * SLACK_SHARE) * view.length
            needed = lasting if fills_view else sighting.along.length + 2 * tolerance_m
            spot.stationary |= abs(here - spot.first_m) > needed
            seen.append(spot)
            named = replace(sighting, kind="stationary_mark", run=f"mark {spot.number}")
            classified.append(named if spot.stationary else sighting)
        self.spots = seen + [
            spot for spot in unseen if spot.stationary and abs(here - spot.last_m) < lasting
        ]
        return classified
