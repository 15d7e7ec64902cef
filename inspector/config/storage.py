"""The `[storage]` table."""

from pydantic import Field

from inspector.config.fields import Table


class StorageSettings(Table):
    """Limits on pictures, per-frame results and alerts."""

    max_age_days: float = Field(30.0, gt=0, le=36500)
    max_pictures_gb: float = Field(10.0, ge=0, le=1e6, description="0 keeps only thumbnails.")
    max_results_gb: float = Field(1.0, ge=0, le=1e6)
    max_alerts: int = Field(500_000, ge=1, description="Each takes about 5 kB with its close-up.")
    min_free_gb: float = Field(1.0, ge=0, le=1e6)
