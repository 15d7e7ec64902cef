import signal

import pytest

from inspector.config import SettingsError, VideoCamera
from inspector.sources.video import RecordingSource, StreamSource
from tests.support.line import write_video
from tests.support.programs import wait_for


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "clip.avi").write_text("not a video")
    with pytest.raises(SettingsError, match=r"clip\.avi"):
        RecordingSource(VideoCamera(path=str(tmp_path / "clip.avi")))


def test_a_frozen_stream_is_down_then_resumes(tmp_path, mediamtx, listen, capfd):
    write_video(tmp_path / "clip.avi", [False] * 5)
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
