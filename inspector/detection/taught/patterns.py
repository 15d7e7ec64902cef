"""Print, a twisting stripe, water: marks that the good frames show too.

A cell is excused if its crest has a colour that was taught, and a shape more like the taught marks
than like made-up defects. The limit is raised nowhere.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import model_validator

from algorithms import kernel
from inspector.detection.marks import CANDIDATE, FAINTEST
from inspector.detection.regions import ZERO, candidates_of, residual_round
from inspector.detection.result import Array
from inspector.detection.scene import Scene
from inspector.detection.strip import CELL
from inspector.detection.taught import crests
from inspector.detection.taught.crests import BODY, CORE, PLACE, TRAITS
from inspector.detection.taught.network import Network, train
from inspector.detection.taught.painting import painted
from inspector.detection.taught.stored import Numbers, Stored, require

TOLERANCE = 0.35  # Of a crest's own contrast, and of its body and its place.
DOUBT = -1.0  # Log odds. A frame has hundreds of sound cells, so a doubtful one is excused.
SURE = 4.0  # No cell has more say than this over its neighbours.
OVERLAPPING = 0.2  # Of the teaching frames.
FACE = 0.8  # Of the diameter.
HARDEST = 16  # One in so many.
CRESTS_A_FRAME = 400
CELLS_A_DEFECT = 6
MOST_CRESTS = 8000


class Patterns(Stored):
    least: Numbers
    most: Numbers
    """A crest is known if all its traits lie between one row of `least` and that of `most`."""
    network: Network | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(
            self.least.shape == self.most.shape and self.least.shape[1:] == (TRAITS,), "patterns"
        )
        require(
            not self.network or len(self.network.hidden) == _inputs(self.least).shape[1] + 1,
            "network",
        )
        return self

    def excused(self, scene: Scene, seeds: Array, gain: float) -> Array:
        """Which of the cells `seeds` are known. `gain` is the light's since teaching."""
        traits = crests.traits_of(scene, *crests.surroundings(scene, seeds, gain))
        odds = (
            (self.network.log_odds(_inputs(traits)) - DOUBT).clip(-SURE, SURE)
            if self.network
            else SURE
        )
        votes = np.zeros(seeds.shape, np.float32)
        votes[seeds] = np.where(_known(traits, self.least, self.most), odds, -SURE)
        # An odd corner of a letter or of a drop is outvoted by the cells round it.
        return np.asarray(seeds & (cv2.GaussianBlur(votes, (3, 3), 0) > 0))


class Examples(NamedTuple):
    """The traits of one good frame's marks, and of defects painted beside them."""

    marks: Array
    defects: Array


def examples_of(scene: Scene, gain: float, rng: Generator) -> Examples:
    seeds = scene.marks.evidence >= CANDIDATE
    found = candidates_of(np.ones_like(seeds))
    residual = residual_round(scene, found, crests.CONTRAST / gain)
    # Drops run together, more rarely than teaching shows it. Print, which fills rows, does not.
    if rng.random() < OVERLAPPING and seeds.any(axis=0).mean() < OVERLAPPING:
        apart = rng.uniform(2 * CELL, 3 * CELL) * np.exp(2j * np.pi * rng.random())
        shift = round(apart.imag), round(apart.real)
        residual = cv2.addWeighted(residual, 1, np.roll(residual, shift, (0, 1)), 1, -ZERO)
    limit = crests.CONTRAST * FAINTEST * float(scene.sound.unit.mean()) / gain
    spoilt, mask = painted(
        rng,
        residual,
        CELL * np.argwhere(seeds)[:, ::-1],
        np.median(scene.sound.profile / gain, 0).clip(0, 255),
        max(limit, crests.CONTRAST * CELL * scene.marks.variation / gain),
    )
    covered = cv2.resize(mask.astype(np.float32), seeds.shape[::-1], interpolation=cv2.INTER_AREA)
    clear = (covered > 1 / CELL) & ~seeds
    # Of a large defect only a few cells, or it would drown the small ones.
    _, defect, sizes, _ = cv2.connectedComponentsWithStats(clear.view(np.uint8))
    luck = rng.random(seeds.shape)
    chosen = (
        seeds & (luck * seeds.sum() < CRESTS_A_FRAME),
        clear & (luck * sizes[:, -1].take(np.asarray(defect, int)) < CELLS_A_DEFECT),
    )
    marks, defects = (
        crests.traits_of(scene, picture, found._replace(seeds=cells))
        for picture, cells in zip((residual, spoilt), chosen, strict=True)
    )
    # At the rim anything is squeezed into a line or a speck, and the taught marks are likelier.
    on_face = np.abs(defects[:, PLACE] - 0.5) < FACE / 2 if scene.strip.cable else slice(None)
    return Examples(marks, defects[on_face])


