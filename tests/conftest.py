from contextlib import ExitStack, closing

import pytest

from inspector.store.database import Store
from tests.support.line import DaemonProcess, Subscriber
from tests.support.programs import Mediamtx, Mosquitto, Prometheus


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def mosquitto(tmp_path, closed_later):
    return closed_later(Mosquitto(tmp_path))


@pytest.fixture
def prometheus(tmp_path, closed_later):
    return closed_later(Prometheus(tmp_path))


@pytest.fixture
def mediamtx(tmp_path, closed_later):
    return closed_later(Mediamtx(tmp_path))


@pytest.fixture
def subscriber(mosquitto, closed_later):
    """Listens to a started Mosquitto."""
    mosquitto.start()
    return closed_later(Subscriber(mosquitto.port))


@pytest.fixture
def daemon(tmp_path, closed_later):
    return closed_later(DaemonProcess(tmp_path))


@pytest.fixture
def store(tmp_path, closed_later):
    return closed_later(Store(tmp_path / "state"))


@pytest.fixture
def frames(tmp_path):
    """An empty folder to watch."""
    (tmp_path / "frames").mkdir()
    return tmp_path / "frames"
