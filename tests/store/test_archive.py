import sqlite3
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from inspector.config import FolderCamera, Settings, SettingsError, StorageSettings
from inspector.detection.result import Inspection, Region, Verdict
from inspector.messages import Alert
from inspector.store import retention
from inspector.store.archive import GB, Archive
from inspector.store.database import Batch
from inspector.store.retention import enforce_limits
from tests.support.line import result

FRAME = np.full((300, 400, 3), 120, np.uint8)
SPOT = Region((390, 0, 10, 10), 100, 2.0, 10, 10, -50, "spot", ((390, 0), (399, 9)))
FOUND = Inspection(Verdict.DEFECT, 2.0, regions=(SPOT,), region_count=1)


@pytest.fixture
def state(tmp_path, store):
    return tmp_path / "state"


@pytest.mark.parametrize("frame", [FRAME, FRAME[..., 0].astype(np.uint16) * 16])
def test_the_frame_is_kept_plain_and_outlined(state, frame):
    evidence = Archive(state, StorageSettings(min_free_gb=0)).keep("id", frame, FOUND, [[SPOT]])
    plain, outlined = (cv2.imread(str(state / name)) for name in (evidence.image, evidence.overlay))
    thumbnail = cv2.imdecode(np.frombuffer(evidence.close_ups[0], np.uint8), cv2.IMREAD_COLOR)
    assert np.allclose(plain, FRAME, atol=2)
    assert min(np.ptp(outlined), np.ptp(thumbnail)) > 50
    assert max(thumbnail.shape) <= 160


def test_below_the_floor_only_the_thumbnail_is_kept(state):
    evidence = Archive(state, StorageSettings(min_free_gb=1e6)).keep("id", FRAME, FOUND, [[SPOT]])
    assert evidence.close_ups[0]
    assert "min_free_gb" in evidence.problem
    assert not list(state.rglob("*.jpg"))


@pytest.mark.parametrize(
    ("limits", "days_later", "pictures_left", "results_left"),
    [
        ({}, 29, "abcd", 10),
        ({}, 31, "", 0),
        ({"max_pictures_gb": 1500 / GB}, 0, "d", 10),
        ({"max_results_gb": 2.5 * len(result().payload) / GB}, 0, "abcd", 3),
        ({"min_free_gb": 1000 / GB}, 0, "cd", 10),
        ({"min_free_gb": 1}, 0, "", 0),
    ],
)
def test_the_oldest_go_and_records_stay(
    state, store, monkeypatch, limits, days_later, pictures_left, results_left
):
    def pictures():
        return "".join(sorted(path.stem for path in state.rglob("*.jpg")))

    monkeypatch.setattr(retention, "PRUNED_AT_ONCE", 3)
    monkeypatch.setattr(Archive, "free_bytes", lambda _: 1000 * (4 - len(pictures())))
    for hours_ago, name in zip((1, 1, 0, 0), "abcd", strict=True):
        hour = time.strftime("%Y-%m-%dT%H", time.gmtime(time.time() - hours_ago * 3600))
        (state / "archive" / hour).mkdir(parents=True, exist_ok=True)
        (state / "archive" / hour / f"{name}.jpg").write_bytes(bytes(1000))
    alert = Alert.about(result())
    store.record(Batch([result()] * 10, [alert], {alert.id: b"thumbnail"}))
    settings = StorageSettings(**{"min_free_gb": 0} | limits)
    archive = Archive(state, settings)
    enforce_limits(settings, store, archive, time.time() + days_later * 86400)
    assert (pictures(), archive.size_bytes()) == (pictures_left, 1000 * len(pictures_left))
    with closing(sqlite3.connect(state / "inspector.db")) as db:
        left = "SELECT (SELECT count(*) FROM results), thumbnail FROM alerts"
        assert db.execute(left).fetchall() == [(results_left, b"thumbnail")]
    assert store.pending == 1


def test_a_state_folder_inside_a_watched_one_is_refused(tmp_path, frames):
    (tmp_path / "link").symlink_to(frames)
    settings = Settings(state_dir=tmp_path / "link/a", cameras={"top": FolderCamera(path=frames)})
    with pytest.raises(SettingsError, match="top watches"):
        settings.require_runnable()
