"""Reading reels and alerts from the state folder, also while the daemon writes to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from inspector.line.record import ReelDefect, ReelPart, ReelRecord
from inspector.messages import Alert
from inspector.store.line_tables import read_parts
from inspector.store.schema import DATABASE_NAME
from inspector.system.errors import SettingsError
from inspector.system.text import is_plain

LISTED_REELS = 20


@contextmanager
def snapshot(state_dir: Path) -> Iterator[sqlite3.Connection]:
    path = (state_dir / DATABASE_NAME).absolute()
    if not path.is_file():
        raise SettingsError(f"state_dir: no reel or alert has been recorded in {state_dir}")
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        raise SettingsError(f"state_dir: cannot read {path}: {error}") from None


def current_reel(state_dir: Path) -> str | None:
    """The reel that has started and not ended."""
    if not (state_dir / DATABASE_NAME).is_file():
        return None
    with snapshot(state_dir) as db:
        query = "SELECT reel FROM reels WHERE ended_at IS NULL ORDER BY started_at DESC LIMIT 1"
        return next((reel for (reel,) in db.execute(query)), None)


def read_reel(state_dir: Path, reel_id: str) -> ReelRecord:
    """Raises `SettingsError` if there is none of that id."""
    with snapshot(state_dir) as db:
        query = "SELECT payload FROM reels WHERE reel = ?"
        head = db.execute(query, [reel_id]).fetchone() if is_plain(reel_id) else None
        if head is None:
            query = "SELECT reel FROM reels ORDER BY started_at DESC LIMIT ?"
            known = ", ".join(repr(reel) for (reel,) in db.execute(query, [LISTED_REELS]))
            hint = f"the latest are {known}" if known else "none has been recorded"
            raise SettingsError(f"no reel {reel_id!r}; {hint}")
        return ReelRecord.model_validate_json(head[0]).with_parts(_parts(db, reel_id))


def _parts(db: sqlite3.Connection, reel_id: str) -> Iterator[ReelPart]:
    for key, part in read_parts(db, reel_id).items():
        if isinstance(part, ReelDefect):
            row = db.execute("SELECT thumbnail FROM alerts WHERE id = ?", [key]).fetchone()
            part = part.model_copy(update={"thumbnail": row and row[0]})
        yield part


def recent_alerts(state_dir: Path, count: int) -> list[tuple[Alert, bytes | None]]:
    """The newest first, each with its thumbnail."""
    query = "SELECT payload, thumbnail FROM alerts ORDER BY number DESC LIMIT ?"
    with snapshot(state_dir) as db:
        rows = db.execute(query, [count]).fetchall()
    return [(Alert.model_validate_json(payload), thumbnail) for payload, thumbnail in rows]


def find_alert(state_dir: Path, alert_id: str) -> Alert | None:
    with snapshot(state_dir) as db:
        row = db.execute("SELECT payload FROM alerts WHERE id = ?", [alert_id]).fetchone()
    return Alert.model_validate_json(row[0]) if row else None
