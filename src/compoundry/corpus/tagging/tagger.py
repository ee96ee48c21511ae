"""Tag the tokens of raw text with their word classes, block by block."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from compoundry.corpus.tagging.features import MARK_FORMS, compute_feature_keys, find_feature_rows
from compoundry.corpus.tagging.weights import RADIUS, WINDOW_SIZE, Weights
from compoundry.corpus.tokenise import Tokeniser
from compoundry.corpus.tokens import CLASS_BITS, FIRST_WORD, SENTENCE_END, get_word_classes, get_word_ids
from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_kernel
from compoundry.utils.parallel import map_in_threads

#: The number of forms whose hidden-layer contributions are cached. It must be a power of two.
_CACHE_SIZE = 1 << 15
#: The embedding size must be a multiple of this.
_DIMENSION_STEP = 4


@compile_kernel
def _project_form(rows: Array, embeddings: Array, hidden: Array, contributions: Array) -> None:
    vector = np.zeros(len(hidden), np.float32)
    for row in rows:
        if row >= 0:
            for dimension in range(len(vector)):
                vector[dimension] += embeddings[row, dimension]
    for unit in range(len(contributions)):
        contributions[unit] = 0
    # Four dimensions in each pass save most loads and stores of `contributions`.
    for start in range(0, len(vector), _DIMENSION_STEP):
        a, b, c, d = vector[start], vector[start + 1], vector[start + 2], vector[start + 3]
        row_a, row_b, row_c, row_d = hidden[start], hidden[start + 1], hidden[start + 2], hidden[start + 3]
        for unit in range(len(contributions)):
            total = contributions[unit] + a * row_a[unit] + b * row_b[unit]
            contributions[unit] = total + c * row_c[unit] + d * row_d[unit]


@compile_kernel
def _classify_tokens(
    ids: Array, tokens: Array, feature_rows: Array, layers: tuple[Array, ...], cached_ids: Array, cache: Array
) -> None:
    """Add the classes of `ids[RADIUS:-RADIUS]` to `tokens`. Sums have a fixed order, so the cache changes no result."""
    embeddings, hidden, hidden_bias, output, output_bias = layers
    width = len(hidden_bias)
    window, activation = np.empty(WINDOW_SIZE, np.int32), np.empty(width, np.float32)
    for index in range(len(tokens)):
        if ids[index + RADIUS] < FIRST_WORD:
            continue
        for position in range(WINDOW_SIZE):
            window[position] = ids[index + position]
        # The window does not reach into another sentence.
        for distance in range(1, RADIUS):
            for step in (-1, 1):
                if window[RADIUS + step * distance] == SENTENCE_END:
                    window[RADIUS + step * (distance + 1)] = SENTENCE_END
        for unit in range(width):
            activation[unit] = hidden_bias[unit]
        for position in range(WINDOW_SIZE):
            form = window[position]
            slot = np.uint64(form & (len(cached_ids) - 1))
            if cached_ids[slot] != form:
                cached_ids[slot] = form
                _project_form(feature_rows[form], embeddings, hidden, cache[slot])
            for unit in range(width):
                activation[unit] += cache[slot, np.uint64(position * width + unit)]
        # Six scalar sums, one for each WordClass, stay in registers; an array of scores does not.
        other, name, noun = output_bias[0], output_bias[1], output_bias[2]
        verb, adjective, adverb = output_bias[3], output_bias[4], output_bias[5]
        for unit in range(width):
            value = max(activation[unit], np.float32(0))
            other += value * output[unit, 0]
            name += value * output[unit, 1]
            noun += value * output[unit, 2]
            verb += value * output[unit, 3]
            adjective += value * output[unit, 4]
            adverb += value * output[unit, 5]
        best_class, best_score = 0, other
        for word_class, score in enumerate((other, name, noun, verb, adjective, adverb)):
            if score > best_score:
                best_class, best_score = word_class, score
        tokens[index] |= best_class


@compile_kernel
def _assign_entry_ids(tokens: Array, numbers: Array, entry_count: int) -> int:
    """Replace `tokens` in place by their `numbers`, which are assigned in order of first occurrence."""
    for index, token in enumerate(tokens):
        if token >> CLASS_BITS < FIRST_WORD:
            tokens[index] = token >> CLASS_BITS
            continue
        if numbers[token] == 0:
            numbers[token] = FIRST_WORD + entry_count
            entry_count += 1
        tokens[index] = numbers[token]
    return entry_count


def _ensure_row_capacity(array: Array, row_count: int) -> Array:
    """Return `array`, or a zero-padded copy with room to grow if it has fewer than `row_count` rows."""
    if len(array) >= row_count:
        return array
    grown = np.zeros((2 * row_count, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


class Tagger:
    """Tokenises and tags raw text, and numbers each distinct pair of form and word class.

    `thread_count` threads share the work. The ids do not depend on it.
    """

    def __init__(self, weights: Weights, thread_count: int = 1):
        if len(weights.hidden) % _DIMENSION_STEP:
            raise ValueError(f"The embedding size must be a multiple of 4, not {len(weights.hidden)}.")
        self._thread_count = thread_count
        self._tokeniser, self._feature_index = Tokeniser(), pd.Index(weights.feature_keys)
        self._layers = (
            weights.embeddings,
            weights.hidden,
            weights.hidden_bias,
            weights.output,
            weights.output_bias,
        )
        self._feature_rows = find_feature_rows(self._feature_index, compute_feature_keys(MARK_FORMS))
        self._form_count = FIRST_WORD
        cache_shape = (_CACHE_SIZE, weights.hidden.shape[1])
        self._idle_caches = [
            (np.full(_CACHE_SIZE, -1, np.int32), np.empty(cache_shape, np.float32))
            for _ in range(thread_count)
        ]
        self._numbers, self._entry_count = np.zeros(0, np.int32), 0

    def _add_new_forms(self) -> None:
        keys = compute_feature_keys(self._tokeniser.get_entries(self._form_count - FIRST_WORD))
        start, self._form_count = self._form_count, self._form_count + len(keys)
        self._feature_rows = _ensure_row_capacity(self._feature_rows, self._form_count)
        self._feature_rows[start : self._form_count] = find_feature_rows(self._feature_index, keys)

    def _classify(self, ids: Array) -> Array:
        tokens = ids[RADIUS : len(ids) - RADIUS] << CLASS_BITS
        cache = self._idle_caches.pop()
        # Meanwhile `_add_new_forms` writes only the rows of forms that `ids` lacks.
        _classify_tokens(ids, tokens, self._feature_rows, self._layers, *cache)
        self._idle_caches.append(cache)
        return tokens

    def _tokenise_with_context(self, pieces: Iterable[str]) -> Iterator[Array]:
        """Yield blocks of form ids, each with `RADIUS` ids of context on both sides."""
        pending = padding = np.full(RADIUS, SENTENCE_END, np.int32)
        for piece in pieces:
            ids = np.concatenate([pending, self._tokeniser.split(piece)])
            self._add_new_forms()
            if len(ids) >= WINDOW_SIZE:
                yield ids
            # The last RADIUS tokens still lack their right context, and need their left context again.
            pending = ids[-2 * RADIUS :]
        yield np.concatenate([pending, padding])

    def tag_pieces(self, pieces: Iterable[str]) -> Iterator[Array]:
        """Yield blocks of tokens (form id and word class) for one text, cut into `pieces` at white space."""
        blocks = self._tokenise_with_context(pieces)
        if self._thread_count == 1:
            return map(self._classify, blocks)
        # The calling thread tokenises.
        return map_in_threads(self._classify, blocks, self._thread_count - 1)

    def encode_pieces(self, pieces: Iterable[str]) -> Iterator[Array]:
        """Yield the text as marks, and as `FIRST_WORD` plus each word's index in `get_entries`."""
        for tokens in self.tag_pieces(pieces):
            self._numbers = _ensure_row_capacity(self._numbers, self._form_count << CLASS_BITS)
            self._entry_count = _assign_entry_ids(tokens, self._numbers, self._entry_count)
            yield tokens

    def get_entries(self) -> list[str]:
        """Return form, empty lemma and word class, between tabs, for each assigned id."""
        tokens = np.flatnonzero(self._numbers)
        tokens = tokens[np.argsort(self._numbers[tokens])]
        # Arrow's strings take a fraction of the memory of Python's.
        forms = pa.array(self._tokeniser.get_entries(), pa.string()).take(get_word_ids(tokens) - FIRST_WORD)
        classes = pa.array(get_word_classes(tokens)).cast(pa.string())
        return pc.binary_join_element_wise(forms, "", classes, "\t").to_pylist()
