"""The one way from a frame to a verdict, taught or not."""

from dataclasses import dataclass, replace

import numpy as np

from algorithms import Algorithm, warm_up
from inspector.detection import quality
from inspector.detection.findings import Findings, measure
from inspector.detection.framing import frame_of
from inspector.detection.marks import CANDIDATE
from inspector.detection.outline import outline_faults
from inspector.detection.regions import draw_regions, texture_seeds
from inspector.detection.result import (
    Array,
    CannotJudge,
    DiameterLimits,
    Image,
    Inspection,
    Verdict,
)
from inspector.detection.sampling import coarse_cells
from inspector.detection.scene import Scene, Stopwatch, locate, two_classes
from inspector.detection.score_map import frame_scores
from inspector.detection.settings import Limits, View
from inspector.detection.strip import Strip
from inspector.detection.taught.recipe import Recipe

SCALLOPED = 1.5  # Untaught, a stranded outline needs so much more room.
NO_LIMITS = DiameterLimits()
JUST_PASSING = 0.999
BEYOND_DOUBT = 2.0  # A defect of this score stands even in a frame too poor to pass.


@dataclass(frozen=True)
class Judgement:
    """Of one cable, or of the surface."""

    scene: Scene
    findings: list[Findings]
    evidence: Array
    """Per cell of the strip."""
    score: float
    """The highest of all that did not become a finding."""
    blindness: str | None
    """Why it cannot pass."""


