"""The options that the commands on picture files share, and what they set up."""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.system.errors import SettingsError

if TYPE_CHECKING:
    from inspector.config import Settings
    from inspector.detection.detector import Detector
    from inspector.offline.files import FileInspector, Mapper

_NO_CAMERA = "files"


def add_view_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", type=Path, metavar="FILE", help="settings, as for `inspector run`")
    add("--camera", metavar="NAME", help="whose view to use, if the settings have several")
    add("--product", choices=("cable", "surface", "auto"), help="wins over the settings")


def add_inspection_options(parser: argparse.ArgumentParser) -> None:
    add_view_options(parser)
    add = parser.add_argument
    add("--recipe", type=Path, metavar="FILE", help="from `inspector teach`; wins over settings")
    add("--algorithm", metavar="NAME", help="the clustering algorithm (default: robust_fcm)")
    add("--workers", type=_worker_count, metavar="N", help="threads (default: one per core)")
    add(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which sees the same files"
    )


def set_up_view(args: argparse.Namespace) -> tuple[Settings, str | None]:
    """The settings and the chosen camera, if they have any."""
    from inspector.config import load_settings

    settings, camera = load_settings(args.config), args.camera
    cameras = ", ".join(settings.cameras) or "none"
    if camera is None:
        if len(settings.cameras) > 1:
            raise SettingsError(f"choose one of the cameras with --camera: {cameras}")
        camera = next(iter(settings.cameras), None)
    elif camera not in settings.cameras:
        raise SettingsError(f"--camera: {camera!r} is not in the settings, which have: {cameras}")
    return settings, camera


def viewing(detector: Detector, product: str | None) -> Detector:
    if product is None:
        return detector
    return replace(detector, view=detector.view.model_copy(update={"product": product}))


def set_up_inspection(args: argparse.Namespace) -> tuple[FileInspector, Mapper]:
    """What inspects a file, and what spreads that work over threads or a cluster."""
    import algorithms
    from inspector.offline.dask_cluster import map_on_cluster
    from inspector.offline.files import FileInspector, map_on_threads

    settings, camera = set_up_view(args)
    # Naming the configured algorithm keeps its configured parameters.
    if args.algorithm not in (None, settings.algorithm.name):
        if args.algorithm not in algorithms.available():
            known = ", ".join(algorithms.available())
            raise SettingsError(f"--algorithm: {args.algorithm!r} is not one of {known}")
        settings = settings.model_copy(update={"algorithm": algorithms.configure(args.algorithm)})
    if args.recipe:
        settings = settings.with_recipe(args.recipe)
    inspector = FileInspector(
        viewing(settings.detector(camera), args.product),
        settings.station,
        camera or _NO_CAMERA,
        settings.algorithm.name,
        settings.recipe_name(camera),
        sensitivity=settings.detection.sensitivity,
    )
    if args.scheduler:
        return inspector, partial(map_on_cluster, address=args.scheduler)
    return inspector, partial(map_on_threads, workers=args.workers or settings.worker_count)


def _worker_count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 256")
    return int(text)
