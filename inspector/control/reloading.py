"""Taking up changed detection settings while the daemon runs."""

import logging
import time
from collections.abc import Callable, Iterator

from pydantic import BaseModel

from inspector.config import Settings
from inspector.control.setups import CameraSetups
from inspector.detection.settings import View
from inspector.store.database import StoreError
from inspector.system.errors import SettingsError

log = logging.getLogger(__name__)

STATION_KEYS = "algorithm", "detection", "recipe"
CAMERA_KEYS = *View.model_fields, "recipe"


def reload_settings(setups: CameraSetups, read: Callable[[], Settings]) -> None:
    """All that can be reloaded, or nothing. The log says which."""
    running, since = setups.settings, time.time()
    try:
        wanted = read()
        wanted.require_runnable()
        merged = _merged(running, wanted)
        setups.reload(merged, since)
    except (SettingsError, StoreError) as error:
        log.error("the new settings are refused, and the old ones stay: %s", error)
        return
    except Exception:
        log.exception("the new settings failed their trial, and the old ones stay")
        return
    log.info("reloaded; changed: %s", ", ".join(_changed_keys(running, merged)) or "no key")
    if waiting := ", ".join(_changed_keys(merged, wanted)):
        log.warning("these changes need a restart: %s", waiting)


def _merged(running: Settings, wanted: Settings) -> Settings:
    cameras = dict(running.cameras)
    for name in cameras.keys() & wanted.cameras.keys():
        view = {key: getattr(wanted.cameras[name], key) for key in CAMERA_KEYS}
        cameras[name] = cameras[name].model_copy(update=view)
    station = {key: getattr(wanted, key) for key in STATION_KEYS}
    return running.model_copy(update={**station, "cameras": cameras})


def _changed_keys(old: object, new: object, *path: str) -> Iterator[str]:
    """Never the values: they may be secrets."""
    if isinstance(old, BaseModel | dict) and isinstance(new, BaseModel | dict):
        before, after = dict(old), dict(new)
        for key in before | after:
            yield from _changed_keys(before.get(key), after.get(key), *path, key)
    elif old != new:
        yield ".".join(path)
