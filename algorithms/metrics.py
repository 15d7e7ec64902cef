"""How good a segmentation is: against a truth, by its memberships, and against its image.

Labels are arrays of any class numbers. Images are RGB or grey, and `peak` is their white.
"""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from algorithms.colour import to_lab
from algorithms.picture import Array

SSIM_WINDOW = 11
_LAB_BATCH = 16_384  # Pixels, few enough for the conversion's temporaries to stay in the cache.


def render(labels: ArrayLike, centres: ArrayLike) -> Array:
    """Height x width x channels: each pixel in the colour of its centre."""
    colours = np.asarray(centres, float)
    return np.asarray(colours.reshape(len(colours), -1).take(np.asarray(labels), axis=0))


def accuracy(labels: ArrayLike, truth: ArrayLike) -> float:
    """SA: the share of pixels right under the best one-to-one pairing of classes."""
    # Imported here, as most users of this package never score anything.
    from scipy import sparse
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns, counts = _overlaps(labels, truth)
    if rows.max() > columns.max():
        rows, columns = columns, rows
    # The solver pairs every row and ignores zeros: add a spare column each, and 1 to all weights.
    shared = sparse.csr_array((counts + 1.0, (rows, columns)))
    weights = sparse.hstack([shared, sparse.eye_array(shared.shape[0])], format="csr")
    pairs = min_weight_full_bipartite_matching(weights, maximize=True)
    return float((weights[pairs] - 1).sum() / counts.sum())


def normalised_mutual_information(labels: ArrayLike, truth: ArrayLike) -> float:
    """NMI, over the mean of the two entropies: 0 if unrelated, 1 if the partitions are equal."""
    rows, columns, counts = _overlaps(labels, truth)
    shares = counts / counts.sum()
    apart = sum(_entropy(np.bincount(side, counts) / counts.sum()) for side in (rows, columns))
    return max(0.0, 2 - 2 * _entropy(shares) / apart) if apart else 1.0


def partition_coefficient(memberships: ArrayLike) -> float:
    """PC, with clusters on the last axis: 1 if crisp, 1 / clusters if wholly undecided."""
    shares = _filled(memberships)
    return float(np.square(shares).sum(dtype=float) * shares.shape[-1] / shares.size)


def partition_entropy(memberships: ArrayLike) -> float:
    """PE, with clusters on the last axis: 0 if crisp, ln(clusters) if wholly undecided."""
    shares = _filled(memberships)
    return float(_entropy(shares) * shares.shape[-1] / shares.size)


def mean_squared_error(image: ArrayLike, rendered: ArrayLike) -> float:
    """MSE, over pixels and channels."""
    x, y = _image_pair(image, rendered)
    return float(_squared_errors(x, y).sum() / x.size)


def peak_signal_to_noise(image: ArrayLike, rendered: ArrayLike, peak: float = 255) -> float:
    """PSNR in decibels; infinite for equal images."""
    error = mean_squared_error(image, rendered)
    return 10 * math.log10(peak**2 / error) if error else math.inf


def structural_similarity(image: ArrayLike, rendered: ArrayLike, peak: float = 255) -> float:
    """SSIM (Wang, Bovik, Sheikh, Simoncelli 2004), over whole Gaussian windows and channels."""
    x, y = _image_pair(image, rendered)
    if min(x.shape[:2]) < SSIM_WINDOW:
        raise ValueError(f"SSIM needs an image of at least {SSIM_WINDOW} pixels each way")
    channels = range(x.shape[2])
    return float(np.mean([_plane_similarity(x[..., c], y[..., c], peak) for c in channels]))


def normalised_colour_difference(image: ArrayLike, rendered: ArrayLike, peak: float = 255) -> float:
    """NCD: the summed Lab distances over the image's summed Lab lengths."""
    x, y = (pixels.reshape(-1, pixels.shape[2]) for pixels in _image_pair(image, rendered))
    distance = length = 0.0
    for first in range(0, len(x), _LAB_BATCH):
        own, other = (_lab(pixels[first : first + _LAB_BATCH], peak) for pixels in (x, y))
        distance += float(np.sqrt(_squared_errors(own, other)).sum())
        length += float(np.sqrt(_squared_errors(own, np.zeros(3))).sum())
    if not x.any():
        return math.inf if y.any() else 0.0
    return distance / length if length else math.inf


def region_count(labels: ArrayLike) -> int:
    """The number of 4-connected areas of one label."""
    return int(_regions(labels).max()) + 1


