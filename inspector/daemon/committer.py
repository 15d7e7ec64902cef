"""Getting batches into the store, and holding them while it cannot commit."""

import logging
import time

from inspector.daemon.complaints import Complaint
from inspector.outputs.metrics import Metrics
from inspector.outputs.mqtt import Publisher
from inspector.store.batch import Batch
from inspector.store.database import Store, StoreError

log = logging.getLogger(__name__)

RETRY_S = 1.0
MAX_HELD_RESULTS = 10_000
MAX_HELD_LETTERS = 10_000
MAX_HELD_FILES = 200_000


class Committer:
    """For one thread."""

    def __init__(self, store: Store, publisher: Publisher, metrics: Metrics) -> None:
        self._store = store
        self._publisher = publisher
        self._metrics = metrics
        self.held: Batch | None = None
        """What the store has refused so far."""
        self._retry_at = 0.0
        self._store_complaint = Complaint()
        self._follow_up_complaint = Complaint()

    @property
    def is_full(self) -> bool:
        """If so the line must wait: memory is bounded, and none of this may be thrown away."""
        return self.held is not None and (
            len(self.held.letters) >= MAX_HELD_LETTERS or len(self.held.done) >= MAX_HELD_FILES
        )

    def commit(self, batch: Batch, *, closing: bool = False) -> None:
        if self.held is None:
            if not batch.is_empty and not self._record(batch):
                self.held = batch
        else:
            self.held.extend(batch)
            if (closing or time.monotonic() >= self._retry_at) and self._record(self.held):
                log.info("the store commits again, and has caught up")
                self.held = None
                self._publisher.forget_unstored()
        if self.held is not None:
            self._publisher.publish_unstored(list(batch.letters))
            del self.held.results[:-MAX_HELD_RESULTS]

    def _record(self, batch: Batch) -> bool:
        try:
            with self._metrics.stages.labels("store").time():
                self._store.record(batch)
        except StoreError as error:
            self._store_complaint.make(
                f"the store cannot commit ({error}); alerts are published directly,"
                " and records wait in memory"
            )
            self._retry_at = time.monotonic() + RETRY_S
            return False
        for follow_up in batch.after_commit:
            try:
                follow_up()
            except OSError as error:
                self._follow_up_complaint.make(f"cannot clear away a finished file: {error}")
        return True
