import os
import shutil
import time
from functools import partial
from threading import Event
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from inspector.config import FolderCamera
from inspector.sources import disposal, folder, scanner
from inspector.sources.folder import FolderSource
from inspector.sources.tree import mark_from
from inspector.store.database import Batch
from tests.support.line import frame, write_frame
from tests.support.programs import wait_for

SETTLE_S = 0.1


@pytest.fixture
def watch(frames, store, listen, monkeypatch):
    monkeypatch.setattr(scanner, "SCAN_EVERY_S", 0.02)
    monkeypatch.setattr(scanner, "PRUNE_EVERY_S", 0)
    monkeypatch.setattr(disposal, "GRACE_S", 0.05)
    monkeypatch.setattr(folder, "POLL_S", 0.01)

    def record(capture, pages):
        if capture.mark:
            store.record(Batch(done=[("top", capture.mark)]))
            capture.committed(all(page.image is not None for page in pages))

    def start(commit=record, **settings):
        camera = FolderCamera(path=frames, **{"settle_s": SETTLE_S} | settings)
        listener = listen(FolderSource(camera, partial(store.done_files, "top")), commit)
        wait_for(lambda: listener.problems)
        return listener

    return start


@pytest.fixture
def marks(store, closed_later):
    done = closed_later(store.done_files("top"))
    return lambda: list(done.names())


def names(listener, count):
    """Waits for `count` pages, then long enough for a repeat to show."""
    wait_for(lambda: len(listener.pages) >= count)
    time.sleep(2 * SETTLE_S)
    assert all(page.image is not None for page in listener.pages)
    return [page.name for page in listener.pages]


def test_files_present_at_start_come_oldest_first(frames, watch):
    for name, modified in ("10.png", 5), ("2.png", 5), ("z.png", 1):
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
    monkeypatch.setattr(folder._Watch, "add_folder", lambda *_: None)
    listener = watch()
    write_frame(frames / "a.png")
    assert names(listener, 1) == ["a.png"]


@pytest.mark.parametrize("mount_point", [False, True])
@pytest.mark.parametrize("restart", [False, True])
def test_a_vanished_folder_is_down_and_keeps_its_marks(frames, watch, marks, mount_point, restart):
    listener = watch()
    write_frame(frames / "a.png")
    wait_for(lambda: listener.pages)
    away = frames.rename(frames.with_name("away"))
    if mount_point:
        frames.mkdir()
    if restart:
        listener.close()
        listener = watch()
    cause = "is it mounted" if mount_point else "No such file"
    wait_for(lambda: cause in str(listener.problems[-1]))
    time.sleep(2 * SETTLE_S)
    assert marks() == ["a.png"]
    listener.pages.clear()
    write_frame(away / "b.png")
    away.replace(frames)
    assert names(listener, 1) == ["b.png"]
    assert listener.problems[-1] is None


def test_a_mark_goes_with_its_file(frames, watch, marks):
    listener = watch()
    (frames / "day").mkdir()
    for name in "day/a.png", "b.png":
        write_frame(frames / name)
    wait_for(lambda: len(listener.pages) == 2)
    shutil.rmtree(frames / "day")
    wait_for(lambda: marks() == ["b.png"])
    (frames / "b.png").unlink()
    wait_for(lambda: not marks())
    assert not any(listener.problems)


@pytest.mark.parametrize(
    ("suffix", "room"),
    [(suffix, None) for suffix in (".png", ".jpg", ".bmp", ".tif", ".ppm")]
    + [(".bmp", "zeros"), (".bmp", "sparse"), (".ppm", "zeros")],
)
def test_a_writer_that_reopens_per_chunk_is_waited_for(frames, watch, suffix, room):
    content, path = cv2.imencode(suffix, frame(False))[1].tobytes(), frames / f"a{suffix}"
    listener = watch(settle_s=60)
    path.write_bytes(bytes(len(content)) if room == "zeros" else b"")
    if room == "sparse":
        os.truncate(path, len(content))
    step = len(content) // 3 + 1
    for start in range(0, len(content), step):
        time.sleep(0.04)
        assert listener.pages == []
        with path.open("r+b") as file:
            file.seek(start)
            file.write(content[start : start + step])
    (page,) = wait_for(lambda: listener.pages)
    assert np.array_equal(page.image, cv2.imread(str(path)))