def liu_yang_f(image: ArrayLike, rendered: ArrayLike, labels: ArrayLike) -> float:
    """F, lower is better: colour error, weighted against small and against many regions."""
    errors, regions = _squared_errors(*_image_pair(image, rendered)), _regions(labels)
    _require_one_shape(errors, regions)
    areas = np.bincount(regions.ravel())
    weighted = np.bincount(regions.ravel(), errors.ravel()) / np.sqrt(areas)
    return float(math.sqrt(len(areas)) * weighted.sum() / (1000 * regions.size))


def _filled(values: ArrayLike) -> Array:
    array = np.asarray(values)
    if array.size == 0:
        raise ValueError(f"there is nothing to measure in an array of shape {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("the array holds NaN or infinity")
    return array


def _require_one_shape(first: Array, second: Array) -> None:
    if first.shape != second.shape:
        raise ValueError(f"the shapes differ: {first.shape} and {second.shape}")


def _image_pair(image: ArrayLike, rendered: ArrayLike) -> tuple[Array, Array]:
    x, y = np.atleast_3d(_filled(image), _filled(rendered))
    _require_one_shape(x, y)
    return x, y


def _squared_errors(x: Array, y: Array) -> Array:
    difference = np.subtract(x, y, dtype=float)
    return np.asarray(np.einsum("...c,...c->...", difference, difference))


def _entropy(shares: Array) -> float:
    return abs(float((shares * np.log(np.where(shares > 0, shares, 1))).sum(dtype=float)))


def _tally(values: Array) -> tuple[Array, Array]:
    """The distinct non-negative integers and their counts; sorts only if they lie far apart."""
    if values.max() > 4 * values.size:
        return np.unique(values, return_counts=True)
    counts = np.bincount(values)
    return np.flatnonzero(counts), counts[counts > 0]


def _overlaps(labels: ArrayLike, truth: ArrayLike) -> tuple[Array, Array, Array]:
    """The non-zero cells of the contingency table: row, column and number of pixels."""
    first, second = _filled(labels), _filled(truth)
    _require_one_shape(first, second)
    rows, columns = _class_numbers(first), _class_numbers(second)
    width = columns.max() + 1
    cells, counts = _tally(rows * width + columns)
    return _ranks(cells // width), _ranks(cells % width), counts


def _class_numbers(labels: Array) -> Array:
    """Flat, and small enough for two of them to share an int64."""
    if labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() < 2**31:
        return labels.astype(np.int64).ravel()
    return _ranks(labels.ravel())


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _regions(labels: ArrayLike) -> Array:
    """Each pixel's region, numbered from 0."""
    classes = _filled(labels)
    if classes.ndim != 2:
        raise ValueError(f"labels are height x width, not {classes.shape}")
    # OpenCV takes only binary images. Spreading the pixels out, and bridging equal neighbours,
    # needs one pass however many classes there are.
    grid = np.zeros((2 * classes.shape[0] - 1, 2 * classes.shape[1] - 1), np.uint8)
    grid[::2, ::2] = 1
    grid[::2, 1::2] = classes[:, 1:] == classes[:, :-1]
    grid[1::2, ::2] = classes[1:] == classes[:-1]
    return np.asarray(cv2.connectedComponents(grid, connectivity=4)[1])[::2, ::2] - 1


def _lab(pixels: Array, peak: float) -> Array:
    """Converts each run of one colour once: a rendered image is made of long ones."""
    starts = np.flatnonzero(np.append(True, _squared_errors(pixels[1:], pixels[:-1]) > 0))
    rgb = np.broadcast_to(pixels.take(starts, axis=0) / peak, (len(starts), 3))
    return np.repeat(to_lab(rgb), np.diff(starts, append=len(pixels)), axis=0)


def _plane_similarity(first: Array, second: Array, peak: float) -> float:
    def window_mean(plane: Array) -> Array:
        rim = SSIM_WINDOW // 2
        return cv2.GaussianBlur(plane, (SSIM_WINDOW, SSIM_WINDOW), 1.5)[rim:-rim, rim:-rim]

    # Centred on mid-grey, so that the variances keep their digits in single precision.
    x, y = ((plane / peak - 0.5).astype(np.float32) for plane in (first, second))
    mean_x, mean_y = window_mean(x), window_mean(y)
    covariance = window_mean(x * y) - mean_x * mean_y
    variances = window_mean(x * x + y * y) - (mean_x**2 + mean_y**2)
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    brightness = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return float((brightness * structure).mean(dtype=float))
