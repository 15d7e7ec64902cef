"""A tile made ready for iteration. Plain FCM as it stands; variants override one step."""

from dataclasses import dataclass

from algorithms import rules
from algorithms.picture import Array


@dataclass
class Points:
    x: Array
    """Features x points."""
    weight: Array
    m: float

    def dissimilarity(self, centres: Array) -> Array:
        return rules.squared_distances(self.x, centres)

    def memberships(self, centres: Array) -> Array:
        return rules.membership_rule(self.dissimilarity(centres), self.m)

    def labels(self, centres: Array) -> Array:
        return rules.least(self.dissimilarity(centres))

    def sums(self, centres: Array) -> Array:
        """What `rules.centres_from` needs to take the next step."""
        return rules.weighted_sums(self._fuzzified(self.memberships(centres)), self.x)

    def objective(self, centres: Array) -> float:
        return self._cost(self.memberships(centres), self.dissimilarity(centres))

    def least_objective(self, centres: Array) -> float:
        """J under the plain membership rule, which is the lowest that these centres allow."""
        dissimilarity = self.dissimilarity(centres)
        return self._cost(rules.membership_rule(dissimilarity, self.m), dissimilarity)

    def _cost(self, u: Array, dissimilarity: Array) -> float:
        return float((self._fuzzified(u) * dissimilarity).sum(dtype=float))

    def _fuzzified(self, u: Array) -> Array:
        return rules.fuzzified(u, self.m, self.weight)
