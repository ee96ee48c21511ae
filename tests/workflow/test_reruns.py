"""A change reruns what depends on it, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest

import compoundry
from compoundry.workflow.bundle import BUNDLE
from compoundry.workflow.session import make_plan
from compoundry.workflow.step_parameters import get_provenance_parameters, get_shard_parameters

REPORT_RULES = {"collect", "figures", "report"}
CROSSLINGUAL = {
    "second_level",
    "caoss",
    "evaluate",
    "controls",
    "ceiling",
    "leaderboard",
    "transfer",
    "aligned_spaces",
    "model",
    "validity",
}
GAMS = {"gam", "gam_validation", "claims"}


def test_a_second_run_does_nothing_even_with_newer_files_and_a_reinstall(completed_project, tmp_path):
    for file in (completed_project.directory / "demo-data").iterdir():
        file.write_bytes(file.read_bytes())
    installed = copy_package(tmp_path)
    with (installed / "composition" / "measures.py").open("a") as module:
        module.write("\n# A comment changes no result.\n")
    tokeniser = installed / "corpus" / "tokenise.py"
    tokeniser.write_text(
        tokeniser.read_text(encoding="utf-8").replace('"""', '"""Edited. ', 1), encoding="utf-8"
    )
    for stray_file in ("corpus/tagging/weights.py.orig", "report/.rendering.py.swp"):
        (installed / stray_file).write_bytes(b"\xff\x00")
    assert completed_project.get_pending_jobs(env=os.environ | {"PYTHONPATH": str(installed.parent)}) == {}


def copy_package(directory):
    package = shutil.copytree(
        Path(compoundry.__file__).parent, directory / "site" / "compoundry", copy_function=shutil.copy
    )
    shutil.copytree(BUNDLE / "workflow", package / "bundled" / "workflow", dirs_exist_ok=True)
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(BUNDLE / name, package / "bundled")
    return package


def test_changed_library_code(completed_project, tmp_path):
    module = copy_package(tmp_path) / "gam" / "concurvity.py"
    module.write_text(module.read_text(encoding="utf-8") + "\nCHANGED = True\n", encoding="utf-8")
    pending = completed_project.get_pending_jobs(env=os.environ | {"PYTHONPATH": str(tmp_path / "site")})
    assert pending.keys() >= GAMS | REPORT_RULES
    assert pending.keys().isdisjoint(
        {"shard", "vocabulary", "word2vec", "contexts", "reduce", "phrases", "caoss"}
    )


@pytest.mark.parametrize(
    ("section", "setting", "expected"),
    [
        ("plausibility", {"gam": {"outlier_sd": 3}}, GAMS),
        ("crosslingual", {"bootstrap": 500}, {"evaluate"}),
        (
            "word2vec",
            {"window": 3},
            CROSSLINGUAL
            | {"word2vec", "compounds", "align", "lexicon", "predictor", "quality", "stored_corpus"},
        ),
    ],
)
def test_a_changed_setting(completed_project, section, setting, expected):
    completed_project.configure(lambda config: config[section].update(setting))
    assert completed_project.get_pending_jobs().keys() == expected | REPORT_RULES


def test_a_corpus_replaced_by_an_older_file_of_the_same_size(completed_project):
    corpus = completed_project.directory / "demo-data" / "de.txt"
    completed_project.run_command("check")
    before = corpus.stat()
    corpus.write_bytes(corpus.read_bytes().replace(b" und ", b" dnu ", 1))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns - 10**15))
    pending = completed_project.get_pending_jobs()
    assert [pending[rule] for rule in ("shard", "vocabulary", "word2vec", "compounds")] == [1, 1, 1, 1]
    assert pending.keys().isdisjoint({"contexts", "reduce", "predictor"} | GAMS)


def test_a_list_edit_does_not_reread_the_corpus(completed_project):
    italian = completed_project.read_input_table("compounds-it")
    completed_project.write_input_table("compounds-it", italian[1:])
    assert " " in italian["compound"][0]
    pending = completed_project.get_pending_jobs()
    assert pending["word2vec"] == 1 and pending.keys().isdisjoint(["shard", "vocabulary"])


def test_deleting_snakemake_directory_loses_no_result_and_no_change(completed_project):
    assert completed_project.get_pending_jobs() == {}
    shutil.rmtree(completed_project.directory / ".snakemake")
    assert completed_project.get_pending_jobs() == {}
    shutil.rmtree(completed_project.directory / ".snakemake")
    completed_project.configure(lambda config: config["word2vec"].update(window=3))
    assert completed_project.get_pending_jobs()["word2vec"] == 3


def test_lost_metadata_reruns_every_job(completed_project):
    shutil.rmtree(completed_project.directory / ".snakemake")
    shutil.rmtree(completed_project.directory / "results" / ".metadata")
    assert completed_project.get_pending_jobs()["shard"] == 3


def test_renamed_data_directory_reruns_no_corpus_pass(completed_project):
    (completed_project.directory / "demo-data").rename(completed_project.directory / "moved")
    config_file = completed_project.directory / "config.yaml"
    config_file.write_text(config_file.read_text().replace("demo-data/", "moved/"))
    assert completed_project.get_pending_jobs().keys() == REPORT_RULES


def test_changed_spacy_model_is_tracked(unrun_project, monkeypatch):
    monkeypatch.chdir(unrun_project.directory)
    Path("model").mkdir()
    corpus = {"path": "demo-data/de.txt", "tagger": "model"}
    unrun_project.configure(lambda config: config["languages"]["de"].update(corpus=corpus))
    inputs = make_plan([]).inputs
    parameters = []
    for version in ("1.0", "1.1"):
        Path("model/meta.json").write_text(f'{{"version": "{version}"}}')
        parameters.append(get_shard_parameters(inputs, "de", *inputs.sources["de"]))
    assert parameters[0] != parameters[1]
    assert parameters[1]["spacy_model_version"] in get_provenance_parameters(inputs)["class_sources"]["de"][0]


def test_a_removed_language_and_study_leave_the_results(completed_project):
    label = '<script>alert("$x^{$")</script>'

    def update_config(config):
        del config["languages"]["it"], config["plausibility"]
        config["languages"]["de"]["label"] = label
        config.update(replicates=2, publish=True)

    completed_project.configure(update_config)
    completed_project.run()
    page = (completed_project.results / "report.html").read_text(encoding="utf-8")
    assert "Italian compounds" not in page and "Plausibility of" not in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert not [key for key in completed_project.summary if ".it." in key or key.startswith("plausibility")]
    assert not list(completed_project.results.glob("*/plausibility*")) and not list(
        completed_project.results.glob("vectors/it-*")
    )
    spread = (
        completed_project.read_table("replicates").set_index("figure").loc["crosslingual.de.paper.cosine"]
    )
    assert spread["replicates"] == 2 and spread["low"] < spread["high"]
    assert completed_project.summary["crosslingual.de.paper.cosine"] == pytest.approx(spread["mean"])
    claims = completed_project.read_table("crosslingual_claims").query("method == 'paper'").set_index("claim")
    assert claims.loc["CAOSS predicts English compounds better than a random pair", "seeds_agreeing"] == 2
    assert "2 of 2 give this verdict" in page and "rests on one seed" not in page
    published = {
        file.stem for file in (completed_project.directory / "results" / "published" / "tables").iterdir()
    }
    assert "crosslingual_scores" in published and published.isdisjoint(
        ["compounds", "anchors", "crosslingual_item_scores"]
    )


def test_the_plausibility_study_alone(demo, completed_project):
    def update_config(config):
        del config["crosslingual"], config["anchors"]
        config["languages"] = {"en": {"corpus": "demo-data/en.txt"}}

    completed_project.configure(update_config)
    assert completed_project.get_pending_jobs().keys() == REPORT_RULES | {"quality", "model", "validity"}
    completed_project.run()
    assert not [name for name in completed_project.read_tables() if name.startswith("crosslingual")]
    stimuli = demo.read_input_table("stimuli")
    alone, both = (compoundry.load(project.results).score(stimuli) for project in (completed_project, demo))
    assert alone["plausibility"].equals(both["plausibility"])
    assert (alone["transparency_space"] == "word2vec").all()
