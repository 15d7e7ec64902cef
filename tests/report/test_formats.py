import csv
import io
import json
import re
from datetime import UTC, datetime
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest

from inspector.cli import main
from inspector.line.record import CameraRecord, DiameterPoint, MissedStretch, ReelDefect, ReelRecord
from inspector.render.report import as_csv, as_html, as_json
from inspector.render.report.charts import DefectMap

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)
JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (160, 160), np.uint8))[1]


def defect(at_m, **changes):
    fields = {"id": "d", "camera": "top", "kind": "defect", "shape": "spot", "frame": "1.png"}
    fields |= {"position_m": at_m, "start_m": at_m - 0.002, "end_m": at_m + 0.002, "score": 2}
    fields |= {"length_mm": 4, "width_mm": 2, "position_quality": "measured", "captured_at": NOON}
    return ReelDefect(**fields | changes, thumbnail=JPEG.tobytes())


def gap(start_m=None, end_m=None):
    return MissedStretch(
        camera="top",
        cause="camera_down",
        started_at=NOON,
        ended_at=NOON,
        start_m=start_m,
        end_m=end_m,
        length_m=end_m and end_m - start_m,
    )


def reel(*parts, name="R1", **top):
    point = DiameterPoint(position_m=5, min_mm=9.9, mean_mm=10, max_mm=10.1)
    camera = CameraRecord(camera="top", inspected_m=1000, diameters=[point], **top)
    head = ReelRecord(
        reel=name, station="line1", started_at=NOON, length_m=1000, settings={"a": {"b": name}}
    )
    return head.with_parts([camera, *parts])


class Page(HTMLParser):
    def __init__(self, record):
        super().__init__()
        self.markup, self.text = [], ""
        self.feed(as_html(record))

    def handle_starttag(self, tag, attributes):
        self.markup.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def rows(record):
    return list(csv.DictReader(io.StringIO(as_csv(record), newline="")))


def test_markup_in_names_stays_text():
    def named(name):
        return reel(defect(3, frame=name), name=name, recipes=[name])

    name = '</title><b id="x">"a" & b</b>'
    page = Page(named(name))
    assert page.markup == Page(named("plain")).markup
    assert page.text.count(name) == 5


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1"])
def test_formulas_in_names_stay_text(name):
    record = reel(defect(-0.5, frame=name), name=name)
    row = rows(record)[-1]
    for cell in row["reel"], row["frame"]:
        assert cell.replace("'", "") == name
        assert not any(re.match(r"\s*[=+@-]", piece) for piece in re.split("[;\t\n]", cell))
    assert row["position_m"] == "-0.5"
    assert json.loads(as_json(record))["defects"][0]["frame"] == name


def test_the_map_puts_things_at_their_metres():
    record = reel(defect(250.5), defect(250.6), defect(700.5, kind="diameter"), gap(400, 450))
    bars = DefectMap.of(record).lanes[0].bars
    assert {kind: [(b.x, b.width, b.merged) for b in each] for kind, each in bars.items()} == {
        "defect": [(250, 2, 2)],
        "diameter": [(700, 2, 1)],
        "missed": [(400, 50, 1)],
    }


def test_a_gap_of_unknown_length_is_never_zero_metres():
    record, warning = reel(gap(), unmeasured_gaps=1), "Not all of this reel was inspected"
    assert warning in Page(record).text
    assert re.search(r"Missed\s+unknown", Page(record).text)
    assert rows(record)[-1]["length_m"] == ""
    assert warning not in Page(reel()).text
    assert warning in Page(ReelRecord(reel="R0", station="line1", started_at=NOON)).text


def test_a_crowded_reel_gives_a_bounded_page_that_keeps_the_worst():
    worst = defect(999.99, score=50, frame="worst.png")
    record = reel(*(defect(n / 10) for n in range(9999)), worst)
    page = as_html(record)
    assert len(page) < 3_000_000
    assert page.count("worst.png") == 2
    assert "500 highest scores of 10000" in page
    assert sum(row["record"] == "defect" for row in rows(record)) == 10_000


@pytest.mark.parametrize(("out", "cause"), [("r.pdf", ".html, .csv"), ("r.csv", "no reel")])
def test_the_command_names_what_is_wrong(tmp_path, capsys, out, cause):
    (config := tmp_path / "inspector.toml").write_text('state_dir = "state"')
    assert main(["report", "R1", "--config", str(config), "--out", str(tmp_path / out)]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / out).exists()
