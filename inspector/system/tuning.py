"""Setting a process up for a stream of large frames."""

import ctypes
import gc
import sys

import cv2

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # From glibc's malloc.h.
_MB = 2**20


def tune_for_frames() -> None:
    cv2.setNumThreads(1)  # Frames run side by side; OpenCV's own threads would only compete.
    if not gc.isenabled():  # The imports are over, and what they made is here to stay.
        gc.freeze()
        gc.enable()
    # A frame retakes the GIL hundreds of times, and would wait 5 ms each time for a busy thread.
    sys.setswitchinterval(0.0002)
    # By default each frame's buffers go back to the kernel, and clearing fresh pages for the next
    # frame takes nearly as long as inspecting it.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 * _MB)  # The highest that glibc accepts.
        mallopt(_TRIM_THRESHOLD, 128 * _MB)
        mallopt(_ARENA_MAX, 1)
