"""The evaluation as one HTML page, with the worst mistakes as pictures."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from inspector.offline.evaluation.figures import Figures
from inspector.offline.evaluation.scoring import ScoredFrame, inspect_with_truth
from inspector.offline.evaluation.wording import headlines, share
from inspector.offline.files import FileInspector
from inspector.render.html import embedded, render
from inspector.render.overlay import draw_overlay, pen_width

MISTAKES_SHOWN = 12
_LABEL_COLOUR = (255, 220, 0)


class Mistake(NamedTuple):
    frame: ScoredFrame
    picture: str | None


def render_page(figures: Figures, frames: Sequence[ScoredFrame], inspector: FileInspector) -> str:
    wrong = sorted((frame for frame in frames if not frame.is_right), key=attrgetter("rank"))
    missed = [frame for frame in wrong if frame.source.defective]
    rejected = [frame for frame in reversed(wrong) if not frame.source.defective]
    return render(
        "evaluation.html",
        figures=figures,
        headlines=headlines(figures),
        share=share,
        missed=[_illustrate(frame, inspector) for frame in _worst(missed)],
        rejected=[_illustrate(frame, inspector) for frame in _worst(rejected)],
    )


def _worst(mistakes: Sequence[ScoredFrame]) -> list[ScoredFrame]:
    """Frames that were not inspected rank worst, but look alike: leave room for the others."""
    refused = [frame for frame in mistakes if frame.score is None]
    misjudged = [frame for frame in mistakes if frame.score is not None]
    room = max(MISTAKES_SHOWN // 4, MISTAKES_SHOWN - len(misjudged))
    return (refused[:room] + misjudged)[:MISTAKES_SHOWN]


def _illustrate(frame: ScoredFrame, inspector: FileInspector) -> Mistake:
    """Inspecting these few again spares keeping every frame's pixels."""
    for inspected, truth in inspect_with_truth(inspector, frame.source):
        if inspected.page.name == frame.name and inspected.page.image is not None:
            picture = draw_overlay(inspected.page.image, inspected.inspection, captioned=False)
            if truth is not None:
                pen = pen_width(picture)
                # The line stands off, so that a faint defect stays visible inside it.
                around = cv2.dilate(truth.astype(np.uint8), np.ones((6 * pen + 1,) * 2, np.uint8))
                outlines, _ = cv2.findContours(around, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
                cv2.drawContours(picture, outlines, -1, _LABEL_COLOUR, pen)
            return Mistake(frame, embedded(picture))
    return Mistake(frame, None)
