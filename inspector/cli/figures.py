"""An evaluation's figures as tables for people."""

from rich.table import Column, Table

from inspector.cli.terminal import Console, printable
from inspector.offline.evaluation.figures import Figures
from inspector.offline.evaluation.wording import headlines, share


def print_figures(figures: Figures) -> None:
    console = Console()
    recipe = f"recipe {printable(figures.recipe)}" if figures.recipe else "untaught"
    console.print(f"{printable(figures.name)}: {figures.algorithm}, {recipe}\n", style="bold")
    summary = Table(box=None, show_header=False, pad_edge=False)
    for headline in headlines(figures):
        summary.add_row(*headline)
    numbers = [Column(heading, justify="right") for heading in ("CAUGHT", "SHARE")]
    kinds = Table("KIND", *numbers, box=None, pad_edge=False)
    for name, kind in figures.kinds.items():
        kinds.add_row(
            printable(name), f"{kind.caught} of {kind.frames}", share(kind.caught / kind.frames)
        )
    console.print(summary, soft_wrap=False)
    if figures.kinds:
        console.print()
        console.print(kinds, soft_wrap=False)
