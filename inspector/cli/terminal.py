"""Printing for people and for pipes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import rich.console
from pydantic import BaseModel
from rich.progress import MofNCompleteColumn, Progress

from inspector.system.errors import SettingsError


class Console(rich.console.Console):
    def __init__(self, *, stderr: bool = False) -> None:
        # Without markup, users' names stay text.
        super().__init__(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)

    def on_broken_pipe(self) -> None:
        # Rich would exit with 1, which here means that a defect was found.
        raise BrokenPipeError


def progress_bar(console: Console) -> Progress:
    """Shows only on a terminal, and leaves nothing behind."""
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.file.isatty(),
    )


def printable(name: str) -> str:
    """Control characters in a file's name must not reach the terminal."""
    return name if name.isprintable() else repr(name)


def print_json_line(model: BaseModel) -> None:
    # JSON is UTF-8 whatever the locale.
    sys.stdout.buffer.write(model.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


@contextmanager
def printing() -> Iterator[None]:
    """Turns a failure of standard output into `BrokenPipeError` or one clear line."""
    try:
        yield
    except OSError as error:
        # Python flushes again at exit, which would fail in the same way.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise SettingsError(f"cannot print the results: {error.strerror}") from None
