import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from inspector.cli import main
from inspector.simulator import Look, sample
from tests.support.pictures import save_picture

GOOD = sample(1, look=Look())
STAINED = sample(1, "stain", contrast=70, look=Look())
TWO_CAMERAS = """
station = "line7"
[cameras.whole]
kind = "folder"
path = "."
[cameras.masked]
kind = "folder"
path = "."
ignore = [[{}, {}, {}, {}]]
""".format(*np.add(STAINED.defects[0].box, (-10, -10, 20, 20)))


@pytest.fixture
def inspect(capsys):
    def run(*arguments):
        code = main(["inspect", "--json", *arguments])
        return code, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def save(name, frame=GOOD):
    save_picture(name, frame.image if frame else None)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()}


def exports(*stems):
    return {f"{stem}_{kind}.png" for stem in stems for kind in ("mask", "overlay")}


@pytest.mark.parametrize(
    ("frames", "verdicts", "code"),
    [
        ([GOOD, GOOD], ["pass", "pass"], 0),
        ([STAINED, GOOD], ["defect", "pass"], 1),
        ([None, STAINED], ["not_inspected", "defect"], 3),
    ],
)
def test_the_exit_code_is_that_of_the_worst_verdict(inspect, frames, verdicts, code):
    for index, frame in enumerate(frames):
        save(f"in/{index}.png", frame)
    exit_code, results = inspect("in")
    assert (exit_code, [result["verdict"] for result in results]) == (code, verdicts)


def test_results_come_in_natural_order_named_below_the_folder_given(inspect):
    names = [f"{number}.bmp" for number in range(12)] + ["sub/a.bmp"]
    for name in names:
        save(f"in/{name}")
    os.utime("in/0.bmp", (0, 86400.5))
    _, results = inspect("in", "in/sub/a.bmp", "--workers", "3")
    assert [result["frame"] for result in results] == [*names, "a.bmp"]
    assert results[0]["captured_at"] == "1970-01-02T00:00:00.500Z"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.png", "missing.png"], "missing.png: No such file"),
        (["a.png", "empty"], "empty: holds no pictures"),
        (["a.png", "--algorithm", "magic"], "'magic' is not one of"),
        (["a.png", "--config", "absent.toml"], "absent.toml"),
        (["a.png", "--config", "two.toml"], "--camera: whole, masked"),
        (["a.png", "--config", "two.toml", "--camera", "side"], "'side'"),
        (["a.png", "--out", "two.toml"], "cannot write two.toml/a_mask.png"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(capsys, arguments, cause):
    save("a.png")
    Path("empty").mkdir()
    Path("two.toml").write_text(TWO_CAMERAS)
    assert main(["inspect", "--json", *arguments]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err


@pytest.mark.parametrize(("camera", "verdict"), [("whole", "defect"), ("masked", "pass")])
def test_the_chosen_cameras_view_is_used(inspect, camera, verdict):
    save("a.png", STAINED)
    Path("two.toml").write_text(TWO_CAMERAS)
    _, (result,) = inspect("a.png", "--config", "two.toml", "--camera", camera)
    assert (result["station"], result["camera"], result["verdict"]) == ("line7", camera, verdict)


def test_out_mirrors_subfolders_and_keeps_equal_stems_and_pages_apart(inspect):
    for name in ("in/a.png", "in/a.bmp", "in/sub/a.png", "in/t#2.png", "more/a.png"):
        save(name)
    cv2.imwritemulti("in/t.tif", [GOOD.image, STAINED.image])
    inspect("in", "more", "--out", "out")
    assert files_in("out") == exports("a.png", "a.bmp", "sub/a", "t#2.png", "t#1", "t#2", "a.png-2")
    assert not cv2.imread("out/t#1_mask.png").any()
    found, truth = cv2.imread("out/t#2_mask.png", cv2.IMREAD_UNCHANGED) > 0, STAINED.mask > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.7


def test_a_frame_not_inspected_keeps_no_mask_from_an_earlier_run(inspect):
    for frame, expected in ((GOOD, exports("a")), (None, set())):
        save("a.png", frame)
        inspect("a.png", "--out", "out")
        assert files_in("out") == expected


def test_out_never_overwrites_an_input(inspect):
    save("in/a.png")
    save("in/a_mask.png")
    before = Path("in/a_mask.png").read_bytes()
    assert inspect("in", "--out", "in") == (2, [])
    Path("out").mkdir()
    Path("out/a_overlay.png").symlink_to("../in/a_mask.png")
    assert inspect("in", "--out", "out")[0] == 0
    assert Path("in/a_mask.png").read_bytes() == before


def test_a_second_run_does_not_inspect_the_first_ones_pictures(inspect):
    save("a.png")
    for _ in range(2):
        _, results = inspect(".", "--out", "out")
        assert [result["frame"] for result in results] == ["a.png"]


def test_the_table_shows_names_as_plain_text_and_no_bar_when_piped(capsys):
    save("in/[bold]a:smile:.png", STAINED)
    save("in/b\x1b[2J.png", None)
    assert main(["inspect", "in"]) == 3
    out, err = capsys.readouterr()
    _, first, second, _, summary = out.splitlines()
    assert first.split()[:2] == ["[bold]a:smile:.png", "defect"]
    assert "cannot decode" in second
    assert summary == "2 frames: 0 pass, 1 defect, 1 not_inspected"
    assert "\x1b" not in out
    assert err == ""


@pytest.mark.parametrize("style", [[], ["--json"]])
def test_a_closed_pipe_ends_it_quietly_and_is_no_verdict(style):
    save("a.png")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "inspector", "inspect", "a.png", *style]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    "table",
    ["line = {advance_mm = 1, %s}\n[cameras.top]", "[cameras]\ntop = {kind = 'simulator', %s}"],
)
def test_the_limits_on_the_diameter_hold(inspect, table):
    save("a.png")
    kind = "\nkind = 'simulator'" * table.startswith("line")
    for most, verdict in (13, "pass"), (11, "defect"):
        Path("a.toml").write_text(table % f"mm_per_px = 0.1, max_diameter_mm = {most}" + kind)
        assert inspect("--config", "a.toml", "a.png")[1][0]["verdict"] == verdict
