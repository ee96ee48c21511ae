"""A compact copy of a corpus inside a stored model, in which any word or phrase can be found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from compoundry.corpus.tokens import SENTENCE_END, Stream, get_word_ids
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.io.store import Store
from compoundry.utils.arrays import Array

#: The radius of a context, in tokens.
CONTEXT_WINDOW = 8
#: Word ids are frequency ranks, so most fit in 16 bits. This value stands for the next entry of ``large_ids``.
_ESCAPE_ID = np.iinfo(np.uint16).max
#: Bounds the combinations of homographs that are searched for one phrase.
_MAX_PATTERNS_PER_PHRASE = 256

#: The index of a query, and a sequence of word ids that counts as an occurrence of it.
_Pattern = tuple[int, Sequence[int]]


class _Occurrences(NamedTuple):
    """Matches of patterns of one length in one block."""

    block: Array
    query_indices: Array
    starts: Array
    length: int


def write_corpus(store: Store, stream: Stream) -> None:
    """Write the word ids of `stream` to `store`, in the layout that `StoredCorpus` reads."""
    block_count = 0
    for tokens in stream():
        ids = get_word_ids(tokens)
        small_ids = np.minimum(ids, _ESCAPE_ID).astype(np.uint16)
        (store / str(block_count)).save_compressed(
            small_ids=small_ids, large_ids=ids[small_ids == _ESCAPE_ID]
        )
        block_count += 1
    store.save(block_count=block_count)


class StoredCorpus:
    """The word ids of a corpus, at about 1.4 bytes a token. One pass answers any number of queries."""

    def __init__(self, store: Store, vocabulary: Vocabulary):
        self.store = store
        self._vocabulary = vocabulary

    @cached_property
    def family_sizes(self) -> Array:
        """Two rows: each word id's number of distinct heads, and of distinct modifiers."""
        return self.store.load_array("family_sizes")

    def count_occurrences(self, keys: Sequence[str]) -> Array:
        """Count each of the vocabulary `keys`. The words of a phrase match under any word class."""
        return self._count_patterns(self._iter_patterns(keys), len(keys))

    def count_pairs(self, first_ids: Array, second_ids: Array) -> Array:
        """Count how often each word of `first_ids` directly precedes the word of `second_ids`."""
        pairs, pair_indices = np.unique(np.column_stack([first_ids, second_ids]), axis=0, return_inverse=True)
        return self._count_patterns(enumerate(pairs.tolist()), len(pairs))[pair_indices]

    def iter_contexts(self, keys: Sequence[str]) -> Iterator[tuple[Array, Array]]:
        """Yield batches of occurrences of `keys`: their indices into `keys`, and their context word ids.

        A context has `CONTEXT_WINDOW` tokens on either side, with `SENTENCE_END` outside the sentence.
        """
        distances = np.arange(1, CONTEXT_WINDOW + 1)
        for block, query_indices, starts, length in self._iter_occurrences(self._iter_patterns(keys)):
            before = block.take(starts[:, None] - distances, mode="clip")
            after = block.take(starts[:, None] + (length - 1) + distances, mode="clip")
            for side in (before, after):
                side[np.logical_or.accumulate(side == SENTENCE_END, axis=1)] = SENTENCE_END
            yield query_indices, np.hstack([before, after])

    def _count_patterns(self, patterns: Iterable[_Pattern], query_count: int) -> Array:
        counts = np.zeros(query_count, np.int64)
        for occurrences in self._iter_occurrences(patterns):
            counts += np.bincount(occurrences.query_indices, minlength=query_count)
        return counts

    def _iter_blocks(self) -> Iterator[Array]:
        """Yield the word ids block by block, with a `SENTENCE_END` at either end."""
        for index in range(self.store.load_value("block_count")):
            store = self.store / str(index)
            small_ids = store.load_array("small_ids")
            block = np.full(len(small_ids) + 2, SENTENCE_END, np.intp)
            block[1:-1] = small_ids
            block[1:-1][small_ids == _ESCAPE_ID] = store.load_array("large_ids")
            yield block

    def _iter_patterns(self, keys: Sequence[str]) -> Iterator[_Pattern]:
        if not keys:
            return
        homographs = self._vocabulary.find_homographs(
            {word for key in keys if " " in key for word in key.split()}
        )
        for index, (key, word_id) in enumerate(zip(keys, self._vocabulary.find(keys).tolist(), strict=True)):
            if " " in key:
                readings = product(*(homographs[word] for word in key.split()))
                yield from ((index, ids) for ids in islice(readings, _MAX_PATTERNS_PER_PHRASE))
            elif word_id >= 0:
                yield index, [word_id]

    def _iter_occurrences(self, patterns: Iterable[_Pattern]) -> Iterator[_Occurrences]:
        rows_by_length = defaultdict(list)
        for query_index, ids in patterns:
            rows_by_length[len(ids)].append([*ids, query_index])
        if not rows_by_length:
            return
        tables = {
            length: pd.DataFrame(rows, columns=[*range(length), "query_index"])
            for length, rows in rows_by_length.items()
        }
        word_count = len(self._vocabulary.words)
        for block in self._iter_blocks():
            for length, table in tables.items():
                yield _find_patterns(block, table, length, word_count)


def _find_patterns(block: Array, patterns: pd.DataFrame, length: int, word_count: int) -> _Occurrences:
    def build_word_mask(offset: int) -> Array:
        mask = np.zeros(word_count, bool)
        mask[patterns[offset]] = True
        return mask

    # The masks discard most positions, so that the exact join is small.
    starts = np.flatnonzero(build_word_mask(0).take(block))
    for offset in range(1, length):
        starts = starts[build_word_mask(offset).take(block[starts + offset])]
    candidates = pd.DataFrame({offset: block[starts + offset] for offset in range(length)})
    matches = candidates.assign(start=starts).merge(patterns, on=list(range(length)))
    return _Occurrences(block, matches["query_index"].to_numpy(), matches["start"].to_numpy(), length)
