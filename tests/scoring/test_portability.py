import subprocess
import sys

# What Windows lacks. The third-party libraries are imported first, since they test the platform themselves.
SCRIPT = """
import os, signal, sys
import numpy, pandas, pyarrow, typer
del signal.SIGPIPE, os.sched_getaffinity
sys.modules.update(fcntl=None, resource=None)
from compoundry.cli import main
main()
"""


def test_score_needs_no_posix_only_module(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOUNDRY_CACHE", str(tmp_path))
    (tmp_path / "vectors.txt").write_text("2 2\nmoon 1 0\ncup 0 1\n")
    (tmp_path / "pairs.csv").write_text("modifier,head\nmoon,cup\n")
    command = [sys.executable, "-c", SCRIPT, "score", "pairs.csv", "--vectors", "vectors.txt"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "moon\tcup\t0.707106" in process.stdout, process.stderr
