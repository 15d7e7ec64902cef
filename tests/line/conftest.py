import pytest

from tests.line.rig import Rig


@pytest.fixture
def make_rig(tmp_path):
    rigs = []

    def make(cameras=None, **line):
        rigs.append(Rig(tmp_path, cameras, **line))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.store.close()
