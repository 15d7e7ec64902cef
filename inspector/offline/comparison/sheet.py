"""One picture with a captioned panel for the input, the truth and each result."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from algorithms import metrics
from inspector.detection.result import Array, Image
from inspector.offline.comparison.subject import Subject
from inspector.offline.comparison.trial import Trial

_LONG_SIDE = 480
_NARROWEST = 260  # Room for a caption.
_CAPTION, _MARGIN = 46, 8
_PAPER = 245


def draw_sheet(subject: Subject, trials: Sequence[Trial]) -> Image:
    """8-bit BGR."""
    gain = 255 / subject.peak
    panels = [_panel(subject.clean * gain, "picture")]
    if subject.given is not subject.clean:
        panels.append(_panel(subject.given * gain, "with noise", "given to every algorithm"))
    if subject.truth is not None:
        greys = np.linspace(0, 255, int(subject.truth.max()) + 1)
        panels.append(_panel(metrics.render(subject.truth, greys), "truth"))
    for trial in trials:
        if trial.labels is None or trial.centres is None:
            panels.append(_panel(np.full(subject.clean.shape, _PAPER), trial.algorithm, "failed"))
        else:
            rendered = metrics.render(trial.labels, trial.centres * gain)
            panels.append(_panel(rendered, trial.algorithm, _summary(trial)))
    return _grid(panels)


def _summary(trial: Trial) -> str:
    figures = trial.figures
    quality = f"SA {figures['sa']:.4f}" if "sa" in figures else f"PSNR {figures['psnr']:.1f}"
    return f"{quality}, regions {figures['regions']}, {figures['time_ms']:.1f} ms"


def _panel(rgb: Array, title: str, detail: str = "") -> Image:
    scale = _LONG_SIDE / max(rgb.shape[:2])
    height, width = (max(1, round(side * scale)) for side in rgb.shape[:2])
    bgr = rgb[..., ::-1].clip(0, 255).round().astype(np.uint8)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    fitted = np.atleast_3d(cv2.resize(bgr, (width, height), interpolation=method))
    shape = (_CAPTION + height + _MARGIN, max(width, _NARROWEST) + 2 * _MARGIN, 3)
    panel = np.full(shape, _PAPER, np.uint8)
    panel[_CAPTION : _CAPTION + height, _MARGIN : _MARGIN + width] = fitted
    font = cv2.FONT_HERSHEY_SIMPLEX
    for text, baseline, size in ((title, 20, 0.6), (detail, 38, 0.42)):
        cv2.putText(panel, text, (_MARGIN, baseline), font, size, (0, 0, 0), 1, cv2.LINE_AA)
    return panel


def _grid(panels: list[Image]) -> Image:
    height, width = panels[0].shape[:2]
    # About as wide as a screen is to its height.
    rows = min(len(panels), max(1, round(math.sqrt(len(panels) * width / height / 1.6))))
    columns = math.ceil(len(panels) / rows)
    cells = panels + [np.full_like(panels[0], _PAPER)] * (-len(panels) % columns)
    return np.vstack([np.hstack(cells[i : i + columns]) for i in range(0, len(cells), columns)])
