"""The masks and overlays of inspected files, written into a folder."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from inspector.detection.result import Image, Verdict
from inspector.messages import Result
from inspector.offline.files import FileInspector, PictureFile
from inspector.render.overlay import draw_overlay
from inspector.system.errors import SettingsError
from inspector.worker import InspectedPage

_EXPORTED = re.compile(r"(?P<stem>.*?)(#\d+)?_(mask|overlay)\.png", re.IGNORECASE | re.DOTALL)


def without_earlier_exports(
    files: Iterable[PictureFile], paths: Iterable[Path], out: Path
) -> list[PictureFile]:
    """Leave out what an earlier run wrote, where `out` is a subfolder of a folder in `paths`."""
    out = out.resolve()
    given = {path.resolve() for path in paths}
    if given.isdisjoint(out.parents) or any(path.is_relative_to(out) for path in given):
        return list(files)
    return [
        file
        for file in files
        if not (_EXPORTED.fullmatch(file.path.name) and file.path.resolve().is_relative_to(out))
    ]


def plan_stems(files: Sequence[PictureFile], out: Path) -> list[Path]:
    """For each file, a path of its own to which `_mask.png` and `_overlay.png` are added.

    `a.png` gives `a`. Beside `a.jpg` it gives `a.png`, and a second `a.png` gives `a.png-2`.
    """
    # Case is ignored, as the folder may be on a file system that ignores it.
    short_stems = [str(PurePosixPath(file.name).with_suffix("")) for file in files]
    sharers = Counter(stem.casefold() for stem in short_stems)
    taken: set[str] = set()
    stems = []
    for file, short in zip(files, short_stems, strict=True):
        # A stem with a # could be mistaken for a page of another file.
        wanted = short if sharers[short.casefold()] == 1 and "#" not in short else file.name
        candidates = chain([wanted], (f"{file.name}-{number}" for number in count(2)))
        stem = next(stem for stem in candidates if stem.casefold() not in taken)
        taken.add(stem.casefold())
        stems.append(out / stem)
    _refuse_to_overwrite(files, stems)
    return stems


def _refuse_to_overwrite(files: Iterable[PictureFile], stems: Iterable[Path]) -> None:
    written = {str(stem.parent.resolve() / stem.name).casefold() for stem in stems}
    for file in files:
        # An input may be a link, and then both it and its target must survive.
        for path in (file.path.parent.resolve() / file.path.name, file.path.resolve()):
            match = _EXPORTED.fullmatch(str(path))
            if match and match["stem"].casefold() in written:
                raise SettingsError(f"--out would overwrite the input {file.path}")


def inspect_and_export(
    inspector: FileInspector, job: tuple[PictureFile, Path | None]
) -> list[Result]:
    """A file's results. With a stem from `plan_stems`, its pictures are written too."""
    (file, stem), results = job, []
    for inspected in inspector.inspect(file):
        if stem:
            export(inspected, stem)
        results.append(inspected.result)
    return results


def export(inspected: InspectedPage, stem: Path) -> None:
    """A frame that was not inspected gets no mask: an empty one would say that it is sound."""
    image, inspection = inspected.page.image, inspected.inspection
    mask = overlay = None
    if image is not None:
        overlay = draw_overlay(image, inspection)
        mask = inspection.mask
        if inspection.verdict is Verdict.PASS:
            mask = np.zeros(image.shape[:2], np.uint8)
    page_number = re.search(r"#\d+$", inspected.page.name)
    prefix = f"{stem}{page_number[0] if page_number else ''}"
    _replace(Path(f"{prefix}_mask.png"), mask)
    _replace(Path(f"{prefix}_overlay.png"), overlay)


def _replace(path: Path, picture: Image | None) -> None:
    try:
        # Unlinking drops an earlier run's picture, and keeps the write from following a link.
        path.unlink(missing_ok=True)
        if picture is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}") from None