def recurring(frames: list[Examples], fewest: int) -> list[Examples]:
    """With only those marks whose like is in `fewest` frames."""
    traits, sizes = np.vstack([each.marks for each in frames]), [len(each.marks) for each in frames]
    shared = _recurring(
        traits, np.repeat(np.arange(len(frames)), sizes), *_ranges(traits, 0.5), fewest
    )
    parts = np.split(shared, np.cumsum(sizes)[:-1])
    return [each._replace(marks=each.marks[part]) for each, part in zip(frames, parts, strict=True)]


def learn_patterns(frames: list[Examples], rng: Generator) -> Patterns | None:
    marks, defects = (rng.permutation(np.vstack(each)) for each in zip(*frames, strict=True))
    if not len(marks):
        return None
    least, most = _ranges(marks[_distinct(marks, *_ranges(marks, 0.5))], 1)
    network = None
    if len(defects):
        sound, spoilt = _inputs(marks), _inputs(defects[:MOST_CRESTS])
        # One sound cell in thousands makes a false alarm, so the hardest are shown again.
        odds = train(sound[:MOST_CRESTS], spoilt).log_odds(sound)
        hardest = sound[np.argsort(odds)[: min(len(sound), MOST_CRESTS) // HARDEST]]
        network = train(np.vstack([sound[:MOST_CRESTS], hardest]), spoilt)
    return Patterns(least=least.round(2), most=most.round(2), network=network)


def _contrast(traits: Array) -> Array:
    return np.asarray(np.sqrt((traits[:, :CORE] ** 2).mean(axis=1, keepdims=True)) + 1)


def _inputs(traits: Array) -> Array:
    contrast = _contrast(traits)
    rim = np.abs(traits[:, PLACE, None] - 0.5)
    return np.hstack([traits[:, :CORE] / contrast, np.log(contrast), traits[:, CORE:], rim])


def _ranges(traits: Array, share: float) -> tuple[Array, Array]:
    tolerance = np.full_like(traits, 2)
    tolerance[:, :CORE] = share * TOLERANCE * _contrast(traits)
    tolerance[:, [BODY, PLACE]] = share * TOLERANCE
    return traits - tolerance, traits + tolerance


@kernel
def _is_between(traits: Array, least: Array, most: Array) -> bool:
    inside = True
    for j in range(TRAITS):
        inside &= (least[j] <= traits[j]) & (traits[j] <= most[j])
    return inside


@kernel
def _known(traits: Array, least: Array, most: Array) -> Array:
    known = np.zeros(len(traits), np.bool_)
    for n in range(len(traits)):
        for row in range(len(least)):
            if _is_between(traits[n], least[row], most[row]):
                known[n] = True
                break
    return known


@kernel
def _recurring(traits: Array, frames: Array, least: Array, most: Array, fewest: int) -> Array:
    shared = np.zeros(len(traits), np.bool_)
    for n in range(len(traits)):
        seen, last = 0, -1
        for other in range(len(traits)):
            if frames[other] != last and _is_between(traits[other], least[n], most[n]):
                seen, last = seen + 1, frames[other]
                if seen == fewest:
                    shared[n] = True
                    break
    return shared


@kernel
def _distinct(traits: Array, least: Array, most: Array) -> Array:
    kept, count = np.empty(len(traits), np.int64), 0
    for n in range(len(traits)):
        for other in kept[:count]:
            if _is_between(traits[n], least[other], most[other]):
                break
        else:
            kept[count], count = n, count + 1
    return kept[:count]
