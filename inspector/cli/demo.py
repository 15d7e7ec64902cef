"""Run the daemon on a simulated cable line, with an embedded broker, and print the alerts."""

import argparse
import math
from importlib.util import find_spec

from inspector.system.errors import SettingsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds", type=float, metavar="N", help="stop after N seconds (default: at Ctrl-C)"
    )


def run(args: argparse.Namespace) -> int:
    if args.seconds is not None and not 0 < args.seconds < math.inf:
        raise SettingsError("--seconds: should be a number above 0")
    if find_spec("amqtt") is None:
        raise SettingsError("the demo needs its broker: pip install 'amqtt>=0.12'")
    import asyncio

    from inspector.daemon.demo import run_demo

    return asyncio.run(run_demo(args.seconds))
