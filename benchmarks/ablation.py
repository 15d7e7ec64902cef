"""What each rule of untaught detection is worth: python -m benchmarks.ablation DATA [NAME...]

Compiled kernels freeze their constants, so each rule is switched off in a copy of the package.
"""

import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from os import cpu_count
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

import algorithms
from benchmarks import photographs, untaught
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View
from inspector.simulator import Look, sample

ROOT = Path(__file__).parent.parent
# Each constant, with the value at which its rule does nothing.
RULES = {
    "none.NONE": 0,
    "silhouette.FAINT": 0,
    "silhouette.LEAST_PEDESTAL": 1.0,
    "silhouette.SWERVE": 0,
    "edges.STEEP": 1,
    "cable.DUST_PX": 0,
    "cable.SCALLOP": 0,
    "cable.SOFTER": 99,
    "outline.RAGGEDNESS": 0,
    "outline.SIGMAS": 0,
    "light.NOISE_SIGMAS": 0,
    "flatten.SMOOTH_ENOUGH": 99,
    "flatten.LINE_SHAPE": 0,
    "flatten.WHITE_SHARE": 0.01,
    "flatten.LEAST_UNIT": 0,
    "noise.SPECKLED": 1,
    "marks.SMEAR": 0,
    "marks.CUT_OFF": 99,
    "regions.SIZE_GAIN": 0,
}
SPECIAL_LOOKS = (
    {"twin_gap_px": 0, "diameter_px": 60},
    {"twin_gap_px": 20, "diameter_px": 60},
    {"twin_gap_px": 0, "diameter_px": 60, "shading": 0.5},
    {"strands": 6, "diameter_px": 90},
    {"jacket": (30,) * 3, "backdrop": (200,) * 3, "highlight": 0.85, "highlight_at": 0},
    {"jacket": (15, 20, 15), "gain": 0.4, "jpeg_quality": 60, "shadow": 0.28},
    {"jacket": (25,) * 3, "backdrop": (8,) * 3, "highlight": 0.6, "noise": 1},
)


def frames_of(data):
    """Each with its product, and where its defect is or else None."""
    for seed in range(3_000_000, 3_001_000):
        frame = untaught.frame_of(seed, defective=seed % 2)
        yield frame.image, untaught.product_of(seed), frame.mask if seed % 2 else None
    for seed in range(3_000_000, 3_000_300):
        seen = photographs.view(data, seed, defect := photographs.defect_of(seed))
        yield seen.image, "cable", seen.mask if defect else None
    for seed in range(140):
        look = replace(Look(), **SPECIAL_LOOKS[seed % len(SPECIAL_LOOKS)])
        frame = sample(seed, "cut" if seed % 2 else None, contrast=80, look=look)
        yield frame.image, "cable", frame.mask if seed % 2 else None
    for path in sorted((data / "steel_rope").iterdir()):
        for n in range(10):
            image = cv2.resize(cv2.imread(str(path)), None, None, 1 - n / 20, 1 - n / 20)
            image = cv2.convertScaleAbs(image, alpha=untaught.gain_of(n))
            yield image, "cable", image[:, :, 0] | 1 if "defect" in path.name else None


def mistakes(frames):
    rejected = missed = 0
    for image, product, mask in frames:
        found = Detector(algorithms.configure(), Limits(), View(product=product)).inspect(image)
        rejected += mask is None and found.verdict != "pass"
        missed += mask is not None and not untaught.overlap(found, mask)
    return f"{rejected} | {missed}"


def without(scratch, rule):
    module, name = rule.split(".")
    for package in ("inspector", "benchmarks"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, scratch / rule / package, ignore=ignored)
    if module != "none":
        path = scratch / rule / "inspector/detection" / f"{module}.py"
        text, count = re.subn(f"(?m)^{name} = .*", f"{name} = {RULES[rule]}", path.read_text())
        assert count == 1, rule
        path.write_text(text)
    command = [sys.executable, "-m", "benchmarks.ablation", "--judge", scratch / "frames"]
    done = subprocess.run(command, cwd=scratch / rule, check=True, capture_output=True, text=True)
    return f"| `{rule}` | {done.stdout.strip()} |"


def main():
    cv2.setNumThreads(1)
    if sys.argv[1] == "--judge":
        print(mistakes(pickle.loads(Path(sys.argv[2]).read_bytes())))
        return
    print("| Switched off | Good frames not passed | Defects not found |\n|---|---|---|")
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(cpu_count()) as pool:
        Path(scratch, "frames").write_bytes(pickle.dumps(list(frames_of(Path(sys.argv[1])))))
        for row in pool.map(partial(without, Path(scratch)), sys.argv[2:] or RULES):
            print(row, flush=True)


if __name__ == "__main__":
    main()
