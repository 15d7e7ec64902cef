"""Results as a table for people, printed row by row as they arrive."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.text import Text

from inspector.cli.terminal import Console, printable, progress_bar
from inspector.detection.result import Verdict
from inspector.messages import Result

_STYLES = {Verdict.PASS: "green", Verdict.DEFECT: "bold red", Verdict.NOT_INSPECTED: "yellow"}
_WIDEST_NAME_COLUMN = 48


def print_table(results_by_file: Iterable[list[Result]], names: Sequence[str]) -> Counter[Verdict]:
    """`names` are those of the files to come. Returns how many frames got each verdict."""
    console = Console()
    bar_console = console if sys.stdout.isatty() else Console(stderr=True)
    width = min(max(map(len, ["FRAME", *names])), _WIDEST_NAME_COLUMN)
    verdicts: Counter[Verdict] = Counter()
    console.print(Text(f"{'FRAME':{width}}  {'VERDICT':13}  {'SCORE':>6}  DETAILS", "bold"))
    with progress_bar(bar_console) as progress:
        for results in progress.track(results_by_file, len(names), description="Inspecting"):
            for result in results:
                verdicts[result.verdict] += 1
                console.print(_row(result, width))
    counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict)
    frames = "1 frame" if verdicts.total() == 1 else f"{verdicts.total()} frames"
    console.print(Text(f"\n{frames}: {counts}"))
    return verdicts


def _row(result: Result, width: int) -> Text:
    score = "-" if result.score is None else f"{result.score:.2f}"
    return Text.assemble(
        f"{printable(result.frame):{width}}  ",
        (f"{result.verdict:13}", _STYLES[result.verdict]),
        f"  {score:>6}  {_details(result)}".rstrip(),
    )


def _details(result: Result) -> str:
    widths = " and ".join(f"{each:.0f}" for each in result.diameters_px)
    product = f"cable of {widths} px" if widths else result.product
    if result.verdict is Verdict.DEFECT and not result.regions:
        return f"the diameter is outside its limits; as a {product}"
    if not result.regions:
        return result.reason or f"as a {product}"
    worst = result.regions[0]
    x, y, width, height = worst.box
    others = f", and {result.region_count - 1} more" if result.region_count > 1 else ""
    return f"{worst.shape}, {width}x{height} px at x={x} y={y}{others}; as a {product}"
