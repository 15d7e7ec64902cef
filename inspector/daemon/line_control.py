"""What other threads may tell and ask the line."""

import time
from collections.abc import Callable

from inspector.config import Settings
from inspector.config.line import LineSettings
from inspector.daemon.complaints import Complaint
from inspector.line.follower import Follower
from inspector.line.position import parse_reading
from inspector.outputs.metrics import Metrics

READING_WAIT_S = 1.0


class LineControl:
    """For any thread. Times are seconds since the epoch."""

    def __init__(
        self,
        settings: LineSettings,
        follower: Follower,
        durably: Callable[[Callable[[], None]], None],
        metrics: Metrics,
    ) -> None:
        self.topic = settings.topic
        self._settings = settings
        self._follower = follower
        self._log = follower.ledger.log
        self._durably = durably
        self._metrics = metrics
        self._complaint = Complaint()

    def start_reel(self, reel_id: str, at: float) -> None:
        """Ends the running reel. Durable on return. Raises `ValueError` if refused."""
        self._durably(lambda: self._follower.start_reel(reel_id, at))

    def end_reel(self, at: float) -> None:
        """Durable on return. Raises `ValueError` if refused."""
        self._durably(lambda: self._follower.end_reel(at))

    def note_reading(self, payload: bytes, at: float) -> None:
        """Never raises, and never waits for the store."""
        try:
            self._log.note(*parse_reading(payload, at, self._settings))
        except ValueError as error:
            self._metrics.bad_readings.inc()
            self._complaint.make(f"a reading on {self.topic} is ignored: {error}")

    def note_settings(self, settings: Settings) -> None:
        """After a reload, for the records of the reels to come."""
        self._follower.ledger.settings = settings

    def is_standing(self) -> bool:
        return self._log.is_standing(time.time())

    def wait_for_position(self, at: float) -> None:
        """A frame between two counter readings is placed well also while the speed changes."""
        age_s = time.time() - at
        if self._settings.counter_topic and 0 <= age_s < READING_WAIT_S:
            self._log.wait_for_reading(at, READING_WAIT_S - age_s)
