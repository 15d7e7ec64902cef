import signal
import time

import pytest

from inspector.config import SettingsError, VideoCamera
from inspector.sources import video
from inspector.sources.video import RecordingSource, StreamSource
from tests.support.line import frame, write_video
from tests.support.programs import wait_for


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


class StuckCamera:
    def isOpened(self):
        return True

    def release(self):
        pass

    def read(self):
        time.sleep(0.005)
        return True, frame(False).copy()


def test_a_frozen_picture_is_a_fault_only_while_motion_is_expected(listen, monkeypatch):
    monkeypatch.setattr(video, "_open", lambda _: StuckCamera())
    source = StreamSource(VideoCamera(path="/dev/video0", frozen_s=0.05))
    listener = listen(source)
    wait_for(lambda: "frozen picture" in str(listener.problems[-1:]))
    assert len(listener.pages) == 1
    source.expect_motion = False
    wait_for(lambda: len(listener.pages) > 20)
    assert listener.problems[-1] is None
