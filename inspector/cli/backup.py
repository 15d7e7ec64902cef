"""Copy the database to one file, also while the daemon runs."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", type=Path, required=True, metavar="FILE", help="the daemon's settings")
    add("--out", type=Path, required=True, metavar="FILE", help="replaced once the copy is whole")


def run(args: argparse.Namespace) -> int:
    from inspector.config import load_settings
    from inspector.store.backup import back_up

    alerts, reels = back_up(load_settings(args.config).state_dir, args.out)
    print(f"Wrote {args.out}, with {alerts} alerts and {reels} reels.")
    return 0
