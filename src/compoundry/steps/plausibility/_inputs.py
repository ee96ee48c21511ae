"""The inputs that the steps of the plausibility study share."""

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.storage import load_parameters
from compoundry.corpus.defaults import resolve_setting
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.steps.job import Job, StepParameters
from compoundry.studies.plausibility.pair_statistics import PairStatistics, load_pair_statistics


class PairParameters(StepParameters):
    """The settings of a step that reads the pair statistics."""

    min_pairs: int | None


def read_pair_statistics(job: Job[PairParameters], input_name: str | None = None) -> PairStatistics:
    """Open the inputs `space`, `phrases` and `vocabulary`, or the first two inside the input `input_name`."""
    vocabulary = load_vocabulary(job.get_store("vocabulary"))
    token_count = vocabulary.counts.sum()
    min_pairs = resolve_setting("min_pairs", job.parameters.min_pairs, token_count)
    space, phrases = (
        job.get_store(input_name) / name if input_name else job.get_store(name)
        for name in ("space", "phrases")
    )
    return load_pair_statistics(space, phrases, vocabulary, min_pairs)


def read_model(job: Job[PairParameters], pair_statistics: PairStatistics, name: str) -> CrossFittedModel:
    """Return the composition model `name`, with the parameters that the input `functions` has for it."""
    return load_parameters(job.get_store("functions") / name, pair_statistics.select_space(name).train(name))
