"""Keeping pictures, results and alerts within their limits."""

import logging
import time
from collections.abc import Callable, Iterator

from inspector.config import StorageSettings
from inspector.store.archive import GB, Archive
from inspector.store.database import Store, result_bytes_so_far

log = logging.getLogger(__name__)

PRUNED_AT_ONCE = 2000
"""Rows. The recorder gets its turn between such steps."""
HEADROOM = 1.1
"""Room is made above the floor, or the old pictures would stay and the new ones be refused."""
MESSAGES_PER_ALERT = 2
"""Its end, or a gap's, waits beside it."""
NEARLY_FULL = 0.8


def enforce_limits(
    limits: StorageSettings,
    store: Store,
    archive: Archive,
    now: float,
    on_progress: Callable[[], None] = lambda: None,
) -> None:
    """When space is short, pictures go before results."""

    def shortfall(share: float) -> int:
        return max(0, round(share * limits.min_free_gb * GB) - archive.free_bytes())

    on_progress()
    store.check_file()
    try:
        for _ in archive.prune(now, shortfall(HEADROOM)):
            on_progress()
    finally:
        expiry, allowed = now - limits.max_age_days * 86400, round(limits.max_results_gb * GB)
        for _ in _prune_results(store, expiry, allowed, shortfall(1)):
            on_progress()
        newest = "number <= (SELECT max(number) FROM alerts) - ?"
        for _ in _delete_oldest(store, "alerts", newest, limits.max_alerts):
            on_progress()
        surplus = store.pending - MESSAGES_PER_ALERT * limits.max_alerts
        if surplus > 0:
            log.error("the outbox is over storage.max_alerts, and its oldest messages are dropped")
            store.acknowledge(
                each.number for each in store.outbox(0, min(surplus, 10 * PRUNED_AT_ONCE))
            )


def warnings_about(limits: StorageSettings, store: Store, archive: Archive) -> list[str]:
    found = []
    if (free := archive.free_bytes()) < limits.min_free_gb * GB:
        found.append(
            f"the disk has {free / GB:.2f} GB free, less than storage.min_free_gb:"
            " pictures and results are not kept"
        )
    if store.pending > NEARLY_FULL * MESSAGES_PER_ALERT * limits.max_alerts:
        found.append("the outbox is nearly full: at storage.max_alerts the oldest are dropped")
    return found


def _prune_results(
    store: Store, stored_before: float, max_bytes: int, shortfall: int
) -> Iterator[None]:
    with store.access() as db:
        oldest = db.execute("SELECT bytes_so_far FROM results ORDER BY number LIMIT 1").fetchone()
        up_to = result_bytes_so_far(db) - max_bytes
    if oldest:
        up_to = max(up_to, oldest[0] + shortfall) if shortfall else up_to
        condition = "(stored_at < ? OR bytes_so_far <= ?)"
        for _ in _delete_oldest(store, "results", condition, stored_before, up_to):
            if shortfall:  # Otherwise new rows soon fill the freed pages.
                with store.access() as db:
                    db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
            yield


def _delete_oldest(store: Store, table: str, condition: str, *values: object) -> Iterator[None]:
    statement = f"DELETE FROM {table} WHERE number < (SELECT min(number) FROM {table}) + ? AND "
    gone = PRUNED_AT_ONCE
    while gone >= PRUNED_AT_ONCE:
        with store.access() as db, db:
            gone = db.execute(statement + condition, (PRUNED_AT_ONCE, *values)).rowcount
        yield
        time.sleep(0.001)  # The lock is not fair.
