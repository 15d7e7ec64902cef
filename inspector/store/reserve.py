"""Room on the disk, taken in advance, for the messages that a full store cannot commit."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from inspector.messages import Alert, DefectEnd, Gap, Message, ReelSummary

MOST_BYTES = 32 * 2**20
SHARE_OF_FREE = 1 / 4

_KINDS: dict[str, type[Message]] = {k.last_level: k for k in (Alert, DefectEnd, Gap, ReelSummary)}


class Reserve:
    """For one thread. A message is one line; zeros follow the last. Nothing here raises."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "reserve"
        self._used = self._size = 0
        self._is_written = self.is_full = False

    def open(self) -> list[Message]:
        """Gives what an earlier run left, which is to be committed or added again."""
        messages = []
        with suppress(OSError):
            self._path.touch()
        with suppress(OSError), self._path.open("r+b") as file:
            self._size = os.fstat(file.fileno()).st_size
            content = file.read().partition(b"\0")[0] if file.peek(1)[:1].strip(b"\0") else b""
            self._is_written = bool(content)
            for line in content.splitlines():
                kind, _, payload = line.decode(errors="replace").partition(" ")
                with suppress(KeyError, ValueError):  # A crash may have cut the last.
                    messages.append(_KINDS[kind].model_validate_json(payload))
            free = shutil.disk_usage(self._path).free + self._size
            if (wanted := min(MOST_BYTES, int(SHARE_OF_FREE * free))) > self._size:
                os.posix_fallocate(file.fileno(), 0, wanted)
                self._size = wanted
        return messages

    def add(self, messages: Sequence[Message]) -> None:
        lines = "".join(f"{each.last_level} {each.payload}\n" for each in messages).encode()
        if lines and self._write(self._used, lines + b"\0"):
            self._used, self._is_written = self._used + len(lines), True
        # The frames in hand must still fit.
        self.is_full = self._used > self._size / 2 > 0

    def clear(self) -> None:
        if self._is_written and self._write(0, b"\0"):
            self._used, self._is_written, self.is_full = 0, False, False

    def _write(self, offset: int, content: bytes) -> bool:
        with suppress(OSError), self._path.open("r+b", buffering=0) as file:
            is_whole = os.pwrite(file.fileno(), content, offset) == len(content)
            os.fdatasync(file.fileno())
            return is_whole
        return False
