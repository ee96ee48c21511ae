"""Tests of the machine-code cache, in subprocesses that import a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import compoundry

pytestmark = pytest.mark.slow

PROBE_MODULE = """
from compoundry.utils.numba_cache import compile_kernel
from compoundry.spaces.kernels.simd import accumulate_products, add, create_zero_line
from compoundry.spaces.kernels.simd import get_line_count, load_line, sum_line

@compile_kernel
def compute_doubled_square(rows):
    total = create_zero_line()
    for line in range(get_line_count(rows)):
        values = load_line(rows, 0, line)
        total = accumulate_products(add(values, values), values, total)
    return sum_line(total)
"""
PROBE_SCRIPT = """
import sys
from compoundry.probe import compute_doubled_square
from compoundry.spaces.kernels.simd import allocate_aligned_zeros, view_as_rows

for width in sys.argv[1:]:
    ones = allocate_aligned_zeros(1, int(width))
    ones[:] = 1
    print(int(compute_doubled_square(view_as_rows(ones))))
print("compiled" if compute_doubled_square.stats.cache_misses else "cached")
"""


@pytest.fixture
def package_copy(tmp_path):
    directory = tmp_path / "compoundry"
    shutil.copytree(Path(compoundry.__file__).parent, directory, ignore=shutil.ignore_patterns("__pycache__"))
    (directory / "probe.py").write_text(PROBE_MODULE)
    return directory


def run_probe(package_copy, *widths, **environment_overrides):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {
        "HOME": str(package_copy.parent / "home"),
        "XDG_CACHE_HOME": str(package_copy.parent / "home"),
    }
    command = [sys.executable, "-c", PROBE_SCRIPT, *map(str, widths)]
    return subprocess.check_output(
        command, cwd=package_copy.parent, env=environment | environment_overrides, text=True
    ).split()


def make_unwritable(directory):
    """Make `directory` unwritable, even for root, by creating a file at its path."""
    directory.touch()


def test_read_only_install_caches_each_width_in_user_cache_directory(package_copy):
    make_unwritable(package_copy / "__pycache__")
    assert run_probe(package_copy, 16) == ["32", "compiled"]
    assert run_probe(package_copy, 32) == ["64", "compiled"]
    assert run_probe(package_copy, 16, 32) == ["32", "64", "cached"]
    assert len(list((package_copy.parent / "home").rglob("*.nbc"))) == 2


def test_kernels_run_without_writable_cache_directory(package_copy):
    make_unwritable(package_copy / "__pycache__")
    make_unwritable(package_copy.parent / "home")
    assert run_probe(package_copy, 16) == ["32", "compiled"]


def test_changed_cpu_or_imported_source_invalidates_cache(package_copy):
    assert run_probe(package_copy, 48) == ["96", "compiled"]
    assert run_probe(package_copy, 48, NUMBA_CPU_NAME="generic") == ["96", "compiled"]
    simd = package_copy / "spaces" / "kernels" / "simd.py"
    simd.write_text(simd.read_text().replace("fadd(*pair)", "fsub(*pair)"))
    assert run_probe(package_copy, 48) == ["0", "compiled"]
