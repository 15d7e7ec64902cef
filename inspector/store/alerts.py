"""Reading alerts from the state folder, also while the daemon writes to it."""

from pathlib import Path

from inspector.messages import Alert
from inspector.store.reels import snapshot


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
