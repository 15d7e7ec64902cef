import logging
import os
from contextlib import closing
from dataclasses import replace
from functools import partial
from threading import Event, Thread

import cv2
import numpy as np
import pytest

from inspector.config import FolderCamera, Settings
from inspector.config.line import LineSettings
from inspector.daemon.drift import USUAL_FRAMES, DriftWatch
from inspector.daemon.pipeline import Pipeline
from inspector.messages import Alert
from inspector.simulator import Look, sample
from inspector.store.database import Store
from inspector.system.errors import SettingsError
from inspector.system.heartbeat import Heartbeat
from tests.support.detecting import detector
from tests.support.pictures import SIZE, save_picture
from tests.support.programs import wait_for
from tests.support.recipes import recipe_bytes

SCORCHED = {"jacket": (110, 80, 70)}


def cables(count, **change):
    return [sample(n, size=SIZE, look=replace(Look(), **change)).image for n in range(count)]


(CABLE,) = cables(1)
BACKDROP = np.full_like(CABLE, 120)


@pytest.fixture
def operate(tmp_path, frames):
    """One life of the daemon's threads. Gives the results of the images, and the alerts waiting."""

    def run(images, product=None, name="top", **settings):
        for image in images:
            number = len(list(frames.glob(f"{name}/*")))
            save_picture(frames / f"{name}/{number}.bmp", image)
            os.utime(frames / f"{name}/{number}.bmp", (number, number))
        camera = FolderCamera(path=frames / name, product=product, settle_s=0.01)
        results, stop = [], Event()
        with closing(Store(tmp_path / "state")) as store:
            pipeline = Pipeline(
                Settings(cameras={name: camera}, state_dir=tmp_path / "state", **settings),
                store,
                workers=2,
            )
            pipeline._adapters.append(lambda event: results.extend(getattr(event, "results", ())))
            jobs = partial(pipeline.feed, name, stop), pipeline.record, *[pipeline.inspect] * 2
            threads = [Thread(target=job, args=[Heartbeat(300)], daemon=True) for job in jobs]
            for thread in threads:
                thread.start()
            wait_for(lambda: len(results) == len(images), 300)
            stop.set()
            pipeline.queue.close()
            for thread in threads:
                thread.join()
            messages = [each for each in store.outbox(0, 99) if each.topic.endswith("defect")]
            return results, [Alert.model_validate_json(each.payload) for each in messages]

    return run


def test_a_camera_watches_a_cable_from_its_first_frame(operate):
    results, alerts = operate([BACKDROP, CABLE, BACKDROP])
    assert [each.verdict for each in results] == ["not_inspected", "pass", "not_inspected"]
    assert (results[0].reason[:18], alerts) == ("no product in view", [])


def test_a_band_across_a_surface_is_one_defect_and_the_camera_goes_on(operate):
    banded = cv2.rectangle(BACKDROP.copy(), (0, 80, SIZE[0], 40), (40, 40, 40), cv2.FILLED)
    results, _ = operate([BACKDROP, banded, BACKDROP], product="surface")
    assert [each.verdict for each in results] == ["pass", "defect", "pass"]


def test_the_daemon_refuses_to_guess(frames):
    settings = Settings(cameras={"top": FolderCamera(path=frames, product="auto")})
    with pytest.raises(SettingsError, match=r"cameras\.top\.product: the daemon does not guess"):
        settings.require_runnable()


def test_a_recipe_says_what_the_product_is_and_is_named_in_results(operate, tmp_path):
    (tmp_path / "blue.recipe").write_bytes(recipe_bytes())
    results, _ = operate([BACKDROP, CABLE], recipe=tmp_path / "blue.recipe")
    assert [each.verdict for each in results] == ["not_inspected", "pass"]
    assert {each.recipe for each in results} == {"blue.recipe"}


@pytest.mark.parametrize(("change", "shape"), [(SCORCHED, "colour"), ({"grain": 25}, "finish")])
def test_a_changed_jacket_raises_one_alert_with_its_picture(operate, change, shape):
    _, (alert,) = operate(cables(12) + cables(15, **change))
    assert (alert.regions[0].shape, alert.frame, bool(alert.overlay)) == (shape, "14.bmp", True)


def test_on_a_reel_a_changed_jacket_is_a_defect_while_it_lasts(operate):
    line = LineSettings(mm_per_px=0.1, advance_mm=25)
    results, alerts = operate(cables(12) + cables(5, **SCORCHED) + cables(3), line=line)
    assert [each.verdict for each in results[12:]] == ["pass"] * 2 + ["defect"] * 3 + ["pass"] * 3
    assert [(each.regions[0].shape, bool(each.image)) for each in alerts] == [("colour", True)]


def watched(watch, images, reel="A"):
    return [watch.review("top", reel, None, detector().inspect(image)) for image in images]


def test_a_new_reel_may_have_another_colour():
    watch = DriftWatch(["top"], has_reels=True)
    seen = watched(watch, cables(12)) + watched(watch, cables(25, jacket=(40, 40, 90)), "B")
    assert {each.verdict for each, _ in seen} == {"pass"}
    assert {warning for _, warning in seen} == {None}


@pytest.mark.parametrize(
    ("change", "words"), [({"exposure": 0.55}, "darker"), ({"defocus_px": 1.6}, "sharpness")]
)
def test_drift_is_warned_of_while_frames_still_pass(change, words, caplog):
    watch = DriftWatch(["top"], has_reels=True)
    assert {warning for _, warning in watched(watch, cables(12))} == {None}
    inspection, warning = watched(watch, cables(2 * USUAL_FRAMES, **change), "B")[-1]
    assert inspection.verdict == "pass"
    assert words in warning
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    assert watched(watch, cables(USUAL_FRAMES), "B")[-1][1] is None
