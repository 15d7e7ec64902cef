"""What the daemon and a GenICam camera's process tell each other."""

import pickle
import socket
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_SIZES = struct.Struct("<QQ")


class Order(NamedTuple):
    producer: str
    serial: str | None
    features: dict[str, bool | int | float | str]
    timeout_s: float
    triggered: bool


class Grabbed(NamedTuple):
    at: float
    lost_before: int
    pixel_format: str
    width: int
    height: int
    padding: int


def send(link: socket.socket, head: object, content: bytes = b"") -> None:
    text = pickle.dumps(head)
    link.sendall(_SIZES.pack(len(text), len(content)) + text)
    link.sendall(content)


def receive(link: socket.socket) -> tuple[Any, NDArray[np.uint8]]:
    """Raises `EOFError` if the other side has gone."""
    text_size, content_size = _SIZES.unpack(_read(link, _SIZES.size).data)
    return pickle.loads(_read(link, text_size).data), _read(link, content_size)


def _read(link: socket.socket, size: int) -> NDArray[np.uint8]:
    content, done = np.empty(size, np.uint8), 0
    while done < size:
        # In one call if possible, since each has to win the GIL back.
        if not (count := link.recv_into(content[done:].data, 0, socket.MSG_WAITALL)):
            raise EOFError
        done += count
    return content
