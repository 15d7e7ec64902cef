"""The figures in words, the same on the terminal and on the page."""

from typing import NamedTuple

from inspector.offline.evaluation.figures import Figures

_UNKNOWN = "n/a"


class Headline(NamedTuple):
    label: str
    value: str
    detail: str


def headlines(figures: Figures) -> list[Headline]:
    caught = _count(figures.defects_caught, figures.defective_frames, figures.defects_not_inspected)
    rejected = _count(figures.good_rejected, figures.good_frames, figures.good_not_inspected)
    return [
        Headline("Defects caught", share(figures.catch_rate), caught),
        Headline("Good frames rejected", share(figures.false_alarm_rate), rejected),
        Headline(
            "Caught at best limit",
            share(figures.best_catch_rate_at_5_percent),
            "rejecting at most 5% of good frames",
        ),
        Headline("Image AUROC", _decimal(figures.image_auroc), "0.5 is chance, 1 is perfect"),
        Headline(
            "Pixel AUROC",
            _decimal(figures.pixel_auroc),
            f"{figures.masks} of {figures.defective_frames} defects have a mask",
        ),
        Headline(
            "Outline IoU",
            _decimal(figures.outline_iou),
            f"{_decimal(figures.outline_iou_of_caught)} on those caught",
        ),
    ]


def share(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{100 * value:.4g}%"


def _decimal(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.3f}"


def _count(part: int, whole: int, not_inspected: int) -> str:
    return f"{part} of {whole}" + (f"; {not_inspected} not inspected" if not_inspected else "")
