"""Spaces that word2vec trains on a corpus."""

from collections.abc import Sequence
from typing import Any

from compoundry.config import Config
from compoundry.corpus.defaults import resolve_setting
from compoundry.corpus.vocabulary import split_entry
from compoundry.workflow.costs import Cost, estimate_corpus_pass
from compoundry.workflow.inputs import Inputs

#: For a million words, one epoch and one dimension.
_SECONDS_PER_UNIT = 1.1e-3
_MEMORY_FACTOR = 110
_GENSIM_SLOWDOWN = 7


class Word2VecBackend:
    """Implements `SpaceBackend` for a language with a `corpus`."""

    name = "word2vec"
    config_field = "corpus"
    requires_corpus = True
    step_module = "spaces.train_word2vec"

    def select_listed_words(self, words: Sequence[str]) -> list[str]:
        # Only open compounds change the training text, in which each becomes one token.
        return [word for word in words if len(split_entry(word)) > 1]

    def get_parameters(self, inputs: Inputs, language: str, seed: int) -> dict[str, Any]:
        return {"language": language, "training": inputs.config.word2vec, "seed": seed}

    def get_thread_count(self, config: Config, core_count: int, core_share: int) -> int:
        training = config.word2vec
        return min(core_count if training.workers > 1 else core_share, training.max_thread_count)

    def estimate_cost(self, config: Config, million_words: float) -> Cost:
        training = config.word2vec
        epoch_count = resolve_setting("epochs", training.epochs, million_words * 1e6)
        seconds_per_million = _SECONDS_PER_UNIT * epoch_count * training.dimensions
        if training.engine == "gensim":
            seconds_per_million *= _GENSIM_SLOWDOWN
        if training.architecture == "skipgram":
            seconds_per_million *= training.window
        return estimate_corpus_pass(training.dimensions, million_words, seconds_per_million, _MEMORY_FACTOR)
