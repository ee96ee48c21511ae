"""Gather what scoring needs in one relocatable directory, and write each space in word2vec format."""

import shutil
from importlib.metadata import version
from typing import Any

from compoundry.composition.measures import REGULARISED
from compoundry.composition.storage import save_parameters
from compoundry.corpus.defaults import resolve_setting
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.io.atomic import link_or_copy
from compoundry.io.store import FORMAT
from compoundry.io.vectors.writer import write_word2vec
from compoundry.scoring.compaction import compact_model
from compoundry.scoring.compound_training import prepare_compound_items
from compoundry.scoring.stored_model import WORD2VEC, StoredModel
from compoundry.spaces.space import Space
from compoundry.steps.job import Job, StepParameters


class Parameters(StepParameters):
    relative_paths: list[str]
    space_names: list[str]
    manifest: dict[str, Any]


def _save_compound_items(stored: StoredModel, language: str) -> None:
    """Look up the language's listed compounds once, so that no call of `score` has to."""
    store = stored.store / "languages" / language / "compounds"
    if store.path.exists():
        vocabulary = stored.load_vocabulary(language)
        store.save(
            items=prepare_compound_items(
                store.load_frame("list"), vocabulary, stored.load_embeddings(language)
            )
        )


def _save_default_models(stored: StoredModel) -> None:
    """Fit the CAOSS models that `score` uses by default. No study has fitted them."""
    if stored.manifest["train_on"]:
        model = stored.load_compound_model(REGULARISED)
        save_parameters(stored.store / "crosslingual" / "parameters" / REGULARISED, model)
        return
    for language in stored.manifest["languages"]:
        composer = stored.load_composer(language, REGULARISED, WORD2VEC)
        save_parameters(
            stored.store / "languages" / language / "parameters" / composer.model_label, composer.model
        )


def run_step(job: Job[Parameters]) -> None:
    """Write the directories ``model`` and ``vectors``."""
    ignore_reports = shutil.ignore_patterns(".snakemake_timestamp", "tables")
    for relative_path, part in zip(job.parameters.relative_paths, job.inputs["parts"], strict=True):
        shutil.copytree(
            part, job.output.path / relative_path, copy_function=link_or_copy, ignore=ignore_reports
        )
    if study := job.parameters.manifest.get("plausibility"):
        vocabulary = load_vocabulary(job.output / "languages" / study["language"] / "vocabulary")
        study["min_pairs"] = resolve_setting("min_pairs", study["min_pairs"], vocabulary.counts.sum())
    job.output.save(manifest={"format": FORMAT, "version": version("compoundry")} | job.parameters.manifest)
    stored = StoredModel(job.output.path)
    for language in stored.manifest["languages"]:
        _save_compound_items(stored, language)
    _save_default_models(stored)
    compact_model(job.output.path)
    job.outputs["vectors"].mkdir()
    for name, store in zip(job.parameters.space_names, job.get_stores("spaces"), strict=True):
        space = Space.load(store)
        write_word2vec(space.words, space.vectors, job.outputs["vectors"] / f"{name}.bin")
