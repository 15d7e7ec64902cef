import subprocess

import yaml

from tests.support.deployment import DEPLOY
from tests.support.programs import require

FOLDER = DEPLOY / "prometheus"
STATION = {"job": "inspector", "instance": "line1"}
CAMERA = STATION | {"camera": "top"}


def frames(**per_minute):
    return {
        f'inspector_frames_total camera="top",verdict="{verdict}"': f"0+{count}x20"
        for verdict, count in ({"pass": 1000} | per_minute).items()
    }


def latencies(late_per_minute):
    counts = {"0.25": 100, "0.5": 100, "1.0": 100 + late_per_minute, "+Inf": 100 + late_per_minute}
    return {
        f'inspector_frame_latency_seconds_bucket le="{limit}"': f"0+{count}x20"
        for limit, count in counts.items()
    }


def one(series, firing, *quiet):
    return [{series: values} for values in (firing, *quiet)]


BLIP_DOWN = "1x13 0 1x5"
# Per rule: its labels, the series that fire it, then those that must not. One value a minute.
CASES = {
    "InspectorDown": (STATION, one("up", "1x9 0x10", "1x20", BLIP_DOWN)),
    "InspectorCameraDown": (
        CAMERA,
        one('inspector_camera_up camera="top"', "1x9 0x10", "1x20", BLIP_DOWN),
    ),
    "InspectorPictureDrifting": (
        CAMERA,
        one('inspector_picture_drifting camera="top"', "0x9 1x10", "0x20", "0x13 1 0x5"),
    ),
    "InspectorBrokerDown": (STATION, one("inspector_mqtt_connected", "0x20", "1x20", BLIP_DOWN)),
    "InspectorOutboxGrowing": (
        STATION,
        one("inspector_outbox_pending", "0+5x20", "0x20", "900-40x20", "0x12 3 3 0x5"),
    ),
    "InspectorFramesDropped": (
        CAMERA,
        one('inspector_frames_dropped_total camera="top"', "0x12 4x7", "0x20", "0 9x19"),
    ),
    "InspectorLatencyHigh": (STATION, [latencies(10), latencies(0)]),
    "InspectorDefectRateHigh": (
        CAMERA,
        [frames(defect=60, not_inspected=5000), frames(defect=40), frames(defect=0, **{"pass": 0})],
    ),
    "InspectorNotInspectedRateHigh": (CAMERA, [frames(not_inspected=20), frames(not_inspected=5)]),
    "InspectorDiskLow": (STATION, one("inspector_disk_free_bytes", "4e8x20", "1e9x20")),
    "InspectorStoreFailing": (STATION, one("inspector_store_failing", "1x20", "0x13 1 0x5")),
}


def promtool(*arguments):
    run = subprocess.run([require("promtool"), *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def scenario(alert, series, expected):
    inputs = []
    for key, values in series.items():
        name, _, labels = key.partition(" ")
        selector = f'{name}{{job="inspector",instance="line1",{labels}}}'
        inputs.append({"series": selector, "values": values})
    check = {"eval_time": "14m", "alertname": alert, "exp_alerts": expected}
    return {"interval": "1m", "input_series": inputs, "alert_rule_test": [check]}


def test_the_scrape_config_and_its_rules_load():
    promtool("check", "config", FOLDER / "prometheus.yml")


def test_each_rule_fires_and_stays_quiet(tmp_path):
    rule_file = FOLDER / "inspector.rules.yml"
    scenarios = []
    for rule in yaml.safe_load(rule_file.read_text())["groups"][0]["rules"]:
        labels, (firing, *quiet) = CASES[rule["alert"]]
        summary = rule["annotations"]["summary"]
        for label, value in labels.items():
            summary = summary.replace(f"{{{{ $labels.{label} }}}}", value)
        alert = {"exp_labels": labels | rule["labels"], "exp_annotations": {"summary": summary}}
        scenarios.append(scenario(rule["alert"], firing, [alert]))
        scenarios += [scenario(rule["alert"], series, []) for series in quiet]
    tests = tmp_path / "tests.yml"
    tests.write_text(yaml.safe_dump({"rule_files": [str(rule_file)], "tests": scenarios}))
    promtool("test", "rules", tests)
