"""Public photographs, which the project may not hold: see docs/testing.md."""

import os
from pathlib import Path

import cv2
import pytest


def data_folder():
    if not os.environ.get("INSPECTION_DATA"):
        pytest.skip("INSPECTION_DATA does not name a folder of photographs")
    return Path(os.environ["INSPECTION_DATA"])


def photograph(name):
    return cv2.imread(str(data_folder() / name))
