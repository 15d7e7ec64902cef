from datetime import UTC, datetime

from inspector.detection.result import Inspection
from inspector.line.gaps import QUIET_S, GapTracker
from inspector.messages import GapCause
from tests.support.line import result


def frame(second, inspected=True, camera="top"):
    seen = result(camera=camera)
    seen = seen.model_copy(update={"captured_at": datetime.fromtimestamp(second, UTC)})
    return seen if inspected else seen.revised(Inspection.refused("too dark"), None)


def test_flapping_is_one_gap_that_ends_at_the_first_lasting_good_frame():
    now, news = [0], []
    tracker = GapTracker("line1", [], lambda: now[0])
    for second in range(100):
        now[0] = second
        tracker.review(frame(second, inspected=second % 2 == 1 or second > 50))
        news += tracker.take_news()
    start, end = news
    assert (start.event, start.reason, start.ended_at) == ("start", "too dark", None)
    assert (end.event, end.frames, end.gap_id) == ("end", 26, start.gap_id)
    assert (end.started_at.timestamp(), end.ended_at.timestamp()) == (0, 51)
    assert end.id != start.id


def test_neither_time_nor_another_camera_ends_a_gap():
    now = [0]
    tracker = GapTracker("line1", [], lambda: now[0])
    tracker.review(frame(1, inspected=False))
    tracker.review(frame(2, camera="side"))
    tracker.end("top", GapCause.CAMERA_DOWN, 3)
    now[0] = 10 * QUIET_S
    assert [gap.event for gap in tracker.take_news(closing=True)] == ["start"]
