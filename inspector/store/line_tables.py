"""Writing the line's changes, and reading back what it resumes from."""

import sqlite3

from inspector.line.position import Point
from inspector.line.record import Changes

KEPT_POSITIONS_S = 86_400

# A reel keeps the settings that it began with.
_UPSERT_REEL = """
    INSERT INTO reels VALUES (?, ?, ?, ?) ON CONFLICT (reel) DO UPDATE SET
    started_at = excluded.started_at, ended_at = excluded.ended_at,
    payload = json_set(excluded.payload, '$.settings', json_extract(payload, '$.settings'))
"""


def write_changes(db: sqlite3.Connection, changes: Changes) -> None:
    for key, payload in changes.state.items():
        if payload is None:
            db.execute("DELETE FROM line_state WHERE key = ?", [key])
        else:
            db.execute("INSERT OR REPLACE INTO line_state VALUES (?, ?)", (key, payload))
    if changes.points:
        db.executemany("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?, ?)", changes.points)
        db.execute("DELETE FROM positions WHERE at < ?", [changes.points[-1].at - KEPT_POSITIONS_S])
    for head in changes.reels.values():
        ended_at = head.ended_at.timestamp() if head.ended_at else None
        row = head.reel, head.started_at.timestamp(), ended_at, head.model_dump_json()
        db.execute(_UPSERT_REEL, row)
    db.executemany(
        "INSERT OR REPLACE INTO reel_parts VALUES (?, ?, ?, ?)",
        [
            (reel, type(part).__name__, key, part.model_dump_json())
            for (reel, key), part in changes.parts.items()
        ],
    )


def read_state(db: sqlite3.Connection, max_points: int) -> tuple[dict[str, str], list[Point]]:
    rows = db.execute("SELECT * FROM positions ORDER BY at DESC LIMIT ?", [max_points]).fetchall()
    state = dict(db.execute("SELECT key, payload FROM line_state"))
    return state, [Point(*row) for row in reversed(rows)]
