"""The cache of compiled kernels, on a copy of the core."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from corruptions import core

pytestmark = pytest.mark.slow

KERNEL = """\
from corruptions.core.gain import GAIN
from corruptions.core.jit import kernel

@kernel
def amplified(x):
    return GAIN * x

print(amplified(2), "cached" if amplified.stats.cache_hits else "compiled")
"""
SHARED = """\
from corruptions.core.gain import GAIN
from corruptions.core.jit import cached_helper

@cached_helper
def amplified(x):
    return GAIN * x
"""
CALLER = """\
from numba.core import event
from corruptions.core.jit import kernel
from corruptions.core.shared import amplified

@kernel
def shifted(x):
    return amplified(x) + {offset}

with event.install_recorder("numba:compile") as compiling:
    result = shifted(2)
compiled = [step.data["dispatcher"].py_func for _, step in compiling.buffer]
print(result, "compiled" if amplified in compiled else "cached")
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "install/corruptions"
    shutil.copytree(
        Path(core.__file__).parent, package / "core", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "__init__.py").touch()
    (package / "core/gain.py").write_text("GAIN = 3\n")
    (package / "core/amplifier.py").write_text(KERNEL)
    return package


def run(install, cache):
    bound_by_permissions = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*bound_by_permissions, sys.executable, "-B", "-c", "import corruptions.core.amplifier"]
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.check_output(
        command, cwd=install.parent, env=settings | {"XDG_CACHE_HOME": str(cache)}, text=True
    ).strip()


def test_a_change_in_an_imported_file_is_compiled_in(install, tmp_path):
    assert [run(install, tmp_path), run(install, tmp_path)] == ["6 compiled", "6 cached"]
    (install / "core/gain.py").write_text("GAIN = 4\n")
    assert run(install, tmp_path) == "8 compiled"


def test_a_cached_helper_serves_another_kernel_until_its_source_changes(install, tmp_path):
    (install / "core/shared.py").write_text(SHARED)
    for gain, offset, outcome in ((3, 0, "6 compiled"), (3, 1, "7 cached"), (4, 1, "9 compiled")):
        (install / "core/gain.py").write_text(f"GAIN = {gain}\n")
        (install / "core/amplifier.py").write_text(CALLER.format(offset=offset))
        assert run(install, tmp_path) == outcome


def test_it_says_once_that_it_compiles(install, tmp_path, capfd):
    for gain in (3, 4):
        (install / "core/gain.py").write_text(f"GAIN = {gain}\n")
        assert run(install, tmp_path).endswith("compiled")
    assert capfd.readouterr().err.count("Compiling") == 1


def test_a_read_only_install_caches_elsewhere_or_not_at_all(install, tmp_path):
    (install / "core").chmod(0o555)
    assert [run(install, tmp_path), run(install, tmp_path)] == ["6 compiled", "6 cached"]
    assert not (install / "core/__pycache__").exists()
    assert run(install, install / "core") == "6 compiled"
