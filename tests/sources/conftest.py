from threading import Event, Thread

import pytest

from inspector.sources.protocol import Health


class Listener:
    """Runs a source on a thread and keeps what it gives."""

    def __init__(self, source, commit=lambda capture, pages: None):
        self._commit = commit
        self.pages, self.problems = [], []
        self._stop = Event()
        self._thread = Thread(target=self._listen, args=[source])
        self._thread.start()

    def _listen(self, source):
        for event in source.events(self._stop):
            if isinstance(event, Health):
                self.problems.append(event.problem)
            else:
                pages = list(event.load())
                self._commit(event, pages)
                self.pages += pages

    def close(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture
def listen(closed_later):
    return lambda *arguments: closed_later(Listener(*arguments))
