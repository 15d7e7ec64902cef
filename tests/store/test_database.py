import sqlite3
from contextlib import closing

import pytest

from inspector.errors import SettingsError
from inspector.messages import Alert
from inspector.sources.protocol import FileMark
from inspector.store import database
from inspector.store.database import Store
from tests.support.line import result

MARK = FileMark("1.png", 10, 20)


def test_letters_and_marks_survive_a_restart(tmp_path, store):
    alerts = [Alert.about(result()) for _ in range(2)]
    store.record([result()], alerts, [("top", MARK)])
    store.acknowledge([store.letters(0, 1)[0].number])
    store.close()
    with closing(Store(tmp_path / "state")) as again:
        assert (again.token, again.pending) == (store.token, 1)
        assert [letter.payload for letter in again.letters(0, 9)] == [alerts[1].payload]
        assert again.is_done("top", MARK)
        assert not again.is_done("side", MARK)
        assert not again.is_done("top", MARK._replace(modified_ns=21))


def test_a_failed_record_leaves_nothing(store):
    with pytest.raises(sqlite3.IntegrityError):
        store.record([], [Alert.about(result())], [("top", MARK), ("top", FileMark("2", None, 0))])
    assert (store.pending, store.letters(0, 9), store.is_done("top", MARK)) == (0, [], False)


def test_old_results_go_but_alerts_stay(tmp_path, store, monkeypatch):
    monkeypatch.setattr(database, "RESULTS_KEPT", 2)
    store.record([result()] * 5, [Alert.about(result())] * 5, [])
    with closing(sqlite3.connect(tmp_path / "state/inspector.db")) as db:
        counts = "SELECT (SELECT count(*) FROM results), (SELECT count(*) FROM alerts)"
        assert db.execute(counts).fetchone() == (2, 5)


def test_a_second_daemon_is_refused(tmp_path, store):
    with pytest.raises(SettingsError, match="another daemon"):
        Store(tmp_path / "state")


def test_a_newer_schema_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "inspector.db")) as db:
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(SettingsError, match="newer version"):
        Store(tmp_path)
