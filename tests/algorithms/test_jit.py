import errno
import shutil
import subprocess
import sys

import numba
import pytest
from numba.core.caching import _CacheLocator

from algorithms.jit import kernel


def double(number):
    return 2 * number


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_mended(cache, pattern):
    kernel(double)(1)
    (damaged,) = cache.rglob(pattern)
    damaged.write_bytes(damaged.read_bytes()[:40])
    for hits in 0, 1:
        compiled = kernel(double)
        assert (compiled(2), compiled.stats.cache_hits.total()) == (4, hits)


def test_no_folder_is_writable(monkeypatch):
    def refuse(_):  # Permissions would not stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(_CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(double)
    assert kernel(double)(2) == 4


def test_the_folder_becomes_unusable_after_import(cache):
    compiled = kernel(double)
    shutil.rmtree(cache)
    cache.touch()
    assert compiled(2) == 4


def test_a_kernel_follows_a_constant_in_another_file(tmp_path):
    (package := tmp_path / "plant").mkdir()
    (package / "__init__.py").touch()
    (package / "scaling.py").write_text(
        "from algorithms import kernel\nfrom plant.limits import FACTOR\n"
        "@kernel\ndef scaled(x):\n    return FACTOR * x\n"
    )
    script = "from plant.scaling import scaled as s; print(s(1), s.stats.cache_hits.total())"
    printed = []
    for factor in (2, 2, 30):
        (package / "limits.py").write_text(f"FACTOR = {factor}")
        printed.append(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()
        )
    assert printed == [[b"2", b"0"], [b"2", b"1"], [b"30", b"0"]]
