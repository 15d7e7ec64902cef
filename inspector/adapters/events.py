"""All that leaves the daemon. An adapter takes the events that it wants, and returns quickly."""

from collections.abc import Callable
from dataclasses import dataclass, field

from inspector.line.record import Metres
from inspector.messages import CameraStatus, Gap, Message, Result
from inspector.worker import InspectedPage


@dataclass
class Recorded:
    """One round of the recorder, after its commit."""

    results: list[Result] = field(default_factory=list)
    """Final, and in each camera's order."""
    arrivals: list[float] = field(default_factory=list)
    """When the frame of each arrived, on the monotonic clock."""
    messages: list[Message] = field(default_factory=list)
    """Alerts, gaps and summaries."""
    is_stored: bool = True
    """Whether these and all earlier messages have reached the outbox."""
    open_gaps: list[Gap] = field(default_factory=list)
    metres: dict[str, Metres] = field(default_factory=dict)
    """What each camera added."""
    stage_seconds: list[tuple[str, float]] = field(default_factory=list)
    pictures_lost: int = 0


Event = CameraStatus | InspectedPage | Recorded
"""From a camera's thread, a worker and the recorder. A worker's verdict is not yet final."""
Emit = Callable[[Event], None]
