import logging
import os
import time
from pathlib import Path

import pytest

from inspector.config import load_settings
from inspector.control.recipe_folder import RecipeFolder
from inspector.control.reloading import reload_settings
from inspector.control.setups import CameraSetups
from inspector.detection.taught.recipe import Recipe
from inspector.store.commands import SwitchLog
from inspector.system.errors import SettingsError
from tests.support.recipes import recipe_bytes


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "recipes").mkdir()
    for name in "abc":
        (tmp_path / f"recipes/{name}.recipe").write_bytes(recipe_bytes())

    def read(*lines):
        config = tmp_path / "inspector.toml"
        config.write_text("\n".join(['cameras.top.kind = "simulator"', *lines]))
        return load_settings(config)

    return read


def test_the_recipe_follows_capture_time_and_outlasts_a_restart(settings, store, tmp_path):
    def start(name):
        return CameraSetups(settings(f'recipe = "recipes/{name}.recipe"'), SwitchLog(store))

    def names(board):
        return [board.setup("top", at).recipe_name for at in (99, 100)]

    board = start("a")
    board.choose(["top"], "b.recipe", 100)
    assert names(board) == names(start("a")) == ["a.recipe", "b.recipe"]
    (tmp_path / "recipes/b.recipe").unlink()
    assert "no recipe b.recipe" in start("a").setup("top", 100).refusal
    assert names(start("c")) == ["c.recipe"] * 2
    assert names(start("a")) == ["a.recipe"] * 2


def test_a_link_does_not_lead_out_of_the_recipe_folder(settings, store, tmp_path):
    board = CameraSetups(settings(), SwitchLog(store))
    (tmp_path / "outside").write_bytes(recipe_bytes())
    (tmp_path / "recipes/link.recipe").symlink_to(tmp_path / "outside")
    with pytest.raises(SettingsError, match="outside the recipe folder"):
        board.choose(["top"], "link.recipe", 0)
    with pytest.raises(SettingsError, match="outside the recipe folder"):
        board.folder.require_free("link.recipe", overwrite=True)


def test_a_reload_takes_all_or_nothing_and_names_what_needs_a_restart(settings, store, caplog):
    caplog.set_level(logging.INFO)
    board = CameraSetups(settings(), SwitchLog(store))
    board.choose(["top"], "b.recipe", 0)

    def sensitivity_after(*lines):
        reload_settings(board, lambda: settings(*lines))
        return board.setup("top", time.time()).detector.limits.sensitivity

    login = 'mqtt = {username = "u", password = "hush"}'
    assert sensitivity_after("detection.sensitivity = 2", login) == 2
    assert "need a restart: mqtt.username, mqtt.password" in caplog.text
    assert "hush" not in caplog.text
    assert board.setup("top", 1).detector.limits.sensitivity == 1
    for bad in 'recipe = "gone"', 'cameras.top.product = "surface"', "[":
        assert sensitivity_after("detection.sensitivity = 3", bad) == 2
    assert board.setup("top", time.time()).recipe_name == "b.recipe"
    sensitivity_after('recipe = "recipes/c.recipe"')
    assert board.setup("top", time.time()).recipe_name == "c.recipe"


def test_a_reload_changes_the_region_on_a_line_too(settings, store):
    line = "line = {mm_per_px = 0.1, advance_mm = 30.0}"
    board = CameraSetups(settings(line), SwitchLog(store))
    reload_settings(board, lambda: settings(line, "cameras.top.roi = [0, 0, 99, 99]"))
    assert board.settings.cameras["top"].roi == (0, 0, 99, 99)


def test_a_recipe_and_its_folder_are_forced_to_the_disk(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append(Path(f"/proc/self/fd/{file}").resolve())
    )
    RecipeFolder(tmp_path / "new").write(
        "a.recipe", Recipe.from_bytes(recipe_bytes()), overwrite=False
    )
    assert (synced[0], synced[1].parent, synced[2]) == (
        tmp_path,
        tmp_path / "new",
        tmp_path / "new",
    )
