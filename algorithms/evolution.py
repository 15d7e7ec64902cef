"""Differential evolution (DE/rand/1/bin) over sets of centres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.picture import Array

STAGNATION = 5  # Generations without a better best.


@dataclass(frozen=True)
class Evolution:
    population: int = 10
    mutation: float = 0.6
    crossover: float = 0.5
    generations: int = 20

    def best(self, cost: Callable[[Array], float], first: Array, values: Array, seed: int) -> Array:
        """Centres that cost no more than `first`. Its rivals are drawn from `values`' columns."""
        rng, size = np.random.default_rng(seed), self.population
        drawn = values.T[rng.integers(values.shape[1], size=(size - 1, len(first)))]
        members = _ordered(np.concatenate([first[None], drawn]))
        costs = np.array([cost(member) for member in members])
        low, high = values.min(axis=1), values.max(axis=1)
        stagnant = 0
        for _ in range(self.generations):
            trials = _ordered(self._trials(members, rng).clip(low, high))
            trial_costs = np.array([cost(trial) for trial in trials])
            stagnant = 0 if trial_costs.min() < costs.min() else stagnant + 1
            fitter = trial_costs < costs
            members[fitter], costs[fitter] = trials[fitter], trial_costs[fitter]
            if stagnant == STAGNATION:
                break
        return np.asarray(members[costs.argmin()])

    def _trials(self, members: Array, rng: np.random.Generator) -> Array:
        size = len(members)
        genes = members.reshape(size, -1)
        # The diagonal sorts last, so no member is its own donor.
        base, plus, minus = genes[(rng.random((size, size)) + np.eye(size)).argsort()[:, :3].T]
        crossed = rng.random(genes.shape) < self.crossover
        crossed[np.arange(size), rng.integers(genes.shape[1], size=size)] = True
        mutants = base + self.mutation * (plus - minus)
        return np.where(crossed, mutants, genes).reshape(members.shape)


def _ordered(members: Array) -> Array:
    """Dark to light, so that crossing two members mixes like with like."""
    return np.take_along_axis(members, members.sum(axis=2).argsort()[:, :, None], axis=1)
