"""The picture that the algorithms are compared on, and its truth."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inspector.detection.pixels import full_scale
from inspector.detection.result import Array, Image
from inspector.offline.comparison.noise import NOISES
from inspector.offline.masks import marked, size_of
from inspector.sources.images import read_pages
from inspector.system.errors import SettingsError

MOST_PIXELS = 1920 * 1080
MOST_TRUE_CLASSES = 64


@dataclass(frozen=True)
class Subject:
    clean: Image
    """Height x width x channels, RGB or grey: what results are measured against."""
    given: Image
    """What every algorithm gets: `clean` with any noise."""
    peak: float
    """The value of white."""
    truth: Array | None
    """Classes numbered from 0."""
    remarks: tuple[str, ...]
    """What the user should know of how the files were taken."""

    def with_noise(self, kind: str, level: float, seed: int) -> "Subject":
        remark = f"Added {kind} noise of level {level:g}, seed {seed}."
        noisy = NOISES[kind](self.clean, level, seed, self.peak)
        return replace(self, given=noisy, remarks=(*self.remarks, remark))


def load_subject(path: Path, truth_path: Path | None, *, full_size: bool) -> Subject:
    remarks: list[str] = []
    image = _first_page(path, remarks)
    # Every n-th pixel rather than a mean, which would smooth away the noise under test.
    step = 1 if full_size else math.ceil(math.sqrt(image[..., 0].size / MOST_PIXELS))
    clean = np.ascontiguousarray(image[::step, ::step, ::-1])
    if step > 1:
        remarks.append(
            f"Reduced from {size_of(image)} to {size_of(clean)}; --full-size keeps it all."
        )
    truth = None
    if truth_path:
        mask = _first_page(truth_path, remarks)
        if mask.shape[:2] != image.shape[:2]:
            raise SettingsError(
                f"{truth_path}: the mask is {size_of(mask)}, but the picture is {size_of(image)}"
            )
        lossy = truth_path.suffix.lower() in (".jpg", ".jpeg")
        truth = _classes(mask[::step, ::step], lossy, remarks)
    peak = 255 if clean.dtype == np.uint8 else full_scale(clean)
    if peak != 255:
        remarks.append(f"White is taken to be {peak:g}.")
    return Subject(clean, clean, peak, truth, tuple(remarks))


def _first_page(path: Path, remarks: list[str]) -> Image:
    first, *others = read_pages(path, path.name)
    if first.image is None:
        raise SettingsError(f"{path}: {first.problem}")
    if not np.isfinite(first.image).all():
        raise SettingsError(f"{path}: the picture holds NaN or infinity")
    if others:
        remarks.append(f"Took only the first page, {first.name}.")
    return np.atleast_3d(first.image)[..., :3]


def _classes(mask: Image, lossy: bool, remarks: list[str]) -> Array:
    classes = np.zeros(mask.shape[:2], np.int64)
    for channel in np.moveaxis(mask, 2, 0):
        values, ranks = np.unique(channel, return_inverse=True)
        classes = np.unique(classes * len(values) + ranks, return_inverse=True)[1]
    if lossy or classes.max() >= MOST_TRUE_CLASSES:
        remarks.append("The truth has soft edges, so it is split at half its highest value.")
        return marked(mask).astype(np.uint8)
    remarks.append(f"Classes in the truth: {classes.max() + 1}.")
    return classes.astype(np.uint8)
