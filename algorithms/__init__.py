"""Fuzzy c-means image segmentation: arrays in, arrays out."""

from algorithms.base import Algorithm
from algorithms.jit import greatest, inlined, kernel
from algorithms.registry import AnyAlgorithm, available, configure
from algorithms.segmentation import Segmentation, segment, warm_up

__all__ = [
    "Algorithm",
    "AnyAlgorithm",
    "Segmentation",
    "available",
    "configure",
    "greatest",
    "inlined",
    "kernel",
    "segment",
    "warm_up",
]
