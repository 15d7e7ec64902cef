import json
import pickle
import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from sklearn.metrics import jaccard_score, roc_auc_score

from inspector.cli import main
from inspector.config import Settings
from inspector.offline.evaluation.layout import find_labelled_set
from inspector.offline.evaluation.scoring import score_file
from inspector.offline.files import FileInspector
from inspector.simulator import Look, sample
from tests.support.pictures import SIZE, save_picture

GOOD = [sample(seed, size=SIZE, look=Look()) for seed in range(3)]
BAD = [sample(seed, "stain", contrast=70, size=SIZE, look=Look()) for seed in range(3, 5)]


def mask_of(frame):
    return (frame.mask > 0).astype(np.uint8) * 255


@pytest.fixture(autouse=True)
def labelled_set(in_empty_folder):
    save_picture("set/train/good/0.png", BAD[0].image)
    for index, frame in enumerate(GOOD):
        save_picture(f"set/test/good/{index}.png", frame.image)
    for index, frame in enumerate(BAD):
        save_picture(f"set/test/stain/{index}.bmp", frame.image)
        save_picture(f"set/ground_truth/stain/{index}_mask.png", mask_of(frame))


@pytest.fixture
def evaluate(capsys):
    def run(*arguments):
        assert main(["evaluate", "--json", *arguments]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_figures_match_scikit_learn_on_a_set_with_a_miss(evaluate):
    save_picture("set/test/unseen/0.png", GOOD[0].image)
    save_picture("set/ground_truth/unseen/0.png", mask_of(BAD[0]) // 255)
    found = [Settings().detector().inspect(f.image, score_map=True) for f in [*GOOD, *BAD, GOOD[0]]]
    truths = [frame.mask.ravel() > 0 for frame in [*GOOD, *BAD, BAD[0]]]
    pixel_auroc = roc_auc_score(np.ravel(truths), np.ravel([each.score_map for each in found]))
    ious = [jaccard_score(truths[k], found[k].mask.ravel() > 0) for k in (3, 4)]

    figures = evaluate("set")
    assert figures["image_auroc"] == pytest.approx(
        roc_auc_score([0, 0, 0, 1, 1, 1], [each.score for each in found])
    )
    assert figures["pixel_auroc"] == pytest.approx(pixel_auroc, abs=1e-3)
    assert figures["outline_iou"] == pytest.approx(sum(ious) / 3)
    assert figures["outline_iou_of_caught"] == pytest.approx(sum(ious) / 2)
    assert (figures["good_frames"], figures["good_rejected"]) == (3, 0)
    assert figures["kinds"] == {
        "stain": {"frames": 2, "caught": 2},
        "unseen": {"frames": 1, "caught": 0},
    }


def test_the_root_and_the_test_folder_agree_on_any_workers(evaluate):
    assert evaluate("set", "--workers", "1") == evaluate("set/test", "--workers", "3")


def test_not_inspected_is_always_a_mistake(evaluate):
    sound_pixels = sum(np.count_nonzero(frame.mask == 0) for frame in GOOD + BAD)
    pixel_auroc = evaluate("set")["pixel_auroc"] * sound_pixels / (sound_pixels + np.prod(SIZE))
    save_picture("set/test/good/dark.png", np.zeros_like(GOOD[0].image))
    save_picture("set/test/stain/broken.png", None)
    figures = evaluate("set")
    assert (figures["good_rejected"], figures["good_not_inspected"]) == (1, 1)
    assert (figures["defects_caught"], figures["defects_not_inspected"]) == (2, 1)
    assert figures["image_auroc"] == pytest.approx(3 / 4 * 2 / 3)
    assert figures["best_catch_rate_at_5_percent"] == 0
    assert figures["pixel_auroc"] == pytest.approx(pixel_auroc)


def test_masks_are_optional(evaluate, capsys):
    shutil.rmtree("set/ground_truth")
    figures = evaluate("set")
    assert [figures[key] for key in ("image_auroc", "pixel_auroc", "outline_iou")] == [
        1,
        None,
        None,
    ]
    assert main(["evaluate", "set"]) == 0
    assert "2 of 2" in capsys.readouterr().out


def test_the_page_shows_mistakes_and_keeps_names_as_text(evaluate):
    save_picture("set/test/<i>kind/<script>&.png", GOOD[0].image)
    save_picture("set/test/good/false.png", BAD[0].image)
    save_picture("set/test/good/broken.png", None)
    evaluate("set", "--out", "page.html")
    page = Path("page.html").read_text()
    assert "&lt;i&gt;kind/&lt;script&gt;&amp;.png" in page
    assert "<script" not in page and "<i>" not in page
    assert page.count("src=") == page.count('src="data:image/jpeg;base64,') == 2
    assert page.index("good/broken.png") < page.index("good/false.png")
    assert "good/1.png" not in page


def test_frames_not_inspected_leave_room_on_the_page(evaluate):
    for index in range(13):
        save_picture(f"set/test/good/broken{index}.png", None)
    save_picture("set/test/good/false.png", BAD[0].image)
    evaluate("set", "--out", "page.html")
    page = Path("page.html").read_text()
    assert "12 of 14" in page and "good/false.png" in page


def test_each_page_of_a_tiff_is_a_frame(evaluate):
    cv2.imwritemulti("set/test/stain/both.tif", [frame.image for frame in BAD])
    before = evaluate("set")
    cv2.imwritemulti("set/ground_truth/stain/both_mask.tif", [mask_of(frame) for frame in BAD])
    after = evaluate("set")
    assert (before["masks"], after["masks"], after["defects_caught"]) == (2, 4, 4)
    assert after["outline_iou"] == pytest.approx(before["outline_iou"])


@pytest.mark.parametrize(
    ("name", "image", "arguments", "cause"),
    [
        ("set/ground_truth/stain/0_mask.png", np.ones((9, 8), np.uint8), ["set"], "mask is 8x9"),
        ("set/ground_truth/stain/0_mask.png", None, ["set"], "0_mask.png: cannot decode"),
        ("set/test/stray.png", None, ["set"], "stray.png has no label"),
        ("other/monday/a.png", None, ["other"], "not a labelled set"),
        ("a.png", None, ["nowhere"], "No such file"),
        ("a.png", None, ["set", "--out", "a.png"], "should end in .html"),
        ("a.png", None, ["set", "--out", "no/page.html"], "no such folder"),
    ],
)
def test_bad_input_is_one_clear_line(refusal, name, image, arguments, cause):
    save_picture(name, image)
    assert cause in refusal("evaluate", *arguments)


def test_the_work_on_a_file_survives_pickling():
    work = partial(score_file, FileInspector(Settings().detector(), "line1", "top", "robust_fcm"))
    work, file = pickle.loads(pickle.dumps((work, find_labelled_set(Path("set"))[1][-1])))
    assert pickle.loads(pickle.dumps(work(file))).frames[0].verdict == "defect"


@pytest.mark.parametrize("name", ["ok", "OK", "no_defect"])
def test_sound_frames_may_go_by_another_name(evaluate, name):
    expected = evaluate("set")["image_auroc"]
    Path("set/test/good").rename(f"set/test/{name}")
    assert evaluate("set")["image_auroc"] == expected == 1
