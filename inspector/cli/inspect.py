"""Inspect picture files or folders once."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli.options import add_inspection_options, set_up_inspection
from inspector.system.errors import SettingsError

if TYPE_CHECKING:
    from inspector.detection.result import Verdict
    from inspector.messages import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exits 0 if all frames pass, 1 if a defect was found, 2 on a usage or settings error, "
        "and 3 if a frame could not be inspected (3 wins over 1)."
    )
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="a picture, or a folder of them")
    add_inspection_options(parser)
    add("--json", action="store_true", help="print one JSON result per line")
    add("--out", type=Path, metavar="DIR", help="write <stem>_mask.png and <stem>_overlay.png")


def run(args: argparse.Namespace) -> int:
    from inspector.cli.table import print_table
    from inspector.cli.terminal import printing
    from inspector.detection.result import Verdict
    from inspector.offline.export import inspect_and_export, plan_stems, without_earlier_exports
    from inspector.offline.files import find_files

    inspector, mapped = set_up_inspection(args)
    if args.scheduler:  # Its workers have working folders of their own.
        args.paths = [path.absolute() for path in args.paths]
        args.out = args.out and args.out.absolute()
    files, stems = find_files(args.paths), []
    if args.out:
        files = without_earlier_exports(files, args.paths, args.out)
        if not files:
            raise SettingsError(f"no pictures besides the masks and overlays in {args.out}")
        stems = plan_stems(files, args.out)

    jobs = list(zip_longest(files, stems))
    with printing(), mapped(partial(inspect_and_export, inspector), jobs) as results:
        names = [file.name for file in files]
        verdicts = _print_json(results) if args.json else print_table(results, names)
    if verdicts[Verdict.NOT_INSPECTED]:
        return 3
    return 1 if verdicts[Verdict.DEFECT] else 0


def _print_json(results_by_file: Iterable[list[Result]]) -> Counter[Verdict]:
    from inspector.cli.terminal import print_json_line

    verdicts: Counter[Verdict] = Counter()
    for results in results_by_file:
        for result in results:
            verdicts[result.verdict] += 1
            print_json_line(result)
    return verdicts
