import sqlite3
from contextlib import closing

import pytest

from inspector.messages import Alert
from inspector.sources.protocol import FileMark
from inspector.store import schema
from inspector.store.database import Batch, Store, StoreError
from inspector.system.errors import SettingsError
from tests.support.line import result

MARK = FileMark("1.png", 10, 20)


def is_done(store, camera, mark):
    with closing(store.done_files(camera)) as done:
        return done.find([mark.name]) == {mark.name: mark}


def test_messages_and_marks_survive_a_restart(tmp_path, store):
    alerts = [Alert.about(result()) for _ in range(2)]
    store.record(Batch([result()], alerts, done=[("top", MARK)]))
    store.acknowledge([store.outbox(0, 1)[0].number])
    store.close()
    with closing(Store(tmp_path / "state")) as again:
        assert (again.token, again.pending) == (store.token, 1)
        assert [entry.payload for entry in again.outbox(0, 9)] == [alerts[1].payload]
        assert is_done(again, "top", MARK)
        assert not is_done(again, "side", MARK)
        assert not is_done(again, "top", MARK._replace(modified_ns=21))


def test_a_failed_record_leaves_nothing(store):
    done = [("top", MARK), ("top", FileMark("2", None, 0))]
    with pytest.raises(StoreError):
        store.record(Batch(messages=[Alert.about(result())], done=done))
    assert (store.pending, store.outbox(0, 9), is_done(store, "top", MARK)) == (0, [], False)


def test_an_older_file_is_migrated_and_keeps_its_messages(tmp_path, store, monkeypatch):
    store.record(Batch(messages=[Alert.about(result())]))
    store.close()
    later = "INSERT INTO last_frames VALUES ('new', 1);"
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, later))
    for _ in range(2):
        with closing(Store(tmp_path / "state")) as again:
            assert (again.pending, again.last_frames()) == (1, {"new": 1})


def test_a_second_daemon_is_refused(tmp_path, store):
    with pytest.raises(SettingsError, match="another daemon"):
        Store(tmp_path / "state")


def test_a_newer_schema_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "inspector.db")) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(SettingsError, match="newer version"):
        Store(tmp_path)
