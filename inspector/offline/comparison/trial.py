"""One algorithm's run on the subject, timed and scored."""

import time
from dataclasses import dataclass, field

from algorithms import Segmentation, metrics, segment
from inspector.detection.result import Array
from inspector.offline.comparison.subject import Subject


@dataclass(frozen=True)
class Trial:
    algorithm: str
    figures: dict[str, float] = field(default_factory=dict)
    """By column of the table; a figure that does not apply is absent."""
    labels: Array | None = None
    centres: Array | None = None
    error: str | None = None


def run_trial(subject: Subject, algorithm: str, clusters: int | None, *, exact: bool) -> Trial:
    try:
        # Which kernels run depends on the picture, so only the same call warms them all.
        segment(subject.given, algorithm, clusters, exact=exact)
        began = time.perf_counter()
        found = segment(subject.given, algorithm, clusters, exact=exact)
        elapsed = time.perf_counter() - began
        figures = {"time_ms": 1000 * elapsed, **score(subject, found)}
    except Exception as error:  # One algorithm's failure must not cost the others' results.
        return Trial(algorithm, error=f"{type(error).__name__}: {error}")
    return Trial(algorithm, figures, found.labels, found.centres)


def score(subject: Subject, found: Segmentation) -> dict[str, float]:
    image, peak, labels = subject.clean, subject.peak, found.labels
    rendered, memberships = metrics.render(labels, found.centres), found.memberships()
    figures = {
        "iterations": found.iterations,
        "converged": found.converged,
        "clusters": len(found.centres),
        "pc": metrics.partition_coefficient(memberships),
        "pe": metrics.partition_entropy(memberships),
        "mse": metrics.mean_squared_error(image, rendered),
        "psnr": metrics.peak_signal_to_noise(image, rendered, peak),
        "ncd": metrics.normalised_colour_difference(image, rendered, peak),
        # In 8-bit units, so that it does not depend on the file's depth.
        "f": metrics.liu_yang_f(image, rendered, labels) * (255 / peak) ** 2,
        "regions": metrics.region_count(labels),
    }
    if min(labels.shape) >= metrics.SSIM_WINDOW:
        figures["ssim"] = metrics.structural_similarity(image, rendered, peak)
    if subject.truth is not None:
        figures["sa"] = metrics.accuracy(labels, subject.truth)
        figures["nmi"] = metrics.normalised_mutual_information(labels, subject.truth)
    return figures
