"""Learn a recipe from good frames."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.cli.options import add_view_options, set_up_view, viewing
from inspector.system.errors import SettingsError

if TYPE_CHECKING:
    from inspector.detection.taught.teaching import Teaching
    from inspector.offline.teaching_set import TeachingSet

_FRAMES_PER_S = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="GOOD_DIR", help="pictures of sound product")
    add("--out", type=Path, required=True, metavar="FILE", help="where to write the recipe")
    add("--force", action="store_true", help="replace FILE if it exists")
    add("--false-alarm-rate", type=_rate, metavar="R", help="good frames rejected, as 0.001")
    add_view_options(parser)


def run(args: argparse.Namespace) -> int:
    from inspector.cli.terminal import Console, printable, printing, progress_bar
    from inspector.detection.taught.teaching import DEFAULT_RATE, MOST_FRAMES, teach
    from inspector.offline.files import find_files
    from inspector.offline.teaching_set import TeachingSet
    from inspector.system.files import write_atomically
    from inspector.system.tuning import tune_for_frames

    tune_for_frames()
    _require_free(args.out, args.force)
    settings, camera = set_up_view(args)
    detector = settings.untaught_detector(camera)
    detector = viewing(detector, args.product or detector.view.product or "auto")
    chosen = TeachingSet(find_files([args.folder]), MOST_FRAMES)
    rate = DEFAULT_RATE if args.false_alarm_rate is None else args.false_alarm_rate
    with progress_bar(Console(stderr=True)) as progress:
        frames = progress.track(chosen.frames(), chosen.frame_count, description="Teaching")
        try:
            teaching = teach(frames, detector, rate)
        except ValueError as error:
            causes = [printable(str(error))]
            if chosen.unreadable:
                name, problem = next(iter(chosen.unreadable.items()))
                count = len(chosen.unreadable)
                causes.append(f"{count} unreadable, such as {printable(name)} ({problem})")
            raise SettingsError("; ".join(causes)) from None
    _require_free(args.out, args.force)  # It may have appeared meanwhile.
    write_atomically(args.out, teaching.recipe.to_bytes())
    with printing():
        console = Console()
        for line in _account(teaching, chosen, args.out):
            console.print(printable(line))
    return 0


def _rate(text: str) -> float:
    """Its range is checked by `teach`."""
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share like 0.001 or 0.1%") from None


def _require_free(out: Path, force: bool) -> None:
    from inspector.sources.images import is_picture
    from inspector.system.files import require_writable

    if is_picture(out.name):
        raise SettingsError(f"--out: {out} is a picture's name; try one that ends in .recipe")
    require_writable(out)
    if not force and (out.exists() or out.is_symlink()):
        raise SettingsError(f"{out} exists; add --force to replace it")


def _account(teaching: Teaching, chosen: TeachingSet, out: Path) -> Iterator[str]:
    recipe = teaching.recipe
    if chosen.is_thinned:
        yield f"Took {chosen.frame_count} frames, the most that teaching uses, spread evenly."
    yield f"Wrote {out}, taught from {recipe.frames} frames."
    yield f"Product seen: {recipe.product}"
    if recipe.patterns:
        yield "Marks that recur, such as print, a stripe or water, will be excused."
    yield f"False alarms asked for:       {_in_words(recipe.false_alarm_rate)}"
    yield f"These frames can vouch for:   {_in_words(teaching.vouched_rate)}"
    if recipe.false_alarm_rate < teaching.vouched_rate:
        yield "The limit is extrapolated beyond that. Check it on other good frames."
    if teaching.suspicious:
        yield ""
        yield "Left out because they look defective (1 is the limit):"
        for name, score in sorted(teaching.suspicious.items(), key=lambda item: -item[1]):
            yield f"  {name}: score {score:.2f}"
    if unusable := chosen.unreadable | teaching.unusable:
        yield ""
        yield "Left out because they are unusable:"
        for name, reason in unusable.items():
            yield f"  {name}: {reason}"


def _in_words(rate: float) -> str:
    hourly = rate * _FRAMES_PER_S * 3600
    alarms = f"{hourly:,.0f}" if hourly >= 10 else f"{hourly:.2g}"
    return (
        f"{100 * rate:.3g}% (1 frame in {1 / rate:,.0f}; "
        f"{alarms} alarms per hour at {_FRAMES_PER_S} frames/s)"
    )
