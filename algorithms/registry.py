"""The variants by name."""

from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from algorithms.base import Algorithm
from algorithms.variants.adaptive import AdaptiveFcm, Defcm
from algorithms.variants.fcm import Fcm
from algorithms.variants.fcm_s import FcmS, FcmS1, FcmS2
from algorithms.variants.ffa_sfcm import FfaSfcm
from algorithms.variants.flicm import Flicm
from algorithms.variants.mahalanobis import MahalanobisFcm
from algorithms.variants.n_fgfcm import NFgfcm
from algorithms.variants.prefiltered import Enfcm, Fgfcm
from algorithms.variants.robust import RobustFcm
from algorithms.variants.spatial import SpatialFcm
from algorithms.variants.suppressed import IsFcm, SuppressedFcm

VARIANTS: tuple[type[Algorithm], ...] = (
    RobustFcm,
    Fcm,
    MahalanobisFcm,
    FcmS,
    FcmS1,
    FcmS2,
    Enfcm,
    Fgfcm,
    NFgfcm,
    Flicm,
    SuppressedFcm,
    IsFcm,
    FfaSfcm,
    SpatialFcm,
    AdaptiveFcm,
    Defcm,
)
REGISTRY = {variant.model_fields["name"].default: variant for variant in VARIANTS}
DEFAULT = "robust_fcm"


def available() -> list[str]:
    return list(REGISTRY)


def configure(name: str = DEFAULT, **parameters: Any) -> Algorithm:
    """The named variant. An unknown name or a bad parameter is a ValueError that names it."""
    if name not in REGISTRY:
        raise ValueError(f"unknown algorithm {name!r}; choose from {', '.join(REGISTRY)}")
    try:
        return REGISTRY[name](**parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(
            f"{name}: {'.'.join(map(str, first['loc'][:1]))}: {first['msg']}"
        ) from None


def _named(table: Any) -> Any:
    return {"name": DEFAULT, **table} if isinstance(table, dict) else table


def _for_any_picture(algorithm: Algorithm) -> Algorithm:
    if not isinstance(algorithm.start, str):
        raise ValueError("start must be a name here: given centres suit only one kind of picture")
    return algorithm


if TYPE_CHECKING:
    AnyAlgorithm = Algorithm
else:
    AnyAlgorithm = Annotated[
        Union[VARIANTS],  # noqa: UP007
        Field(discriminator="name"),
        BeforeValidator(_named),
        AfterValidator(_for_any_picture),
    ]
    """For a pydantic field: a table of any variant's parameters, keyed on `name`."""
