"""The daemon's log: one line per event, with journald's priorities, and no flood."""

import logging
import os
import sys
import syslog
from dataclasses import dataclass
from threading import Lock
from typing import TextIO

BURST = 10
WINDOW_S = 60.0
MAX_CHARACTERS = 8000
"""Journald splits a line at 48 KiB."""

_PRIORITIES = {
    logging.CRITICAL: syslog.LOG_CRIT,
    logging.ERROR: syslog.LOG_ERR,
    logging.WARNING: syslog.LOG_WARNING,
    logging.INFO: syslog.LOG_INFO,
}


def log_to_stderr() -> None:
    logging.basicConfig(format="%(message)s", handlers=[LineHandler(sys.stderr)])
    logging.getLogger("inspector").setLevel(logging.INFO)
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logging.critical("the daemon failed", exc_info=error)


def _is_journal(stream: TextIO) -> bool:
    # The variable is inherited, also by a process whose output goes elsewhere.
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return False
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"


def _on_one_line(text: str) -> str:
    escaped = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    if len(escaped) <= MAX_CHARACTERS:
        return escaped
    # A traceback names its cause last.
    return f"{escaped[: MAX_CHARACTERS // 2]} ... {escaped[-MAX_CHARACTERS // 2 :]}"


@dataclass
class _Window:
    opened: float
    count: int = 0


class _FloodGate:
    """Lets through `BURST` events of a kind per window."""

    def __init__(self) -> None:
        self._windows: dict[tuple[str, int, str], _Window] = {}
        self._lock = Lock()

    def admit(self, record: logging.LogRecord) -> int | None:
        """None to leave it out; otherwise how many of its kind were left out before it."""
        # A bare "%s" relays unrelated faults, which must not silence each other.
        kind = record.pathname, record.lineno, record.getMessage() if record.msg == "%s" else ""
        with self._lock:
            window, left_out = self._windows.get(kind), 0
            if window is None or not _is_open(window, record.created):
                left_out = max(0, window.count - BURST) if window else 0
                self._windows = {
                    key: each
                    for key, each in self._windows.items()
                    if each.count > BURST or _is_open(each, record.created)
                }
                window = self._windows[kind] = _Window(record.created)
            window.count += 1
            return left_out if window.count <= BURST else None


def _is_open(window: _Window, now: float) -> bool:
    return abs(now - window.opened) < WINDOW_S  # The clock may be set back.


class LineHandler(logging.Handler):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._to_journal = _is_journal(stream)
        self._gate = _FloodGate()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            left_out = self._gate.admit(record)
            if left_out is not None:
                note = f" ({left_out} like it were left out)" if left_out else ""
                text = _on_one_line(self.format(record))
                self._stream.write(f"{self._prefix(record)}{text}{note}\n")
                self._stream.flush()
        except Exception:
            self.handleError(record)

    def _prefix(self, record: logging.LogRecord) -> str:
        if self._to_journal:
            return f"<{_PRIORITIES.get(record.levelno, syslog.LOG_DEBUG)}>"
        return f"{record.levelname} "
