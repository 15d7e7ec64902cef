from threading import Thread

from inspector.daemon.frame_queue import FrameQueue
from inspector.sources.protocol import Capture


def put(queue, numbers, camera="top", live=False):
    return [queue.put(camera, Capture(list, number), live=live) for number in numbers]


def numbers(jobs):
    return [job.capture.captured_at for job in jobs]


def test_jobs_leave_in_order_and_a_slow_camera_holds_up_no_other():
    queue = FrameQueue(["top", "side"], depth=4)
    put(queue, [0, 1])
    first, second = queue.take(), queue.take()
    queue.finish(second, [])
    put(queue, [7], "side")
    queue.finish(queue.take(), [])
    assert numbers(queue.collect()) == [7]
    queue.finish(first, [])
    assert numbers(queue.collect()) == [0, 1]
    assert queue.collect(timeout_s=0) == []


def test_a_live_camera_drops_its_oldest_and_closing_keeps_the_rest():
    queue = FrameQueue(["top"], depth=2)
    assert put(queue, range(4), live=True) == [False, False, True, True]
    queue.close()
    jobs = list(iter(queue.take, None))
    assert numbers(jobs) == [2, 3]
    assert [job.dropped_before for job in jobs] == [(0, 2), None]


def test_files_wait_for_room():
    queue = FrameQueue(["top"], depth=2)
    source = Thread(target=put, args=[queue, range(5)], daemon=True)
    source.start()
    source.join(0.1)
    assert source.is_alive()
    assert numbers(queue.take() for _ in range(5)) == [0, 1, 2, 3, 4]
