"""Fuzzy c-means.

Bezdek, "Pattern Recognition with Fuzzy Objective Function Algorithms" (1981).

    D = |x - v|^2,    v = sum u^m x / sum u^m
"""

from typing import Literal

from algorithms.base import Algorithm


class Fcm(Algorithm):
    """Each pixel by its colour alone."""

    name: Literal["fcm"] = "fcm"
