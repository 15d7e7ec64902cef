"""From good frames, and no labels, to a recipe."""

import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import cv2
import numpy as np

from inspector.detection import quality
from inspector.detection.appearance import Appearance, usual_appearance
from inspector.detection.detector import Detector
from inspector.detection.framing import frame_of
from inspector.detection.outline import outline_faults
from inspector.detection.result import Array, CannotJudge, Image, Product
from inspector.detection.scene import Scene, Stopwatch, locate
from inspector.detection.settings import Limits
from inspector.detection.strip import Strip
from inspector.detection.taught import patterns, tails
from inspector.detection.taught.profile import learn_profile
from inspector.detection.taught.recipe import Recipe, Usual
from inspector.detection.taught.texture import learn_texture, peaks_of

FEWEST_FRAMES = 10
MOST_FRAMES = 200
DEFAULT_RATE = 0.001
MOSTLY = 0.8
RECURRING_FRAMES = 4  # A mark in fewer frames is a defect among the good ones.
PLAIN_TEXTURE = 100  # On a plain surface filters only add faint defects, worth few false alarms.
OVEREXPOSED = 1.35
MARGIN = 1.5  # Between the poorest teaching frame and one that is too poor to judge.


@dataclass(frozen=True)
class Teaching:
    recipe: Recipe
    suspicious: dict[str, float]
    """Frames that look defective, with their scores. The recipe has learnt nothing from them."""
    unusable: dict[str, str]
    vouched_rate: float


class _Notes(NamedTuple):
    """What stays in memory of one cable, or one surface."""

    name: str
    shown: Array
    appearance: Appearance
    quality: quality.Quality
    outline_score: float
    is_plain: bool


def teach(
    frames: Iterable[tuple[str, Image]], detector: Detector, false_alarm_rate: float = DEFAULT_RATE
) -> Teaching:
    """Learn what `detector`'s camera sees on a good product. Frames are read once."""
    if not 0 < false_alarm_rate < 0.5:
        raise ValueError(f"the false alarm rate must lie between 0 and 0.5, not {false_alarm_rate}")
    frames = iter(frames)
    first = list(islice(frames, FEWEST_FRAMES))
    named = detector.view.product
    product = (
        _guess([image for _, image in first], detector) if named == "auto" else named or "cable"
    )
    with TemporaryFile() as spool:  # The strips are gone through several times.
        notes, unusable = _study(chain(first, frames), product, detector, spool)
        if (count := len({note.name for note in notes})) < FEWEST_FRAMES:
            example = "".join(f" ({name}: {why})" for name, why in list(unusable.items())[:1])
            raise ValueError(f"teaching needs {FEWEST_FRAMES} usable frames, not {count}{example}")
        cables = round(len(notes) / count) if product == "cable" else 0
        recipe = Recipe(
            product=product, cables=cables, frames=count, false_alarm_rate=false_alarm_rate
        )
        recipe, odd = _learn(replace(detector, limits=Limits(), recipe=recipe), notes, spool)
    suspicious = {notes[n].name: round(min(odd[n], 99), 2) for n in sorted(odd)}
    recipe = recipe.model_copy(update={"frames": count - len(suspicious)})
    return Teaching(recipe, suspicious, unusable, tails.vouched_rate(recipe.frames))


def _guess(images: list[Image], detector: Detector) -> Product:
    """A cable, if nearly every frame shows a whole one. A band that fills the frame is a board."""
    votes = []
    for image in images:
        try:
            strip = locate(frame_of(image, detector.view), "auto", detector.algorithm, Stopwatch())[
                0
            ]
        except CannotJudge:
            continue
        cable = strip.cable
        votes.append(
            bool(
                cable
                and not cable.broken.any()
                and cable.diameter < MOSTLY * len(strip.framed.view)
            )
        )
    return "cable" if sum(votes) >= MOSTLY * len(votes) > 0 else "surface"


def _study(
    frames: Iterable[tuple[str, Image]], product: Product, detector: Detector, spool: IO[bytes]
) -> tuple[list[_Notes], dict[str, str]]:
    notes, unusable, watch = [], {}, Stopwatch()
    for name, image in frames:
        try:
            strips = locate(frame_of(image, detector.view), product, detector.algorithm, watch)
            scenes = [Scene.of(strip, None, 1, watch) for strip in strips]
            if problem := next(
                filter(None, (quality.optical_problem(each.strip, each.sound) for each in scenes)),
                None,
            ):
                raise CannotJudge(problem)
        except CannotJudge as reason:
            unusable[name] = str(reason)
            continue
        for scene in scenes:
            outline = (
                outline_faults(scene.strip, scene.sound, 1) if scene.strip.cable else ([], 0.0)
            )
            score = max([outline[1], *(float(each.scores[0]) for each in outline[0])])
            is_plain = not scene.is_rough and scene.repetition is None
            notes.append(
                _Notes(name, scene.sound.shown, scene.appearance, scene.quality, score, is_plain)
            )
            try:
                pickle.dump(scene.strip.alone(), spool)
            except OSError as error:
                raise ValueError(f"cannot keep the frames in a temporary file: {error}") from None
    return notes, unusable


