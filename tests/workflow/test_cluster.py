import os
import re
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import yaml
from projects import Project

from compoundry.workflow.session import make_plan

SLURM_OPTIONS = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", 1]


def mock_slurm(directory):
    """Return an environment in which `sbatch` fails, and the path to which it logs its arguments."""
    sbatch_log = directory / "sbatch.log"
    scripts = {"sbatch": f'echo "$@" >> {sbatch_log}; exit 1', "sinfo": "echo 'main*'"}
    for name in ("sbatch", "sinfo", "squeue", "sacct", "sacctmgr", "scontrol"):
        (directory / name).write_text(f"#!/bin/sh\n{scripts.get(name, '')}\n")
        (directory / name).chmod(0o755)
    return os.environ | {"PATH": f"{directory}:{os.environ['PATH']}"}, sbatch_log


def test_slurm_reserves_the_thread_count_of_the_job(completed_project, tmp_path):
    """A job recomputes its thread count on its node, and Slurm refuses more than were reserved."""
    environment, sbatch_log = mock_slurm(tmp_path)
    job = ["run", "--cores", 2, "results/demo/work/vocabulary/de", "--force"]
    completed_project.call(*job, *SLURM_OPTIONS, env=environment, timeout=120)
    on_node = completed_project.run_command(*job, "--dry-run", "--mode", "remote")
    reserved = re.findall(r"--cpus-per-task=(\d+)", sbatch_log.read_text())
    assert reserved == re.findall(r"threads: (\d+)", on_node) == ["2"]


def test_download_runs_on_the_submitting_host(tmp_path):
    environment, sbatch_log = mock_slurm(tmp_path)
    environment |= {"COMPOUNDRY_CACHE": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
    (tmp_path / "corpus.txt").write_text("Some text.")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.handle_request, daemon=True).start()
        languages = {"en": {"corpus": f"http://127.0.0.1:{server.server_port}/corpus.txt"}}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump({"name": "demo", "languages": languages}))
        command = ["run", "corpora", "--until", "download", *SLURM_OPTIONS]
        Project(tmp_path).run_command(*command, env=environment, timeout=120)
    assert [path.read_text() for path in tmp_path.glob("cache/*/corpus.txt")] == ["Some text."]
    assert not sbatch_log.exists()


def test_cost_estimate_covers_every_job_of_the_demo(demo, monkeypatch):
    monkeypatch.chdir(demo.directory)
    executed_jobs = Counter(log.stem.partition("-")[0] for log in (demo.results / "logs").iterdir())
    assert executed_jobs <= Counter(rule for rule, *_ in make_plan([]).estimator.list_jobs())


def test_memory_estimate_follows_the_rules_own_settings(demo, monkeypatch):
    def estimate_memory(overrides):
        estimator = make_plan([], overrides).estimator
        jobs = [("reduce", None), ("word2vec", "en"), ("vocabulary", "en")]
        return np.array([estimator.estimate_cost(*job).megabytes for job in jobs])

    monkeypatch.chdir(demo.directory)
    default = estimate_memory({})
    assert (estimate_memory({"word2vec": {"dimensions": 2000}}) > default).tolist() == [False, True, False]
    assert (estimate_memory({"plausibility": {"space": {"dimensions": 2000}}}) > default).tolist() == [
        True,
        False,
        False,
    ]
