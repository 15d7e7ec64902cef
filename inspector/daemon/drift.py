"""What no single frame shows: light, focus, colour or finish that changes along a reel."""

import logging
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from inspector.detection.appearance import Appearance, change_from, usual_appearance
from inspector.detection.result import Inspection, Region, Shape, Verdict

log = logging.getLogger(__name__)

USUAL_FRAMES = 10
LASTING_FRAMES = 3  # A shorter change is a mark, which the detector judges.
MARGIN = 1.25  # Beyond a recipe's limits, since so few frames show little of what is usual.
WARNS_AT, CLEARS_AT = 0.7, 0.8  # Of the usual brightness or sharpness.

DIMMER = "the picture is getting darker: check the lamp, the lens and the exposure"
BRIGHTER = "the picture is getting brighter: check the lamp, stray light and the exposure"
SOFTER = "the picture is losing sharpness: refocus, or clean the lens"


@dataclass
class _Level:
    """One measure, against its first values."""

    usual: float | None = None
    recent: deque[float] = field(default_factory=lambda: deque(maxlen=USUAL_FRAMES))

    def share(self, value: float | None) -> float:
        if value:
            self.recent.append(value)
        if self.usual is None and len(self.recent) == USUAL_FRAMES:
            self.usual = median(self.recent)
        return median(self.recent) / self.usual if self.usual else 1.0


@dataclass
class _Baseline:
    reel: str | None = None
    recipe: str | None = None
    brightness: _Level = field(default_factory=_Level)
    sharpness: _Level = field(default_factory=_Level)
    warning: str | None = None
    first: list[tuple[Appearance, ...]] = field(default_factory=list)
    usual: tuple[tuple[Appearance, ...], float] | None = None
    """Of each cable, and the score that counts as a change. Replaced whole: workers read it."""
    earlier: tuple[tuple[Appearance, ...], float] | None = None
    """That of the reel before."""
    changed_frames: int = 0


class DriftWatch:
    """One thread shows it each camera's frames in order; any may ask `may_report`."""

    def __init__(self, cameras: Iterable[str], *, has_reels: bool) -> None:
        self._cameras = {name: _Baseline() for name in cameras}
        self._has_reels = has_reels

    def may_report(self, camera: str, inspection: Inspection) -> bool:
        """Whether this frame's picture may be needed."""
        usual = self._cameras[camera].usual
        return bool(inspection.appearances) and (
            not usual or _change(*usual, inspection.appearances)[0] >= 1
        )

    def review(
        self, camera: str, reel: str | None, recipe: str | None, inspection: Inspection
    ) -> tuple[Inspection, str | None]:
        """With a region if the product has changed; and a warning about the picture."""
        state = self._cameras[camera]
        if recipe != state.recipe:
            state = self._cameras[camera] = _Baseline(reel, recipe)
        elif reel != state.reel:
            state.reel, state.earlier = reel, state.usual or state.earlier
            state.usual, state.first, state.changed_frames = None, [], 0
        if inspection.appearances:
            inspection = self._compared(state, inspection)
        return inspection, self._warning(camera, state, inspection)

    def _compared(self, state: _Baseline, inspection: Inspection) -> Inspection:
        if state.usual is None or len(state.usual[0]) != len(inspection.appearances):
            _learn(state, inspection)
            return inspection
        score, shape = _change(*state.usual, inspection.appearances)
        state.changed_frames = state.changed_frames + 1 if score >= 1 else 0
        if state.changed_frames < LASTING_FRAMES or inspection.extent is None:
            return inspection
        if not self._has_reels:  # No command can say that this is a new product: tell it once.
            state.earlier, state.usual, state.changed_frames = state.usual, None, 0
        return inspection.with_fault(
            score, Region.filling(inspection.extent, round(score, 3), shape)
        )

    def _warning(self, camera: str, state: _Baseline, inspection: Inspection) -> str | None:
        light, focus = (
            state.brightness.share(inspection.brightness),
            state.sharpness.share(inspection.sharpness),
        )
        share, warning = min((light, DIMMER), (1 / light, BRIGHTER), (focus, SOFTER))
        # A product that is new, or looks different, explains a change of brightness.
        is_explained = not state.warning and (state.changed_frames or state.first)
        is_drifting = share < (CLEARS_AT if state.warning else WARNS_AT) and not is_explained
        now = warning if is_drifting else None
        if now != state.warning:
            state.warning = now
            log.log(
                logging.WARNING if now else logging.INFO,
                "camera %s: %s",
                camera,
                now or "the picture is as usual again",
            )
        return now


def _learn(state: _Baseline, inspection: Inspection) -> None:
    if inspection.verdict is Verdict.NOT_INSPECTED:
        return
    state.first = [each for each in state.first if len(each) == len(inspection.appearances)]
    state.first.append(inspection.appearances)
    if len(state.first) == USUAL_FRAMES:
        usual = tuple(usual_appearance(list(each)) for each in zip(*state.first, strict=True))
        spread = median(_change(usual, 1, each)[0] for each in state.first)
        state.usual, state.first = (usual, MARGIN * max(1, 3 * spread)), []
        # The same product keeps its usual light, or a lamp could fade unnoticed from reel to reel.
        if state.earlier and _change(*state.earlier, usual)[0] >= 1:
            state.brightness, state.sharpness = _Level(), _Level()


def _change(
    usual: tuple[Appearance, ...], limit: float, now: tuple[Appearance, ...]
) -> tuple[float, Shape]:
    pairs = zip(usual, now, strict=False)
    return max(
        (score / limit, shape)
        for pair in pairs
        for shape, score in change_from(*pair).faults().items()
    )
