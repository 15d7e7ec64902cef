"""Write a reel's report as HTML, CSV or JSON."""

import argparse
from pathlib import Path

from inspector.system.errors import SettingsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reel", metavar="REEL", help="the reel's id")
    add("--config", type=Path, required=True, metavar="FILE", help="the daemon's settings")
    add("--out", type=Path, required=True, metavar="FILE", help="ending in .html, .csv or .json")


def run(args: argparse.Namespace) -> int:
    from inspector.config import load_settings
    from inspector.render.report import FORMATS
    from inspector.store.reading import read_reel
    from inspector.system.files import require_writable, write_atomically

    as_text = FORMATS.get(args.out.suffix.lower())
    if as_text is None:
        raise SettingsError(f"--out: the name should end in .html, .csv or .json: {args.out}")
    require_writable(args.out)
    record = read_reel(load_settings(args.config).state_dir, args.reel)
    write_atomically(args.out, as_text(record).encode())
    return 0
