from threading import Thread

from inspector.daemon.conveyor import Conveyor
from inspector.sources.protocol import Capture


def put(conveyor, numbers, camera="top", live=False):
    return [conveyor.put(camera, Capture(list, number), live=live) for number in numbers]


def numbers(jobs):
    return [job.capture.captured_at for job in jobs]


def test_jobs_leave_in_order_and_a_slow_camera_holds_up_no_other():
    conveyor = Conveyor(["top", "side"], depth=4)
    put(conveyor, [0, 1])
    first, second = conveyor.take(), conveyor.take()
    conveyor.finish(second, [])
    put(conveyor, [7], "side")
    conveyor.finish(conveyor.take(), [])
    assert numbers(conveyor.collect()) == [7]
    conveyor.finish(first, [])
    assert numbers(conveyor.collect()) == [0, 1]
    assert conveyor.collect(timeout_s=0) == []


def test_a_live_camera_drops_its_oldest_and_closing_keeps_the_rest():
    conveyor = Conveyor(["top"], depth=2)
    assert put(conveyor, range(4), live=True) == [False, False, True, True]
    conveyor.close()
    jobs = list(iter(conveyor.take, None))
    assert numbers(jobs) == [2, 3]
    assert [job.dropped_before for job in jobs] == [(0, 2), None]


def test_files_wait_for_room():
    conveyor = Conveyor(["top"], depth=2)
    source = Thread(target=put, args=[conveyor, range(5)], daemon=True)
    source.start()
    source.join(0.1)
    assert source.is_alive()
    assert numbers(conveyor.take() for _ in range(5)) == [0, 1, 2, 3, 4]
