import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2

from inspector.config import Settings
from inspector.offline.files import FileInspector, PictureFile, find_files, map_in_order
from inspector.simulator import Look, sample


def file_inspector(detector=None):
    return FileInspector(detector or Settings().detector(), "line1", "top", "robust_fcm")


def scratched_file(folder):
    cv2.imwrite(folder / "a.png", sample(1, "scratch", contrast=80, look=Look()).image)
    return find_files([folder])[0]


def test_results_keep_their_order_when_later_work_finishes_first():
    second_is_done = threading.Event()

    def work(item):
        if item == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return item

    with ThreadPoolExecutor(2) as pool:
        assert list(map_in_order(pool, work, range(9), ahead=4)) == list(range(9))


def test_work_stays_a_bounded_distance_ahead_of_the_consumer():
    items = iter(range(100))
    with ThreadPoolExecutor(2) as pool:
        assert next(map_in_order(pool, str, items, ahead=4)) == "0"
    assert next(items) == 4


def test_an_inspector_survives_pickling(tmp_path):
    inspector, file = pickle.loads(pickle.dumps((file_inspector(), scratched_file(tmp_path))))
    (inspected,) = inspector.inspect(file)
    assert inspected.result.verdict == "defect"


def test_a_file_that_vanished_is_not_inspected(tmp_path):
    (inspected,) = file_inspector().inspect(PictureFile(tmp_path / "gone.png", "gone.png"))
    assert inspected.result.verdict == "not_inspected"
    assert "No such file" in inspected.result.reason


def test_a_failure_in_the_detector_is_not_a_pass(tmp_path):
    class Exhausted:
        def inspect(self, image, score_map):
            raise MemoryError

    (inspected,) = file_inspector(Exhausted()).inspect(scratched_file(tmp_path))
    assert inspected.result.verdict == "not_inspected"
    assert "MemoryError" in inspected.result.reason
