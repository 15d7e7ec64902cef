import subprocess
import sys

import pytest

SCRIPT = """
import sys
from numba.core.dispatcher import Dispatcher
import algorithms
from benchmarks.scenes import blot

def loaded():
    modules = [each for name, each in sys.modules.items() if name.startswith("algorithms")]
    kernels = {k for each in modules for k in vars(each).values() if isinstance(k, Dispatcher)}
    return {(k.__name__, str(signature)) for k in kernels for signature in k.signatures}

assert not loaded()
algorithm = algorithms.configure(sys.argv[1])
algorithms.warm_up(algorithm)
warm = loaded()
for size, share in [((3, 3), 0.3), ((60, 40), 0.3), ((500, 400), 0.3), ((500, 400), 0.0001)]:
    algorithms.segment(blot(0, size, share)[0][:, :, 0], algorithm)
assert loaded() == warm, loaded() - warm
"""


@pytest.mark.parametrize("name", ["robust_fcm", "n_fgfcm", "ffa_sfcm"])
def test_nothing_compiles_at_import_or_after_warming_up(name, pytestconfig):
    subprocess.run([sys.executable, "-c", SCRIPT, name], check=True, cwd=pytestconfig.rootpath)
