from pathlib import Path

import pytest

from inspector.cli import main
from inspector.config import Settings, SettingsError, load_settings

FOLDER = '[cameras.top]\nkind = "folder"\npath = "frames"\n'


@pytest.fixture
def config(tmp_path, frames):
    return tmp_path / "line.toml"


def test_paths_are_relative_to_a_file_saved_on_windows(config, frames):
    config.write_text(FOLDER, encoding="utf-8-sig", newline="\r\n")
    settings = load_settings(config)
    assert settings.cameras["top"].path == frames
    assert settings.state_dir == config.parent / "state"


def test_variables_win_over_the_file_but_not_over_code(config, monkeypatch):
    config.write_text(FOLDER + '[mqtt]\nport = 1\nusername = "me"')
    monkeypatch.setenv("INSPECTOR_MQTT__PORT", "2")
    monkeypatch.setenv("INSPECTOR_MQTT__PASSWORD", "1234")
    monkeypatch.setenv("INSPECTOR_CAMERAS__TOP__ROI", "[1, 2, 3, 4]")
    settings = load_settings(config)
    assert (settings.mqtt.port, settings.mqtt.read_password()) == (2, "1234")
    assert settings.cameras["top"].roi == (1, 2, 3, 4)
    assert Settings().mqtt.port == 1883


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "cameras: none is set"),
        ("station = ", "line.toml"),
        ('station = "a/b"\n' + FOLDER, "station: a name"),
        ("staton = 1\n" + FOLDER, "staton: unknown key"),
        ('_env_prefix = "X"\n' + FOLDER, "_env_prefix: unknown key"),
        (FOLDER + "rio = 1", "cameras.top.rio: unknown key"),
        (FOLDER.replace("top", '"#"'), "cameras.#: a name"),
        (FOLDER.replace("folder", "foldr"), "cameras.top.kind: 'foldr' is not one of"),
        ('state_dir = "frames/state"\n' + FOLDER, "is inside the folder that top watches"),
        (FOLDER + 'after = "move"\nmove_to = "frames/old"', "cameras.top.move_to"),
        (FOLDER + 'after = "move"', "go together"),
        (FOLDER.replace("frames", ""), "cameras.top.path: should not be empty"),
        (FOLDER.replace("folder", "video"), "cameras.top.path: no such file"),
        (FOLDER + "[mqtt]\nport = 70000", "mqtt.port"),
        (FOLDER + '[mqtt]\nhost = "mqtt://broker"', "mqtt.host"),
        (FOLDER + '[mqtt]\nusername = "a"\npassword_file = "no"', "mqtt.password_file"),
        (FOLDER + '[mqtt]\nca_file = "line.toml"', "tls = true"),
        (FOLDER + '[algorithm]\nname = "magic"', "algorithm.name: 'magic'"),
        (FOLDER + "[algorithm]\nspeed = 2", "algorithm.speed: unknown key"),
        (FOLDER + "[detection]\nsensitivity = nan", "detection.sensitivity"),
        (None, "line.toml: No such file"),
    ],
)
@pytest.mark.parametrize("command", ["check", "run"])
def test_a_mistake_is_one_line_and_exit_2(config, capsys, command, text, named):
    if text is not None:
        config.write_text(text)
    assert main([command, "--config", str(config)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line


def test_check_names_a_missing_folder(config, capsys):
    config.write_text(FOLDER.replace("frames", "gone"))
    assert main(["check", "--config", str(config)]) == 2
    assert "cameras.top.path: no such folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@camera/top",
        "rtsp://admin:a@b/c?hunter2@camera/top",
        "http://camera/video?user=admin&pwd=hunter2",
        "http://camera/video?user=admin&pwd=a@hunter2",
        "rtsp://camera/user=admin_password=hunter2_channel=1",
    ],
)
def test_check_hides_secrets(config, capsys, url):
    login = '[mqtt]\nusername = "me"\npassword = "hunter2"'
    config.write_text(f'[cameras.top]\nkind = "video"\npath = "{url}"\n{login}')
    assert main(["check", "--config", str(config)]) == 0
    printed = capsys.readouterr().out
    assert '"port": 1883' in printed
    assert "hunter2" not in printed + repr(load_settings(config))


def test_the_example_is_valid():
    assert (
        main(["check", "--config", str(Path(__file__).parents[1] / "deploy/inspector.toml")]) == 0
    )


@pytest.mark.parametrize(
    "name", ["INSPECTOR_MQTT_PORT", "INSPECTOR_STATON", "inspector_mqtt__prot"]
)
def test_a_misspelt_variable_is_refused(monkeypatch, name):
    monkeypatch.setenv(name, "1884")
    with pytest.raises(SettingsError, match=r"names no setting|mqtt\.prot: unknown key"):
        load_settings(None)
