"""From compressed text to counted words: ours against gensim's simple_preprocess with a Counter.

Both give a file to each process. The peer assigns no word classes, so ours runs without its tagger.
"""

import glob
import lzma
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness import BenchmarkOptions, Comparison, Implementation, measure_implementation

from compoundry.corpus.lemmas import Lemmatiser
from compoundry.corpus.readers import CorpusFile
from compoundry.corpus.shard_writer import write_shard
from compoundry.corpus.shards import join_shards, open_stream
from compoundry.corpus.tokenise import Tokeniser
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.io.store import Store
from compoundry.utils.parallel import map_in_processes

QUICK_FILES = 2


def _count_file(path: str) -> Counter:
    from gensim.utils import simple_preprocess

    counts: Counter = Counter()
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            counts.update(simple_preprocess(line))
    return counts


def _prepare_gensim(paths: list[str], threads: int) -> Callable[[], Any]:
    import gensim.utils  # noqa: F401 (loaded before the timing starts)

    def count_corpus() -> tuple[int, int]:
        total: Counter = Counter()
        for counts in map_in_processes(_count_file, paths, threads):
            total.update(counts)
        return total.total(), len(total)

    return count_corpus


def _prepare_compoundry(paths: list[str], options: BenchmarkOptions) -> Callable[[], Any]:
    Tokeniser().split("Loads the compiled loop")

    def count_corpus() -> tuple[int, int]:
        code = options.language
        with tempfile.TemporaryDirectory(dir=options.scratch) as directory:
            shards, joined = [Store(Path(directory, str(n))) for n in range(len(paths))], Store(directory)
            map_in_processes(
                lambda n: write_shard([CorpusFile(paths[n])], shards[n]),
                range(len(paths)),
                options.threads,
            )
            lemmatiser = Lemmatiser(code)
            join_shards(shards, lemmatiser.analyse, True, code, joined, options.threads)
            # The workflow looks lemma ids up as it reads. Here they are written out too.
            with Path(directory, "lemmas").open("wb") as file:
                file.writelines(block.data for block in open_stream(shards, joined)())
            counts = load_vocabulary(joined).counts
            return int(counts.sum()), len(counts)

    return count_corpus


def _compute_metrics(result: tuple[int, int]) -> dict[str, float]:
    return {"million_tokens": result[0] / 1e6, "thousand_types": result[1] / 1e3}


def compare(options: BenchmarkOptions) -> Comparison:
    paths = sorted(glob.glob(f"{glob.escape(str(options.data))}/corpora/{options.language}/*.txt.xz"))
    paths = paths[:QUICK_FILES] if options.quick else paths
    if not paths:
        raise SystemExit(f"{options.data} has no corpus of {options.language}. Set --data.")
    return Comparison(
        f"{len(paths)} xz files of {options.language}, {options.threads} thread(s)",
        measure_implementation(
            Implementation("compoundry", partial(_prepare_compoundry, paths, options), _compute_metrics)
        ),
        measure_implementation(
            Implementation(
                "simple_preprocess", partial(_prepare_gensim, paths, options.threads), _compute_metrics
            )
        ),
    )
