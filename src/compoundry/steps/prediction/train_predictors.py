"""Train and evaluate the predictors of each rating set."""

from typing import Any

import pandas as pd

from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.prediction.corpus_features import CorpusFeatureSource
from compoundry.prediction.lexicon import Lexicon
from compoundry.prediction.sources import PairFeatures
from compoundry.scoring.context_vectors import ContextEncoder
from compoundry.scoring.stored_corpus import StoredCorpus
from compoundry.spaces.space import Space
from compoundry.steps.job import Job, StepParameters
from compoundry.studies.prediction.analysis import evaluate_model, train_models
from compoundry.studies.prediction.config import TrainingConfig
from compoundry.utils.item_status import select_used_rows


class Parameters(StepParameters):
    training: TrainingConfig
    #: The name of each input in `rating_sets` -> its `held_out`.
    held_out: dict[str, str]
    #: The same names -> their `scale`.
    scales: dict[str, tuple[float, float] | None]
    #: Makes Snakemake rerun the step if a model in a local directory has changed.
    model_checksums: list[str]
    seed: int


def run_step(job: Job[Parameters]) -> None:
    config, held_out = job.parameters.training, job.parameters.held_out
    vocabulary, space = load_vocabulary(job.get_store("vocabulary")), Space.load(job.get_store("space"))
    encoder = ContextEncoder(StoredCorpus(job.get_store("corpus"), vocabulary), vocabulary, space)
    corpus = CorpusFeatureSource(vocabulary, space, Lexicon.load(job.get_store("lexicon")), encoder.encode)
    tables = {
        name: store.load_frame("list")
        for name, store in zip(held_out, job.get_stores("rating_sets"), strict=True)
    }
    rating_sets = {name: select_used_rows(table) for name, table in tables.items()}
    pairs = {name: PairFeatures(items, config.language, corpus) for name, items in rating_sets.items()}
    leaderboard: list[dict[str, Any]] = []
    pretrained_models: dict[str, str | None] = {}
    for model in train_models(
        config, rating_sets, held_out, job.parameters.scales, pairs, job.parameters.seed
    ):
        model.save(job.output)
        leaderboard += evaluate_model(model, rating_sets, pairs)
        spec = model.description.features
        pretrained_models |= {
            entry.name: entry.revision for entry in (spec.language_model, spec.encoder) if entry
        }
    results = {
        "leaderboard": pd.DataFrame(leaderboard),
        "items": pd.concat(tables, names=["rating_set"]).reset_index(level=0)[
            ["rating_set", "line", "modifier", "head", "status"]
        ],
        "models": pd.DataFrame(
            {"model": name, "revision": revision} for name, revision in pretrained_models.items()
        ),
    }
    job.output.save_results(results, {}, namespace="prediction")
