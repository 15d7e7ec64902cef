"""What other threads may tell and ask the line."""

from inspector.config.line import LineSettings


class LineControl:
    """For any thread. Times are seconds since the epoch."""

    def __init__(self, settings: LineSettings) -> None:
        self.topic = settings.topic

    def start_reel(self, reel_id: str, at: float) -> None:
        """Durable on return. Raises `ValueError` if refused."""
        raise ValueError("reels are not recorded")

    def end_reel(self, at: float) -> None:
        """Durable on return. Raises `ValueError` if refused."""
        raise ValueError("no reel is running")

    def note_reading(self, payload: bytes, at: float) -> None:
        """Never raises."""

    def is_standing(self) -> bool:
        return False
