"""A reel as one CSV table: a row for the reel, and for each camera, defect and missed stretch."""

import csv
import io
import re

from pydantic import BaseModel

from inspector.line.record import ReelRecord

COLUMNS = (
    "record", "reel", "station", "camera", "kind", "shape", "cause",
    "position_m", "start_m", "end_m", "length_m", "length_mm", "width_mm", "score",
    "position_quality", "frame", "captured_at", "started_at", "ended_at", "complete",
    "inspected_m", "missed_m", "affected_m", "unmeasured_gaps", "frames", "recipes", "id",
    "reason", "at", "recipe", "sensitivity",
)  # fmt: skip

# Where the list separator is a semicolon, a spreadsheet may start a new cell inside the quotes.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@])")


def as_csv(record: ReelRecord) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    groups: dict[str, tuple[BaseModel, ...]] = {
        "reel": (record,),
        "camera": record.cameras,
        "defect": record.defects,
        "missed": record.missed,
        "setting": record.changes,
    }
    columns = set(COLUMNS)
    for name, parts in groups.items():
        for part in parts:
            row = {"record": name, "reel": record.reel, "station": record.station}
            row |= part.model_dump(mode="json", include=columns)
            writer.writerow({column: _cell(value) for column, value in row.items()})
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    if isinstance(value, str):
        return _FORMULA_START.sub("'", value)
    return round(value, 4) if isinstance(value, float) else value
