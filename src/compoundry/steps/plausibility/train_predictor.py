"""Train and cross-validate the predictors of plausibility."""

from compoundry.prediction.corpus_features import CorpusFeatureSource
from compoundry.prediction.lexicon import Lexicon
from compoundry.spaces.space import Space
from compoundry.steps.job import Job
from compoundry.steps.plausibility._inputs import PairParameters, read_model, read_pair_statistics
from compoundry.studies.plausibility.predictors import (
    compute_composition_features,
    summarise_scores,
    train_and_validate,
)


class Parameters(PairParameters):
    seed: int


def run_step(job: Job[Parameters]) -> None:
    pair_statistics = read_pair_statistics(job)
    items = job.get_store("measures").load_frame("items")
    corpus = CorpusFeatureSource(
        pair_statistics.vocabulary,
        Space.load(job.get_store("embeddings")),
        Lexicon.load(job.get_store("lexicon")),
    )
    trained = train_and_validate(
        items,
        corpus.look_up_pairs(items["modifier_key"].tolist(), items["head_key"].tolist()),
        compute_composition_features(items, pair_statistics, read_model(job, pair_statistics, "best")),
        job.load_list("outside_counts", "modifier", "head", "count"),
        job.parameters.seed,
    )
    trained.predictors.save(job.output)
    tables = {"predictions": trained.predictions, "predictors": trained.scores}
    job.output.save_results(tables, summarise_scores(trained.scores), namespace="plausibility")
