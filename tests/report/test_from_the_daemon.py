import csv
import json

import pytest

from inspector.cli import main
from inspector.store.reading import current_reel
from tests.support.line import write_frame


def test_a_recorded_reel_is_reported_in_every_format(tmp_path, daemon, mosquitto, subscriber):
    name = "=1+1<b>.png"
    (frames := tmp_path / "frames").mkdir()
    write_frame(frames / name, defective=True)
    daemon.settings += ["line = {mm_per_px = 0.1, advance_mm = 40}", "cameras.top.settle_s = 0.1"]
    daemon.start(mosquitto.port, top=("folder", "frames"))
    alert = subscriber.received("top/defect", 1)[0]
    daemon.stop()
    reel, text = current_reel(tmp_path / "state"), {}
    for ending in "html", "csv", "json":
        out = tmp_path / f"report.{ending}"
        assert main(["report", reel, "--config", str(daemon.config), "--out", str(out)]) == 0
        text[ending] = out.read_text()
    assert "=1+1&lt;b&gt;.png" in text["html"]
    assert "data:image/jpeg" in text["html"]
    (row,) = (row for row in csv.DictReader(text["csv"].splitlines()) if row["record"] == "defect")
    assert row["frame"] == f"'{name}"
    assert float(row["position_m"]) == pytest.approx(alert["position_m"], abs=1e-3)
    assert json.loads(text["json"])["defects"][0]["id"] == alert["id"]
