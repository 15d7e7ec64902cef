"""Bringing an older recipe up to date. The numbers here are those of the old format."""

from typing import Any

import numpy as np

from inspector.detection import appearance
from inspector.detection.result import Array
from inspector.detection.taught import crests
from inspector.detection.taught.filter_bank import FILTERS, LEVELS
from inspector.detection.taught.texture import ZONE_WEIGHTS

Table = dict[str, Any]

V1_FILTER_WEIGHTS = np.outer(
    [0.8, 1, 1, 0.85, 0.7], [1, 0.6] * 4 + [1.2, 0.6, 1.2, 1.2, 1, 1, 0.5, 1, 1]
)
V1_TEXTURE_PEDESTAL, V1_PROFILE_PEDESTAL = 16, 24
V1_HEIGHT, V1_CONTRAST, V1_PLACE, V1_LENGTH, V1_POLARITY = 0, 3, 6, 7, 8
V1_TRAIT_UNITS = np.array([0.25, 0.4, 0.18, 0.3, 0.3, 0.3, 0.15, 0.7, 0.1])
NEVER = 1e6


def upgraded(table: Table) -> Table:
    """Raises `ValueError` if an old recipe is damaged."""
    if table.get("version") != 1:
        return table
    try:
        with np.errstate(all="raise", under="ignore"):
            return _from_version_1(dict(table))
    except (KeyError, IndexError, TypeError, ValueError, ArithmeticError) as error:
        raise ValueError(f"a damaged recipe of version 1: {error}") from None


def _from_version_1(table: Table) -> Table:
    plain, texture = table.pop("plain"), table.pop("texture")
    table |= {"version": 2, "marks_weight": 1 / plain["limit"] if plain else 0}
    if plain and plain["profile"]:
        darkest, lightest = (_numbers(plain["profile"][key]) for key in ("darkest", "lightest"))
        usual = (darkest + lightest) / 2
        table["profile"] = {
            "usual": usual,
            "darkest": darkest,
            "lightest": lightest,
            "pedestal": V1_PROFILE_PEDESTAL,
        }
    if plain and plain["printing"]:
        table["patterns"] = _patterns(_numbers(plain["printing"]["prototypes"]) * V1_TRAIT_UNITS)
    if texture:
        table["usual"], level = _usual(texture)
        table["texture"] = _texture(texture, level)
    return table


def _numbers(values: Any) -> Array:
    if not np.isfinite(array := np.array(values, float)).all():
        raise ValueError("holds a number that is not finite")
    return array


def _patterns(pieces: Array) -> Table:
    """Version 1 knew each word's or drop's ink, place and size, and that much is excused."""
    height, length, contrast = np.exp(pieces[:, [V1_HEIGHT, V1_LENGTH, V1_CONTRAST]].T)
    place, light, is_word = pieces[:, V1_PLACE], pieces[:, V1_POLARITY] > 0, length > 16
    thickest = np.where(is_word, np.maximum(0.75, height / 25), 0.15 + height * length / 120)
    ranges = []
    # In full ink, as one of a row or at the frame's end; and fainter where a stroke is thin.
    for ink, body, row, end in (
        (0.7, NEVER, 0.22, 1),
        (0.7, NEVER, 0, 0.9),
        (0.3, 0.6, 0.3, 1),
        (0.3, 0.6, 0, 0.2),
    ):
        least, most = np.full((2, len(pieces), crests.TRAITS), [[[-NEVER]], [[NEVER]]])
        least[light, crests.GREEN], most[~light, crests.GREEN] = (
            ink * contrast[light],
            -ink * contrast[~light],
        )
        least[:, crests.PLACE], most[:, crests.PLACE] = place - 0.2, place + 0.2
        least[:, crests.ROW], most[:, crests.END] = row * is_word, end
        most[:, crests.BODY] = np.minimum(thickest, body)
        ranges.append(np.hstack([least, most]).round(2))
    least, most = np.hsplit(np.unique(np.vstack(ranges), axis=0), 2)
    return {"least": least, "most": most}


def _usual(texture: Table) -> tuple[Table, float]:
    """From its tone, which was the mean logarithm of grey and two tints; and that grey level."""
    grey, warm, fresh = _numbers(texture["tone"])
    logarithms = np.array([-warm / 2, fresh, warm / 2])
    logarithms += grey - logarithms @ (0.114, 0.587, 0.299)
    level = max(float(np.exp(grey)) - V1_TEXTURE_PEDESTAL, 1)
    tint = texture["limit"] * _numbers(texture["tone_spread"])[1:].min() / 2
    return {
        "colours": np.tile(
            np.maximum(np.exp(logarithms) - V1_TEXTURE_PEDESTAL, 0), (appearance.ROWS, 1)
        ),
        "backdrop": 0,
        "white": level,
        "grain": 255,
        "colour_limit": max(tint / appearance.TINT, 1),
        "noise_limit": NEVER,
    }, level


def _texture(texture: Table, level: float) -> Table:
    """The filters and zones that came later never answer."""
    usual, gain = np.full((2, LEVELS, FILTERS, len(ZONE_WEIGHTS)), [[[[NEVER]]], [[[1.0]]]])
    old = np.s_[:, : V1_FILTER_WEIGHTS.shape[1], :2]
    norms, spread = _numbers(texture["usual"]), _numbers(texture["spread"])
    if not norms.shape == spread.shape == usual[old].shape:
        raise ValueError("its texture has the wrong shape")
    usual[old], gain[old] = norms, V1_FILTER_WEIGHTS[:, :, None] / spread
    pedestal = (V1_TEXTURE_PEDESTAL - 1) / level
    return {
        "usual": usual,
        "gain": gain,
        "limit": texture["limit"],
        "pedestal": pedestal,
        "surroundings": 0,
        "agreeing": 1,
    }
