"""A copy of the database as it stood at one moment."""

import sqlite3
from contextlib import closing
from pathlib import Path

from inspector.store.reading import snapshot
from inspector.store.recovery import is_sound
from inspector.store.schema import DATABASE_NAME
from inspector.system.errors import SettingsError
from inspector.system.files import replacing, require_writable


def back_up(state_dir: Path, out: Path) -> tuple[int, int]:
    """Gives how many alerts and reels it holds. An earlier file stays if this fails."""
    require_writable(out)
    if str(out.resolve()).startswith(str(state_dir.resolve() / DATABASE_NAME)):
        raise SettingsError(f"--out: {out} is named like the database itself")
    with snapshot(state_dir) as db, replacing(out) as draft:
        query = "SELECT (SELECT count(*) FROM alerts), (SELECT count(*) FROM reels)"
        alerts, reels = db.execute(query).fetchone()
        try:
            with closing(sqlite3.connect(draft)) as copy:
                db.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # So that it is one file.
                is_whole = is_sound(copy)
        except sqlite3.OperationalError as error:
            raise SettingsError(f"cannot write {out}: {error}") from None
        if not is_whole:
            raise SettingsError("the database is damaged; restart the daemon to have it rebuilt")
    return alerts, reels
