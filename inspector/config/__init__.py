"""The settings: a TOML file, overridden by `INSPECTOR_*` variables."""

from inspector.config.cameras import (
    Camera,
    FolderCamera,
    GenicamCamera,
    SimulatorCamera,
    VideoCamera,
)
from inspector.config.loading import load_settings
from inspector.config.outputs import HttpSettings, MqttSettings
from inspector.config.station import Settings
from inspector.config.storage import StorageSettings
from inspector.system.errors import SettingsError

__all__ = [
    "Camera",
    "FolderCamera",
    "GenicamCamera",
    "HttpSettings",
    "MqttSettings",
    "Settings",
    "SettingsError",
    "SimulatorCamera",
    "StorageSettings",
    "VideoCamera",
    "load_settings",
]
