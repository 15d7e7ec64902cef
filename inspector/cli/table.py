"""Results as a table for people, printed row by row as they arrive."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from inspector.detection.result import Verdict
from inspector.messages import Result

_STYLES = {Verdict.PASS: "green", Verdict.DEFECT: "bold red", Verdict.NOT_INSPECTED: "yellow"}
_WIDEST_NAME_COLUMN = 48


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit with 1, which here means that a defect was found.
        raise BrokenPipeError


def print_table(results_by_file: Iterable[list[Result]], names: Sequence[str]) -> Counter[Verdict]:
    """`names` are those of the files to come. Returns how many frames got each verdict."""
    console = _Console(soft_wrap=True)
    bar_console = console if sys.stdout.isatty() else _Console(stderr=True)
    width = min(max(map(len, ["FRAME", *names])), _WIDEST_NAME_COLUMN)
    verdicts: Counter[Verdict] = Counter()
    console.print(Text(f"{'FRAME':{width}}  {'VERDICT':13}  {'SCORE':>6}  DETAILS", "bold"))
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=bar_console,
        transient=True,
        redirect_stdout=False,
        disable=not bar_console.file.isatty(),
    ) as progress:
        for results in progress.track(results_by_file, len(names), description="Inspecting"):
            for result in results:
                verdicts[result.verdict] += 1
                console.print(_row(result, width))
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict)
    frames = "1 frame" if verdicts.total() == 1 else f"{verdicts.total()} frames"
    console.print(Text(f"\n{frames}: {counts}"))
    return verdicts


def _row(result: Result, width: int) -> Text:
    # Control characters in a file's name must not reach the terminal.
    name = result.frame if result.frame.isprintable() else repr(result.frame)
    score = "-" if result.score is None else f"{result.score:.2f}"
    return Text.assemble(
        f"{name:{width}}  ",
        (f"{result.verdict:13}", _STYLES[result.verdict]),
        f"  {score:>6}  {_details(result)}".rstrip(),
    )


def _details(result: Result) -> str:
    if not result.regions:
        return result.reason or ""
    worst = result.regions[0]
    x, y, width, height = worst.box
    others = f", and {result.region_count - 1} more" if result.region_count > 1 else ""
    return f"{worst.shape}, {width}x{height} px at x={x} y={y}{others}"
