"""`score` and `compoundry.gam` need no interface that Windows or macOS lacks."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

# The standard library and the dependencies have their own branches for each system, so only the project is denied.
WITHOUT_LINUX_INTERFACES = """
import builtins, mmap, os, signal, sys

import_module = builtins.__import__

def import_without_unix_modules(name, namespace=None, *args, **kwargs):
    is_project = (namespace or {}).get("__name__", "").startswith("compoundry")
    if is_project and name in ("fcntl", "resource", "pwd", "grp", "termios"):
        raise ModuleNotFoundError(name)
    return import_module(name, namespace, *args, **kwargs)

builtins.__import__ = import_without_unix_modules
del signal.SIGPIPE, signal.SIGKILL, signal.SIGHUP, os.sched_getaffinity, os.fork, os.pread, mmap.MAP_PRIVATE

import compoundry.gam
from compoundry.cli import main

main()
"""


@pytest.mark.slow
def test_score_and_gam_need_no_linux_interface(tmp_path):
    with tarfile.open(Path(__file__).with_name("scoring") / "format_1" / "model.tar.xz") as archive:
        archive.extractall(tmp_path / "run", filter="data")
    (tmp_path / "pairs.csv").write_text("modifier,head,compound\nstone,enemy,stoneenemy\n")
    command = [
        sys.executable,
        "-c",
        WITHOUT_LINUX_INTERFACES,
        "score",
        "pairs.csv",
        "--run",
        "run",
        "-o",
        "out.xlsx",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "out.xlsx").exists()
