"""Good frames, and what they teach."""

from functools import cache

from inspector.config import Settings
from inspector.detection.taught.teaching import teach
from inspector.simulator import Look, sample
from tests.support.pictures import SIZE


@cache
def cable(seed):
    return sample(seed, size=SIZE, look=Look()).image


@cache
def recipe_bytes():
    good = [(str(seed), cable(seed)) for seed in range(10)]
    return teach(good, Settings().detector()).recipe.to_bytes()
