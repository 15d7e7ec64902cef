"""Taught accuracy on the simulator: python -m benchmarks.taught_simulator [--first-seed N]

Each line has its own look, is taught once under one light, and is then shown frames that it has
not seen under any.
"""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial
from multiprocessing import Pool

import cv2
import numpy as np

import algorithms
from benchmarks.untaught import gain_of, overlap
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.detection.taught.teaching import teach
from inspector.simulator import Look, sample
from inspector.simulator.look import grey_of

LINES = {
    "plain": {},
    "print": {"legend": "OPTICAL CABLE 24F G.652D", "twist_px": 4000},
    "stripe": {"stripe": (40, 200, 230), "twist_px": 1500},
    "water": {"water": 3},
}
KINDS = ("pinhole", "scratch", "cut", "stain")
BESIDE = np.ones((5, 5), np.uint8)


def line(name, frames, seed):
    look = replace(Look.random(seed), **LINES[name])
    while grey_of(look.jacket) > 190:  # The highest gain would wash it out.
        look = replace(look, jacket=tuple(round(0.9 * c) for c in look.jacket))
    draw = partial(sample, look=look, show_legend=True if look.legend else None)
    detector = Detector(algorithms.configure(), Limits(), View())
    good = ((str(n), draw(n).image) for n in range(200 if look.legend else 80))
    detector, counts = replace(detector, recipe=teach(good, detector).recipe), Counter()
    for n in range(1000 * seed + 200, 1000 * seed + 200 + frames):
        verdict = detector.inspect(draw(n, gain=gain_of(n)).image).verdict
        counts.update(good=1, rejected=int(verdict == "defect"))
        counts.update(refused=int(verdict == "not_inspected"))
        if n % 2 == 0:
            frame = draw(n, KINDS[n // 2 % len(KINDS)], gain=gain_of(n))
            on_pattern = np.count_nonzero(frame.mask & cv2.dilate(frame.pattern, BESIDE))
            if 2 * on_pattern < np.count_nonzero(frame.mask):
                iou = overlap(detector.inspect(frame.image), frame.mask)
                counts.update(defects=1, found=int(iou > 0), iou=iou)
    return counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--lines", type=int, default=20)
    parser.add_argument("--frames", type=int, default=150)
    parser.add_argument("--only", choices=LINES)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    seeds = range(options.first_seed, options.first_seed + options.lines)
    print("| Line | False alarms | Not inspected | Defects found | Mean IoU | Lines with a fault |")
    print("|---" * 6 + "|")
    for name in [options.only] if options.only else LINES:
        with Pool() as pool:
            lines = pool.map(partial(line, name, options.frames), seeds, 1)
        total = sum(lines, Counter())
        faulty = {
            seed: (each["rejected"], each["defects"] - each["found"])
            for seed, each in zip(seeds, lines, strict=True)
            if each["rejected"] or each["found"] < 0.95 * each["defects"]
        }
        print(
            f"| {name} | {total['rejected']} of {total['good']} | {total['refused']} "
            f"| {total['found'] / total['defects']:.1%} of {total['defects']} "
            f"| {total['iou'] / total['defects']:.2f} | {faulty} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