@dataclass(frozen=True)
class Detector:
    """Holds no state, so one serves any number of threads."""

    algorithm: Algorithm
    limits: Limits
    view: View
    recipe: Recipe | None = None
    diameter: DiameterLimits = NO_LIMITS

    def inspect(self, image: Image, *, score_map: bool = False) -> Inspection:
        watch = Stopwatch()
        try:
            strips = locate(frame_of(image, self.view), self._product(), self.algorithm, watch)
            judgements = [self.judge(strip, watch) for strip in strips]
        except CannotJudge as reason:
            return replace(Inspection.refused(str(reason)), stage_seconds=watch.seconds)
        inspection = replace(
            self._verdict(judgements, image.shape[:2]).held_to(self.diameter),
            stage_seconds=watch.seconds,
        )
        watch.lap("regions")
        if score_map and inspection.score is not None:
            parts = [(each.scene.strip, each.evidence) for each in judgements]
            return replace(inspection, score_map=frame_scores(parts, inspection, image))
        return inspection

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no real frame waits for that."""
        warm_up(two_classes(self.algorithm))
        cable = np.full((240, 640, 3), 40, np.uint8)
        cable[70:170] = 180
        stranded = np.where(np.arange(640)[:, None] % 40 < 15, cable // 2 + 20, cable)
        cable[110:130, 300:320] = cable[70:78, 60:120] = 40
        noise = np.random.default_rng(0).integers(0, 4, (240, 640, 1), np.uint8)
        view = View(product="auto", ignore=((0, 0, 9, 9),) if self.view.ignore else ())
        for recipe in (None, self.recipe) if self.recipe else (None,):
            detector = Detector(self.algorithm, Limits(), view, recipe)
            for image in (cable + noise, stranded + noise, (cable + noise)[80:160]):
                detector.inspect(image)
                detector.inspect(image.swapaxes(0, 1).copy())
                detector.inspect(image[..., 0].copy())

    def judge(self, strip: Strip, watch: Stopwatch) -> Judgement:
        recipe, sensitivity = self.recipe, self.limits.sensitivity
        scene = Scene.of(strip, recipe.reference if recipe else None, sensitivity, watch)
        findings, evidence, score = self.surface_faults(scene, watch)
        blindness = self._blindness(scene)
        if strip.cable and blindness != quality.TOO_NOISY:  # Such noise leads an edge astray.
            strictness = sensitivity / (
                recipe.outline_limit if recipe else 1 if scene.repetition is None else SCALLOPED
            )
            faults, worst = outline_faults(strip, scene.sound, strictness)
            findings += faults
            if not (recipe and recipe.texture):  # Short of a fault, a ragged outline says little.
                score = max(score, worst)
        if recipe:
            findings += recipe.changes(scene, sensitivity)
        return Judgement(scene, findings, evidence, score, blindness)

    def surface_faults(self, scene: Scene, watch: Stopwatch) -> tuple[list[Findings], Array, float]:
        """The regions, the evidence for each cell, and the highest score outside the regions."""
        recipe, sensitivity = self.recipe, self.limits.sensitivity
        texture = fine = None if recipe else scene.repetition
        if recipe and recipe.texture:
            texture, fine = recipe.texture.evidence(scene.strip)
        weight = sensitivity * (recipe.marks_weight if recipe else texture is None)
        evidence = scene.marks.evidence * np.float32(weight)
        seeds, excused = evidence >= CANDIDATE, None
        if recipe and recipe.patterns and seeds.any():
            excused = recipe.patterns.excused(scene, seeds, recipe.gain(scene))
            seeds &= ~excused
            evidence[excused] = 0
        score = min(float(evidence.max()), CANDIDATE)
        if texture is not None and fine is not None:
            texture = texture * np.float32(sensitivity)
            score, evidence = max(score, float(texture.max())), np.maximum(evidence, texture)
            seeds |= texture_seeds(texture, fine * np.float32(sensitivity))
        watch.lap("score")
        if not seeds.any():
            return [], evidence, score
        regions = draw_regions(scene, seeds, excused, texture, weight, two_classes(self.algorithm))
        return [regions], evidence, score

    def _product(self) -> str:
        named = self.view.product
        if self.recipe is None:
            return named or "cable"
        if named not in (None, "auto", self.recipe.product):
            raise CannotJudge(
                f"the recipe is for a {self.recipe.product}, the camera for a {named}"
            )
        return self.recipe.product

    def _blindness(self, scene: Scene) -> str | None:
        if problem := quality.optical_problem(scene.strip, scene.sound):
            return problem
        if self.recipe:
            return self.recipe.blindness(scene)
        if scene.repetition is not None:
            return None
        if scene.is_rough:
            return quality.TOO_ROUGH
        return quality.noise_problem(scene.quality, 1)

    def _verdict(self, judgements: list[Judgement], shape: tuple[int, ...]) -> Inspection:
        seen = self._described([each.scene for each in judgements])
        parts = [part for each in judgements for part in each.findings]
        found = measure(Findings.joined(parts), self.limits.min_defect_px) if parts else None
        score = max(
            min(max(each.score for each in judgements), JUST_PASSING), found.score if found else 0
        )
        blindness = next((each.blindness for each in judgements if each.blindness), None)
        if self.recipe and (count := len(seen.diameters_px)) < self.recipe.cables:
            blindness = (
                f"a cable is missing: {count} in view, and the recipe has {self.recipe.cables}"
            )
        if blindness and score < BEYOND_DOUBT:
            # Sudden roughness is a change of finish, which the daemon can tell.
            appearances = seen.appearances if blindness == quality.TOO_ROUGH else ()
            return replace(
                seen,
                reason=blindness,
                product=None,
                diameter_px=None,
                diameters_px=(),
                appearances=appearances,
            )
        if not found or not found.count:
            return replace(seen, verdict=Verdict.PASS, score=score)
        mask = np.zeros(shape, np.uint8)
        mask[found.y, found.x] = 255
        return replace(
            seen,
            verdict=Verdict.DEFECT,
            score=score,
            regions=found.regions,
            region_count=found.count,
            mask=mask,
        )

    def _described(self, scenes: list[Scene]) -> Inspection:
        """With its measures, and no verdict yet."""
        diameters = tuple(
            round(each.strip.cable.diameter, 2) for each in scenes if each.strip.cable
        )
        brightness, sharpness, _ = scenes[0].quality
        (left, top, *_), (*_, right, bottom) = scenes[0].strip.corners(), scenes[-1].strip.corners()
        return Inspection(
            Verdict.NOT_INSPECTED,
            product="cable" if diameters else "surface",
            diameter_px=max(diameters, default=None),
            diameters_px=diameters,
            brightness=round(brightness, 3),
            sharpness=sharpness and round(sharpness, 3),
            appearances=()
            if self.recipe and self.recipe.usual
            else tuple(each.appearance for each in scenes),
            area=scenes[0].strip.framed.area,
            pattern=coarse_cells(scenes[0].strip.grey[scenes[0].strip.face]),
            extent=(left, top, right - left + 1, bottom - top + 1),
        )
