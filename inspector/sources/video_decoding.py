"""A video's packets as pictures, each of which is known to be whole or not."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from inspector.detection.result import Image

STEADY_FRAMES = 8
LATE = 1.75
"""Times the steady interval: a longer step in the timestamps means that frames were lost."""
MOST_HELD = 16


class VideoFrame(NamedTuple):
    image: Image | None
    """None if its data, or that of a frame that it is predicted from, was damaged or lost."""
    time: float | None
    """On the video's own clock."""
    lost_before: int = 0


class VideoDecoder:
    """Decoders hide damage by copying from other frames, which lasts until a key frame."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._codec = stream.codec_context
        self._codec.thread_count = 1  # With more, damage goes unreported.
        self._codec.options = {"err_detect": "explode"}
        self._codec.copy_opaque = True
        self._converter = VideoReformatter()
        self._bad: set[int] = set()
        """The numbers of packets that failed, and whose frames have not come out."""
        self._is_damaged = True
        self._last_time: float | None = None
        self._interval, self._steady = 0.0, 0

    def frames(self, packets: Iterable["av.Packet[av.VideoStream]"]) -> Iterator[VideoFrame]:
        held: list[av.VideoFrame] = []
        for frame in self._decoded(packets):
            held.append(frame)
            # A B-frame comes out before the frame that it is predicted from.
            is_early = self._codec.has_b_frames and frame.pict_type == PictureType.B
            if not is_early or len(held) > MOST_HELD:
                yield from self._judged(held)
                held = []
        yield from self._judged(held) if held else ()
        yield from (VideoFrame(None, None) for _ in self._bad)

    def _decoded(self, packets: Iterable["av.Packet[av.VideoStream]"]) -> Iterator[av.VideoFrame]:
        has_begun = False
        for number, packet in enumerate(packets):
            has_begun |= packet.is_keyframe
            packet.opaque = [number]  # PyAV keeps it by identity, which small integers share.
            if packet.size and (packet.is_corrupt or not has_begun):
                self._bad.add(number)
            try:
                yield from self._codec.decode(packet)
            except av.FFmpegError:
                self._bad |= {number} if packet.size else set()

    def _judged(self, group: list[av.VideoFrame]) -> Iterator[VideoFrame]:
        """B-frames, and the frame after them."""
        numbers = [frame.opaque[0] if isinstance(frame.opaque, list) else -1 for frame in group]
        vanished = {each for each in self._bad if each < max(numbers)} - set(numbers)
        is_own_bad = any(f.is_corrupt for f in group) or not self._bad.isdisjoint(numbers)
        self._bad -= vanished | set(numbers)
        yield from (VideoFrame(None, None) for _ in vanished)
        lost = [self._lost_before(frame.time) for frame in group]
        self._is_damaged |= bool(vanished) or any(lost) or is_own_bad
        for frame, count in zip(group, lost, strict=True):
            if frame.key_frame:
                self._is_damaged = is_own_bad
            image = None if self._is_damaged else self._picture(frame)
            yield VideoFrame(image, frame.time, max(count - len(vanished), 0))

    def _lost_before(self, time: float | None) -> int:
        last, self._last_time = self._last_time, time
        if last is None or time is None or time <= last:
            return 0
        steps = (time - last) / self._interval if self._interval else 0
        was_steady = self._steady >= STEADY_FRAMES
        self._steady = self._steady + 1 if 1 / LATE < steps < LATE else 0
        self._interval += (time - last - self._interval) / min(max(self._steady, 1), STEADY_FRAMES)
        return round(steps) - 1 if was_steady and steps >= LATE else 0

    def _picture(self, frame: av.VideoFrame) -> Image:
        image = self._converter.reformat(frame, format="bgr24", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
