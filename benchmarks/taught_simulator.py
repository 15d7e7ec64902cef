"""Taught accuracy on the simulator: python -m benchmarks.taught_simulator [--first-seed N]

Each line has its own look, is taught once, and is then shown frames that it has not seen.
"""

import argparse
from collections import Counter
from dataclasses import replace

import cv2

import algorithms
from benchmarks.untaught import overlap, product_of
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.detection.taught.teaching import teach
from inspector.simulator import DEFECTS, SURFACE_DEFECTS, Look, sample
from inspector.simulator.look import grey_of


def taught(look, frames, product="cable"):
    detector = Detector(algorithms.configure(), Limits(), View())
    good = ((str(n), sample(n, look=look, product=product).image) for n in range(frames))
    return replace(detector, recipe=teach(good, detector).recipe)


def plain_line(seed, frames):
    look, product = Look.random(seed), product_of(seed)
    if grey_of(look.jacket) < 95:  # Too dark for a die line, or for a surface to look lit.
        look = replace(look, jacket=Look().jacket, backdrop=Look().backdrop)
    if seed % 3 == 0:
        look = replace(look, stripe=(40, 200, 230))
    detector, counts = taught(look, 40, product), Counter()
    kinds = DEFECTS if product == "cable" else SURFACE_DEFECTS
    for n in range(1000 * seed + 200, 1000 * seed + 200 + frames):
        good = detector.inspect(sample(n, look=look, product=product).image)
        counts.update(good=1, rejected=int(good.verdict != "pass"))
        if n % 4 == 0:
            frame = sample(n, kinds[n // 4 % len(kinds)], look=look, product=product)
            iou = overlap(detector.inspect(frame.image), frame.mask)
            counts.update(defects=1, found=int(iou > 0), iou=iou)
    return counts


def printed_line(seed, frames):
    look = replace(Look.random(seed), legend="OPTICAL CABLE 24F G.652D")
    detector, counts = taught(look, 200), Counter()
    for n in range(1000 * seed + 200, 1000 * seed + 200 + frames):
        good = detector.inspect(sample(n, look=look, show_legend=True).image)
        frame = sample(n, "pinhole", look=look, show_legend=True)
        iou = overlap(detector.inspect(frame.image), frame.mask)
        counts.update(good=1, rejected=int(good.verdict != "pass"))
        counts.update(defects=1, found=int(iou > 0), iou=iou)
    return counts


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--lines", type=int, default=25)
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("--only", choices=["plain_line", "printed_line"])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    for line, frames in ((plain_line, options.frames), (printed_line, options.frames // 4)):
        if options.only in (None, line.__name__):
            total = Counter()
            for seed in range(options.first_seed, options.first_seed + options.lines):
                counts = line(seed, frames)
                total.update(counts)
                if counts["rejected"] or counts["found"] < counts["defects"]:
                    print(f"  line {seed}: {dict(counts)}")
            print(
                f"{line.__name__}: {total['rejected']} of {total['good']} good frames rejected, "
                f"{total['found']} of {total['defects']} defects found, "
                f"mean IoU {total['iou'] / total['defects']:.2f}"
            )


if __name__ == "__main__":
    main()
