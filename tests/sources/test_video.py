import signal
import socket
import subprocess
import time
from functools import cache

import av
import cv2
import numpy as np
import pytest

from inspector.config import SettingsError, VideoCamera
from inspector.daemon.demo import HOST
from inspector.simulator import Reel
from inspector.sources import video
from inspector.sources.freezing import FreezeWatch
from inspector.sources.video import RecordingSource, StreamSource
from tests.support.line import write_video
from tests.support.programs import require, wait_for


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "clip.avi").write_text("not a video")
    with pytest.raises(SettingsError, match=r"clip\.avi"):
        RecordingSource(VideoCamera(path=str(tmp_path / "clip.avi")))


def test_a_frozen_stream_is_down_then_resumes(tmp_path, mediamtx, listen, capfd):
    write_video(tmp_path / "clip.avi", [False, True] * 3)
    url = mediamtx.start(tmp_path / "clip.avi").replace("://", "://admin:hunter2@")
    listener = listen(StreamSource(VideoCamera(path=url, timeout_s=2)))
    wait_for(lambda: len(listener.pages) > 3)
    mediamtx.process.send_signal(signal.SIGSTOP)
    problem = wait_for(lambda: listener.problems[-1])
    seen = len(listener.pages)
    mediamtx.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(listener.pages) > seen)
    listener.close()
    assert listener.problems[-1] is None
    assert [page.name for page in listener.pages] == [str(n) for n in range(len(listener.pages))]
    assert "hunter2" not in problem + "".join(capfd.readouterr())


@pytest.mark.parametrize("suffix", [".avi", ".mkv"])
@pytest.mark.parametrize("share", [0.6, 1])
def test_a_video_that_breaks_off_ends_with_a_problem(tmp_path, listen, suffix, share):
    clip = tmp_path / f"clip{suffix}"
    write_video(clip, [False] * 6)
    clip.write_bytes(clip.read_bytes()[: int(share * clip.stat().st_size)])
    listener = listen(RecordingSource(VideoCamera(path=str(clip))))
    listener._thread.join()
    broken = share < 1
    assert ("breaks off" in str(listener.problems[-1])) == broken
    assert (listener.pages[-1].image is None) == broken


@cache
def moving(count):
    reel = Reel(seed=1, defect_every_px=None)
    return [reel.frame(number).image for number in range(count)]


def encode(path, images, options=""):
    height, width = images[0].shape[:2]
    given = (
        f"-v error -y -f rawvideo -pix_fmt bgr24 -s {width}x{height} -r 25 -i - -pix_fmt yuv420p"
    )
    command = [require("ffmpeg"), *given.split(), "-c:v", "libx264", *options.split(), path]
    subprocess.run(command, input=b"".join(map(bytes, images)), check=True)
    return path


@pytest.fixture
def play(listen):
    def start(path):
        listener = listen(RecordingSource(VideoCamera(path=str(path))))
        listener._thread.join()
        return listener

    return start


@pytest.mark.parametrize("b_frames", [0, 2])
def test_no_frame_is_given_that_rests_on_a_lost_slice(tmp_path, play, b_frames):
    options = f"-x264-params slices=4:keyint=10:scenecut=0:bframes={b_frames}:b-adapt=0"
    clip = encode(tmp_path / "a.h264", moving(30), options)
    whole = [page.image for page in play(clip).pages]
    units = clip.read_bytes().split(b"\0\0\1")
    slices = [number for number, unit in enumerate(units) if unit[0] & 31 in (1, 5)]
    del units[slices[4 * 11 + 2]]
    clip.write_bytes(b"\0\0\1".join(units))
    pages = play(clip).pages
    assert [page.image is None for page in pages] == [False] * 11 + [True] * 9 + [False] * 10
    assert all(
        a.image is None or np.array_equal(a.image, b) for a, b in zip(pages, whole, strict=True)
    )


def test_a_stream_that_changes_size_is_not_shrunk(tmp_path, play):
    small = [cv2.resize(image, (320, 240)) for image in moving(30)[:3]]
    parts = (
        encode(tmp_path / "a.ts", small),
        encode(tmp_path / "b.ts", moving(30)[:3], "-output_ts_offset 1"),
    )
    (tmp_path / "c.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    widths = [
        page.image.shape[1] for page in play(tmp_path / "c.ts").pages if page.image is not None
    ]
    assert (widths[0], widths[-3:]) == (320, [640] * 3)


@pytest.mark.parametrize("extra", [0, 77, None])
def test_a_transport_stream_that_was_cut_says_so(tmp_path, play, extra):
    content = encode(tmp_path / "a.ts", moving(30), "-g 10 -bf 0").read_bytes()
    if extra is not None:
        (tmp_path / "a.ts").write_bytes(content[: len(content) // 188 // 2 * 188 + extra])
    assert ("breaks off" in str(play(tmp_path / "a.ts").problems[-1])) == (extra is not None)


def test_a_frozen_sensor_behind_an_encoder_is_a_fault_while_motion_is_expected(
    tmp_path, mediamtx, listen
):
    url = mediamtx.start(encode(tmp_path / "a.mp4", moving(30)[:1] * 50, "-g 10"))
    source = StreamSource(VideoCamera(path=url, frozen_s=1))
    listener = listen(source)
    wait_for(lambda: "frozen picture" in str(listener.problems[-1:]))
    seen = len(listener.pages)
    assert seen < 15
    time.sleep(1.5)
    assert len(listener.pages) == seen
    source.expect_motion = False
    wait_for(lambda: len(listener.pages) > seen + 20)
    assert listener.problems[-1] is None


def test_the_frames_of_an_opening_keep_their_times_and_wait(tmp_path, mediamtx, listen):
    captures = []
    url = mediamtx.start(encode(tmp_path / "a.mp4", moving(30), "-g 10"))
    listen(StreamSource(VideoCamera(path=url)), lambda capture, _: captures.append(capture))
    wait_for(lambda: len(captures) > 20)
    intervals = np.diff([each.captured_at for each in captures[:20]])
    assert np.median(intervals[:8]) == pytest.approx(0.04, abs=0.01)
    assert captures[0].waits


def test_a_dead_camera_delays_no_other(tmp_path, mediamtx, listen):
    url = mediamtx.start(encode(tmp_path / "a.mp4", moving(30)))
    with socket.create_server((HOST, 0)) as silent:
        address = f"rtsp://{HOST}:{silent.getsockname()[1]}/dead"
        dead = listen(StreamSource(VideoCamera(path=address, timeout_s=120)))
        with silent.accept()[0]:
            live = listen(StreamSource(VideoCamera(path=url)))
            wait_for(lambda: live.pages)
            assert not dead.problems


def test_a_device_keeps_its_own_size_unless_told(monkeypatch):
    asked = []
    monkeypatch.setattr(av, "open", lambda _, **options: asked.append(options) or 1 / 0)
    for options in {}, {"video_size": "1920x1080"}:
        with pytest.raises(ZeroDivisionError):
            video._open(VideoCamera(path="/dev/video0", options=options))
    assert [each["container_options"].get("video_size") for each in asked] == [None, "1920x1080"]
    assert av.ContainerFormat(asked[0]["format"], "r").is_input


def test_a_clock_on_the_picture_does_not_hide_a_frozen_sensor():
    watch = FreezeWatch(3)
    for number in range(100):
        image = cv2.putText(
            moving(30)[0].copy(), f"07:00:0{number // 25}", (9, 30), 0, 1, (255,) * 3
        )
        watch.is_new(image, number / 25)
    assert watch.is_frozen
    assert [watch.is_new(image, 4) for image in moving(30)[1:]][8:] == [True] * 21
