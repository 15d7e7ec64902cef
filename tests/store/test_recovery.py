import shutil
from contextlib import closing

import pytest

from inspector.cli import main
from inspector.config import StorageSettings
from inspector.daemon.committer import Committer
from inspector.messages import Alert
from inspector.sources.protocol import FileMark
from inspector.store.archive import Archive
from inspector.store.database import Batch, Store, StoreError
from inspector.store.reading import recent_alerts
from inspector.store.reserve import Reserve
from inspector.store.retention import enforce_limits, warnings_about
from tests.support.line import result

PAGE = 4096


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def add_alerts(store, count):
    alerts = [Alert.about(result(str(number))) for number in range(count)]
    store.record(Batch([result()] * count, alerts, done=[("top", FileMark(alerts[0].id, 1, 1))]))
    return [alert.id for alert in alerts]


def waiting(store):
    return [Alert.model_validate_json(each.payload).id for each in store.outbox(0, 9999)]


@pytest.mark.parametrize("pattern", ["inspector.db*", "inspector.db", "*-wal", None])
def test_a_deleted_database_comes_back_whole(state, store, closed_later, pattern):
    done, ids = closed_later(store.done_files("top")), add_alerts(store, 30)
    for path in state.glob(pattern) if pattern else ():
        path.unlink()
    if not pattern:
        shutil.rmtree(state)
    ids += add_alerts(store, 30)
    assert "deleted" in store.incidents[0]
    assert done.count() == 2
    assert len(recent_alerts(state, 99)) == 60
    store.close()
    with closing(Store(state)) as again:
        assert (waiting(again), again.token, again.incidents) == (ids, store.token, [])


def test_any_damaged_page_is_survived(state, store, tmp_path):
    ids = add_alerts(store, 12)
    store.close()
    content = (state / "inspector.db").read_bytes()
    whole = 0
    for page in range(len(content) // PAGE):
        (folder := tmp_path / str(page)).mkdir()
        damaged = content[: page * PAGE] + b"\xa5" * PAGE + content[(page + 1) * PAGE :]
        (folder / "inspector.db").write_bytes(damaged)
        with closing(Store(folder)) as again:
            assert "damaged" in again.incidents[0]
            whole += set(waiting(again)) == set(ids)
            add_alerts(again, 1)
        (kept,) = folder.glob("*.damaged-*[0-9]")
        assert kept.read_bytes() == damaged
    assert whole >= len(content) // PAGE - 3  # All but the pages that list the tables.


def test_damage_while_running_is_mended(state, store):
    ids = add_alerts(store, 200)
    with store.access() as db:
        db.executescript("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory")
        (root,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'results'").fetchone()
    with (state / "inspector.db").open("r+b") as file:
        file.seek((root - 1) * PAGE)
        file.write(bytes(PAGE))
    with store.access() as db:
        db.execute("PRAGMA shrink_memory")
    with pytest.raises(StoreError):
        add_alerts(store, 1)
    ids += add_alerts(store, 1)
    assert waiting(store) == ids


def test_a_backup_of_a_running_store_restores(state, store, tmp_path, capsys):
    ids, config = add_alerts(store, 20), tmp_path / "inspector.toml"
    config.write_text("")
    (tmp_path / "restored").mkdir()
    assert (
        main(["backup", "--config", str(config), "--out", str(tmp_path / "restored/inspector.db")])
        == 0
    )
    assert "20 alerts" in capsys.readouterr().out
    assert [each.name for each in (tmp_path / "restored").iterdir()] == ["inspector.db"]
    with closing(Store(tmp_path / "restored")) as again:
        assert (waiting(again), again.token) == (ids, store.token)
    assert main(["backup", "--config", str(config), "--out", str(state / "inspector.db")]) == 2


def test_a_live_cameras_alerts_outlast_a_stop_on_a_full_disk(state, store):
    with store.access() as db:
        db.execute("PRAGMA max_page_count = 1")
    (reserve := Reserve(state)).open()
    committer = Committer(store, reserve, ["top"])
    alerts = [Alert.about(result(camera=name)) for name in ["top", "folder"] * 20]
    assert not committer.commit(Batch(messages=alerts[:30]))
    assert not committer.commit(Batch(messages=alerts[30:]), closing=True)
    store.close()
    with closing(Store(state)) as again:
        left = (reserve := Reserve(state)).open()
        assert Committer(again, reserve, ["top"]).commit(Batch(messages=left))
        assert waiting(again) == [alert.id for alert in alerts[::2]]
    assert Reserve(state).open() == []


def test_alerts_are_bounded_and_health_says_so(state, store):
    ids, limits = add_alerts(store, 50), StorageSettings(max_alerts=10, min_free_gb=1e6)
    archive = Archive(state, limits)
    low_space, backlog = warnings_about(limits, store, archive)
    assert ("pictures and results are not kept" in low_space, "outbox" in backlog) == (True, True)
    enforce_limits(limits, store, archive, 0)
    assert [alert.id for alert, _ in recent_alerts(state, 99)] == ids[:-11:-1]
    assert waiting(store) == ids[-20:]
