"""One epoch of the fast cbow engine on two threads against one, and the costs that limit more threads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from harness import BenchmarkOptions, Comparison, Implementation, Measurement, measure_implementation

from compoundry.corpus.phrase_merging import prepare_training_corpus
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.spaces.word2vec.engines import create_trainer
from peers._inputs import load_corpus, load_reference_config


def _prepare_epoch(
    options: BenchmarkOptions, is_reading_only: bool, changes: dict[str, int]
) -> Callable[[], Any]:
    """Return one epoch as the workflow runs it: on the whole corpus, read from its shards."""
    source, stream = load_corpus(options)
    config = load_reference_config(options).word2vec.model_copy(update=changes)
    merged, kept, counts = prepare_training_corpus(stream, load_vocabulary(source), [], config.min_count)
    settings = config.resolve_defaults(counts.sum())
    trainer = create_trainer(counts, settings, options.seed, options.threads)
    trainer.run_epoch(0, [next(merged.iter_blocks(kept))[:1000]])
    for weights in trainer.weights.values():
        weights += 0  # Allocates every page before the timing.
    if is_reading_only:
        return lambda: sum(1 for _ in trainer._iter_batches(0, merged.iter_blocks(kept)))
    return lambda: trainer.run_epoch(0, merged.iter_blocks(kept))


def _skip_evaluation(_: Any) -> dict[str, float]:
    return {}


def compare(options: BenchmarkOptions) -> Comparison:
    """Measure each way of dividing the work. With more threads than cores, only the CPU time is meaningful."""
    load_corpus(options)

    def measure(name: str, thread_count: int, is_reading_only: bool = False, **changes: int) -> Measurement:
        prepare = partial(_prepare_epoch, replace(options, threads=thread_count), is_reading_only, changes)
        return measure_implementation(Implementation(name, prepare, _skip_evaluation))

    others = [
        measure("reading only (serial)", 1, is_reading_only=True),
        *(measure(f"{count} slices, 1 thread", 1, slices=count) for count in (8, 16)),
        *(measure(f"{count} workers", count, workers=count) for count in (2, 8, 16)),
    ]
    task = f"cbow threads, {options.language}: one epoch"
    return Comparison(task, measure("2 slices, 2 threads", 2), measure("2 slices, 1 thread", 1), others)
