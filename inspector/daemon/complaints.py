"""Logging a fault that repeats."""

import logging
import time

log = logging.getLogger(__name__)

REPEAT_AFTER_S = 60.0


class Complaint:
    """One kind of fault: logged at once, then at most once a minute."""

    def __init__(self) -> None:
        self._quiet_until = 0.0

    def make(self, text: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + REPEAT_AFTER_S
            log.error("%s", text)
