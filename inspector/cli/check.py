"""Validate a settings file and print the effective settings, secrets hidden."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, required=True, metavar="FILE", help="settings")


def run(args: argparse.Namespace) -> int:
    from inspector.config import load_settings

    settings = load_settings(args.config)
    settings.require_runnable()
    settings.require_folders()
    print(settings.model_dump_json(indent=2))
    return 0
