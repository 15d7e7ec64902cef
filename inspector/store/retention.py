"""Keeping pictures and per-frame results within their limits."""

from collections.abc import Callable

from inspector.config import StorageSettings
from inspector.store.archive import GB, Archive
from inspector.store.database import Store

HEADROOM = 1.1
"""Room is made above the floor, or the old pictures would stay and the new ones be refused."""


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
    try:
        for _ in archive.prune(now, shortfall(HEADROOM)):
            on_progress()
    finally:
        expiry, allowed = now - limits.max_age_days * 86400, round(limits.max_results_gb * GB)
        for _ in store.prune_results(expiry, allowed, shortfall(1)):
            on_progress()
