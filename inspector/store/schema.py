"""The tables, and bringing an older file up to date."""

import sqlite3

DATABASE_NAME = "inspector.db"

MIGRATIONS = (
    """
    CREATE TABLE identity (token TEXT NOT NULL);
    INSERT INTO identity VALUES (lower(hex(randomblob(7))));
    CREATE TABLE results (
        number INTEGER PRIMARY KEY, camera TEXT NOT NULL, captured_at REAL NOT NULL,
        stored_at REAL NOT NULL,
        bytes_so_far INTEGER NOT NULL, -- A running total, so that the size limit needs no scan.
        payload TEXT NOT NULL
    );
    CREATE TABLE alerts (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL, camera TEXT NOT NULL,
        captured_at REAL NOT NULL, payload TEXT NOT NULL, thumbnail BLOB
    );
    CREATE INDEX alerts_by_id ON alerts (id);
    CREATE TABLE gaps (
        gap_id TEXT PRIMARY KEY, camera TEXT NOT NULL, started_at REAL NOT NULL, ended_at REAL,
        payload TEXT NOT NULL
    );
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, payload TEXT NOT NULL
    );
    CREATE TABLE done_files (
        camera TEXT, name BLOB, size INTEGER NOT NULL, modified_ns INTEGER NOT NULL,
        PRIMARY KEY (camera, name)
    ) WITHOUT ROWID;
    CREATE TABLE commands (
        number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, received_at REAL NOT NULL, reply TEXT
    );
    CREATE TABLE switches (
        number INTEGER PRIMARY KEY, camera TEXT NOT NULL, kind TEXT NOT NULL, since REAL NOT NULL,
        value TEXT NOT NULL, configured BLOB NOT NULL
    );
    CREATE TABLE cable_cameras (camera TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE last_frames (camera TEXT PRIMARY KEY, captured_at REAL NOT NULL) WITHOUT ROWID;
    CREATE TABLE line_state (key TEXT PRIMARY KEY, payload TEXT NOT NULL);
    CREATE TABLE positions (
        at REAL PRIMARY KEY, metres REAL NOT NULL, speed REAL NOT NULL, quality TEXT NOT NULL,
        breaks INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE reels (
        reel TEXT PRIMARY KEY, started_at REAL NOT NULL, ended_at REAL, payload TEXT NOT NULL
    );
    CREATE INDEX reels_by_start ON reels (started_at);
    CREATE TABLE reel_parts (
        reel TEXT, kind TEXT, key TEXT, payload TEXT NOT NULL, PRIMARY KEY (reel, kind, key)
    );
    """,
    """
    ALTER TABLE outbox ADD COLUMN queued_at REAL NOT NULL DEFAULT 0;
    UPDATE outbox SET queued_at = coalesce(strftime('%s', coalesce(
        json_extract(payload, '$.captured_at'), json_extract(payload, '$.ended_at'),
        json_extract(payload, '$.started_at'), 'now'
    )), 0) WHERE json_valid(payload);
    DROP TABLE cable_cameras;
    """,
)
"""The schema version is the number of these that a file has been through."""


def migrate(db: sqlite3.Connection) -> None:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError("a newer version of inspector wrote it")
    if version == 0:
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")  # Possible only on an empty file.
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT")
