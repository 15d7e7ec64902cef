"""Spatial FCM: the memberships round a pixel vote on its own.

Chuang et al., "Fuzzy c-means clustering with spatial information for image segmentation" (2006).
After FCM's membership update, with h the sum of u over the window:

    u <- u^p h^q, normalised
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from algorithms import filters, rules
from algorithms.base import Algorithm, Radius
from algorithms.picture import Array
from algorithms.points import Points
from algorithms.survey import Survey
from algorithms.tiles import Tile


@dataclass
class VotingPoints(Points):
    tile: Tile
    p: float
    q: float

    def memberships(self, centres: Array) -> Array:
        around = rules.membership_rule(rules.squared_distances(self.tile.values, centres), self.m)
        around *= self.tile.inside
        own = around[:, self.tile.points]
        u = own**self.p * (own + self.votes(around)) ** self.q
        rules.normalise(u)
        return np.asarray(u)

    def labels(self, centres: Array) -> Array:
        return rules.least(-self.memberships(centres))

    def votes(self, around: Array) -> Array:
        """The neighbours' part of h."""
        return filters.neighbour_sums(self.tile, around)


class SpatialFcm(Algorithm):
    """Evens out the labels, and leaves the colours unfiltered."""

    name: Literal["spatial_fcm"] = "spatial_fcm"
    radius: Radius = 2
    p: float = Field(1.0, ge=0, le=5, description="The exponent of a pixel's own membership.")
    q: float = Field(1.0, ge=0, le=5, description="The exponent of its window's.")

    @property
    def reach(self) -> int:
        return self.radius

    def points(self, tile: Tile, survey: Survey) -> Points:
        return VotingPoints(tile.own, tile.weight, self.m, tile, self.p, self.q)
