"""Read pretrained vectors as a language's space and vocabulary."""

from compoundry.corpus.vector_keys import build_vector_vocabulary
from compoundry.corpus.vocabulary_storage import save_vocabulary
from compoundry.spaces.collapse import reject_collapsed_space
from compoundry.spaces.pretrained import read_pretrained_space
from compoundry.steps._sources import SourceParameters, get_source_paths
from compoundry.steps.job import Job


class Parameters(SourceParameters):
    language: str
    lemmas: bool
    dictionary: str | None
    source_digest: str
    encoding: str
    max_words: int


def run_step(job: Job[Parameters]) -> None:
    parameters = job.parameters
    (path,) = get_source_paths(job)
    listed_words = set(job.load_list("listed_words", "word")["word"])
    language = parameters.dictionary or parameters.language
    space, counts = read_pretrained_space(
        path, parameters.max_words, listed_words, parameters.encoding, language
    )
    reject_collapsed_space(space.vectors, f"The space in {path}", "Use vectors that were trained for longer.")
    space.save(job.output)
    dictionary = parameters.dictionary if parameters.lemmas else None
    save_vocabulary(job.output, build_vector_vocabulary(space.words, dictionary, language))
    job.output.save(read=counts, sources=parameters.source_digest)
