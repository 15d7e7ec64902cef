"""The `inspector` command.

Each command is a module here with a docstring (its help), `add_arguments(parser)` and
`run(args) -> int`. It imports heavy modules inside `run`, so that `--help` is quick.
"""

import argparse
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from inspector.system.errors import SettingsError

COMMANDS = (
    "run",
    "demo",
    "check",
    "inspect",
    "teach",
    "evaluate",
    "compare",
    "report",
    "backup",
)  # fmt: skip


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="inspector", description="Streaming surface inspection.")
    parser.add_argument("--version", action="version", version=version("inspector"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    gc.disable()  # Imports make no garbage worth looking for; `tune_for_frames` resumes.
    try:
        return int(args.run(args))
    except SettingsError as error:
        print(f"inspector: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 130
    finally:
        gc.freeze()  # Or the interpreter walks every module once more on its way out.
        gc.enable()
