"""Segment one picture with every algorithm, and show the results side by side."""

import argparse
from pathlib import Path

from inspector.system.errors import SettingsError

_NOISE_LEVEL = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0, or 2 on a usage error, or 3 if an algorithm failed."
    add = parser.add_argument
    add("image", type=Path, metavar="IMAGE", help="a grey or colour picture")
    add("--truth", type=Path, metavar="MASK", help="the true classes, one colour each")
    add("--out", type=Path, required=True, metavar="DIR", help="for <stem>_compare.png and .csv")
    add("--algorithms", nargs="+", metavar="NAME", help="which to run (default: all)")
    add("--clusters", type=int, metavar="N", help="default: 2, but ffa_sfcm chooses")
    add("--exact", action="store_true", help="iterate over every pixel, to the full tolerance")
    add("--noise", choices=("gaussian", "salt-and-pepper"), help="add noise, the same for all")
    level = f"deviation as a share of white, or share of pixels hit (default: {_NOISE_LEVEL})"
    add("--noise-level", type=float, metavar="X", help=level)
    add("--seed", type=int, metavar="N", help="of the noise (default: 0)")
    add("--full-size", action="store_true", help="do not reduce a picture above 2 megapixels")


def run(args: argparse.Namespace) -> int:
    _check_numbers(args)

    import cv2

    from inspector.cli.terminal import Console, printable, printing, progress_bar
    from inspector.offline.comparison.sheet import draw_sheet
    from inspector.offline.comparison.subject import load_subject
    from inspector.offline.comparison.table import as_csv, as_lines
    from inspector.offline.comparison.trial import run_trial
    from inspector.system.files import write_atomically
    from inspector.system.tuning import tune_for_frames

    tune_for_frames()
    names = _chosen(args.algorithms)
    subject = load_subject(args.image, args.truth, full_size=args.full_size)
    if args.noise:
        level = _NOISE_LEVEL if args.noise_level is None else args.noise_level
        subject = subject.with_noise(args.noise, level, args.seed or 0)
    sheet, table = _prepare_outputs(args)
    with progress_bar(Console(stderr=True)) as progress:
        trials = [
            run_trial(subject, name, args.clusters, exact=args.exact)
            for name in progress.track(names, description="Comparing")
        ]
    write_atomically(sheet, cv2.imencode(".png", draw_sheet(subject, trials))[1].tobytes())
    write_atomically(table, as_csv(trials).encode())
    with printing():
        console = Console()
        for line in (*as_lines(trials), "", *subject.remarks, f"Wrote {sheet} and {table}."):
            console.print(printable(line))
    return 3 if any(trial.error for trial in trials) else 0


def _check_numbers(args: argparse.Namespace) -> None:
    if args.clusters is not None and not 1 <= args.clusters <= 255:
        raise SettingsError("--clusters: should be from 1 to 255")
    if not args.noise and (args.noise_level, args.seed) != (None, None):
        raise SettingsError("--noise-level and --seed need --noise")
    if not 0 <= (args.noise_level or 0) <= 1:
        raise SettingsError("--noise-level: should be a share from 0 to 1, such as 0.05")
    if (args.seed or 0) < 0:
        raise SettingsError("--seed: should be 0 or more")


def _chosen(words: list[str] | None) -> list[str]:
    import algorithms

    known = algorithms.available()
    names = [name for word in words or () for name in word.replace(",", " ").split()]
    if unknown := [name for name in names if name not in known]:
        raise SettingsError(f"--algorithms: {unknown[0]!r} is not one of {', '.join(known)}")
    return list(dict.fromkeys(names or known))


def _prepare_outputs(args: argparse.Namespace) -> list[Path]:
    from inspector.system.files import require_writable

    try:
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(f"--out: cannot make the folder {args.out}: {error.strerror}") from None
    inputs = [path.resolve() for path in (args.image, args.truth) if path]
    outputs = [args.out / f"{args.image.stem}_compare.{suffix}" for suffix in ("png", "csv")]
    for path in outputs:
        require_writable(path)
        if path.resolve() in inputs:
            raise SettingsError(f"--out would overwrite the input {path}")
    return outputs
