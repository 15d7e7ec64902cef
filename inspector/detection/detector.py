"""The one way from a frame to a verdict: locate, flatten, cluster, outline, judge."""

from dataclasses import dataclass, replace

import numpy as np

from algorithms import Algorithm, warm_up
from inspector.detection.bulges import score_bulges
from inspector.detection.framing import CannotJudge, Framed, frame_of
from inspector.detection.regions import find_regions
from inspector.detection.result import Image, Inspection, Verdict
from inspector.detection.scene import Scene, Stopwatch
from inspector.detection.score_map import frame_scores
from inspector.detection.settings import Limits, View
from inspector.detection.suspects import Suspects, marked_suspects
from inspector.detection.taught.recipe import Recipe


@dataclass(frozen=True)
class Detector:
    """Holds no state, so one serves any number of threads."""

    algorithm: Algorithm
    limits: Limits
    view: View
    recipe: Recipe | None = None

    def inspect(self, image: Image, *, score_map: bool = False) -> Inspection:
        watch = Stopwatch()
        try:
            inspection = self._judge(image, watch, score_map)
        except CannotJudge as reason:
            inspection = Inspection.refused(str(reason))
        return replace(inspection, stage_seconds=watch.seconds)

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no real frame waits for that."""
        warm_up(self.algorithm)
        cable = np.full((240, 640, 3), 40, np.uint8)
        cable[40:200] = 180
        cable[90:190, 300:560] = cable[40:52, 60:120] = 40
        for recipe in (None, self.recipe) if self.recipe else (None,):
            Detector(self.algorithm, Limits(), View(), recipe).inspect(cable)

    def _judge(self, image: Image, watch: Stopwatch, score_map: bool) -> Inspection:
        recipe, sensitivity = self.recipe, self.limits.sensitivity
        framed = frame_of(image, self.view)
        product = recipe.product if recipe else self.view.product
        if self.view.product not in ("auto", product):
            raise CannotJudge(
                f"the recipe is for a {product}, the camera for a {self.view.product}"
            )
        scene = Scene.of(framed, product, self.algorithm, watch)
        marks = recipe.marks(scene, sensitivity) if recipe else scene.marks(sensitivity)
        watch.lap("score")

        score, suspects, cable = float(marks.scores.max()), [], scene.strip.cable
        if score >= 1:
            suspects.append(marked_suspects(scene.strip, scene.residual, marks))
        if cable:
            leniency = recipe.outline_limit if recipe else 1
            bulges = score_bulges(cable, framed.ignored, sensitivity / leniency)
            score = max(score, float(np.abs(bulges.scores).max()))
            suspects += bulges.suspects() if score >= 1 else []
        inspection = Inspection(
            Verdict.PASS,
            score,
            product="cable" if cable else "surface",
            diameter_px=round(cable.diameter, 2) if cable else None,
        )
        if suspects:
            inspection = self._outlined(inspection, Suspects.joined(suspects), framed, image)
        watch.lap("regions")
        if score_map:
            return replace(inspection, score_map=frame_scores(scene, marks, inspection, image))
        return inspection

    def _outlined(
        self, passing: Inspection, suspects: Suspects, framed: Framed, image: Image
    ) -> Inspection:
        found = find_regions(suspects, self.algorithm, self.limits.min_defect_px, framed.origin)
        if not found.count:
            return replace(passing, score=found.score)
        mask = np.zeros(image.shape[:2], np.uint8)
        mask[found.y, found.x] = 255
        return replace(
            passing,
            verdict=Verdict.DEFECT,
            score=found.score,
            regions=found.regions,
            region_count=found.count,
            mask=mask,
        )
