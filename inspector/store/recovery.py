"""Going on from a database that was damaged or deleted, with all of it that can be read."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from inspector.messages import Alert
from inspector.store.schema import MIGRATIONS, migrate
from inspector.system.files import sync

RESENT_ALERTS = 1000
_SUFFIXES = "", "-wal", "-shm"
_READ_AT_START = "outbox", "line_state", "gaps"


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF-8" in str(
        error
    )


def is_sound(db: sqlite3.Connection) -> bool:
    try:
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            return False
        is_ours = 0 < db.execute("PRAGMA user_version").fetchone()[0] <= len(MIGRATIONS)
        tables = _READ_AT_START if is_ours else ()
        query = "SELECT 1 FROM {} WHERE NOT json_valid(payload)"
        return not any(db.execute(query.format(table)).fetchone() for table in tables)
    except sqlite3.Error as error:
        if is_damage(error):
            return False
        raise


def identity_of(path: Path) -> tuple[int, ...] | None:
    """Of the file and its log. An open database goes on taking writes after either has gone."""
    try:
        return tuple(Path(f"{path}{suffix}").stat().st_ino for suffix in _SUFFIXES[:2])
    except FileNotFoundError:
        return None


def rebuild(
    old: sqlite3.Connection, path: Path, token: str | None, last_number: int
) -> Path | None:
    """Write a new file at `path`, and close `old`. Gives where the file that was there is kept."""
    draft = path.with_name(f"{path.name}.new")
    for suffix in _SUFFIXES:
        Path(f"{draft}{suffix}").unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as new:
        migrate(new)
        with new:
            _copy(old, new, token, last_number)
    kept = (
        path.with_name(f"{path.name}.damaged-{time.time_ns() // 1000}") if path.exists() else None
    )
    for suffix in _SUFFIXES:
        with suppress(FileNotFoundError):
            part = Path(f"{path}{suffix}")
            part.rename(f"{kept}{suffix}") if kept else part.unlink()
    old.close()
    draft.rename(path)
    sync(path.parent)
    return kept


def _copy(
    old: sqlite3.Connection, new: sqlite3.Connection, token: str | None, last_number: int
) -> None:
    listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    whole = {table: _copy_table(old, new, table) for (table,) in new.execute(listing).fetchall()}
    # The new file's own token comes first, and stays only if the old one is lost.
    new.execute("DELETE FROM identity WHERE rowid < (SELECT max(rowid) FROM identity)")
    new.execute("UPDATE identity SET token = coalesce(?, token)", [token])
    # An acknowledgement that is on its way must not meet a new message under its number.
    new.execute("INSERT OR IGNORE INTO outbox VALUES (?, '', '', 0)", [last_number])
    new.execute("DELETE FROM outbox WHERE topic = ''")
    if not whole["outbox"]:  # Nobody knows which were delivered. A repeat keeps its id.
        query = """
            SELECT payload FROM (SELECT * FROM alerts ORDER BY number DESC LIMIT ?)
            WHERE payload NOT IN (SELECT payload FROM outbox) ORDER BY number
        """
        for (payload,) in new.execute(query, [RESENT_ALERTS]).fetchall():
            with suppress(ValueError):
                row = Alert.model_validate_json(payload).topic, payload, time.time()
                new.execute("INSERT INTO outbox VALUES (NULL, ?, ?, ?)", row)


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> bool:
    """From its start up to the damage, and from its end back. Gives whether that was all."""
    for order in "ASC", "DESC":
        try:
            columns = old.execute(f"PRAGMA table_info({table})").fetchall()
            names = ", ".join(column[1] for column in columns)
            keys = [c[1] for c in sorted(columns, key=lambda c: c[5]) if c[5]] or ["rowid"]
            ordered = ", ".join(f"{key} {order}" for key in keys)
            if not columns:
                return False
            statement = (
                f"INSERT OR IGNORE INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})"
            )
            new.executemany(
                statement, old.execute(f"SELECT {names} FROM {table} ORDER BY {ordered}")
            )
            is_whole = order == "ASC"
            break
        except sqlite3.Error as error:
            if not is_damage(error) and not isinstance(error, sqlite3.IntegrityError):
                raise
            is_whole = False
    if any(column[1] == "payload" for column in new.execute(f"PRAGMA table_info({table})")):
        is_whole &= not new.execute(f"DELETE FROM {table} WHERE NOT json_valid(payload)").rowcount
    return is_whole
