"""A reel's record as text: a page to read or print, a table, or JSON."""

from collections.abc import Callable

from inspector.line.record import ReelRecord
from inspector.render.report.page import as_html
from inspector.render.report.table import as_csv


def as_json(record: ReelRecord) -> str:
    """Everything but the pictures."""
    return record.model_dump_json(indent=2, exclude={"defects": {"__all__": {"thumbnail"}}}) + "\n"


FORMATS: dict[str, Callable[[ReelRecord], str]] = {
    ".html": as_html,
    ".htm": as_html,
    ".csv": as_csv,
    ".json": as_json,
}

__all__ = ["FORMATS", "as_csv", "as_html", "as_json"]
