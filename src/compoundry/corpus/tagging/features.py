"""Hash the spelling of word forms into feature keys."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_kernel

#: The columns of a form's keys. Those before `_SHAPE` identify the word.
WORD, _CASED_WORD, _SHAPE, _PREFIX, _CASED_SUFFIX, _FIRST_SUFFIX = range(6)
WORD_COLUMN_COUNT = _SHAPE
_SUFFIX_LENGTHS = (1, 2, 3, 4, 6)
FEATURE_COUNT = _FIRST_SUFFIX + len(_SUFFIX_LENGTHS)
#: Stand-in forms for SENTENCE_END and PUNCTUATION. The tokeniser never yields them as words.
MARK_FORMS = [".", ","]
_NEWLINE, _HYPHEN, _ZERO, _NINE = map(ord, "\n-09")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@compile_kernel
def _hash_span(points: Array, start: int, end: int, seed: int) -> int:
    code = np.uint64(seed + 1) * _MULTIPLIER
    for index in range(start, end):
        point = _ZERO if _ZERO <= points[index] <= _NINE else points[index]
        code = (code ^ (code >> np.uint64(29)) ^ np.uint64(point)) * _MULTIPLIER
    return np.uint32(code >> np.uint64(32))  # type: ignore[return-value]


@compile_kernel
def _hash_forms(cased: Array, lower: Array, cased_ends: Array, ends: Array, keys: Array) -> None:
    cased_start = start = 0
    for row in range(len(keys)):
        end = ends[row]
        # A hyphenated form is tagged by its last part.
        part_start, has_digit = start, False
        for index in range(start, end):
            has_digit |= _ZERO <= lower[index] <= _NINE
            if lower[index] == _HYPHEN:
                part_start = index + 1
        case = int(cased[cased_start] != lower[start]) + 2 * int(cased[cased_ends[row] - 1] != lower[end - 1])
        shape = case + 4 * has_digit + 8 * (part_start > start) + 16 * min(end - start, 5)
        keys[row, WORD] = _hash_span(lower, part_start, end, WORD)
        keys[row, _CASED_WORD] = _hash_span(lower, start, end, _CASED_WORD + FEATURE_COUNT * case)
        keys[row, _SHAPE] = _hash_span(lower, 0, 0, _SHAPE + FEATURE_COUNT * shape)
        keys[row, _PREFIX] = _hash_span(lower, start, min(start + 3, end), _PREFIX)
        seed = _CASED_SUFFIX + FEATURE_COUNT * case
        keys[row, _CASED_SUFFIX] = _hash_span(lower, max(start, end - 2), end, seed)
        for index, length in enumerate(_SUFFIX_LENGTHS):
            column = _FIRST_SUFFIX + index
            # A suffix as long as the form would repeat the word feature; the length stands for it.
            suffix_start = end - length if end - start > length else end
            keys[row, column] = _hash_span(lower, suffix_start, end, column)
        cased_start, start = cased_ends[row] + 1, end + 1


def compute_feature_keys(forms: Sequence[str]) -> Array:
    """Return `FEATURE_COUNT` uint32 keys for each form, independent of its Unicode normal form."""
    text = unicodedata.normalize("NFC", "\n".join([*forms, ""]))
    # Soft hyphens are invisible, except in a form that has no other character.
    if "\u00ad" in text:
        text = "".join((form.replace("\u00ad", "") or form) + "\n" for form in text.split("\n")[:-1])
    cased, lower = (np.frombuffer(variant.encode("utf-32-le"), np.uint32) for variant in (text, text.lower()))
    keys = np.empty((len(forms), FEATURE_COUNT), np.uint32)
    _hash_forms(cased, lower, np.flatnonzero(cased == _NEWLINE), np.flatnonzero(lower == _NEWLINE), keys)
    return keys


def find_feature_rows(feature_index: pd.Index, keys: Array) -> Array:
    """Return the position of each of `keys` in `feature_index`, or -1 where it is unknown."""
    return feature_index.get_indexer(keys.ravel()).reshape(keys.shape).astype(np.int32)
