"""Adding scored files up to a set's figures."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from inspector.detection.result import Verdict
from inspector.offline.evaluation.ranking import BINS, auroc, auroc_of_histograms, best_catch_rate
from inspector.offline.evaluation.scoring import ScoredFile, ScoredFrame


class Kind(BaseModel):
    frames: int
    caught: int


class Figures(BaseModel):
    """What `evaluate --json` prints. A figure that the set cannot give is None."""

    name: str
    algorithm: str
    recipe: str | None
    good_frames: int
    good_rejected: int
    good_not_inspected: int
    defective_frames: int
    defects_caught: int
    defects_not_inspected: int
    masks: int
    false_alarm_rate: float | None
    catch_rate: float | None
    best_catch_rate_at_5_percent: float | None
    image_auroc: float | None
    pixel_auroc: float | None
    outline_iou: float | None
    outline_iou_of_caught: float | None
    kinds: dict[str, Kind]


class Tally:
    """Keeps a few numbers per frame, and no pixels."""

    def __init__(self) -> None:
        self.frames: list[ScoredFrame] = []
        self._pixel_counts = np.zeros((2, BINS), np.int64)

    def add(self, scored: ScoredFile) -> None:
        self.frames += scored.frames
        self._pixel_counts += scored.pixel_counts

    def figures(self, name: str, algorithm: str, recipe: str | None) -> Figures:
        good = [frame for frame in self.frames if not frame.source.defective]
        defective = [frame for frame in self.frames if frame.source.defective]
        ranks = [frame.rank for frame in good], [frame.rank for frame in defective]
        kinds = Counter(frame.source.kind for frame in defective)
        caught = Counter(frame.source.kind for frame in defective if frame.is_right)
        outlines = [(f.outline_iou, f.is_right) for f in defective if f.outline_iou is not None]
        return Figures(
            name=name,
            algorithm=algorithm,
            recipe=recipe,
            good_frames=len(good),
            good_rejected=sum(not frame.is_right for frame in good),
            good_not_inspected=_not_inspected(good),
            defective_frames=len(defective),
            defects_caught=caught.total(),
            defects_not_inspected=_not_inspected(defective),
            masks=len(outlines),
            false_alarm_rate=_mean([not frame.is_right for frame in good]),
            catch_rate=_mean([frame.is_right for frame in defective]),
            best_catch_rate_at_5_percent=best_catch_rate(*ranks, rejected_percent=5),
            image_auroc=auroc(*ranks),
            pixel_auroc=auroc_of_histograms(self._pixel_counts),
            outline_iou=_mean([iou for iou, _ in outlines]),
            outline_iou_of_caught=_mean([iou for iou, is_caught in outlines if is_caught]),
            kinds={kind: Kind(frames=count, caught=caught[kind]) for kind, count in kinds.items()},
        )


def _not_inspected(frames: Sequence[ScoredFrame]) -> int:
    return sum(frame.verdict is Verdict.NOT_INSPECTED for frame in frames)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
