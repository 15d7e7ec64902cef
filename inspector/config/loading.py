"""Reading the TOML file and the `INSPECTOR_*` variables."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import (
    ValidationError,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as VariableError

import algorithms
from inspector.config.fields import read_text, settings_folder
from inspector.config.station import Settings
from inspector.system.errors import SettingsError

_PREFIX = "INSPECTOR_"


class _OverriddenSettings(Settings, BaseSettings):
    """Apart from `Settings`, so that settings built in code ignore the environment."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | None) -> Settings:
    """Read the file, if any, and the environment. Raises `SettingsError`."""
    origin = path or "settings"
    token = settings_folder.set(path.parent if path else Path())
    try:
        tables: dict[str, Any] = tomllib.loads(read_text(path)) if path else {}
        for key in tables:
            if key.startswith("_"):  # BaseSettings would take it for an option of its own.
                raise SettingsError(f"{origin}: {key}: unknown key")
        _refuse_unknown_variables()
        return _OverriddenSettings(**tables)
    except ValidationError as error:
        raise SettingsError(f"{origin}: {'; '.join(map(_describe, error.errors()))}") from None
    except (tomllib.TOMLDecodeError, VariableError) as error:
        raise SettingsError(f"{origin}: {error}") from None
    finally:
        settings_folder.reset(token)


def _refuse_unknown_variables() -> None:
    """Within a table the library refuses them, but at the top it passes them over."""
    for name in os.environ:
        key = name.lower().removeprefix(_PREFIX.lower())
        if key != name.lower() and key.partition("__")[0] not in Settings.model_fields:
            table = next((each for each in Settings.model_fields if key.startswith(f"{each}_")), "")
            hint = "; a table and its key are joined by two underscores" if table else ""
            raise SettingsError(f"the variable {name!r} names no setting{hint}")


def _describe(error: ErrorDetails) -> str:
    """Name the key as the file spells it. The value is left out: it may be a secret."""
    keys = [str(key) if str(key).isprintable() else repr(key) for key in error["loc"]]
    # Pydantic puts the chosen member of a union into the location.
    if keys[:1] == ["cameras"]:
        del keys[2:3]
    elif keys[:1] == ["algorithm"]:
        keys = [key for key in keys if key not in algorithms.available()]
    if error["type"] == "union_tag_invalid":
        choice = error["ctx"]
        keys.append("kind" if keys[0] == "cameras" else "name")
        return f"{'.'.join(keys)}: {choice['tag']!r} is not one of {choice['expected_tags']}"
    problem = {
        "extra_forbidden": "unknown key",
        "missing": "is required",
        "union_tag_not_found": "needs a kind: folder, video, genicam or simulator",
        "string_pattern_mismatch": "should be a host name or an address, with no scheme",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{'.'.join(keys)}: {problem}"
