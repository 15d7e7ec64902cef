"""Frames through FFmpeg: a device, an RTSP or HTTP stream, or a video file."""

import itertools
import math
import time
from collections.abc import Iterator
from functools import partial
from threading import Event

import av
from av.container import InputContainer

from inspector.config import VideoCamera
from inspector.sources.freezing import FreezeWatch
from inspector.sources.images import Page
from inspector.sources.protocol import Capture, Health
from inspector.sources.reconnect import Connection, reconnecting
from inspector.sources.video_decoding import VideoDecoder, VideoFrame
from inspector.system.errors import SettingsError

DAMAGED = "the video lost data, and its picture is not whole until the next key frame"
TS_PACKET_BYTES = 188, 192, 204
BUFFERED_S = 0.004
"""A packet that is read sooner than this was waiting."""
MOST_BUFFERED = 250
DRIFT = 0.001
"""How much slower than ours a camera's clock may run."""


def _open(camera: VideoCamera) -> InputContainer:
    # Raises errors whose text holds the URL, password and all.
    kind = "v4l2" if camera.is_live and not camera.is_url else None
    options = {"rtsp_transport": "tcp", "fpsprobesize": "0"} if camera.is_live else {}
    video = av.open(
        camera.path,
        format=kind,
        container_options=options | camera.options,
        timeout=camera.timeout_s if camera.is_live else None,
        metadata_errors="replace",
    )
    if not video.streams.video or video.streams.video[0].codec_context is None:
        video.close()
        raise OSError(0, "it holds no video")
    return video


def _capture(number: int, frame: VideoFrame, at: float, *, waits: bool = False) -> Capture:
    page = Page(str(number), frame.image, DAMAGED if frame.image is None else None)
    return Capture(partial(list, [page]), at, missed_before=frame.lost_before, waits=waits)


class RecordingSource:
    """Every frame of a video file, once."""

    live = False

    def __init__(self, camera: VideoCamera, *, keeps_time: bool = False) -> None:
        """With `keeps_time`, frames are as far apart as in the video, however fast it is read."""
        self._keeps_time = keeps_time
        try:
            self._video = _open(camera)
        except (av.FFmpegError, OSError):
            raise SettingsError(f"{camera.path}: not a video that can be decoded") from None

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        """The last event is a `Health` with a problem if the file breaks off."""
        yield Health()
        with self._video as video:
            stream, began = video.streams.video[0], time.time()
            rate = float(stream.average_rate or stream.guessed_rate or 25)
            first = float((stream.start_time or 0) * (stream.time_base or 0))
            count, reached_s, is_whole = 0, 0.0, False
            try:
                for frame in VideoDecoder(stream).frames(video.demux(stream)):
                    reached_s = count / rate if frame.time is None else frame.time - first
                    yield _capture(
                        count, frame, began + reached_s if self._keeps_time else time.time()
                    )
                    count, is_whole = count + 1, frame.image is not None
                    if stop.is_set():
                        return
            except av.FFmpegError:
                is_whole = False
            # At a varying rate, a duration is no count of frames.
            if not is_whole or _lacks_its_end(video, max(count, round(reached_s * rate) + 1), rate):
                problem = f"the video breaks off after {count} frames"
                at = began + reached_s + 1 / rate if self._keeps_time else time.time()
                yield Capture(partial(list, [Page(str(count), None, problem)]), at)
                yield Health(problem)


def _lacks_its_end(video: InputContainer, reached: int, rate: float) -> bool:
    stream = video.streams.video[0]
    if video.format.name == "mpegts":  # It states no length.
        return all((video.size or 0) % size for size in TS_PACKET_BYTES)
    stated_s = float((stream.duration or 0) * (stream.time_base or 0))
    if not stated_s and len(video.streams) == 1:  # Sound may go on for longer.
        stated_s = (video.duration or 0) / av.time_base
    return reached < (stream.frames if video.format.name == "avi" else round(stated_s * rate))


class _Clock:
    """From a stream's timestamps to ours. The frame that was least late sets the offset."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._offset = self._first = math.inf
        self._last = self._told = -math.inf

    def note(self, stamp: float) -> None:
        now = time.time()
        drifted = self._offset + DRIFT * max(min(stamp - self._last, 1), 0)
        is_lost = now - stamp - drifted > self._patience_s
        self._offset = now - stamp if is_lost else min(drifted, now - stamp)
        self._first, self._last = min(self._first, stamp), stamp

    def time_of(self, stamp: float | None) -> float:
        """Never before that of the frame before, which also stands in for a missing stamp."""
        if self._offset == math.inf:
            return time.time()
        at = min((self._first if stamp is None else stamp) + self._offset, time.time())
        self._told = max(self._told + 1e-4, at)
        return self._told


class StreamSource:
    """A live camera, opened again whenever it fails."""

    live = True

    def __init__(self, camera: VideoCamera) -> None:
        self.expect_motion = camera.frozen_s > 0
        """While False, as on a standing line, equal frames are ordinary. Any thread may set it."""
        self._camera = camera
        self._numbers = itertools.count()
        self._freezing = FreezeWatch(camera.frozen_s)

    def events(self, stop: Event) -> Iterator[Capture | Health]:
        return reconnecting(self._connect, stop)

    def _connect(self, stop: Event) -> Connection:
        problem, cause = "cannot open", ""
        try:
            with _open(self._camera) as video:
                problem, opened = "no frames from", time.monotonic()
                has_begun = False  # A stream is joined between two key frames.
                for frame, at, waits in self._frames(video):
                    has_begun |= frame.image is not None
                    if not self.expect_motion:
                        self._freezing.reset()
                    if has_begun and (not self.expect_motion or self._is_new(frame, at)):
                        yield _capture(next(self._numbers), frame, at, waits=waits)
                    elif self._freezing.is_frozen:
                        yield Health(f"frozen picture from {self._camera.public_path}")
                        if time.monotonic() - opened > 2 * self._camera.frozen_s:
                            return  # Opening it again may revive it.
                    else:
                        yield None
                    if stop.is_set():
                        return
        except (av.FFmpegError, OSError) as error:
            cause = "" if isinstance(error, av.ExitError) else f": {error.strerror}"
        yield Health(f"{problem} {self._camera.public_path}{cause}")

    def _is_new(self, frame: VideoFrame, at: float) -> bool:
        return frame.image is None or self._freezing.is_new(frame.image, at)

    def _frames(self, video: InputContainer) -> Iterator[tuple[VideoFrame, float, bool]]:
        """Each with its time, and whether it is of the backlog that opening leaves."""
        stream, clock = video.streams.video[0], _Clock(self._camera.timeout_s)
        is_timed = not av.format.Flags(video.format.flags) & av.format.Flags.no_timestamps

        def read() -> Iterator["av.Packet[av.VideoStream]"]:
            asked = time.monotonic()
            for packet in video.demux(stream):
                if time.monotonic() - asked >= self._camera.timeout_s:
                    return  # A read that times out can still give what the parser held.
                if is_timed and packet.pts is not None and packet.time_base:
                    clock.note(float(packet.pts * packet.time_base))
                yield packet
                asked = time.monotonic()

        packets, backlog, asked = read(), [], time.monotonic()
        for packet in itertools.islice(packets, MOST_BUFFERED):
            backlog.append(packet)
            if time.monotonic() - asked > BUFFERED_S:
                break
            asked = time.monotonic()
        waiting = 2 * len(backlog)  # More arrive while these are inspected.
        for number, frame in enumerate(
            VideoDecoder(stream).frames(itertools.chain(backlog, packets))
        ):
            yield frame, clock.time_of(frame.time), number < waiting
