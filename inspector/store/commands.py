"""What commands leave behind: their replies, and each camera's pauses and recipes over time."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from inspector.store.database import Store

KEPT_COMMANDS = 10_000
KEPT_SWITCHES = 100
"""Per camera and kind."""


class Receipt(NamedTuple):
    received_at: float
    reply: str | None
    """None until the command has been carried out or refused."""


class Switch(NamedTuple):
    """A change for the frames that one camera captures from `since` on."""

    camera: str
    kind: Literal["pause", "recipe"]
    since: float
    value: str
    """Empty to resume, or to use the settings' recipe; else a reason, or a recipe's name."""
    configured: str = ""
    """The path of the recipe that the settings named at the time."""


class CommandLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def receive(self, key: str, at: float, *, may_be_repeat: bool) -> Receipt:
        """Note a command's arrival. A repeat gets the receipt of the first."""
        conflict = "IGNORE" if may_be_repeat else "REPLACE"
        with self._store.access() as db, db:
            db.execute(f"INSERT OR {conflict} INTO commands VALUES (NULL, ?, ?, NULL)", (key, at))
            db.execute(
                "DELETE FROM commands WHERE number <= (SELECT max(number) FROM commands) - ?",
                [KEPT_COMMANDS],
            )
            query = "SELECT received_at, reply FROM commands WHERE key = ?"
            return Receipt(*db.execute(query, [key]).fetchone())

    def answer(self, key: str, reply: str) -> None:
        with self._store.access() as db, db:
            db.execute("UPDATE commands SET reply = ? WHERE key = ?", (reply, key))

    def forget(self, key: str) -> None:
        with self._store.access() as db, db:
            db.execute("DELETE FROM commands WHERE key = ?", [key])


class SwitchLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self) -> list[Switch]:
        """In the order in which they were made."""
        query = "SELECT camera, kind, since, value, configured FROM switches ORDER BY number"
        with self._store.access() as db:
            return [
                Switch(camera, kind, since, value, os.fsdecode(configured))
                for camera, kind, since, value, configured in db.execute(query)
            ]

    def add(self, switches: Sequence[Switch]) -> None:
        """All of them or none."""
        prune = """
            DELETE FROM switches WHERE number IN (
                SELECT number FROM switches WHERE camera = ? AND kind = ?
                ORDER BY number DESC LIMIT -1 OFFSET ?
            )
        """
        with self._store.access() as db, db:
            for switch in switches:
                row = *switch[:-1], os.fsencode(switch.configured)
                db.execute("INSERT INTO switches VALUES (NULL, ?, ?, ?, ?, ?)", row)
                db.execute(prune, (switch.camera, switch.kind, KEPT_SWITCHES))
