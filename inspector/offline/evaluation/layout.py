"""Finding the frames, labels and masks of a set in the MVTec folder layout."""

from dataclasses import dataclass
from pathlib import Path

from inspector.offline.files import PictureFile, find_files
from inspector.sources.images import find_pictures
from inspector.system.errors import SettingsError
from inspector.system.files import as_text

GOOD = "good"
_SOUND = {
    GOOD,
    "ok",
    "okay",
    "pass",
    "passed",
    "sound",
    "normal",
    "clean",
    "nodefect",
    "defectfree",
}
_LAYOUT = "expected test/good/ and a test/<kind>/ for each kind of defect"


@dataclass(frozen=True)
class LabelledFile:
    file: PictureFile
    kind: str
    """The name of its folder."""
    mask: Path | None

    @property
    def defective(self) -> bool:
        return "".join(filter(str.isalnum, self.kind.casefold())) not in _SOUND


def find_labelled_set(folder: Path) -> tuple[str, list[LabelledFile]]:
    """The set's name and its test files. `folder` is the set's root or its test folder."""
    try:
        if (folder / "test").is_dir():
            root, test = folder, folder / "test"
        else:
            root, test = folder.resolve().parent, folder
        masks = _masks_by_stem(root / "ground_truth")
    except OSError as error:
        raise SettingsError(f"{error.filename}: {error.strerror}") from None
    labelled = []
    for file in find_files([test]):
        kind, slash, _ = file.name.partition("/")
        if not slash:
            raise SettingsError(f"{file.path} has no label: {_LAYOUT}")
        stem = str(Path(file.name).with_suffix(""))
        mask = masks.get(f"{stem}_mask") or masks.get(stem)
        labelled.append(LabelledFile(file, as_text(kind), mask))
    # Or any folder of folders would be scored, as if all in it were defective.
    if test.resolve().name != "test" and all(each.defective for each in labelled):
        raise SettingsError(f"{folder}: not a labelled set: {_LAYOUT}")
    named = root if test.resolve().name == "test" else folder
    return as_text(named.resolve().name), labelled


def _masks_by_stem(folder: Path) -> dict[str, Path]:
    masks = find_pictures(folder) if folder.is_dir() else []
    return {str(mask.relative_to(folder).with_suffix("")): mask for mask in masks}
