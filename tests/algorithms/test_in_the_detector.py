import json

import pytest

from algorithms import available
from inspector.cli import main
from tests.support.detecting import box_overlap, detector
from tests.support.photographs import data_folder, photograph

CUT = (268, 483, 84, 33)  # Model-labelled.
CAMERA = '[cameras.top]\nkind = "folder"\npath = "."\n'


@pytest.mark.parametrize("name", available())
def test_clean_stretches_pass(name):
    image = photograph("cable/cut.bmp")
    for stretch in (image[:280], image[560:], photograph("cable/scratches.bmp")[:510]):
        assert detector(name).inspect(stretch).verdict == "pass"


@pytest.mark.parametrize("by_option", [False, True])
@pytest.mark.parametrize("name", available())
def test_the_cut_is_found(name, by_option, tmp_path, capsys):
    settings = tmp_path / "inspector.toml"
    settings.write_text(f'{CAMERA}[algorithm]\nname = "{name}"\nm = 2.0\n')
    choice = ["--algorithm", name] if by_option else ["--config", str(settings)]
    assert main(["inspect", "--json", str(data_folder() / "cable/cut.bmp"), *choice]) == 1
    result = json.loads(capsys.readouterr().out)
    assert result["algorithm"] == name
    assert box_overlap(result["regions"][0]["box"], CUT) > 0.5


def test_settings_refuse_given_centres(tmp_path, capsys):
    settings = tmp_path / "inspector.toml"
    settings.write_text(f"{CAMERA}[algorithm]\nstart = [[0], [1]]\n")
    assert main(["check", "--config", str(settings)]) == 2
    assert "start must be a name" in capsys.readouterr().err
