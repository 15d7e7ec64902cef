"""From good frames, and no labels, to a recipe."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from inspector.detection.bulges import score_bulges
from inspector.detection.detector import Detector
from inspector.detection.framing import CannotJudge, frame_of
from inspector.detection.result import Image, Product
from inspector.detection.scene import Scene, Stopwatch
from inspector.detection.taught import tails
from inspector.detection.taught.printing import Pieces, find_pieces, learn_print, with_fringe
from inspector.detection.taught.profile import Section, expect_stripes, learn_profile
from inspector.detection.taught.recipe import Plain, Recipe
from inspector.detection.taught.texture import Peaks, learn_texture, peaks_of

FEWEST_FRAMES = 10
MOST_FRAMES = 200
DEFAULT_RATE = 0.001
MOSTLY = 0.8
CONVINCING_FRAMES = 6  # If the first so many all show a cable, the rest are not seen as surfaces.
NEAR_THE_LIMIT = 0.85
WIDEST_CABLE = 0.8  # Of the frame. A wider band is a board or a sheet, unless it is named a cable.


@dataclass(frozen=True)
class Teaching:
    recipe: Recipe
    suspicious: dict[str, float]
    """Frames that look defective, with their scores. The recipe has learnt nothing from them."""
    unusable: dict[str, str]
    vouched_rate: float


@dataclass(frozen=True)
class _Notes:
    """What is kept of a frame, seen as one product."""

    name: str
    peaks: Peaks
    pieces: Pieces | None
    """None if the frame is too textured to have separate marks."""
    score: float
    """Untaught, of what lies between the pieces."""
    outline_score: float
    section: Section | None


def teach(
    frames: Iterable[tuple[str, Image]], detector: Detector, false_alarm_rate: float = DEFAULT_RATE
) -> Teaching:
    """Learn what `detector`'s camera sees on a good product. Frames are read once, and not kept."""
    if not 0 < false_alarm_rate < 0.5:
        raise ValueError(f"the false alarm rate must lie between 0 and 0.5, not {false_alarm_rate}")
    product, notes, unusable = _study(frames, detector)
    if len(notes) < FEWEST_FRAMES:
        example = "".join(f" ({name}: {why})" for name, why in list(unusable.items())[:1])
        raise ValueError(f"teaching needs {FEWEST_FRAMES} usable frames, not {len(notes)}{example}")

    plain, odd = _learn_plain(notes, false_alarm_rate)
    texture = None
    # Filters know nothing of print, and a plain cable's gloss would only make them cry wolf.
    if plain is None or (product == "surface" and plain.printing is None):
        sound = [n for n in range(len(notes)) if n not in odd]
        # On a plain surface they only add faint defects, which is worth few false alarms.
        rate = false_alarm_rate / 100 if plain else false_alarm_rate
        texture, odd_texture = learn_texture([notes[n].peaks for n in sound], rate)
        odd |= {sound[n]: score for n, score in odd_texture.items()}
    outline_limit, odd_outline = _limit([note.outline_score for note in notes], false_alarm_rate)
    odd |= odd_outline
    recipe = Recipe(
        product=product,
        frames=len(notes) - len(odd),
        false_alarm_rate=false_alarm_rate,
        outline_limit=outline_limit,
        plain=plain,
        texture=texture,
    )
    suspicious = {notes[n].name: round(odd[n], 2) for n in sorted(odd)}
    return Teaching(recipe, suspicious, unusable, tails.vouched_rate(recipe.frames))


def _study(
    frames: Iterable[tuple[str, Image]], detector: Detector
) -> tuple[Product, list[_Notes], dict[str, str]]:
    """Under `auto` each frame is seen as both products, and most frames decide."""
    named = detector.view.product
    products: tuple[Product, ...] = ("cable", "surface") if named == "auto" else (named,)
    notes: dict[Product, list[_Notes]] = {product: [] for product in products}
    unusable: dict[Product, dict[str, str]] = {product: {} for product in products}
    narrow = 0
    for name, image in frames:
        for product in products:
            try:
                framed = frame_of(image, detector.view)
                scene = Scene.of(framed, product, detector.algorithm, Stopwatch())
            except CannotJudge as reason:
                unusable[product][name] = str(reason)
                continue
            notes[product].append(_notes(name, scene))
            if cable := scene.strip.cable:
                narrow += cable.diameter < WIDEST_CABLE * cable.axes.breadth
        if len(products) > 1 and narrow == len(notes["surface"]) == CONVINCING_FRAMES:
            products = ("cable",)
    product = products[-1]
    if len(products) > 1 and narrow > 0.6 * len(notes["surface"]):
        product = "cable"
    return product, notes[product], unusable[product]


def _notes(name: str, scene: Scene) -> _Notes:
    notes = _Notes(name, peaks_of(scene.strip), None, np.inf, 0.0, None)
    if cable := scene.strip.cable:
        outline_score = np.abs(score_bulges(cable, scene.framed.ignored, 1).scores).max()
        section = Section.of(scene)
        notes = replace(notes, outline_score=float(outline_score), section=section)
        # Whether its full-length lines are stripes or defects is for the profiles to say.
        expect_stripes(scene, section.grooves * section.brightness)
    with suppress(CannotJudge):
        marks = scene.marks(1)
        pieces, labels, _ = find_pieces(scene, marks)
        if len(pieces.scores):
            marks = scene.marks(1, excused=with_fringe(labels > 0))
        notes = replace(notes, pieces=pieces, score=float(marks.scores.max()))
    return notes


def _learn_plain(notes: list[_Notes], rate: float) -> tuple[Plain | None, dict[int, float]]:
    """None unless most frames are clean once their stripes and print are known."""
    if np.mean([note.pieces is not None for note in notes]) < MOSTLY:
        return None, {}
    sections = [note.section for note in notes if note.section]
    profile, odd = learn_profile(sections) if sections else (None, {})
    printing = learn_print([note.pieces for note in notes if note.pieces])
    scores = []
    for note in notes:
        if note.pieces is None or not len(note.pieces.scores):
            scores.append(note.score)
            continue
        unknown = ~printing.recognises(note.pieces) if printing else np.array(True)
        scores.append(float((note.pieces.scores * unknown).max(initial=note.score)))
    if np.mean(np.array(scores) < 1) < MOSTLY:
        return None, {}
    limit, odd_marks = _limit(scores, rate)
    return Plain(limit=limit, profile=profile, printing=printing), odd | odd_marks


def _limit(scores: list[float], rate: float) -> tuple[float, dict[int, float]]:
    """The untaught limit, raised if good frames need it; and the frames that are beyond it."""
    ranked = np.sort(scores)
    usual = ranked[ranked <= max(1.0, 1.25 * np.quantile(ranked, 0.7, method="lower"))]
    crowded = np.quantile(usual, 0.9) > NEAR_THE_LIMIT
    limit = max(1.0, tails.rare_score(usual, rate)) if crowded else 1.0
    return limit, {n: min(score / limit, 99) for n, score in enumerate(scores) if score >= limit}
