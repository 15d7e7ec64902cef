"""How the parts of a recipe are checked when read, and written as JSON."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from inspector.detection.result import Array


def _numbers(value: Any) -> Array:
    try:
        array = np.array(value, np.float32)
    except TypeError as error:
        raise ValueError(str(error)) from None
    if not np.isfinite(array).all():
        raise ValueError("holds a number that is not finite")
    return array


Numbers = Annotated[Array, PlainValidator(_numbers), PlainSerializer(np.ndarray.tolist)]


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def require(condition: bool, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} has the wrong shape or value")
