import itertools
import os
import re
import resource
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from projects import COMMAND, Project

from compoundry.io.atomic import TEMPORARY_PREFIX
from compoundry.io.checksums import compute_file_checksum
from compoundry.io.store import Store
from compoundry.spaces.word2vec.trainer import Trainer
from compoundry.steps.job import Job
from compoundry.steps.spaces import train_word2vec

#: Depends on the stored model, and so on the tagger, the spaces and the rating predictors.
TARGET = "results/demo/work/own_data_gam/mine"


def start_run(project, job_count, targets=()):
    """Start a run, and return its process once it has started `job_count` jobs."""
    run = subprocess.Popen(
        [*COMMAND, "run", *targets, "--cores", "2"],
        cwd=project.directory,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    for line in run.stderr:
        job_count -= line.startswith("localrule")
        if not job_count:
            break
    return run


def create_project_with_optional_rules(directory):
    """Create the English part of the demo, with a trained tagger, a rating predictor and an own analysis."""
    project = Project.create(directory)
    with (directory / "treebank.conllu").open("w", encoding="utf-8") as treebank:
        for sentence in (directory / "demo-data/en.txt").read_text(encoding="utf-8").splitlines()[:100]:
            for index, word in enumerate(re.findall(r"\w+", sentence), 1):
                tag = "CCONJ" if word == "and" else "NOUN"
                print(index, word, "_", tag, *"______", sep="\t", file=treebank)
            print(file=treebank)

    def update_config(config):
        del config["crosslingual"], config["anchors"]
        config["languages"] = {"en": config["languages"]["en"] | {"treebank": "treebank.conllu"}}
        path = "demo-data/ratings.tsv"
        rating_set = {"path": path, "columns": {"plausibility": "rating"}}
        config["prediction"] = {"language": "en", "rating_sets": {"planted": rating_set}}
        config["own_data"] = {"mine": {"table": path, "outcome": "rating", "formula": "head_proximity"}}

    project.configure(update_config)
    return project


def kill_run_while_writing(project, output, kill):
    """Start a run, and kill it when a job begins to write `output`. Return whether that is still incomplete."""
    temporary_output = output.with_name(TEMPORARY_PREFIX + output.name)
    with start_run(project, 1, [TARGET]) as run:
        while not (temporary_output.exists() or output.exists()):
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.002)
        is_incomplete = not output.exists()
        kill(run.pid, signal.SIGKILL)
    return is_incomplete


def compute_output_checksums(project):
    paths = [*project.results.glob("work/**/*"), *project.results.glob("model/**/*")]
    return {
        path.relative_to(project.results): compute_file_checksum(path) for path in paths if path.is_file()
    }


@pytest.mark.slow
def test_a_run_killed_while_jobs_write_ends_with_the_same_files(tmp_path):
    uninterrupted = create_project_with_optional_rules(tmp_path / "uninterrupted")
    project = uninterrupted.copy(tmp_path / "killed")
    uninterrupted.run(TARGET)
    # `os.kill` leaves the running jobs behind, and `os.killpg` ends them too.
    were_incomplete = [
        kill_run_while_writing(project, project.results / output, kill)
        for output, kill in [
            ("work/tagger/en", os.killpg),
            ("work/word2vec/en/1", os.kill),
            ("work/rating_predictors", os.killpg),
            ("work/own_data_variables/mine", os.kill),
            ("work/own_data_gam/mine", os.killpg),
        ]
    ]
    assert any(were_incomplete)
    project.run(TARGET)
    assert compute_output_checksums(project) == compute_output_checksums(uninterrupted)
    assert "Nothing to be done" in project.run_command("run", TARGET, "--dry-run")


def test_concurrent_run_with_same_name_is_rejected(unrun_project):
    with start_run(unrun_project, 1) as first:
        os.killpg(first.pid, signal.SIGSTOP)
        try:
            assert "another run is writing here" in unrun_project.run_expecting_error("run")
        finally:
            os.killpg(first.pid, signal.SIGKILL)


def test_failed_write_leaves_no_partial_output(demo, unrun_project):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    assert "free space" in unrun_project.run_expecting_error(
        "run", "--cores", 1, "corpora", preexec_fn=limit_file_size
    )
    assert not list(unrun_project.results.glob("work/shards/*/*"))
    unrun_project.run("corpora")
    assert Store(unrun_project.results / "work/vocabulary/en").load_table("words") == Store(
        demo.results / "work/vocabulary/en"
    ).load_table("words")


def test_ctrl_c_gives_no_traceback(unrun_project):
    with start_run(unrun_project, 2) as run:
        time.sleep(0.3)
        os.killpg(run.pid, signal.SIGINT)
        messages = run.stderr.read()
    assert run.returncode != 0 and "Traceback" not in messages


def test_training_resumes_and_is_reused_only_for_the_same_text_and_settings(demo, tmp_path, monkeypatch):
    work, epochs, run_epoch = Store(demo.results / "work"), [], Trainer.run_epoch
    output_indices = itertools.count()

    def train(seed=1, fail_at=None, listed_word="kein Treffer"):
        def record_epoch(trainer, epoch, blocks):
            if epoch == fail_at:
                raise KeyboardInterrupt
            epochs.append(epoch)
            run_epoch(trainer, epoch, blocks)

        epochs.clear()
        monkeypatch.setattr(Trainer, "run_epoch", record_epoch)
        Store(tmp_path / "list").save(list=pd.DataFrame({"word": [listed_word]}))
        inputs = {
            "shards": list(work.path.glob("shards/de/*")),
            "vocabulary": [work.path / "vocabulary/de"],
            "listed_words": [tmp_path / "list"],
        }
        parameters = train_word2vec.Parameters(
            language="de", training={"dimensions": 8, "epochs": 4}, seed=seed
        )
        output_directory = tmp_path / str(next(output_indices))
        train_word2vec.run_step(
            Job(parameters, inputs, {"directory": output_directory}, 1, "label", tmp_path, "")
        )
        return Store(output_directory).load_array("vectors")

    uninterrupted = train()
    assert np.array_equal(train(listed_word="anderes Fehlwort"), uninterrupted) and epochs == []
    train(listed_word="und Schule")
    assert epochs == [0, 1, 2, 3]
    for seed, expected_epochs in ((2, [0, 1, 2, 3]), (1, [2, 3])):
        with pytest.raises(KeyboardInterrupt):
            train(fail_at=2)
        assert np.array_equal(train(seed), uninterrupted) == (seed == 1)
        assert epochs == expected_epochs
