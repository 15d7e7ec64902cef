"""One frame up to its evidence: what judging and teaching both start from."""

import time
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from algorithms import Algorithm
from inspector.detection import appearance, quality, transport
from inspector.detection.appearance import Appearance
from inspector.detection.cable import Cable, find_cables
from inspector.detection.flatten import Reference, Sound, sound_product
from inspector.detection.framing import Framed
from inspector.detection.marks import CANDIDATE, FAINTEST, SIGMAS, SMEAR, Marks, find_marks
from inspector.detection.repetition import repetition_evidence
from inspector.detection.result import Array, CannotJudge
from inspector.detection.sampling import grey, stations
from inspector.detection.silhouette import find_silhouette, is_upright
from inspector.detection.strip import Strip

TOLERANCE = 4e-3  # A grey level: closer centres change no label.
MOST_ITERATIONS = 8
SHEEN = 0.16  # Of a band's width. Softer edges are taken for light when the product is guessed.
ALL_ALONG = 0.6  # Of the length: marks that never let up may be strands.
BETWEEN_BARS = 0.55  # Of the frame. A picture between bars takes more, and a cable less.

NO_PRODUCT = (
    "no product in view: no cable with two edges crosses the frame "
    '(for a product that fills it, set product = "surface")'
)


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        began, self._last = self._last, time.perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0) + self._last - began


@lru_cache(maxsize=32)
def two_classes(algorithm: Algorithm) -> Algorithm:
    """The configured algorithm as detection runs it."""
    tolerance, most = (
        max(algorithm.tolerance, TOLERANCE),
        min(algorithm.max_iterations, MOST_ITERATIONS),
    )
    return algorithm.model_copy(
        update={"clusters": 2, "tolerance": tolerance, "max_iterations": most}
    )


def locate(framed: Framed, product: str, algorithm: Algorithm, watch: Stopwatch) -> list[Strip]:
    """One strip for each cable, or one for the surface."""
    cables = _cable_strips(framed, product, algorithm, watch)
    if not cables and framed.uncut:
        uncut = _cable_strips(framed.uncut, product, algorithm, watch)
        cables = [each for each in uncut if each.rows < BETWEEN_BARS * len(each.framed.view)]
    # Blank rows hide nothing of a cable that lies along them and shows both its edges.
    if any(framed.lost) and (not cables or cables[0].framed.lost[not cables[0].framed.upright]):
        raise CannotJudge(transport.LOST)
    if cables:
        return cables
    if quality.is_dark(framed):
        raise CannotJudge(quality.TOO_DARK)
    if product == "cable":
        raise CannotJudge(quality.TOO_DARK if quality.is_drowned(framed) else NO_PRODUCT)
    return [Strip.of_surface(framed)]


def _cable_strips(
    framed: Framed, product: str, algorithm: Algorithm, watch: Stopwatch
) -> list[Strip]:
    if product != "surface":
        upright = is_upright(framed)
        # A stub may be wider than it is long. A guess does not look for one.
        for way in (upright, not upright)[: 1 + (product == "cable")]:
            facing = framed.facing(upright=way)
            silhouette = find_silhouette(facing, two_classes(algorithm))
            watch.lap("cluster")
            cables = [
                each
                for each in find_cables(silhouette)
                if product == "cable" or _is_plainly_cable(each)
            ]
            watch.lap("locate")
            if cables and not quality.is_dark(framed, shows_cable=True):
                strips = [Strip.of_cable(facing, cable) for cable in cables]
                # A guide rail in an ignored area is no second cable.
                return [
                    each for each in strips if each.hidden is None or not each.hidden.all()
                ] or strips
    return []


def _is_plainly_cable(cable: Cable) -> bool:
    return cable.blur < SHEEN * cable.diameter and float(cable.broken.mean()) < ALL_ALONG


@dataclass(frozen=True)
class Scene:
    strip: Strip
    sound: Sound
    marks: Marks

    @classmethod
    def of(
        cls, strip: Strip, reference: Reference | None, strictness: float, watch: Stopwatch
    ) -> "Scene":
        sound = sound_product(strip, reference)
        watch.lap("flatten")
        return cls(strip, sound, find_marks(strip, sound, strictness))

    @cached_property
    def grain(self) -> float:
        noise = np.hypot(self.marks.noise, 2 * SMEAR * self.strip.noise.salt)
        return float(np.sqrt(max(self.marks.variation**2 - noise**2, 0)))

    @property
    def is_rough(self) -> bool:
        """Whether texture, rather than noise, hides small marks."""
        return self.quality.noise > 1 and self.grain > self.marks.noise

    @cached_property
    def repetition(self) -> Array | None:
        """The evidence, if this is a cable that is not plain and repeats along its axis."""
        if self.strip.cable is None:
            return None
        marked = (self.marks.evidence.max(axis=0) >= CANDIDATE).mean() > ALL_ALONG
        grainy = SIGMAS * self.grain > FAINTEST * float(self.sound.unit.mean())
        return repetition_evidence(self.strip, self.sound.white) if marked or grainy else None

    @cached_property
    def appearance(self) -> Appearance:
        colours = self.sound.shown[stations(self.strip.rows, appearance.ROWS)]
        backdrop = grey(self.strip.cable.backdrop) if self.strip.cable else 0.0
        return Appearance(colours, backdrop, self.sound.white, self.grain)

    @cached_property
    def quality(self) -> quality.Quality:
        return quality.quality_of(self.strip, self.sound, self.marks)
