"""One frame, located and flattened: what judging and teaching both start from."""

import time
from dataclasses import dataclass
from functools import cached_property

from algorithms import Algorithm
from inspector.detection import flatten
from inspector.detection.cable import find_cable
from inspector.detection.framing import CannotJudge, Framed, check_light
from inspector.detection.marks import CUT_OFF, FAINTEST, Marks, score_marks
from inspector.detection.result import Array
from inspector.detection.strip import Strip


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        began, self._last = self._last, time.perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0) + self._last - began


@dataclass
class Scene:
    framed: Framed
    strip: Strip
    surveyed: flatten.Survey
    level: Array

    @classmethod
    def of(cls, framed: Framed, product: str, algorithm: Algorithm, watch: Stopwatch) -> "Scene":
        strip = _locate(framed, product)
        watch.lap("locate")
        surveyed = flatten.survey(strip)
        watch.lap("flatten")
        level = flatten.sound_level(surveyed, algorithm)
        watch.lap("cluster")
        return cls(framed, strip, surveyed, level)

    @cached_property
    def model(self) -> flatten.Model:
        return flatten.sound_model(self.strip, self.surveyed, self.level)

    @cached_property
    def residual(self) -> Array:
        """At full contrast, which only a frame with something on it needs."""
        return self.model.residual(self.strip, 127)

    def marks(self, sensitivity: float, excused: Array | None = None) -> Marks:
        """What stands out from a plain surface, apart from the `excused` pixels."""
        residual = self.model.residual(self.strip, CUT_OFF * FAINTEST / min(sensitivity, 1))
        if excused is not None:
            residual[excused] = self.residual[excused] = flatten.ZERO
        marks = score_marks(residual, self.strip.rim, sensitivity)
        if marks.limit * sensitivity > 0.8 * CUT_OFF * FAINTEST:
            raise CannotJudge("too noisy or too textured to judge as a plain surface")
        return marks


def _locate(framed: Framed, product: str) -> Strip:
    cable = None if product == "surface" else find_cable(framed.pixels)
    if cable:
        strip = Strip.of_cable(cable, framed.ignored)
        check_light(strip.pixels[strip.rim : -strip.rim], backdrop=framed.pixels)
    else:
        strip = Strip(framed.pixels, framed.ignored)
        check_light(strip.pixels)
        if product == "cable":
            raise CannotJudge("no product in view: no cable with two edges crosses the frame")
    return strip
