"""Telling a frozen sensor from a live one, also behind an encoder that keeps retouching it."""

from collections import deque

import cv2

from inspector.detection.result import Image

RETOUCH_LEVELS = 8
RETOUCH_MEAN = 0.25
"""A sensor's noise changes nearly every pixel; an encoder's retouching changes few."""
FROZEN_SHARE = 2 / 3
"""Key frames, and some after each, differ however still the picture is."""
THAWED = 8, 10


class FreezeWatch:
    def __init__(self, frozen_s: float) -> None:
        self.is_frozen = False
        self._frozen_s = frozen_s
        self._last: Image | None = None
        self._recent: deque[tuple[float, bool]] = deque()

    def is_new(self, image: Image, at: float) -> bool:
        """Whether it may show product that the last new picture did not."""
        differs = self._last is None or _differ(self._last, image)
        self._last = image if differs else self._last
        self._recent.append((at, differs))
        while len(self._recent) > THAWED[1] and at - self._recent[1][0] >= self._frozen_s:
            self._recent.popleft()
        if self.is_frozen:
            if sum(each for _, each in list(self._recent)[-THAWED[1] :]) >= THAWED[0]:
                self.reset()
        elif at - self._recent[0][0] >= self._frozen_s and not differs:
            still = sum(not each for _, each in self._recent)
            self.is_frozen = still >= FROZEN_SHARE * len(self._recent)
        return differs and not self.is_frozen

    def reset(self) -> None:
        self.is_frozen = False
        self._recent.clear()


def _differ(one: Image, other: Image) -> bool:
    if one.shape != other.shape:
        return True
    return any(
        cv2.norm(a, b, cv2.NORM_INF) > RETOUCH_LEVELS
        or cv2.norm(a, b, cv2.NORM_L1) > RETOUCH_MEAN * a.size
        for a, b in ((one[::32], other[::32]), (one, other))  # A few rows settle most cases.
    )
