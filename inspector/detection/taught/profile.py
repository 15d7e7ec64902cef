"""A cable's usual look from edge to edge, against which a full-length stripe or line shows."""

from typing import Self

import cv2
import numpy as np
from pydantic import NonNegativeFloat, model_validator

from algorithms import kernel
from inspector.detection.appearance import CLIPPED
from inspector.detection.result import Array
from inspector.detection.sampling import cell, distance, row_of
from inspector.detection.series import median, quantile
from inspector.detection.taught.stored import Numbers, Stored, require

USUAL = (0.3, 0.7)  # A stripe that twists lies on a row in fewer frames than these leave out.
WIDENED = 2.0  # Times the range between those quantiles, on each side.


class Profile(Stored):
    usual: Numbers
    """Rows x 3, up to one gain for each channel."""
    darkest: Numbers
    lightest: Numbers
    pedestal: NonNegativeFloat = 0
    """Grey levels that were added before that gain."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.usual.shape == self.darkest.shape == self.lightest.shape, "the profile")
        require(self.darkest.shape[1:] == (3,) and len(self.darkest) > 0, "the profile")
        return self

    def nearest_sound(self, cells: Array, shown: Array) -> Array:
        usual, darkest, lightest = (
            _rows(each, len(shown)) for each in (self.usual, self.darkest, self.lightest)
        )
        return _within(cells, shown, usual, darkest, lightest, self.pedestal)


def learn_profile(shown: list[Array]) -> Profile:
    count = int(np.median([len(each) for each in shown]))
    profiles = np.array([_rows(each, count) for each in shown]) + 1
    usual = np.median(profiles, axis=0)
    levelled = profiles / np.median(profiles / usual, axis=1, keepdims=True)
    low, high = np.quantile(levelled, USUAL, axis=0).astype(np.float32)
    beside = np.ones((2 * (1 + count // 100) + 1, 1), np.uint8)
    darkest = cv2.erode(low - WIDENED * (high - low), beside)
    lightest = cv2.dilate(high + WIDENED * (high - low), beside)
    # What was clipped when taught may be any amount brighter under less light.
    lightest[cv2.dilate(usual, beside) >= CLIPPED] *= 2
    return Profile(usual=usual, darkest=darkest, lightest=lightest, pedestal=1)


def _rows(profile: Array, count: int) -> Array:
    return cv2.resize(profile, (3, count))


@kernel
def _within(
    cells: Array, shown: Array, usual: Array, darkest: Array, lightest: Array, pedestal: float
) -> Array:
    """Per row, the cells that are nearest to the taught colour, brought into the taught range.

    Print or a stripe may cover most of a row, so its median will not do.
    """
    taught, low, high = np.empty_like(shown), np.empty_like(shown), np.empty_like(shown)
    for c in range(3):
        ratios = (shown[:, c] + pedestal) / np.maximum(usual[:, c], 1e-3)
        unclipped = shown[:, c] < CLIPPED
        gain = median(ratios[unclipped]) if sum(unclipped) else max(ratios)
        for r in range(len(shown)):
            taught[r, c] = gain * usual[r, c] - pedestal
            low[r, c] = min(gain * darkest[r, c] - pedestal, 255)
            high[r, c] = gain * lightest[r, c] - pedestal
    sound, away = np.zeros_like(shown), np.empty(len(cells), np.float32)
    for r in range(len(shown)):
        for k in range(len(cells)):
            away[k] = distance(cell(cells, k, r), row_of(taught, r))
        nearest, count = quantile(away, 1 / 4), 0
        for k in range(len(cells)):
            if away[k] <= nearest:
                count += 1
                for c in range(3):
                    sound[r, c] += cells[k, r, c]
        for c in range(3):
            sound[r, c] = min(max(sound[r, c] / count, low[r, c]), high[r, c])
    return sound
