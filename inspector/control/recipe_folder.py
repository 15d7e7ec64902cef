"""The one folder whose recipes a command may name."""

import os
from pathlib import Path

from inspector.config.station import read_recipe
from inspector.detection.taught.recipe import Recipe
from inspector.system.errors import SettingsError
from inspector.system.files import require_writable, sync, write_atomically


class RecipeFolder:
    """Every method raises `SettingsError` for a name that it cannot use."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str) -> Recipe:
        path = self._locate(name)
        if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
            raise SettingsError(f"no recipe {name} in {self._path}")
        return read_recipe(path)

    def require_free(self, name: str, *, overwrite: bool) -> None:
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            sync(self._path.parent)
        except OSError as error:
            raise SettingsError(f"cannot make {self._path}: {error.strerror}") from None
        require_writable(self._locate(name))
        if not overwrite and os.path.lexists(self._path / name):
            raise SettingsError(f'{name} exists; add "overwrite": true to replace it')

    def write(self, name: str, recipe: Recipe, *, overwrite: bool) -> None:
        self.require_free(name, overwrite=overwrite)
        write_atomically(self._locate(name), recipe.to_bytes())

    def _locate(self, name: str) -> Path:
        path = Path(os.path.realpath(self._path / name))
        if Path(os.path.realpath(self._path)) not in path.parents:
            raise SettingsError(f"{name} leads outside the recipe folder")
        return path
