"""Score the detector on a labelled set in the MVTec folder layout."""

import argparse
from pathlib import Path

from inspector.cli.options import add_inspection_options, set_up_inspection
from inspector.system.errors import SettingsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "DIR holds test/good/, test/<kind>/ and, optionally, ground_truth/<kind>/<stem>_mask.png."
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the set, or its test folder")
    add_inspection_options(parser)
    add("--json", action="store_true", help="print the figures as one JSON object")
    add("--out", type=Path, metavar="FILE.html", help="write a page with the worst mistakes")


def run(args: argparse.Namespace) -> int:
    from functools import partial

    from inspector.cli.figures import print_figures
    from inspector.cli.terminal import Console, print_json_line, printing, progress_bar
    from inspector.offline.evaluation.figures import Tally
    from inspector.offline.evaluation.layout import find_labelled_set
    from inspector.offline.evaluation.page import render_page
    from inspector.offline.evaluation.scoring import score_file
    from inspector.system.files import require_writable, write_atomically

    if args.out:
        if args.out.suffix.lower() not in (".html", ".htm"):
            raise SettingsError(f"--out: the page's name should end in .html: {args.out}")
        require_writable(args.out)
    inspector, mapped = set_up_inspection(args)
    name, files = find_labelled_set(args.folder.absolute() if args.scheduler else args.folder)
    tally = Tally()
    with (
        mapped(partial(score_file, inspector), files) as scored_files,
        progress_bar(Console(stderr=True)) as progress,
    ):
        for scored in progress.track(scored_files, len(files), description="Evaluating"):
            tally.add(scored)
    figures = tally.figures(name, inspector.algorithm, inspector.recipe_name)
    if args.out:
        write_atomically(args.out, render_page(figures, tally.frames, inspector).encode())
    with printing():
        (print_json_line if args.json else print_figures)(figures)
    return 0