def test_copies_that_get_their_times_after_closing_come_once(tmp_path, frames, watch):
    write_frame(tmp_path / "a.bmp")
    os.utime(tmp_path / "a.bmp", (1, 1))
    listener = watch()
    for number in range(40):
        shutil.copyfile(tmp_path / "a.bmp", frames / f"{number}.bmp")
        time.sleep(number / 20_000)
        shutil.copystat(tmp_path / "a.bmp", frames / f"{number}.bmp")
    assert len(names(listener, 40)) == 40
    listener.close()
    assert names(watch(), 0) == []


def test_a_scan_that_hangs_holds_up_no_file_and_is_reported(frames, watch, monkeypatch):
    listener, released = watch(), Event()
    monkeypatch.setattr(scanner, "UNANSWERED_S", 0.05)
    monkeypatch.setattr(scanner, "_batches", lambda _: released.wait(30) and [])
    wait_for(lambda: "does not answer" in str(listener.problems[-1]))
    write_frame(frames / "a.png")
    assert names(listener, 1) == ["a.png"]
    released.set()


def test_only_inspected_files_are_deleted(frames, watch, marks):
    watch(after="delete")
    (frames / "bad.png").write_text("no picture")
    wait_for(marks)
    write_frame(frames / "good.png")
    wait_for(lambda: not (frames / "good.png").exists())
    assert (frames / "bad.png").exists()
    wait_for(lambda: marks() == ["bad.png"])


def test_nothing_is_deleted_before_its_commit_or_after_an_overwrite(frames, watch):
    captures = []
    listener = watch(lambda capture, _: captures.append(capture), after="delete")
    write_frame(frames / "a.png")
    names(listener, 1)
    assert (frames / "a.png").exists()
    write_frame(frames / "a.png", defective=True)
    captures[0].committed(True)
    assert names(listener, 2) == ["a.png", "a.png"]
    assert (frames / "a.png").exists()


def test_moving_keeps_subfolders_and_overwrites_nothing(tmp_path, frames, watch):
    (frames / "day").mkdir()
    watch(after="move", move_to=tmp_path / "old")
    for target in "a.png", "a.2.png":
        write_frame(frames / "day/a.png")
        wait_for((tmp_path / "old/day" / target).exists)


def test_a_silent_folder_is_down_until_the_next_file(frames, watch):
    listener = watch(expect_frame_s=0.2)
    assert wait_for(lambda: listener.problems[-1]) == "no new file for 0.2 s"
    seen = len(listener.problems)
    write_frame(frames / "a.png")
    wait_for(lambda: None in listener.problems[seen:])


def test_odd_names_and_an_oversized_file(frames, watch):
    listener = watch(max_megapixels=0.01)
    write_frame(frames / "big.PNG")
    for name in "Käbel 电缆.Bmp", os.fsdecode(b"\xe4.png"):
        (frames / name).write_bytes(cv2.imencode(".png", frame(False)[:9, :9])[1])
    wait_for(lambda: len(listener.pages) == 3)
    problems = {page.name: page.problem for page in listener.pages}
    assert "limit of 0.01 megapixels" in problems.pop("big.PNG")
    assert problems == {"Käbel 电缆.Bmp": None, r"\xe4.png": None}


@pytest.mark.parametrize("year", [1601, 2302])
def test_any_date_fits_the_store(store, year):
    status = SimpleNamespace(st_size=1, st_mtime_ns=(year - 1970) * 365 * 86400 * 10**9)
    store.record(Batch(done=[("top", mark_from("a.png", status))]))
    assert store.problem is None


def test_a_date_in_the_future_is_not_believed(frames, watch):
    times, began = [], time.time() - 100
    for number, at in enumerate([began, began + 3700]):
        write_frame(frames / f"{number}.png")
        os.utime(frames / f"{number}.png", (at, at))
    watch(lambda capture, _: times.append(capture.captured_at - began))
    wait_for(lambda: len(times) == 2)
    assert times == pytest.approx([0, 0], abs=5)


def test_a_name_that_was_written_again_unwatched_follows_a_loss(frames, watch, store):
    losses = []

    def record(capture, _):
        store.record(Batch(done=[("top", capture.mark)]))
        capture.committed(True)
        losses.append(capture.follows_loss)

    listener = watch(record)
    for count in 1, 2:
        write_frame(frames / "latest.png", count == 2)
        wait_for(lambda count=count: len(losses) == count)
    listener.close()
    write_frame(frames / "latest.png")
    watch(record)
    wait_for(lambda: len(losses) == 3)
    assert losses == [False, False, True]
