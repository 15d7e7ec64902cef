"""Inspect the cameras' frames and publish results, alerts and metrics."""

import argparse
import signal
from functools import partial

from inspector.cli.check import add_arguments

__all__ = ["add_arguments", "run"]


def run(args: argparse.Namespace) -> int:
    # A reload asked for during the start waits until the daemon can take it.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])

    import asyncio

    from inspector.adapters.journal import log_to_stderr
    from inspector.config import load_settings
    from inspector.daemon.service import Daemon

    settings = load_settings(args.config)
    log_to_stderr()

    async def operate() -> int:
        return await Daemon(settings, partial(load_settings, args.config)).run()

    return asyncio.run(operate())
