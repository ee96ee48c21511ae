"""Token ids on disk: one shard for each corpus file, and the vocabulary that joins them.

A shard numbers its distinct entries, and the vocabulary says which token each stands for. So a change of lemmas
or word classes does not reread the corpus.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from compoundry.corpus.encode import analyse_entries
from compoundry.corpus.skipped_input import join_skipped_input
from compoundry.corpus.tokens import CLASS_BITS, FIRST_WORD, SENTENCE_END, Analysis, Stream
from compoundry.corpus.vocabulary_storage import save_vocabulary
from compoundry.corpus.word_counts import count_words
from compoundry.io.store import Store
from compoundry.utils.arrays import Array
from compoundry.utils.parallel import map_in_processes

TOKENS_FILE_NAME = "tokens.int32"
BLOCK_TOKENS = 1 << 22
BATCH_ENTRIES = 1 << 14
_FIRST_BATCH_ENTRIES = 1 << 11


def join_shards(
    shards: Sequence[Store],
    analyse: Callable[[str], Analysis],
    lemmas: bool,
    dictionary: str | None,
    joined: Store,
    worker_count: int = 1,
    language: str | None = None,
) -> None:
    """Save the vocabulary, and for each shard the token that each of its entry ids stands for."""
    language = language or dictionary
    join_skipped_input(shards, joined)
    entries_by_shard = [shard.load_table("entries")["entry"].combine_chunks() for shard in shards]
    encoded = pa.chunked_array(entries_by_shard).dictionary_encode()
    entries = encoded.chunks[0].dictionary
    # Encoding drops the chunk of a shard without entries, so the indices are split by length.
    all_indices = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    indices_by_shard = np.split(all_indices, np.cumsum(list(map(len, entries_by_shard)))[:-1])
    counts = np.zeros(len(entries), np.int64)
    for shard, entry_indices in zip(shards, indices_by_shard, strict=True):
        counts[entry_indices] += shard.load_array("counts")

    def analyse_batch(start: int) -> pa.Table:
        return analyse_entries(entries[start : start + BATCH_ENTRIES], analyse, lemmas, language)

    # A short first batch loads the dictionaries before the workers are forked.
    first_count = min(_FIRST_BATCH_ENTRIES, BATCH_ENTRIES)
    tables = [
        analyse_entries(entries[:first_count], analyse, lemmas, language),
        *map_in_processes(analyse_batch, range(first_count, len(entries), BATCH_ENTRIES), worker_count),
    ]
    vocabulary, tokens = count_words(pa.concat_tables(tables), counts, dictionary, language)
    save_vocabulary(joined, vocabulary)
    marks = np.arange(FIRST_WORD, dtype=np.int32) << CLASS_BITS
    (joined / "tokens").save(
        **{
            str(index): np.append(marks, tokens[entry_indices])
            for index, entry_indices in enumerate(indices_by_shard)
        }
    )


def read_blocks(path: Path, start: int = 0) -> Iterator[Array]:
    """Yield blocks of ids from position `start`. Each ends with a sentence, unless that exceeds a block."""
    # Reading, unlike mapping, keeps the pages of a huge shard out of the job's memory.
    while len(block := np.fromfile(path, np.int32, BLOCK_TOKENS, offset=4 * start)):
        block = block[: len(block) - np.argmax(block[::-1] == SENTENCE_END)]
        start += len(block)
        yield block


def open_stream(shards: Sequence[Store], joined: Store) -> Stream:
    """Return the tokens of `shards` under the vocabulary in `joined`."""

    def iterate_blocks() -> Iterator[Array]:
        for index, shard in enumerate(shards):
            yield from map(
                (joined / "tokens").load_array(str(index)).take, read_blocks(shard.path / TOKENS_FILE_NAME)
            )

    return iterate_blocks
