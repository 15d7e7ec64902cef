import os
from contextlib import closing
from functools import partial
from threading import Event, Thread

import numpy as np
import pytest

from inspector.config import FolderCamera, Settings
from inspector.daemon.pipeline import Pipeline
from inspector.daemon.pulse import Pulse
from inspector.detection.detector import Detector
from inspector.detection.taught.teaching import teach
from inspector.simulator import Look, sample
from inspector.store.database import Store
from tests.support.pictures import SIZE, save_picture
from tests.support.programs import wait_for

CABLE = sample(1, size=SIZE, look=Look()).image
BACKDROP = np.full_like(CABLE, 120)
STAINED_BACKDROP = BACKDROP.copy()
STAINED_BACKDROP[100:120, 100:120] = 20


@pytest.fixture
def operate(tmp_path, frames):
    """One life of the daemon's threads. Gives the results of the images, and the alerts waiting."""

    def run(images, product="auto", name="top", recipe=None):
        for image in images:
            number = len(list(frames.glob(f"{name}/*")))
            save_picture(frames / f"{name}/{number}.bmp", image)
            os.utime(frames / f"{name}/{number}.bmp", (number, number))
        camera = FolderCamera(path=frames / name, product=product, settle_s=0.01)
        results, stop = [], Event()
        with closing(Store(tmp_path / "state")) as store:
            pipeline = Pipeline(Settings(recipe=recipe, cameras={name: camera}), store, workers=2)
            pipeline.publisher.publish_results = results.extend
            jobs = partial(pipeline.feed, name, stop), pipeline.record, *[pipeline.inspect] * 2
            threads = [Thread(target=job, args=[Pulse(300)], daemon=True) for job in jobs]
            for thread in threads:
                thread.start()
            wait_for(lambda: len(results) == len(images), 300)
            stop.set()
            pipeline.conveyor.close()
            for thread in threads:
                thread.join()
            return results, [each for each in store.letters(0, 99) if each.topic.endswith("defect")]

    return run


def test_frame_order_decides_when_the_cable_is_inspected_last(tmp_path, operate, monkeypatch):
    inspect, last_is_done = Detector.inspect, Event()

    def cable_last(self, image, **options):
        assert not np.array_equal(image, CABLE) or last_is_done.wait(300)
        inspection = inspect(self, image, **options)
        if np.array_equal(image, STAINED_BACKDROP):
            last_is_done.set()
        return inspection

    monkeypatch.setattr(Detector, "inspect", cable_last)
    results, alerts = operate([BACKDROP, CABLE, BACKDROP, STAINED_BACKDROP])
    assert [each.verdict for each in results] == ["pass"] * 2 + ["not_inspected"] * 2
    assert results[-1].reason.startswith("no product in view")
    assert (results[-1].score, results[-1].regions, alerts) == (None, (), [])
    assert not list(tmp_path.rglob("*.jpg"))


def test_the_memory_outlasts_a_restart_for_that_camera_unless_overridden(operate):
    def verdict(**camera):
        return operate([BACKDROP], **camera)[0][0].verdict

    operate([CABLE])
    assert verdict() == "not_inspected"
    assert verdict(name="side") == "pass"
    assert verdict(product="surface") == "pass"


def test_a_cable_recipe_needs_no_memory_and_is_named_in_results(operate, tmp_path):
    good = [(str(seed), sample(seed, size=SIZE, look=Look()).image) for seed in range(10)]
    (tmp_path / "blue.recipe").write_bytes(teach(good, Settings().detector()).recipe.to_bytes())
    results, _ = operate([BACKDROP, CABLE], recipe=tmp_path / "blue.recipe")
    assert [each.verdict for each in results] == ["not_inspected", "pass"]
    assert {each.recipe for each in results} == {"blue.recipe"}
