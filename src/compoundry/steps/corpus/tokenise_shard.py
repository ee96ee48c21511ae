"""Read one corpus file, or several small ones, into token ids."""

from pathlib import Path

from compoundry.corpus.readers import CorpusFile, CorpusOptions
from compoundry.corpus.shard_writer import write_shard
from compoundry.corpus.tagging.weights import TRAINED_FILE_NAME, get_packaged_path
from compoundry.steps._sources import SourceParameters, get_source_paths
from compoundry.steps.job import Job


class Parameters(SourceParameters):
    read_options: CorpusOptions
    packaged_tagger: str | None
    #: Makes Snakemake rerun the step if the spaCy model has changed.
    spacy_model_version: str | None


def _get_weights_path(job: Job[Parameters]) -> Path | None:
    if job.inputs["tagger"]:
        return job.get_store("tagger").path / TRAINED_FILE_NAME
    language = job.parameters.packaged_tagger
    return get_packaged_path(language) if language else None


def run_step(job: Job[Parameters]) -> None:
    options = job.parameters.read_options.model_dump()
    files = [CorpusFile(path, **options) for path in get_source_paths(job)]
    write_shard(files, job.output, _get_weights_path(job), job.thread_count)
