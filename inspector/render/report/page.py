"""A reel as one HTML page of bounded size."""

import math
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import nlargest
from operator import attrgetter
from typing import Any, TypeVar

from inspector.line.record import MissedStretch, ReelRecord
from inspector.render.html import render
from inspector.render.report.charts import DefectMap, Trace

PICTURES_SHOWN = 60
DEFECTS_LISTED = 500
MISSED_LISTED = 200

Row = TypeVar("Row")


def as_html(record: ReelRecord) -> str:
    chart, by_score = DefectMap.of(record), attrgetter("score")
    pictured = [defect for defect in record.defects if defect.thumbnail]
    return render(
        "reel.html",
        record=record,
        chart=chart,
        traces=[Trace.of(camera, chart.axis) for camera in record.cameras if camera.diameters],
        pictures=[
            (defect, b64encode(defect.thumbnail or b"").decode())
            for defect in _worst(pictured, PICTURES_SHOWN, by_score)
        ],
        defects=_worst(record.defects, DEFECTS_LISTED, by_score),
        missed=_worst(record.missed, MISSED_LISTED, _length_at_worst),
        settings=list(_flattened(record.settings)),
    )


def _worst(rows: Sequence[Row], count: int, badness: Callable[[Row], float]) -> list[Row]:
    """They keep their order."""
    chosen = nlargest(count, range(len(rows)), key=lambda index: badness(rows[index]))
    return [rows[index] for index in sorted(chosen)]


def _length_at_worst(stretch: MissedStretch) -> float:
    return math.inf if stretch.length_m is None else stretch.length_m


def _flattened(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, []):
            yield prefix + key, value
