"""The variants by name."""

from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import BeforeValidator, Field, ValidationError

from algorithms.base import Algorithm
from algorithms.variants.robust import RobustFcm

VARIANTS: tuple[type[Algorithm], ...] = (RobustFcm,)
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


if TYPE_CHECKING:
    AnyAlgorithm = Algorithm
else:
    AnyAlgorithm = Annotated[Union[VARIANTS], Field(discriminator="name"), BeforeValidator(_named)]  # noqa: UP007
    """For a pydantic field: a table of any variant's parameters, keyed on `name`."""
