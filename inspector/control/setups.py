"""How each camera's frames are judged, by the time of their capture."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from inspector.config import Settings
from inspector.config.station import read_recipe
from inspector.control.recipe_folder import RecipeFolder
from inspector.detection.taught.recipe import Recipe
from inspector.store.commands import KEPT_SWITCHES, Switch, SwitchLog
from inspector.system.errors import SettingsError
from inspector.system.files import as_text
from inspector.worker import Setup

log = logging.getLogger(__name__)

PAUSED = "paused by a command"
FORGOTTEN = "the frame is older than the recipe changes that are remembered"

Value = TypeVar("Value")


class _Timeline(Generic[Value]):
    """One thread at a time adds; any may read. A later entry wins from its time on."""

    def __init__(self, before_all: Value) -> None:
        self._before_all = before_all
        self._newest_first: tuple[tuple[float, Value], ...] = ()

    def add(self, since: float, value: Value) -> None:
        self._newest_first = ((since, value), *self._newest_first[: KEPT_SWITCHES - 1])

    def at(self, moment: float) -> Value:
        values = (value for since, value in self._newest_first if since <= moment)
        return next(values, self._before_all)

    @property
    def latest(self) -> Value:
        return self.at(math.inf)


@dataclass(frozen=True)
class _Choice:
    commanded: str = ""
    configured: str = ""
    recipe: Recipe | None = None
    problem: str | None = None

    @property
    def name(self) -> str | None:
        return self.commanded or as_text(Path(self.configured).name) or None


class CameraSetups:
    """For any thread. A change is durable on return, or raises and changes nothing."""

    def __init__(self, settings: Settings, switches: SwitchLog) -> None:
        self.folder = RecipeFolder(settings.commands.recipe_dir)
        self._switches = switches
        self._changing = Lock()
        self._settings = _Timeline(settings)
        self._pauses = {camera: _Timeline("") for camera in settings.cameras}
        self._recipes = {camera: _Timeline(_Choice(problem=FORGOTTEN)) for camera in self._pauses}
        self._restore(settings)

    @property
    def settings(self) -> Settings:
        return self._settings.latest

    def setup(self, camera: str, captured_at: float) -> Setup:
        choice = self._recipes[camera].at(captured_at)
        settings = self._settings.at(captured_at)
        detector = replace(settings.untaught_detector(camera), recipe=choice.recipe)
        refusal = self._pauses[camera].at(captured_at) or choice.problem
        return Setup(
            detector,
            settings.station,
            camera,
            settings.algorithm.name,
            choice.name,
            refusal,
            settings.detection.sensitivity,
        )

    def set_paused(self, cameras: Sequence[str], paused: bool, since: float) -> None:
        reason = PAUSED if paused else ""
        with self._changing:
            self._switches.add([Switch(camera, "pause", since, reason) for camera in cameras])
            for camera in cameras:
                self._pauses[camera].add(since, reason)

    def choose(self, cameras: Sequence[str], name: str | None, since: float) -> None:
        """With no name, go back to the recipe of the settings."""
        with self._changing:
            settings = self.settings
            choices = {camera: self._prepare(settings, camera, name or "") for camera in cameras}
            self._adopt(choices, since)

    def reload(self, settings: Settings, since: float) -> None:
        """Recipes are read again. A commanded one stays unless the settings name another."""
        with self._changing:
            changed = {}
            for camera, timeline in self._recipes.items():
                old = timeline.latest
                keeps = old.configured == _configured(settings, camera)
                choice = self._prepare(settings, camera, old.commanded if keeps else "")
                if not _is_same(choice, old):
                    changed[camera] = choice
            self._adopt(changed, since)
            self._settings.add(since, settings)

    def _restore(self, settings: Settings) -> None:
        history = [each for each in self._switches.read() if each.camera in settings.cameras]
        loaded = {names: self._load_or_excuse(*names) for names in _recipes_in(history)}
        for camera, kind, since, value, configured in history:
            if kind == "pause":
                self._pauses[camera].add(since, value)
            else:
                self._recipes[camera].add(since, loaded[value, configured])
        for camera, timeline in self._recipes.items():
            configured = _configured(settings, camera)
            if timeline.latest.problem == FORGOTTEN or timeline.latest.configured != configured:
                # Nobody knows when the product changed, so this holds for waiting files too.
                self._adopt({camera: self._load("", configured)}, -math.inf)
            if self._pauses[camera].latest and not settings.commands.enabled:
                # No command could ever end this pause.
                self.set_paused([camera], False, -math.inf)
            if refusal := self.setup(camera, math.inf).refusal:
                log.warning("camera %s is not inspected: %s", camera, refusal)
            elif timeline.latest.commanded:
                log.info("camera %s keeps the commanded recipe %s", camera, timeline.latest.name)

    def _load(self, commanded: str, configured: str) -> _Choice:
        if commanded:
            return _Choice(commanded, configured, self.folder.read(commanded))
        return _Choice("", configured, read_recipe(Path(configured)) if configured else None)

    def _load_or_excuse(self, commanded: str, configured: str) -> _Choice:
        """No other recipe may stand in for one that has gone."""
        try:
            return self._load(commanded, configured)
        except SettingsError as error:
            return _Choice(commanded, configured, problem=as_text(str(error)))

    def _prepare(self, settings: Settings, camera: str, commanded: str) -> _Choice:
        choice = self._load(commanded, _configured(settings, camera))
        product = settings.cameras[camera].product
        if choice.recipe and product not in (None, choice.recipe.product):
            raise SettingsError(
                f"{choice.name} is for a {choice.recipe.product}, camera {camera} for a {product}"
            )
        replace(settings.untaught_detector(camera), recipe=choice.recipe).warm_up()
        return choice

    def _adopt(self, choices: dict[str, _Choice], since: float) -> None:
        self._switches.add(
            [
                Switch(camera, "recipe", since, choice.commanded, choice.configured)
                for camera, choice in choices.items()
            ]
        )
        for camera, choice in choices.items():
            self._recipes[camera].add(since, choice)


def _configured(settings: Settings, camera: str) -> str:
    return str(settings.recipe_file(camera) or "")


def _recipes_in(history: Iterable[Switch]) -> set[tuple[str, str]]:
    return {(each.value, each.configured) for each in history if each.kind == "recipe"}


def _is_same(one: _Choice, other: _Choice) -> bool:
    first, second = (
        (each.commanded, each.configured, each.recipe and each.recipe.to_bytes())
        for each in (one, other)
    )
    return first == second
