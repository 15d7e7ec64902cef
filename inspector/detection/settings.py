"""What a line engineer can tell the detector."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

Area = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]


class Limits(BaseModel):
    """How strict to be: the `[detection]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sensitivity: float = Field(1.0, ge=0.25, le=20, description="Multiplies every score.")
    min_defect_px: float = Field(3.0, ge=1, description="Shorter marks are not reported.")


class View(BaseModel):
    """What one camera looks at: keys of its `[cameras.NAME]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    product: Literal["auto", "cable", "surface"] | None = Field(
        None, description="By default the recipe's, and otherwise a cable."
    )
    bit_depth: int | None = Field(
        None, ge=8, le=16, description="The bits that a 16-bit frame uses; by default guessed."
    )
    mosaic: Literal["RGGB", "GRBG", "GBRG", "BGGR"] | None = Field(
        None, description="The first two pixels of the first two rows, if frames are raw."
    )
    roi: Area | None = Field(None, description="Inspect only this x, y, width, height.")
    ignore: tuple[Area, ...] = Field((), description="Areas in which nothing is reported.")
