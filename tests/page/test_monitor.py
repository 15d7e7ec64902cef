import asyncio
import weakref
from base64 import b64decode
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest

from inspector.adapters.web.monitor import MAX_AWAITING, Monitor
from inspector.adapters.web.pictures import Pictures
from inspector.adapters.web.shared import Shared
from inspector.detection.result import Inspection, Region, Verdict
from inspector.messages import CameraStatus, Gap, GapCause
from tests.support.line import result


def judged(verdict, age_s=0, **changes):
    at = datetime.now(UTC) - timedelta(seconds=age_s)
    return result().model_copy(update={"verdict": verdict, "captured_at": at, **changes})


class Watched(Monitor):
    now = 0.0

    def __init__(self):
        super().__init__(["top"], 60, lambda: self.now)
        self.report(None)

    def report(self, problem):
        self.handle(CameraStatus(station="s", camera="top", up=not problem, reason=problem))

    def record(self, result, image=None, gaps=()):
        self.offer(result, np.zeros((8, 8), np.uint8) if image is None else image)
        self.show([result], list(gaps))
        return result

    @property
    def headline(self):
        return self.banner("top").headline


@pytest.fixture
def monitor():
    return Watched()


@pytest.mark.parametrize(
    ("verdict", "headline", "frames"),
    [(Verdict.DEFECT, "Defect", 149), (Verdict.NOT_INSPECTED, "Not inspected", 59)],
)
def test_one_bad_frame_stays_in_view_at_30_frames_a_second(monitor, verdict, headline, frames):
    bad = monitor.record(judged(verdict))
    for _ in range(frames):
        monitor.now += 1 / 30
        monitor.record(judged(Verdict.PASS))
        assert (monitor.headline, monitor.sight("top").result) == (headline, bad)
    monitor.now += 0.1
    assert monitor.headline == "Pass"


def test_pass_needs_a_working_camera_a_fresh_frame_and_no_gap(monitor):
    assert monitor.headline == "No frame yet"
    monitor.record(judged(Verdict.PASS))
    monitor.report("unplugged")
    assert monitor.banner("top") == ("warning", "Camera down", "unplugged")
    monitor.report(None)
    assert monitor.headline == "Pass"
    monitor.now += 61
    assert monitor.headline == "No new frame"
    monitor.record(judged(Verdict.PASS, age_s=600))
    assert monitor.headline == "Old frames"
    facts = {"cause": GapCause.FRAMES_DROPPED, "reason": "lost", "started_at": datetime.now(UTC)}
    monitor.record(judged(Verdict.PASS), gaps=[Gap(station="s", camera="top", **facts)])
    assert monitor.headline == "Partly inspected"


def test_only_the_final_verdict_is_shown(monitor):
    first = judged(Verdict.PASS)
    monitor.offer(first, np.zeros((8, 8), np.uint8))
    assert (monitor.headline, monitor.sight("top")) == ("No frame yet", None)
    monitor.show([first.revised(Inspection.refused("no cable"), None)], [])
    assert monitor.banner("top") == ("warning", "Not inspected", "no cable")


def test_a_slow_recorder_does_not_pile_up_frames(monitor):
    alive = []
    for _ in range(50):
        image = np.zeros((8, 8), np.uint8)
        alive.append(weakref.ref(image))
        monitor.offer(judged(Verdict.PASS), image)
    assert sum(each() is not None for each in alive) == MAX_AWAITING


@pytest.mark.parametrize("depth", [np.uint8, np.uint16, np.float32])
def test_outlines_stay_on_the_defect_in_a_shrunken_picture(monitor, depth):
    outline = (1000, 600), (1200, 600), (1200, 700), (1000, 700)
    region = Region((1000, 600, 200, 100), 1, 2, 1, 1, 1, "patch", outline)
    monitor.record(judged(Verdict.DEFECT, regions=(region,)), np.zeros((1080, 1920), depth))
    jpeg = b64decode(Pictures(monitor).draw()["top"].address.partition(",")[2])
    shown = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert shown.shape == (540, 960)
    assert cv2.boundingRect(np.uint8(shown > 150)) == pytest.approx((500, 300, 100, 50), abs=2)


def test_viewers_share_one_piece_of_work():
    made = []

    async def watch():
        shared = Shared(lambda: made.append(1), every_s=3600)
        await asyncio.gather(*(shared.get() for _ in range(5)))
        await shared.get()

    asyncio.run(watch())
    assert made == [1]
