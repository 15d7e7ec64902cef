import subprocess
import sys

SCRIPT = """
import gc
from numba.core.dispatcher import Dispatcher
from inspector.simulator import DEFECTS, sample
from tests.support.detecting import detector

def forms():
    kernels = (each for each in gc.get_objects() if isinstance(each, Dispatcher))
    return {(each.__name__, str(form)) for each in kernels for form in each.overloads}

detector(ignore=[(0, 0, 30, 30)]).warm_up()
detector().warm_up()
warm = forms()
for seed, kind in enumerate([None, *DEFECTS]):
    image = sample(seed, kind).image
    for view in ({}, {"roi": (8, 8, 600, 440), "ignore": [(0, 0, 30, 30)]}, {"product": "surface"}):
        detector(**view).inspect(image)
        detector(**view).inspect(image[..., 0].copy())
print(sorted(forms() - warm))
"""


def test_no_frame_waits_for_a_kernel_after_the_warm_up():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "[]\n"
