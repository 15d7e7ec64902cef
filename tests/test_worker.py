from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from inspector.config import Settings
from inspector.simulator import Look, sample
from inspector.sources.images import Page
from inspector.sources.protocol import Capture
from inspector.worker import Setup, inspect_capture


def findings(setup, capture):
    return [(each.result.score, each.result.regions) for each in inspect_capture(setup, capture)]


def test_a_process_finds_what_a_thread_does():
    setup = Setup(Settings().detector(), "line1", "top", "robust_fcm")
    capture = Capture(
        partial(list, [Page("0", sample(1, "scratch", contrast=80, look=Look()).image)]), 0
    )
    ((score, _),) = here = findings(setup, capture)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(findings, setup, capture).result() == here
    assert score > 1
