import json
import math
import re
import runpy
import subprocess
from itertools import count

import pytest
import yaml

from inspector.daemon.demo import HOST
from tests.support.deployment import DEPLOY, replaced
from tests.support.line import COLD_START_S, INSPECTOR, write_frame
from tests.support.programs import http_get, require, wait_for

DASHBOARD = DEPLOY / "grafana/inspector.json"
RULES = DEPLOY / "prometheus/inspector.rules.yml"


def queries(station):
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel.get("targets", []):
            text = replaced(target["expr"], {"$station": station})
            yield re.sub(r"\$__(rate_interval|range)", "1m", text)


def scrape(prometheus, **ports):
    """With the shipped settings, but faster."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "250ms"
    config["rule_files"] = [str(RULES)]
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [f"{HOST}:{port}"], "labels": {"instance": name}}
        for name, port in ports.items()
    ]
    prometheus.start_with(config)


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")  # Older Grafanas cannot read it.
def test_the_committed_dashboard_is_what_the_script_prints():
    build = runpy.run_path(str(DEPLOY / "grafana/dashboard.py"))["build"]
    assert json.loads(DASHBOARD.read_text()) == json.loads(build())


def test_each_query_has_data_for_the_demo_and_for_a_folder(daemon, frames, mosquitto, prometheus):
    def has_data(query):
        value = prometheus.value(query)
        return value is not None and math.isfinite(value)

    def all_answered():
        number = next(numbers)
        if number < 1000:
            write_frame(frames / f"{number}.jpg", defective=number % 5 == 0)
        while unanswered and has_data(unanswered[-1]):
            unanswered.pop()
        return not unanswered

    numbers, unanswered = count(), [*queries("demo"), *queries("folder"), *queries(".*")]
    assert unanswered
    with subprocess.Popen([*INSPECTOR, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            daemon.settings = ["line.mm_per_px = 0.1", "line.advance_mm = 60.0"]
            daemon.start(mosquitto.port, top=("folder", frames))
            address = next(line for line in demo.stdout if line.startswith("Metrics")).split()[1]
            scrape(prometheus, demo=re.search(r":(\d+)/", address)[1], folder=daemon.http_port)
            wait_for(all_answered)
            metrics = http_get(address)
        except AssertionError as error:
            error.add_note(f"no data for {unanswered[-1:]}")
            raise
        finally:
            demo.terminate()
            demo.communicate(timeout=COLD_START_S)

    subprocess.run([require("promtool"), "check", "metrics"], input=metrics, text=True, check=True)
    for name in re.findall(r"inspector_\w+", RULES.read_text()):
        assert re.search(rf"^{name}[{{ ]", metrics, re.MULTILINE), name
