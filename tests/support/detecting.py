import algorithms
from inspector.detection.detector import Detector
from inspector.detection.settings import Limits, View


def detector(algorithm="robust_fcm", limits=None, **view):
    return Detector(
        algorithms.configure(algorithm), Limits(**limits or {}), View(**{"product": "auto"} | view)
    )


def box_overlap(one, other):
    """Intersection over union."""
    wide, high = (
        max(0, min(one[k] + one[k + 2], other[k] + other[k + 2]) - max(one[k], other[k]))
        for k in (0, 1)
    )
    return wide * high / (one[2] * one[3] + other[2] * other[3] - wide * high)
