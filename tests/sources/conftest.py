from threading import Event, Thread

import pytest

from inspector.sources.protocol import Health


class Listener:
    """Runs a source on a thread and keeps what it gives."""

    def __init__(self, source):
        self.pages, self.problems = [], []
        self._stop = Event()
        self._thread = Thread(target=self._listen, args=[source])
        self._thread.start()

    def _listen(self, source):
        for event in source.events(self._stop):
            if isinstance(event, Health):
                self.problems.append(event.problem)
            else:
                self.pages += event.load()

    def close(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture
def listen(closed_later):
    return lambda source: closed_later(Listener(source))
