"""Writing the line's changes, and reading back what it resumes from."""

import sqlite3
from typing import get_args

from inspector.line.position import Point
from inspector.line.record import Changes, ReelPart

KEPT_POSITIONS_S = 86_400
_ROUNDING_S = 1e-6
_PARTS: dict[str, type[ReelPart]] = {part.__name__: part for part in get_args(ReelPart)}

# Results are stored after their capture, so only the newest rows need be read.
_SINCE = """
    number > coalesce((
        SELECT number FROM results WHERE stored_at < :at - 10 ORDER BY number DESC LIMIT 1
    ), 0) AND camera = :camera AND captured_at >= :at
    AND json_extract(payload, '$.reel') = :reel
"""
_MOVED = """payload = json_set(
    payload, '$.reel', :new_reel,
    '$.position_m', round(json_extract(payload, '$.position_m') - :shift_m, 4)
)"""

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
        db.execute("DELETE FROM positions WHERE at >= ?", [changes.points[0].at])
        db.executemany("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?, ?)", changes.points)
        db.execute("DELETE FROM positions WHERE at < ?", [changes.points[-1].at - KEPT_POSITIONS_S])
    for head in changes.reels.values():
        ended_at = head.ended_at.timestamp() if head.ended_at else None
        row = head.reel, head.started_at.timestamp(), ended_at, head.model_dump_json()
        db.execute(_UPSERT_REEL, row)
    for (reel, key), part in changes.parts.items():
        if part is None:
            kinds = ", ".join(f"'{kind}'" for kind in _PARTS)
            statement = f"DELETE FROM reel_parts WHERE reel = ? AND kind IN ({kinds}) AND key = ?"
            db.execute(statement, (reel, key))
        else:
            content = reel, type(part).__name__, key, part.model_dump_json()
            db.execute("INSERT OR REPLACE INTO reel_parts VALUES (?, ?, ?, ?)", content)
    for move in changes.moves:
        values = {"at": move.since - _ROUNDING_S, "reel": move.old_reel, **move._asdict()}
        db.execute(f"UPDATE results SET {_MOVED} WHERE {_SINCE}", values)
        rows = [values | {"id": each} for each in move.alerts]
        db.executemany(f"UPDATE alerts SET {_MOVED} WHERE id = :id", rows)


def frames_since(
    db: sqlite3.Connection, camera: str, reel: str, at: float
) -> tuple[int, float | None]:
    """How many, and the position of the first."""
    columns = "count(*), min(number), json_extract(payload, '$.position_m')"
    query = f"SELECT {columns} FROM results WHERE {_SINCE}"
    count, _, position_m = db.execute(
        query, {"camera": camera, "reel": reel, "at": at - _ROUNDING_S}
    ).fetchone()
    return count, position_m


def read_parts(
    db: sqlite3.Connection, reel: str, only: type[ReelPart] | None = None
) -> dict[str, ReelPart]:
    query = "SELECT kind, key, payload FROM reel_parts WHERE reel = ?" + " AND kind = ?" * bool(
        only
    )
    rows = db.execute(query, [reel, only.__name__] if only else [reel])
    return {key: _PARTS[kind].model_validate_json(payload) for kind, key, payload in rows}


def read_state(db: sqlite3.Connection, max_points: int) -> tuple[dict[str, str], list[Point]]:
    rows = db.execute("SELECT * FROM positions ORDER BY at DESC LIMIT ?", [max_points]).fetchall()
    state = dict(db.execute("SELECT key, payload FROM line_state"))
    return state, [Point(*row) for row in reversed(rows)]
