"""What one transaction holds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from inspector.line.changes import Changes
from inspector.messages import Gap, Message, Result
from inspector.sources.protocol import FileMark


@dataclass
class Batch:
    results: list[Result] = field(default_factory=list)
    letters: list[Message] = field(default_factory=list)
    """Kept for good, and put in the outbox in this order."""
    thumbnails: dict[str, bytes | None] = field(default_factory=dict)
    """By the id of their alert."""
    done: list[tuple[str, FileMark]] = field(default_factory=list)
    """Cameras and their finished files."""
    last_frames: dict[str, float] = field(default_factory=dict)
    """When each live camera's newest frame was captured."""
    open_gaps: list[Gap] = field(default_factory=list)
    """All of them, as they stand at the end of this batch."""
    line: Changes = field(default_factory=Changes)
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not self.line and not (
            self.results or self.letters or self.done or self.last_frames or self.after_commit
        )

    def extend(self, later: Self) -> None:
        self.results += later.results
        self.letters += later.letters
        self.thumbnails |= later.thumbnails
        self.done += later.done
        self.last_frames |= later.last_frames
        self.open_gaps = later.open_gaps
        self.line.extend(later.line)
        self.after_commit += later.after_commit
