"""What the line hands to the store, for the transaction of the frames that caused it."""

from dataclasses import dataclass, field
from typing import Self

from inspector.line.position import Point
from inspector.line.record import ReelPart, ReelRecord


@dataclass
class Changes:
    state: dict[str, str | None] = field(default_factory=dict)
    """JSON to resume from, by key. None deletes."""
    points: list[Point] = field(default_factory=list)
    reels: dict[str, ReelRecord] = field(default_factory=dict)
    """Without their parts."""
    parts: dict[tuple[str, str], ReelPart] = field(default_factory=dict)
    """By reel and key."""

    def __bool__(self) -> bool:
        return bool(self.state or self.points or self.reels or self.parts)

    def extend(self, later: Self) -> None:
        self.state |= later.state
        self.points += later.points
        self.reels |= later.reels
        self.parts |= later.parts
