"""Build the lexicon from which the corpus features of the rating predictors are computed."""

from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.prediction.lexicon_building import build_lexicon
from compoundry.spaces.space import Space
from compoundry.steps.job import Job, StepParameters


class Parameters(StepParameters):
    seed: int


def run_step(job: Job[Parameters]) -> None:
    vocabulary, space = load_vocabulary(job.get_store("vocabulary")), Space.load(job.get_store("space"))
    build_lexicon(job.open_stream(), vocabulary, space, job.parameters.seed).save(job.output)
