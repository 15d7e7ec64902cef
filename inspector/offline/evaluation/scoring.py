"""The work on one labelled file. What goes in and what comes out can be pickled."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inspector.detection.result import Array, Verdict
from inspector.offline.evaluation.layout import LabelledFile
from inspector.offline.evaluation.ranking import BINS, pixel_histograms
from inspector.offline.files import FileInspector
from inspector.offline.masks import marked, size_of
from inspector.sources.images import read_pages
from inspector.system.errors import SettingsError
from inspector.worker import InspectedPage


@dataclass(frozen=True)
class ScoredFrame:
    source: LabelledFile
    name: str
    verdict: Verdict
    score: float | None
    reason: str | None
    outline_iou: float | None
    """None unless a mask marks a defect in it."""

    @property
    def is_right(self) -> bool:
        return self.verdict is (Verdict.DEFECT if self.source.defective else Verdict.PASS)

    @property
    def rank(self) -> float:
        """The score; for a frame that was not inspected, the worst that its label allows."""
        if self.score is None:
            return -math.inf if self.source.defective else math.inf
        return self.score


@dataclass(frozen=True)
class ScoredFile:
    frames: list[ScoredFrame]
    pixel_counts: Array
    """See `pixel_histograms`."""


def score_file(inspector: FileInspector, labelled: LabelledFile) -> ScoredFile:
    frames, counts = [], np.zeros((2, BINS), np.int64)
    for inspected, truth in inspect_with_truth(inspector, labelled):
        found, iou = inspected.inspection, None
        if truth is not None:
            counts += pixel_histograms(found.score_map, truth)
            if truth.any():
                iou = 0.0 if found.mask is None else _iou(found.mask > 0, truth)
        name = inspected.page.name
        frames.append(ScoredFrame(labelled, name, found.verdict, found.score, found.reason, iou))
    return ScoredFile(frames, counts)


def inspect_with_truth(
    inspector: FileInspector, labelled: LabelledFile
) -> Iterator[tuple[InspectedPage, Array | None]]:
    """Each page, with which of its pixels are defective where that is known."""
    masks = _read_masks(labelled)
    has_truth = bool(masks) or not labelled.defective
    for index, inspected in enumerate(inspector.inspect(labelled.file, score_map=has_truth)):
        image = inspected.page.image
        truth = masks[index] if index < len(masks) else None
        if image is not None and not labelled.defective:
            truth = np.zeros(image.shape[:2], bool)
        elif image is not None and truth is not None and truth.shape != image.shape[:2]:
            raise SettingsError(
                f"{labelled.mask}: the mask is {size_of(truth)}, but its frame is {size_of(image)}"
            )
        yield inspected, truth


def _read_masks(labelled: LabelledFile) -> list[Array]:
    if not (labelled.defective and labelled.mask):
        return []
    masks = []
    for page in read_pages(labelled.mask, labelled.mask.name):
        if page.image is None:
            raise SettingsError(f"{labelled.mask}: {page.problem}")
        masks.append(marked(page.image))
    return masks


def _iou(found: Array, truth: Array) -> float:
    return int(np.count_nonzero(found & truth)) / int(np.count_nonzero(found | truth))
