"""Choosing the frames to teach from, among any number of picture files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

import numpy as np

from inspector.detection.result import Image
from inspector.offline.files import PictureFile
from inspector.sources.images import read_pages

Item = TypeVar("Item")


class TeachingSet:
    """At most `most` frames, spread evenly over the files and over a TIFF's pages."""

    def __init__(self, files: Sequence[PictureFile], most: int) -> None:
        pages = [(file, page) for file in _spread(files, most) for page in range(_pages_in(file))]
        self._chosen = _spread(pages, most)
        self.frame_count = len(self._chosen)
        self.is_thinned = max(len(files), len(pages)) > most
        self.unreadable: dict[str, str] = {}
        """Names and problems. It fills as `frames` is consumed."""

    def frames(self) -> Iterator[tuple[str, Image]]:
        """Decodes one file at a time."""
        for file, chosen in groupby(self._chosen, itemgetter(0)):
            wanted = {index for _, index in chosen}
            for index, page in enumerate(read_pages(file.path, file.name)):
                if page.image is None:
                    self.unreadable[page.name] = str(page.problem)
                elif index in wanted:
                    yield page.name, page.image


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    places = np.linspace(0, len(items) - 1, min(most, len(items)))
    return [items[round(place)] for place in places]


def _pages_in(file: PictureFile) -> int:
    is_tiff = file.path.suffix.lower() in (".tif", ".tiff")
    return sum(1 for _ in read_pages(file.path, file.name)) if is_tiff else 1
