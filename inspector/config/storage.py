"""The `[storage]` table."""

from pydantic import Field

from inspector.config.fields import Table


class StorageSettings(Table):
    """Limits on full pictures and per-frame results. Defect records and gaps have none."""

    max_age_days: float = Field(30.0, gt=0, le=36500)
    max_pictures_gb: float = Field(10.0, ge=0, le=1e6, description="0 keeps only thumbnails.")
    max_results_gb: float = Field(1.0, ge=0, le=1e6)
    min_free_gb: float = Field(1.0, ge=0, le=1e6)
