"""Repeat the papers' experiments, and print the tables of docs/experiments.md.

python benchmarks/papers.py BSDS_DIR
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scenes import blot
from scipy.io import loadmat

import algorithms
from algorithms import metrics
from inspector.offline.comparison.noise import gaussian, salt_and_pepper
from inspector.offline.comparison.subject import Subject
from inspector.offline.comparison.trial import score

SIDE = 64
SEEDS = range(20)
RANDOM_STARTS = range(10)
POOR = 0.9  # An accuracy below this is a poor result.
BSDS_STEP = 3

segment = partial(algorithms.segment, exact=True)


def uneven_light(image, darkest, seed):
    """Light that falls off from right to left, and a little sensor noise."""
    lit = image * np.linspace(darkest, 1, image.shape[1])[:, None]
    return gaussian(lit.round().astype(np.uint8), 0.01, seed)


DAMAGE = {
    "salt and pepper 5%": (salt_and_pepper, 0.05),
    "salt and pepper 10%": (salt_and_pepper, 0.1),
    "salt and pepper 20%": (salt_and_pepper, 0.2),
    "Gaussian 0.05": (gaussian, 0.05),
    "Gaussian 0.12": (gaussian, 0.12),
    "Gaussian 0.2": (gaussian, 0.2),
    "light falls to 60%": (uneven_light, 0.6),
    "light falls to 30%": (uneven_light, 0.3),
}


def disc(seed, share=0.25):
    return blot(seed, (SIDE, SIDE), share, noise=0, impulses=0)


def in_grey(truth):
    return np.uint8([85, 170])[truth], truth


def stripes(_seed):
    return in_grey(np.tile(np.arange(SIDE) // 4 % 2, (SIDE, 1)))


def damaged(draw, damage):
    spoil, level = DAMAGE[damage]
    for seed in SEEDS:
        image, truth = draw(seed)
        # Another stream than the one that drew the scene.
        yield spoil(image, level, 1000 + seed), truth


def accuracies(scenes, name, **parameters):
    return [metrics.accuracy(segment(x, name, **parameters).labels, truth) for x, truth in scenes]


def print_table(title, headings, rows):
    print(f"\n{title}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def robustness():
    rivals = [("fcm", {}), ("mahalanobis_fcm", {}), ("robust_fcm", {})]
    rivals.append(("robust_fcm", {"adaptive": True}))
    headings = ["Damage", *(" ".join([f"`{name}`", *options]) for name, options in rivals)]
    for share in (0.25, 0.02):
        rows = []
        for damage in DAMAGE:
            scenes = list(damaged(partial(disc, share=share), damage))
            means = [np.mean(accuracies(scenes, name, **options)) for name, options in rivals]
            rows.append([damage, *(f"{mean:.3f}" for mean in means)])
        print_table(f"Mean SA, disc of {share:.0%}", headings, rows)


def starts():
    def outcome(scenes, options):
        runs = [(segment(x, "robust_fcm", **each), y) for x, y in scenes for each in options]
        poor = sum(metrics.accuracy(found.labels, truth) < POOR for found, truth in runs)
        return f"{np.mean([found.iterations for found, _ in runs]):.1f}", f"{poor / len(runs):.1%}"

    random = [{"start": "random", "seed": seed} for seed in RANDOM_STARTS]
    rows = []
    for share in (0.25, 0.05):
        for damage in ("salt and pepper 5%", "Gaussian 0.05", "Gaussian 0.12"):
            scenes = list(damaged(partial(disc, share=share), damage))
            from_peaks = outcome(scenes, [{"start": "histogram"}])
            rows.append([f"{share:.0%}", damage, *from_peaks, *outcome(scenes, random)])
    headings = ["Disc", "Damage", "Histogram: iterations", "poor", "Random: iterations", "poor"]
    print_table("Starts of robust_fcm", headings, rows)


def radii():
    names, rows = ("fcm", "fgfcm", "n_fgfcm"), []
    for shape, draw in {"disc": lambda seed: in_grey(disc(seed)[1]), "stripes": stripes}.items():
        for damage in ("salt and pepper 10%", "Gaussian 0.12", "Gaussian 0.2"):
            scenes = list(damaged(draw, damage))
            wrong = [1 - np.mean(accuracies(scenes, name)) for name in names]
            rows.append([shape, damage, *(f"{share:.2%}" for share in wrong)])
    print_table("Wrong pixels", ["Scene", "Damage", *(f"`{name}`" for name in names)], rows)


def read_bsds(folder):
    """By name: the reduced RGB image, and each person's segmentation of it."""
    photographs, thinned = {}, np.s_[::BSDS_STEP, ::BSDS_STEP]
    for path in sorted(folder.glob("*.jpg")):
        image, truth_path = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), path.with_suffix(".mat")
        if image is None or not truth_path.is_file():
            raise SystemExit(f"{path} is unreadable, or has no {truth_path.name} beside it")
        people = loadmat(truth_path)["groundTruth"][0]
        truths = [person["Segmentation"][0, 0][thinned] for person in people]
        photographs[path.stem] = image[thinned], truths
    if not photographs:
        raise SystemExit(f"no .jpg files in {folder}")
    return photographs


