"""Getting batches into the store, and holding them while it cannot commit."""

import logging
import time
from collections.abc import Collection

from inspector.store.database import Batch, Store, StoreError
from inspector.store.reserve import Reserve

log = logging.getLogger(__name__)

RETRY_S = 1.0
MAX_HELD_RESULTS = 10_000
MAX_HELD_MESSAGES = 10_000
MAX_HELD_FILES = 200_000


class Committer:
    """For one thread."""

    def __init__(self, store: Store, reserve: Reserve, live: Collection[str]) -> None:
        self._store, self._reserve, self._live_cameras = store, reserve, live
        self.held: Batch | None = None
        """What the store has refused so far."""
        self._retry_at = 0.0

    @property
    def is_full(self) -> bool:
        """If so the line must wait: memory is bounded, and none of this may be thrown away."""
        return self.held is not None and (
            self._reserve.is_full
            or len(self.held.messages) >= MAX_HELD_MESSAGES
            or len(self.held.done) >= MAX_HELD_FILES
        )

    def commit(self, batch: Batch, *, closing: bool = False) -> bool:
        """Whether all so far is stored."""
        if self.held is None:
            if not batch.is_empty and not self._record(batch):
                self.held = batch
        else:
            self.held.extend(batch)
            del self.held.results[:-MAX_HELD_RESULTS]
            if (closing or time.monotonic() >= self._retry_at) and self._record(self.held):
                log.info("the store commits again, and has caught up")
                self.held = None
        if self.held is None:
            self._reserve.clear()
        else:  # Files are inspected again after a stop, but a live camera's frames are gone.
            once = (m for m in batch.messages if getattr(m, "camera", None) in self._live_cameras)
            self._reserve.add(list(once))
        return self.held is None

    def _record(self, batch: Batch) -> bool:
        try:
            self._store.record(batch)
        except StoreError as error:
            log.error("the store cannot commit (%s); alerts are published from memory", error)
            self._retry_at = time.monotonic() + RETRY_S
            return False
        for follow_up in batch.after_commit:
            follow_up()
        return True
