"""The trials' figures, for the terminal and as CSV."""

import csv
import io
from collections.abc import Iterator, Sequence

from inspector.offline.comparison.trial import Trial

# Each figure's heading and format in the terminal, where there is no room for all.
_SHOWN = {
    "time_ms": ("MS", ".1f"),
    "iterations": ("ITER", "d"),
    "clusters": ("C", "d"),
    "sa": ("SA", ".4f"),
    "nmi": ("NMI", ".3f"),
    "pc": ("PC", ".3f"),
    "pe": ("PE", ".3f"),
    "psnr": ("PSNR", ".1f"),
    "ssim": ("SSIM", ".3f"),
    "ncd": ("NCD", ".3f"),
    "f": ("F", ".3g"),
    "regions": ("REGIONS", "d"),
}


def as_csv(trials: Sequence[Trial]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["algorithm", *_SHOWN, "mse", "converged", "error"])
    writer.writeheader()
    for trial in trials:
        writer.writerow({"algorithm": trial.algorithm, **trial.figures, "error": trial.error})
    return text.getvalue()


def as_lines(trials: Sequence[Trial]) -> Iterator[str]:
    """Padded here, since a rich table would cut digits off to fit a narrow terminal."""
    keys = [key for key in _SHOWN if any(key in trial.figures for trial in trials)]
    rows = [["ALGORITHM", *(_SHOWN[key][0] for key in keys)]]
    rows += [[trial.algorithm, *(_cell(trial, key) for key in keys)] for trial in trials]
    name_width, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths)])
    for trial in trials:
        if trial.error:
            yield f"{trial.algorithm} failed: {trial.error}"
        elif not trial.figures["converged"]:
            yield f"{trial.algorithm} stopped before it converged."


def _cell(trial: Trial, key: str) -> str:
    return format(trial.figures[key], _SHOWN[key][1]) if key in trial.figures else "-"
