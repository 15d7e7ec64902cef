"""The sd_notify protocol."""

import os
import socket
import time
from contextlib import suppress


def notify(state: str) -> None:
    """Tell the service manager, if there is one, of a state such as `READY=1`."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        # A manager that is away or not reading must not stop the line.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.settimeout(1)
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


def notify_reloading() -> None:
    """`READY=1` must follow. By the time, the manager tells which request this answers."""
    notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")


def watchdog_s() -> float | None:
    """How often the service manager must hear `WATCHDOG=1`, if at all."""
    microseconds, own = os.environ.get("WATCHDOG_USEC", ""), str(os.getpid())
    if microseconds.isdecimal() and os.environ.get("WATCHDOG_PID", own) == own:
        return int(microseconds) / 1e6 or None
    return None