def _strips(spool: IO[bytes], count: int) -> Iterator[Strip]:
    spool.seek(0)
    return (pickle.load(spool) for _ in range(count))


def _learn(
    detector: Detector, notes: list[_Notes], spool: IO[bytes]
) -> tuple[Recipe, dict[int, float]]:
    """The recipe, and the scores of the strips that were left out of it as defective."""
    recipe = detector.recipe
    assert recipe
    rate, is_plain = recipe.false_alarm_rate, np.mean([note.is_plain for note in notes]) >= MOSTLY
    usual, odd = _learn_usual(notes, rate, 1 if is_plain else MARGIN**2)
    outline_limit, odd_outline = _limit([note.outline_score for note in notes], rate)
    learnt = {"usual": usual, "outline_limit": outline_limit, "marks_weight": float(is_plain)}
    odd |= odd_outline
    if is_plain:
        if recipe.product == "cable":
            learnt["profile"] = learn_profile([note.shown for note in notes])
        marks, odd_marks = _learn_marks(
            replace(detector, recipe=recipe.model_copy(update=learnt)), spool, len(notes)
        )
        learnt, odd = learnt | marks, odd | odd_marks
    # A plain cable's gloss would only make the filters cry wolf.
    if not is_plain or recipe.product == "surface":
        peaks = {
            n: peaks_of(strip) for n, strip in enumerate(_strips(spool, len(notes))) if n not in odd
        }
        learnt["texture"], odd_texture = learn_texture(
            np.array(list(peaks.values())), rate / PLAIN_TEXTURE if is_plain else rate
        )
        odd |= {list(peaks)[n]: score for n, score in odd_texture.items()}
    return recipe.model_copy(update=learnt), odd


def _learn_usual(notes: list[_Notes], rate: float, room: float) -> tuple[Usual, dict[int, float]]:
    """`room` widens the limits, as a texture varies more than a few frames of it show."""
    usual = Usual(**usual_appearance([note.appearance for note in notes])._asdict())
    faults = [usual.change(note.appearance).faults() for note in notes]
    colour_limit, odd_colour = _limit([each["colour"] / room for each in faults], rate)
    finish_limit, odd_finish = _limit([each["finish"] / room for each in faults], rate)
    brightness, sharpness, noise = zip(*(note.quality for note in notes), strict=True)
    limits = {
        "colour_limit": room * colour_limit,
        "finish_limit": room * finish_limit,
        "noise_limit": max(room * MARGIN * max(noise), 1),
        "least_brightness": min(brightness) / MARGIN**4,
        "least_sharpness": min(each or 0 for each in sharpness) / MARGIN**2,
    }
    return usual.model_copy(update=limits), odd_colour | odd_finish


def _learn_marks(
    detector: Detector, spool: IO[bytes], count: int
) -> tuple[dict[str, object], dict[int, float]]:
    """First the marks that recur; then all marks of the frames in which those explain the rest."""
    recipe, watch, rng = detector.recipe, Stopwatch(), np.random.default_rng(0)
    assert recipe
    frames = []
    for strip in _strips(spool, count):
        # More light would clip the marks before the jacket, and they must still be known then.
        scenes = [Scene.of(each, recipe.reference, 1, watch) for each in (strip, _brighter(strip))]
        both = [patterns.examples_of(scene, recipe.gain(scene), rng) for scene in scenes]
        frames.append(patterns.Examples(*map(np.vstack, zip(*both, strict=True))))
    known = patterns.learn_patterns(patterns.recurring(frames, RECURRING_FRAMES), rng)
    judge = replace(detector, recipe=recipe.model_copy(update={"patterns": known}))
    scores = []
    for strip in _strips(spool, count):
        found, _, score = judge.surface_faults(Scene.of(strip, recipe.reference, 1, watch), watch)
        scores.append(max([score, *(float(each.scores.max()) for each in found)]))
    limit, odd = _limit(scores, recipe.false_alarm_rate)
    if known:
        known = patterns.learn_patterns(
            [each for n, each in enumerate(frames) if n not in odd], rng
        )
    return {"marks_weight": 1 / limit, "patterns": known}, odd


def _brighter(strip: Strip) -> Strip:
    pixels = np.atleast_3d(cv2.convertScaleAbs(strip.framed.pixels, alpha=OVEREXPOSED))
    cable = strip.cable and replace(
        strip.cable, backdrop=(OVEREXPOSED * strip.cable.backdrop).clip(0, 255)
    )
    return replace(strip, framed=replace(strip.framed, pixels=pixels), cable=cable)


def _limit(scores: list[float], rate: float) -> tuple[float, dict[int, float]]:
    """The built-in limit, raised if good frames need it; and the frames that are beyond it."""
    ranked = np.sort(scores)
    usual = ranked[ranked <= MARGIN * max(1.0, np.quantile(ranked, MOSTLY, method="lower"))]
    recurring = usual[-RECURRING_FRAMES]
    limit = max(1.0, MARGIN * recurring, tails.rare_score(usual, rate) if recurring > MOSTLY else 0)
    return limit, {n: score / limit for n, score in enumerate(scores) if score >= limit}
