"""The one way from a frame to a verdict: locate, flatten, cluster, outline, judge."""

import time
from dataclasses import dataclass, replace

import numpy as np

from algorithms import Algorithm
from inspector.detection import flatten
from inspector.detection.bulges import score_bulges
from inspector.detection.cable import find_cable
from inspector.detection.framing import CannotJudge, Framed, check_light, frame_of
from inspector.detection.marks import CUT_OFF, FAINTEST, score_marks
from inspector.detection.regions import find_regions
from inspector.detection.result import Image, Inspection, Verdict
from inspector.detection.settings import Limits, View
from inspector.detection.strip import Strip
from inspector.detection.suspects import Suspects, marked_suspects


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        began, self._last = self._last, time.perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0) + self._last - began


@dataclass(frozen=True)
class Detector:
    """Holds no state, so one serves any number of threads."""

    algorithm: Algorithm
    limits: Limits
    view: View

    def inspect(self, image: Image) -> Inspection:
        watch = Stopwatch()
        try:
            inspection = self._judge(image, watch)
        except CannotJudge as reason:
            inspection = Inspection.refused(str(reason))
        return replace(inspection, stage_seconds=watch.seconds)

    def warm_up(self) -> None:
        """Compile or load every kernel, so that no real frame waits for that."""
        cable = np.full((240, 640, 3), 40, np.uint8)
        cable[40:200] = 180
        cable[90:190, 300:560] = cable[40:52, 60:120] = 40
        replace(self, limits=Limits(), view=View()).inspect(cable)

    def _judge(self, image: Image, watch: Stopwatch) -> Inspection:
        framed = frame_of(image, self.view)
        strip = self._locate(framed)
        watch.lap("locate")
        surveyed = flatten.survey(strip)
        watch.lap("flatten")
        level = flatten.sound_level(surveyed, self.algorithm)
        watch.lap("cluster")
        model = flatten.sound_model(strip, surveyed, level)
        sensitivity = self.limits.sensitivity
        residual = model.residual(strip, CUT_OFF * FAINTEST / min(sensitivity, 1))
        watch.lap("flatten")

        marks = score_marks(residual, strip.rim, sensitivity)
        if marks.limit * sensitivity > 0.8 * CUT_OFF * FAINTEST:
            raise CannotJudge("too noisy or too textured to judge untaught")
        score, suspects = float(marks.scores.max()), []
        if score >= 1:
            suspects.append(marked_suspects(strip, model.residual(strip, 127), marks))
        if strip.cable:
            bulges = score_bulges(strip.cable, framed.ignored, sensitivity)
            score = max(score, float(np.abs(bulges.scores).max()))
            suspects += bulges.suspects() if score >= 1 else []
        inspection = Inspection(
            Verdict.PASS,
            score,
            product="cable" if strip.cable else "surface",
            diameter_px=round(strip.cable.diameter, 2) if strip.cable else None,
        )
        if suspects:
            inspection = self._outlined(inspection, Suspects.joined(suspects), framed, image)
        watch.lap("regions")
        return inspection

    def _locate(self, framed: Framed) -> Strip:
        cable = None if self.view.product == "surface" else find_cable(framed.pixels)
        if cable:
            strip = Strip.of_cable(cable, framed.ignored)
            check_light(strip.pixels[strip.rim : -strip.rim], backdrop=framed.pixels)
        else:
            strip = Strip(framed.pixels, framed.ignored)
            check_light(strip.pixels)
            if self.view.product == "cable":
                raise CannotJudge("no product in view: no cable with two edges crosses the frame")
        return strip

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
