"""Store a language's corpus and its nouns' family sizes, for scoring compounds that the run did not list."""

import numpy as np

from compoundry.corpus.counts import count_adjacent_pairs
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.scoring.stored_corpus import write_corpus
from compoundry.steps.job import Job, StepParameters


def run_step(job: Job[StepParameters]) -> None:
    """Write the word ids, and for each word the number of distinct heads and of distinct modifiers."""
    write_corpus(job.output, job.open_stream())
    vocabulary = load_vocabulary(job.get_store("vocabulary"))
    word_ids = np.arange(len(vocabulary.words))
    noun_pairs = count_adjacent_pairs(job.open_stream(), word_ids, nouns_only=True).sign()
    # As in the GAM's covariates, only the words of the space count as partners.
    is_partner = np.isin(word_ids, vocabulary.find(job.get_store("space").load_value("keys"))).astype(
        np.int32
    )
    job.output.save_compressed(
        family_sizes=np.array([noun_pairs @ is_partner, is_partner @ noun_pairs], np.int32)
    )
