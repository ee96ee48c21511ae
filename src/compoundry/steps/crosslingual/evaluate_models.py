"""Evaluate the methods on the spaces of one seed, with the listed anchors and with random draws of them."""

import pandas as pd

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.steps.crosslingual._inputs import StudyParameters, load_models, load_study
from compoundry.steps.job import Job
from compoundry.studies.crosslingual import evaluation
from compoundry.studies.crosslingual.config import InferenceConfig
from compoundry.studies.crosslingual.pooling import build_pooled_tables, build_summary_metrics
from compoundry.studies.crosslingual.runs import compute_draw_size, compute_runs
from compoundry.studies.crosslingual.study import PAPER_ALIGNMENT, Study

_ITEM_COLUMNS = [
    "language",
    "item_set",
    "method",
    "compound",
    "first",
    "second",
    "source",
    "half",
    "fold",
    "count",
]
_SCORE_COLUMNS = ["cosine", "baseline", "rank", "vocabulary_rank"]


class Parameters(StudyParameters):
    inference: InferenceConfig
    anchor_draws: int
    replicate_seed: int


def run_step(job: Job[Parameters]) -> None:
    parameters = job.parameters
    study = load_study(job)
    models = load_models(job, study)
    runs = compute_runs(study, models, parameters.anchor_draws, parameters.replicate_seed)
    (job.output / "runs").save(**runs)
    tables = build_pooled_tables([runs], parameters.inference, study.seed)
    summary = build_summary_metrics(tables, study.train_on)
    summary["crosslingual.anchors_per_draw"] = compute_draw_size(study.languages[study.train_on])
    if parameters.replicate_seed == parameters.seed:
        # Only the first seed's models are stored, and ranks among all words are slow to compute.
        tables |= _build_stored_model_tables(job, study, models)
    job.output.save_results(tables, summary)


def _build_stored_model_tables(
    job: Job[Parameters], study: Study, models: dict[str, CrossFittedModel]
) -> dict[str, pd.DataFrame]:
    scores = evaluation.compute_item_scores(study, models)
    tables = evaluation.evaluate_as_published(study.align_items(PAPER_ALIGNMENT), models["paper"])
    tables["crosslingual_stored_models"] = evaluation.summarise_stored_models(scores)
    tables["crosslingual_groups"] = evaluation.summarise_groups(scores)
    tables["crosslingual_item_scores"] = scores[_ITEM_COLUMNS + _SCORE_COLUMNS]
    discovered_scores = evaluation.evaluate_discovered_items(study, models)
    if len(discovered_scores):
        tables["crosslingual_discovered"] = discovered_scores
    compound_stores = job.get_stores_by_language("compounds", job.parameters.languages)
    items = {code: store.load_frame("items") for code, store in compound_stores.items()}
    tables["compounds"] = pd.concat(items, names=["language"]).reset_index(level=0).drop(columns="row")
    return tables
