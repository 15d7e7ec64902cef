"""The `[commands]` table."""

from pathlib import Path

from pydantic import Field

from inspector.config.fields import LocalPath, Table


class CommandSettings(Table):
    enabled: bool = Field(False, description="Obey whoever the broker lets publish a command.")
    recipe_dir: LocalPath = Field(
        Path("recipes"), validate_default=True, description="All that a command can read or write."
    )
