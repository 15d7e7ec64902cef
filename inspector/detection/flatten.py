"""What this frame would look like if its product were sound, and how it differs from that."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from algorithms import Algorithm, kernel, segment
from inspector.detection.framing import CannotJudge
from inspector.detection.light import follow_sheen, light_bands, smooth_light
from inspector.detection.lines import without_lines
from inspector.detection.result import Array
from inspector.detection.sampling import Axes
from inspector.detection.series import middle, quantile
from inspector.detection.stains import soft_stains
from inspector.detection.strip import Strip

ZERO = 128  # A residual of nothing, in 8 bits.
CLASSES_APART = 20.0
GLITTER = 0.4
PEDESTAL = 24.0  # Keeps ratios of dark pixels steady.


@dataclass(frozen=True)
class Survey:
    """The strip on a coarse grid, with the part of the light that a simple model explains."""

    cells: Array
    """Rows x knots x channels. A cable keeps all its rows."""
    visible: Array
    base: Array

    @cached_property
    def flattened(self) -> Array:
        return _coarse(self.cells - self.base)


@dataclass(frozen=True)
class Model:
    """The sound product: a value for every column, and for every `rows_each` rows."""

    expected: Array
    rows_each: int
    slack: Array
    """Strip rows x 2: how much darker and lighter a pixel may be, as it may be misplaced."""

    def residual(self, strip: Strip, limit: float) -> Array:
        """Pixels less the model, about `ZERO`, cut off at `limit` so that impulses weigh little."""
        residual = _residual(
            strip.pixels, self.expected, self.rows_each, self.slack, min(int(limit), 127)
        )
        if strip.hidden is not None:
            residual[strip.hidden] = ZERO
        return residual


def survey(strip: Strip) -> Survey:
    rows, length = strip.pixels.shape[:2]
    knots = int(np.clip(length // 12, 4, 40 if strip.cable is None else 64))
    count = rows if strip.cable else min(rows, 5 * 24)
    axes, step = Axes(strip.pixels), rows / count
    along = axes.stations(knots)
    top = np.full(knots, (step - 1) / 2)
    cells = axes.sections(along, top, step, count, max(1, length // knots // 5)).swapaxes(0, 1)
    cells = np.ascontiguousarray(cells)
    visible = np.ones((count, knots), bool)
    if strip.hidden is not None:
        visible = ~strip.hidden[(np.arange(count) * step).astype(int)][:, along]
    if strip.cable is None:
        coarse = _coarse(cells)
        light = _resized(smooth_light(coarse, _coarse_rows(visible)), cells.shape)
        return Survey(cells, visible, light + light_bands(cells - light))
    visible[: strip.rim] = visible[-strip.rim :] = False
    return Survey(cells, visible, _cable_base(cells, visible, strip.rim))


def sound_level(surveyed: Survey, algorithm: Algorithm) -> Array:
    """Cluster the flattened frame. The larger class is sound, unless both are much the same."""
    flattened, visible = surveyed.flattened, _coarse_rows(surveyed.visible)
    everywhere = visible.all()
    colours = flattened.reshape(visible.size, -1).compress(visible.ravel(), 0)
    if not len(colours):
        raise CannotJudge("the areas to ignore leave none of the product in view")
    shown = flattened if everywhere else np.where(visible[:, :, None], flattened, middle(colours))
    # Noise has no classes to converge on, and real classes are apart after a few steps.
    steps = min(algorithm.max_iterations, 4)
    classes = segment(shown[:, :, ::-1] + ZERO, algorithm, max_iterations=steps)
    labels = classes.labels[visible]
    larger = classes.centres[np.bincount(labels).argmax()]
    alike = np.abs(classes.centres - larger).max(axis=1) < CLASSES_APART
    return np.asarray(middle(colours.compress(alike.take(labels), 0)))


def sound_model(strip: Strip, surveyed: Survey, level: Array) -> Model:
    rows, length, channels = strip.pixels.shape
    knots = surveyed.cells.shape[1]
    # Sheen changes slowly along a cable and quickly across it.
    reach = np.clip(0.8 * rows / length, 1 / 24, 1 / 7) if strip.cable else 1 / 12
    sigmas = (float(reach * knots), 0.5 if strip.cable else 2.0)
    unexplained, visible = surveyed.flattened - level, _coarse_rows(surveyed.visible)
    stained = soft_stains(unexplained, visible, length / knots * len(visible) / rows)
    sheen = follow_sheen(unexplained, visible & ~stained, sigmas)
    grid = surveyed.base + _resized(sheen + level, surveyed.base.shape)
    rows_each = 1 if strip.cable else 1 + rows // 256
    levels = cv2.add(grid, 0.0, dtype=cv2.CV_8U)
    expected = _resized(levels, (-(-rows // rows_each), length, channels))
    slack = _slack(middle(grid, 1), sheen, strip) if strip.cable else np.zeros((rows, 2), np.uint8)
    return Model(expected, rows_each, slack)


def _resized(grid: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(grid, (shape[1], shape[0])).reshape(shape)


def _coarse_rows(grid: Array) -> Array:
    count = min(len(grid) // 2, 32)
    return grid.take(((np.arange(count) + 0.5) * len(grid) / count).astype(int), 0)


def _coarse(grid: Array) -> Array:
    """Fewer rows, each a median of seven, so that a thin line along the product leaves no trace."""
    rows = _coarse_rows(np.arange(len(grid)))
    spread = max(1, len(grid) // len(rows) // 6)
    sevens = (rows + spread * np.arange(-3, 4)[:, None]).clip(0, len(grid) - 1)
    return np.asarray(middle(grid.take(sevens, 0)))


def _cable_base(cells: Array, visible: Array, rim: int) -> Array:
    """One profile across the cable, times one gentle gain along it."""
    shown = visible[rim:-rim].mean(axis=0) > 0.5
    shown |= ~shown.any()
    lifted = cells + np.float32(PEDESTAL)
    face = _coarse(lifted[rim:-rim])
    usual = middle(face.compress(shown, 1), 1)[:, None]
    brightness = middle(face / usual)
    # A long blot may fill most of a row, or of a section. Its sections are rougher than sound ones.
    shape = face / brightness
    roughness = np.abs(np.diff(shape, 2, axis=0)).sum(axis=(0, 2))
    smoothest = shown & (roughness <= quantile(roughness[shown], 0.25))
    misfit = np.sqrt(((shape - middle(shape[:, smoothest], 1)[:, None]) ** 2).mean(axis=(0, 2)))
    plain = shown & (misfit <= 1.3 * quantile(misfit[shown], 0.25) + 3)
    knots = np.flatnonzero(plain)
    between = np.arange(knots[0], knots[-1] + 1)
    for channel in brightness.T:
        channel[between] = np.interp(between, knots, channel[knots])
    brightness *= usual.mean(axis=0)
    light = smooth_light(brightness[None], shown[None])
    light += middle((brightness - light[0])[plain])
    gain = np.maximum(light / usual.mean(axis=0), 0.1)
    evenly_lit = (lifted.reshape(len(cells), -1) / gain.ravel()).reshape(cells.shape)
    profile = middle(evenly_lit.compress(plain, 1), 1)
    profile[rim:-rim] = without_lines(profile[rim:-rim], evenly_lit[rim:-rim], shown)
    planes = [np.multiply.outer(p, g) - PEDESTAL for p, g in zip(profile.T, gain.T, strict=True)]
    return np.atleast_3d(cv2.merge(planes))


def _slack(profile: Array, sheen: Array, strip: Strip) -> Array:
    """A pixel may look like the rows next to its own. The rim may look like anything."""
    assert strip.cable
    rows = np.arange(len(profile))
    reach = max(0.7 + strip.cable.jitter, 1)
    near_edge = np.minimum(rows, rows[::-1]) < strip.rim + strip.margin + 1.5 * strip.cable.blur
    further = min(reach + 0.1 * strip.cable.blur, 0.04 * strip.cable.diameter)
    shift = (reach + near_edge * further) * np.array([-1, 1])[:, None]
    changes = np.array([np.interp(rows + shift, rows, c) - c for c in profile.T])
    slack = np.column_stack([-changes.min(axis=(0, 1)), changes.max(axis=(0, 1))])
    # Gloss that comes and goes also glitters.
    gloss = np.ptp(sheen.mean(axis=2), axis=1)[:, None]
    slack += GLITTER * np.maximum(_resized(gloss, (len(rows), 1)) - 12, 0)
    slack[: strip.rim] = slack[-strip.rim :] = 255
    return np.asarray(slack.clip(0, 255), np.uint8)


@kernel
def _residual(pixels: Array, expected: Array, rows_each: int, slack: Array, limit: int) -> Array:
    residual = np.empty_like(pixels)
    byte = np.uint8
    most = byte(limit)
    for r in range(len(pixels)):
        row, model, out = pixels[r].ravel(), expected[r // rows_each].ravel(), residual[r].ravel()
        darker, lighter = slack[r, 0], slack[r, 1]
        for j in range(len(row)):
            # Saturating byte arithmetic, spelt so that the compiler recognises it.
            top = max(row[j], model[j])
            over, under = byte(top - model[j]), byte(top - row[j])
            over = min(byte(max(over, lighter) - lighter), most)
            under = min(byte(max(under, darker) - darker), most)
            out[j] = ZERO + over - under
    return residual
