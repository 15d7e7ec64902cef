"""Inspect picture files or folders once."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import SettingsError

if TYPE_CHECKING:
    from inspector.batch import FileInspector
    from inspector.config import Settings
    from inspector.detection.result import Verdict
    from inspector.messages import Result

_NO_CAMERA = "files"
_FILES_AHEAD_PER_WORKER = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exits 0 if all frames pass, 1 if a defect was found, 2 on a usage or settings error, "
        "and 3 if a frame could not be inspected (3 wins over 1)."
    )
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="a picture, or a folder of them")
    add("--config", type=Path, metavar="FILE", help="settings, as for `inspector run`")
    add("--camera", metavar="NAME", help="whose view to use, if the settings have several")
    add("--algorithm", metavar="NAME", help="the clustering algorithm (default: robust_fcm)")
    add("--workers", type=_worker_count, metavar="N", help="threads (default: one per core)")
    add("--json", action="store_true", help="print one JSON result per line")
    add("--out", type=Path, metavar="DIR", help="write <stem>_mask.png and <stem>_overlay.png")


def run(args: argparse.Namespace) -> int:
    from concurrent.futures import ThreadPoolExecutor

    import cv2

    from inspector.batch import find_files, map_in_order
    from inspector.config import load_settings
    from inspector.detection.result import Verdict
    from inspector.export import export, plan_stems, without_earlier_exports

    settings = load_settings(args.config)
    inspector = _file_inspector(settings, args.camera, args.algorithm)
    files, stems = find_files(args.paths), []
    if args.out:
        files = without_earlier_exports(files, args.paths, args.out)
        if not files:
            raise SettingsError(f"no pictures besides the masks and overlays in {args.out}")
        stems = plan_stems(files, args.out)

    def inspect_file(index: int) -> list[Result]:
        results = []
        for inspected in inspector.inspect(files[index]):
            if stems:
                export(inspected, stems[index])
            results.append(inspected.result)
        return results

    cv2.setNumThreads(1)  # The files already run side by side.
    workers = args.workers or settings.worker_count
    ahead = workers * _FILES_AHEAD_PER_WORKER
    try:
        with (
            ThreadPoolExecutor(workers) as pool,
            closing(map_in_order(pool, inspect_file, range(len(files)), ahead)) as results,
        ):
            if args.json:
                verdicts = _print_json(results)
            else:
                from inspector.cli.table import print_table

                verdicts = print_table(results, [file.name for file in files])
    except OSError as error:
        # Python flushes again at exit, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        raise SettingsError(f"cannot print the results: {error.strerror}") from None
    if verdicts[Verdict.NOT_INSPECTED]:
        return 3
    return 1 if verdicts[Verdict.DEFECT] else 0


def _worker_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 256")
    return int(text)


def _file_inspector(settings: Settings, camera: str | None, algorithm: str | None) -> FileInspector:
    import algorithms
    from inspector.batch import FileInspector

    cameras = ", ".join(settings.cameras) or "none"
    if camera is None:
        if len(settings.cameras) > 1:
            raise SettingsError(f"choose one of the cameras with --camera: {cameras}")
        camera = next(iter(settings.cameras), None)
    elif camera not in settings.cameras:
        raise SettingsError(f"--camera: {camera!r} is not in the settings, which have: {cameras}")

    # Naming the configured algorithm keeps its configured parameters.
    if algorithm not in (None, settings.algorithm.name):
        if algorithm not in algorithms.available():
            known = ", ".join(algorithms.available())
            raise SettingsError(f"--algorithm: {algorithm!r} is not one of {known}")
        settings = settings.model_copy(update={"algorithm": algorithms.configure(algorithm)})
    return FileInspector(
        settings.detector(camera), settings.station, camera or _NO_CAMERA, settings.algorithm.name
    )


def _print_json(results_by_file: Iterable[list[Result]]) -> Counter[Verdict]:
    verdicts: Counter[Verdict] = Counter()
    for results in results_by_file:
        for result in results:
            verdicts[result.verdict] += 1
            # JSON is UTF-8 whatever the locale.
            sys.stdout.buffer.write(result.model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
    return verdicts
