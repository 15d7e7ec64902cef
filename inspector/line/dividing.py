"""Dividing a reel's record where a late command says that the next reel began."""

from collections.abc import Mapping
from datetime import datetime

from inspector.line.geometry import Span
from inspector.line.record import MissedStretch, ReelDefect, ReelPart, SettingChange


def divided(
    parts: Mapping[str, ReelPart], at: datetime, cut_m: float, shift_m: float
) -> tuple[dict[str, ReelPart], dict[str, ReelPart]]:
    """Those that stay and those that move, by key. A stretch across the cut is in both."""
    kept, moved = dict(parts), dict[str, ReelPart]()
    for key, part in parts.items():
        if isinstance(part, MissedStretch) and part.ended_at > at:
            extent = part.extent or Span(cut_m, cut_m)
            if part.length_m is None or extent.end > cut_m:
                later = Span(max(extent.start, cut_m), max(extent.end, cut_m)).moved(-shift_m)
                moved[key] = _over(part, later, max(part.started_at, at), part.ended_at)
                del kept[key]
            if key in moved and (extent.start < cut_m if part.length_m else part.started_at < at):
                earlier = Span(min(extent.start, cut_m), min(extent.end, cut_m))
                kept[key] = _over(part, earlier, min(part.started_at, at), at)
        elif isinstance(part, ReelDefect) and part.captured_at >= at:
            moved[key] = _shifted(kept.pop(key), shift_m, "position_m", "start_m", "end_m")
        elif isinstance(part, SettingChange) and part.at >= at:
            moved[key] = _shifted(kept.pop(key), shift_m, "position_m")
    return kept, moved


def _shifted(part: ReelPart, shift_m: float, *names: str) -> ReelPart:
    return part.model_copy(update={n: round(getattr(part, n) - shift_m, 4) for n in names})


def _over(stretch: MissedStretch, span: Span, since: datetime, until: datetime) -> MissedStretch:
    start, end = (round(each, 4) for each in span)
    update: dict[str, object] = {"about_m": (start, end)}
    if stretch.length_m is not None:
        length_m = round(span.length * stretch.missed_share, 4)
        update = {"start_m": start, "end_m": end, "length_m": length_m}
    return stretch.model_copy(update={"started_at": since, "ended_at": until, **update})
