"""Teaching, and the commands that take its recipe."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from inspector.cli import main
from inspector.detection.taught.recipe import Recipe
from inspector.simulator import Look, sample
from tests.support.pictures import SIZE, save_picture

CAMERAS = """
recipe = "station.recipe"
cameras.top = { kind = "folder", path = "." }
cameras.side = { kind = "folder", path = ".", recipe = "side.recipe" }
"""


def frame(seed, defect=None):
    return sample(seed, defect, contrast=90, size=SIZE, look=Look()).image


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    for seed in range(12):
        save_picture(folder / f"good/{seed}.bmp", frame(seed))
    assert main(["teach", str(folder / "good"), "--out", str(folder / "a.recipe")]) == 0
    return folder


@pytest.fixture(autouse=True)
def copied(taught, tmp_path):
    shutil.copytree(taught, tmp_path, dirs_exist_ok=True)


def test_teach_gives_an_account_of_its_frames(capsys):
    save_picture("good/stained.bmp", frame(20, "stain"))
    save_picture("good/[red]broken.png", None)
    save_picture("good/dark.png", np.zeros_like(frame(0)))
    assert main(["teach", "good", "--out", "b.recipe", "--false-alarm-rate", "0.1%"]) == 0
    summary, suspicious, unusable = capsys.readouterr().out.split("\n\n")
    assert "Product seen: cable" in summary and "vouch" in summary
    assert "0.1% (1 frame in 1,000; 108 alarms per hour at 30 frames/s)" in summary
    assert "stained.bmp" in suspicious
    assert "[red]broken.png: cannot decode" in unusable and "dark.png: too dark" in unusable
    assert Recipe.from_bytes(Path("b.recipe").read_bytes()).false_alarm_rate == 0.001


def test_a_recipe_is_replaced_only_when_asked(refusal):
    Path("a.recipe").write_text("mine")
    assert "--force" in refusal("teach", "not even looked at", "--out", "a.recipe")
    assert Path("a.recipe").read_text() == "mine"
    assert main(["teach", "good", "--out", "a.recipe", "--force"]) == 0
    assert Recipe.from_bytes(Path("a.recipe").read_bytes()).product == "cable"
    assert {path.name for path in Path().iterdir()} == {"a.recipe", "good"}


def test_too_few_usable_frames_leave_the_old_recipe(refusal):
    before = Path("a.recipe").read_bytes()
    for seed in range(3):
        save_picture(f"good/{seed}.bmp", None)
    line = refusal("teach", "good", "--out", "a.recipe", "--force")
    assert "10" in line and "3 unreadable" in line
    assert Path("a.recipe").read_bytes() == before


@pytest.mark.parametrize(
    ("out", "cause"),
    [("good/0.bmp", "picture's name"), ("good", "is a folder"), ("no/a.recipe", "no such folder")],
)
def test_a_bad_place_for_the_recipe_is_refused(refusal, out, cause):
    assert cause in refusal("teach", "good", "--out", out, "--force")


@pytest.mark.parametrize("rate", ["0", "100%", "nan"])
def test_a_bad_rate_is_refused(refusal, rate):
    assert "between 0 and" in refusal("teach", "good", "--out=b.recipe", "--false-alarm-rate", rate)


def test_a_recipe_from_a_newer_version_is_refused(refusal):
    newer = json.loads(Path("a.recipe").read_text()) | {"version": 999}
    Path("a.recipe").write_text(json.dumps(newer))
    assert "newer" in refusal("inspect", "good", "--recipe=a.recipe")


def test_teach_thins_frames_and_needs_no_recipe_that_the_settings_name(capsys, monkeypatch):
    monkeypatch.setattr("inspector.detection.taught.teaching.MOST_FRAMES", 11)
    Path("line.toml").write_text(CAMERAS)
    assert main(["teach", "good", "--out=side.recipe", "--config=line.toml", "--camera=side"]) == 0
    assert "Took 11 frames" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["--camera=top"], "station.recipe"),
        (["--camera=side"], "side.recipe"),
        (["--camera=side", "--recipe=a.recipe"], "a.recipe"),
    ],
)
def test_the_nearest_recipe_wins(capsys, options, name):
    Path("etc").mkdir()
    Path("etc/line.toml").write_text(CAMERAS)
    if name != "a.recipe":
        shutil.move("a.recipe", f"etc/{name}")
    save_picture("backdrop.png", np.full_like(frame(0), 120))
    main(["inspect", "good/0.bmp", "backdrop.png", "--json", "--config=etc/line.toml", *options])
    results = map(json.loads, capsys.readouterr().out.splitlines())
    # Untaught, the backdrop would pass as a plain surface.
    assert [(each["recipe"], each["verdict"]) for each in results] == [
        (name, "pass"),
        (name, "not_inspected"),
    ]


@pytest.mark.parametrize("kept_bytes", [None, 0, 200])
@pytest.mark.parametrize("command", [["check"], ["run"], ["inspect", "good"], ["evaluate", "."]])
def test_a_missing_or_damaged_recipe_is_one_clear_line(refusal, command, kept_bytes):
    Path("line.toml").write_text('recipe = "bad.recipe"\ncameras.top.kind = "simulator"')
    if kept_bytes is not None:
        Path("bad.recipe").write_bytes(Path("a.recipe").read_bytes()[:kept_bytes])
    assert "bad.recipe: " in refusal(*command, "--config=line.toml")
