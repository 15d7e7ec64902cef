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
    text: str = ""
    shown: int = 0
    left_out: int = 0


class Throttle(logging.Filter):
    """The one guard against a flood, so that code may log a fault each time that it meets it.

    Per minute, one place in the code logs `BURST` events, and a warning only once in a row.
    """

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[tuple[str, int, str], _Window] = {}
        self._lock = Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        text, now = record.getMessage(), record.created
        # A bare "%s" relays unrelated faults, which must not silence each other.
        kind = record.pathname, record.lineno, text if record.msg == "%s" else ""
        with self._lock:
            window = self._windows.get(kind)
            if window is None or not _is_open(window, now):
                if window and window.left_out:
                    record.msg, record.args = (
                        f"{text} ({window.left_out} like it were left out)",
                        (),
                    )
                self._windows = {
                    key: w for key, w in self._windows.items() if w.left_out or _is_open(w, now)
                }
                window = self._windows[kind] = _Window(now)
            if window.shown >= BURST or (text == window.text and record.levelno > logging.INFO):
                window.left_out += 1
                return False
            window.text, window.shown = text, window.shown + 1
            return True


def _is_open(window: _Window, now: float) -> bool:
    return abs(now - window.opened) < WINDOW_S  # The clock may be set back.


class LineHandler(logging.Handler):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream
        self._to_journal = _is_journal(stream)
        self.addFilter(Throttle())

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._stream.write(f"{self._prefix(record)}{_on_one_line(self.format(record))}\n")
            self._stream.flush()
        except Exception:
            self.handleError(record)

    def _prefix(self, record: logging.LogRecord) -> str:
        if self._to_journal:
            return f"<{_PRIORITIES.get(record.levelno, syslog.LOG_DEBUG)}>"
        return f"{record.levelname} "
