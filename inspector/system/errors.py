"""Errors that the user can put right. Light enough for the command line to import."""


class SettingsError(Exception):
    """One line that names the key or file at fault. Commands print it and exit 2."""
