"""Collect the studies' tables, evaluate the papers' claims, and write the provenance."""

import json
from pathlib import Path

import pandas as pd
import yaml

from compoundry.io.store import FORMAT
from compoundry.io.tables.writer import write_table
from compoundry.report.provenance import list_corpus_settings, list_seeds, list_sources, list_versions
from compoundry.report.rendering import render_methods
from compoundry.report.results import Results, summarise_replicates
from compoundry.steps.job import Job
from compoundry.steps.report._inputs import ReportParameters, list_study_templates, load_results
from compoundry.studies.registry import get_enabled_studies


class Parameters(ReportParameters):
    checksums: dict[str, str | None]
    lemma_sources: dict[str, list[str]]
    class_sources: dict[str, list[str]]
    is_synthetic: bool


def _merge_results(job: Job[Parameters]) -> Results:
    config = job.parameters.config
    summary = {"format": FORMAT, "synthetic": job.parameters.is_synthetic}
    results = Results(config.model_dump(exclude_none=True), {}, summary)
    for store in job.get_stores("results"):
        step_results = load_results(store, config)
        results.tables.update(step_results.tables)
        results.summary.update(step_results.summary)
    replicates = [load_results(store, config) for store in job.get_stores("replicates")]
    for study in get_enabled_studies(config):
        results.tables.update(study.build_combined_tables(results, replicates))
    if config.replicates > 1 and replicates:
        results.tables["replicates"] = summarise_replicates(replicates)
    return results


def _write_tables(job: Job[Parameters], results: Results) -> None:
    directory = job.outputs["tables"]
    directory.mkdir()
    for name, table in results.tables.items():
        write_table(table.assign(synthetic=True) if results.synthetic else table, directory / f"{name}.tsv")
    for store in job.get_stores("results"):
        if (store.path / "r_script.json").exists():
            (directory / "refit.R").write_text(store.load_value("r_script"), encoding="utf-8")
        if (store.path / "r_scripts.json").exists():
            for filename, script in store.load_value("r_scripts").items():
                (directory / filename).write_text(script, encoding="utf-8")


def _write_summary(results: Results, path: Path) -> None:
    text = json.dumps(results.summary, indent=1, sort_keys=True, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def _write_provenance(job: Job[Parameters], results: Results) -> str:
    """Write the provenance directory, add its tables to `results`, and return the methods text."""
    parameters = job.parameters
    directory = job.outputs["provenance"]
    checksums = dict(parameters.checksums)
    for store in job.get_stores("downloads"):
        checksums |= store.load_value("checksum")
    tables = {
        "inputs": pd.DataFrame(checksums.items(), columns=["input", "sha256"]),
        "sources": list_sources(parameters.config, results.labels),
        "versions": list_versions(),
        "seeds": list_seeds(parameters.config.seed, parameters.config.replicates),
        "corpus_settings": list_corpus_settings(results),
    }
    for name, table in tables.items():
        write_table(table, directory / f"{name}.tsv")
    results.tables.update(tables)
    config_text = yaml.safe_dump(results.config, sort_keys=False, allow_unicode=True)
    (directory / "config.yaml").write_text(config_text, encoding="utf-8")
    methods_text = render_methods(
        results,
        list_study_templates(parameters.config),
        lemma_sources=parameters.lemma_sources,
        class_sources=parameters.class_sources,
    )
    (directory / "methods.txt").write_text(methods_text, encoding="utf-8")
    return methods_text


def run_step(job: Job[Parameters]) -> None:
    results = _merge_results(job)
    _write_tables(job, results)
    _write_summary(results, job.outputs["summary"])
    methods_text = _write_provenance(job, results)
    job.output.save_results(results.tables, results.summary)
    job.output.save(methods=methods_text)