def suppression(photographs):
    """All at the cluster count that ffa_sfcm chooses, and with one stopping rule."""
    names = ("fcm", "suppressed_fcm", "is_fcm", "ffa_sfcm")
    run = partial(segment, tolerance=1e-5, max_iterations=300)
    rows = []
    for stem, (image, _) in photographs.items():
        own = run(image, "ffa_sfcm")
        clusters = len(own.centres)
        counts = [
            [run(image, name, clusters, start="random", seed=s).iterations for s in RANDOM_STARTS]
            for name in names
        ]
        rows.append([stem, clusters, *(f"{np.mean(c):.1f}" for c in counts), own.iterations])
    headings = ["Image", "Clusters", *(f"`{name}`" for name in names), "`ffa_sfcm`, mean shift"]
    print_table("Iterations from random starts", headings, rows)


def scores(image, truths, name, clusters):
    found = segment(image, name, clusters)
    figures = score(Subject(image, image, 255, None, ()), found)
    for key, metric in (("sa", metrics.accuracy), ("nmi", metrics.normalised_mutual_information)):
        figures[key] = np.mean([metric(found.labels, truth) for truth in truths])
    return figures


def quality(photographs, names, clusters, formats):
    """`clusters` gives an image's cluster count."""
    rows = []
    for stem, (image, truths) in photographs.items():
        count = clusters(image)
        for name in names:
            figures = scores(image, truths, name, count)
            cells = (format(figures[key], form) for key, form in formats.items())
            rows.append([stem, count, f"`{name}`", *cells])
    headings = ["Image", "Clusters", "Algorithm", *(key.upper() for key in formats)]
    print_table(f"{names[-1]} on BSDS", headings, rows)


def fused_features(photographs):
    formats = dict.fromkeys(("sa", "nmi", "pc", "pe"), ".3f") | {"psnr": ".1f"}
    names = ("fcm", "suppressed_fcm", "is_fcm", "ffa_sfcm")
    quality(photographs, names, lambda image: len(segment(image, "ffa_sfcm").centres), formats)


def evolution(photographs):
    formats = {"regions": "d", "f": ".3f", "ncd": ".3f", "sa": ".3f"}
    quality(photographs, ("fcm", "spatial_fcm", "adaptive_fcm", "defcm"), lambda _: 4, formats)


def main():
    synthetic, photographic = (robustness, starts, radii), (suppression, fused_features, evolution)
    names = [experiment.__name__ for experiment in synthetic + photographic]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bsds", type=Path, help="a folder of BSDS500 .jpg files and their .mat")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    photographs = read_bsds(args.bsds)
    for experiment in synthetic + photographic:
        if experiment.__name__ in args.only:
            experiment(photographs) if experiment in photographic else experiment()


if __name__ == "__main__":
    main()
