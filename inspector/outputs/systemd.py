"""The sd_notify protocol."""

import os
import socket


def notify(state: str) -> None:
    """Tell the service manager, if there is one, of a state such as `READY=1`."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)
