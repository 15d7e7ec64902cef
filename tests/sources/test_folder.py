import os
import time

import pytest

from inspector.config import FolderCamera
from inspector.sources import folder
from inspector.sources.folder import FolderSource
from tests.support.line import write_frame
from tests.support.programs import wait_for

SETTLE_S = 0.2


@pytest.fixture
def watch(frames, listen, monkeypatch):
    monkeypatch.setattr(folder, "SCAN_EVERY_S", 0.03)

    def start():
        camera = FolderCamera(path=frames, settle_s=SETTLE_S)
        listener = listen(FolderSource(camera, lambda mark: mark.name == "done.png"))
        wait_for(lambda: listener.problems)
        return listener

    return start


def names(listener, count):
    """Waits for `count` pages, then long enough for a repeat to show."""
    wait_for(lambda: len(listener.pages) >= count)
    time.sleep(2 * SETTLE_S)
    assert all(page.image is not None for page in listener.pages)
    return [page.name for page in listener.pages]


def test_files_present_at_start_come_oldest_first(frames, watch):
    for name, modified in ("10.png", 5), ("2.png", 5), ("z.png", 1), ("done.png", 1):
        write_frame(frames / name)
        os.utime(frames / name, (modified, modified))
    listener = watch()
    write_frame(frames / "0.png")
    assert names(listener, 4) == ["z.png", "2.png", "10.png", "0.png"]


def test_a_pausing_writer_is_waited_for(tmp_path, frames, watch):
    write_frame(tmp_path / "whole.bmp")
    content = (tmp_path / "whole.bmp").read_bytes()
    listener = watch()
    with (frames / "a.bmp").open("wb") as file:
        file.truncate(len(content))
        time.sleep(3 * SETTLE_S)
        assert listener.pages == []
        file.write(content)
    assert names(listener, 1) == ["a.bmp"]


def test_new_content_counts_but_new_times_do_not(frames, watch):
    listener = watch()
    write_frame(frames / "a.bmp")
    wait_for(lambda: listener.pages)
    os.utime(frames / "a.bmp", (1, 1))
    assert names(listener, 1) == ["a.bmp"]
    write_frame(frames / "a.bmp", defective=True)
    assert names(listener, 2) == ["a.bmp", "a.bmp"]


def test_a_file_renamed_into_a_new_subfolder(frames, watch):
    listener = watch()
    (frames / "day").mkdir()
    write_frame(frames / "day/.a.png")
    (frames / "day/.a.png").rename(frames / "day/a.png")
    assert names(listener, 1) == ["day/a.png"]


def test_a_share_without_events_is_scanned(frames, watch, monkeypatch):
    monkeypatch.setattr(FolderSource, "_watch", lambda *_: None)
    listener = watch()
    write_frame(frames / "a.png")
    assert names(listener, 1) == ["a.png"]


def test_a_vanished_folder_is_down_until_it_returns(frames, watch):
    listener = watch()
    frames.rmdir()
    assert "No such file" in wait_for(lambda: listener.problems[-1])
    frames.mkdir()
    write_frame(frames / "a.png")
    assert names(listener, 1) == ["a.png"]
    assert listener.problems[-1] is None
