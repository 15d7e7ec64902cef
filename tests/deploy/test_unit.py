import re
import subprocess
import sys
from pathlib import Path

from inspector.config import load_settings
from tests.support.deployment import DEPLOY, replaced
from tests.support.programs import require

UNIT = DEPLOY / "inspector.service"


def analyze(*arguments):
    command = [require("systemd-analyze"), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def values(key):
    return re.findall(rf"^{key}=(.*)$", UNIT.read_text(), re.MULTILINE)


def test_the_unit_verifies(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(replaced(UNIT.read_text(), {"/opt/inspector/bin/inspector": sys.executable}))
    verdict = analyze("verify", "--recursive-errors=no", unit)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")


def test_the_exposure_is_at_most_2_5():
    verdict = analyze("security", "--offline=true", "--threshold=25", UNIT)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr


def test_the_example_settings_fit_the_unit(tmp_path, monkeypatch):
    for credential in values("LoadCredential"):
        name = credential.partition(":")[0]
        (tmp_path / name).write_text(f"the-secret-called-{name}\n")
    for variable in values("Environment"):
        if variable.startswith("INSPECTOR_"):
            monkeypatch.setenv(*variable.replace("%d", str(tmp_path)).split("="))
    settings = load_settings(DEPLOY / "inspector.toml")
    settings.require_runnable()
    assert settings.mqtt.read_password() == "the-secret-called-mqtt-password"
    assert settings.http.token_file == tmp_path / "page-token"
    writable = Path("/var/lib", *values("StateDirectory"))
    assert settings.state_dir == writable
    assert settings.commands.recipe_dir.is_relative_to(writable)


def test_the_video_driver_is_loaded_before_devices_are_allowed():
    lines = (DEPLOY / "inspector.service").read_text().splitlines()
    assert {each.partition("=")[0] for each in lines if "modprobe@videodev" in each} == {
        "Wants",
        "After",
    }
