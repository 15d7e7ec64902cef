import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

import algorithms
from inspector.cli import main
from inspector.offline.comparison import noise, subject, trial

TRUTH = np.zeros((24, 32), np.uint8)
TRUTH[6:18, 8:20] = 1
BGR = np.uint8([[200, 60, 20], [40, 180, 220]])[TRUTH]
ONE = ("--algorithms", "robust_fcm")


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    cv2.imwrite("a.png", BGR)
    cv2.imwrite("mask.png", 255 * TRUTH)


@pytest.fixture
def given(monkeypatch):
    """The pictures that the algorithms get."""
    pictures = []

    def recording(image, *arguments, **options):
        pictures.append(image.copy())
        return algorithms.segment(image, *arguments, **options)

    monkeypatch.setattr(trial, "segment", recording)
    return pictures


def compare(*options, image="a.png", status=0):
    assert main(["compare", image, "--out", "out/new", *options]) == status
    with Path("out/new/a_compare.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_algorithm_gets_the_same_noisy_picture_and_a_row(given, capsys):
    rows = compare("--truth", "mask.png", "--noise", "gaussian", "--clusters", "2")
    assert [row["algorithm"] for row in rows] == algorithms.available()
    assert all(float(row["sa"]) > 0.9 for row in rows)
    assert all(np.array_equal(picture, given[0]) for picture in given)
    assert (given[0] - BGR[..., ::-1].astype(float)).std() == pytest.approx(0.05 * 255, rel=0.1)
    printed = capsys.readouterr().out
    assert all(f"\n{name} " in printed for name in algorithms.available())


def test_the_result_is_drawn_in_the_picture_s_own_colours():
    compare("--algorithms", "fcm")
    sheet = cv2.imread("out/new/a_compare.png")
    for half in np.hsplit(sheet, 2):
        assert (half == BGR[0, 0]).all(axis=2).sum() == 15**2 * np.sum(TRUTH == 0)


def test_the_seed_decides_the_noise(given):
    for seed in "112":
        compare(*ONE, "--noise", "salt-and-pepper", "--seed", seed)
    first, again, other = given[::2]
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_noise_has_its_level_and_does_not_wrap_round():
    grey = np.full((200, 200), 2000, np.uint16)
    values, counts = np.unique(noise.salt_and_pepper(grey, 0.2, 0, 4095), return_counts=True)
    assert list(values) == [0, 2000, 4095]
    assert counts / grey.size == pytest.approx([0.1, 0.8, 0.1], abs=0.01)
    assert noise.gaussian(np.zeros((50, 50), np.uint8), 0.05, 0).max() < 80


def test_scores_do_not_depend_on_the_depth():
    (narrow,) = compare(*ONE)
    cv2.imwrite("a.png", BGR.astype(np.uint16) * 257)
    (wide,) = compare(*ONE)
    for key in ("psnr", "ssim", "ncd", "f"):
        assert float(wide[key]) == pytest.approx(float(narrow[key]), rel=1e-3)


@pytest.mark.parametrize("image", [BGR[..., 0], BGR[:1, :1], BGR[7:8], BGR[:, 9:10, 0], 0 * BGR])
def test_grey_tiny_and_flat_pictures(image):
    cv2.imwrite("a.png", image)
    (row,) = compare(*ONE)
    assert (row["ssim"] == "") == (min(image.shape[:2]) < 11)
    assert "nan" not in row.values()


def test_a_large_picture_is_reduced_with_its_truth(given, monkeypatch, capsys):
    monkeypatch.setattr(subject, "MOST_PIXELS", 200)
    (row,) = compare("--algorithms", "fcm", "--truth", "mask.png")
    assert float(row["sa"]) == 1 and "from 32x24 to 16x12" in capsys.readouterr().out
    compare(*ONE, "--full-size")
    assert given[-1].shape == BGR.shape


def test_a_truth_may_have_several_colours_or_soft_edges():
    colours = BGR.copy()
    colours[:3] = (60, 200, 20)
    cv2.imwrite("colours.png", colours)
    cv2.imwrite("soft.jpg", 255 * TRUTH)
    for name, expected in (("colours.png", 21 / 24), ("soft.jpg", 1)):
        assert float(compare("--algorithms", "fcm", "--truth", name)[0]["sa"]) == expected


def test_a_failing_algorithm_leaves_the_others(monkeypatch, capsys):
    def failing(image, name, *arguments, **options):
        if name == "fcm":
            raise MemoryError("too large")
        return algorithms.segment(image, name, *arguments, **options)

    monkeypatch.setattr(trial, "segment", failing)
    failed, sound = compare("--algorithms", "fcm,robust_fcm", status=3)
    assert (failed["error"], failed["psnr"]) == ("MemoryError: too large", "")
    assert (sound["error"], sound["regions"]) == ("", "2")
    assert "fcm failed: MemoryError: too large" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options, cause",
    [
        ("missing.png", "missing.png: cannot read"),
        ("nan.tif", "NaN"),
        ("a.png --truth small.png", "the mask is 32x5, but the picture is 32x24"),
        ("a.png --algorithms fmc", "'fmc' is not one of"),
        ("a.png --clusters 0", "--clusters"),
        ("a.png --seed 1", "need --noise"),
        ("a.png --noise gaussian --seed -1", "--seed"),
        ("a.png --noise gaussian --noise-level 5", "--noise-level"),
        ("a.png --noise gaussian --noise-level nan", "--noise-level"),
        ("a.png --out mask.png", "cannot make the folder"),
        ("a.png --truth a_compare.png --out .", "would overwrite"),
    ],
)
def test_bad_input_is_named(refusal, options, cause):
    cv2.imwrite("small.png", TRUTH[:5])
    cv2.imwrite("a_compare.png", TRUTH)
    cv2.imwrite("nan.tif", np.full((4, 4), np.nan, np.float32))
    assert cause in refusal("compare", "--out", "out", *options.split())
    assert not Path("out").exists()
