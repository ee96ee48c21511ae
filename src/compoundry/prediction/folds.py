"""Folds that follow from the words alone, so that a stored predictor needs no list of its training items."""

from collections.abc import Sequence

import numpy as np

from compoundry.composition.cross_fitting import hash_pairs, hash_word
from compoundry.utils.arrays import Array

FOLD_COUNT = 10


def hash_groups(modifiers: Sequence[str], heads: Sequence[str], held_out: str) -> Array:
    """Return a hash of each modifier if `held_out` is "modifiers", and otherwise of each unordered pair.

    Items with equal hashes are held out together. The remainder modulo the number of folds is their fold.
    """
    if held_out != "modifiers":
        return hash_pairs(modifiers, heads)
    hashes = {word: hash_word(word) for word in set(modifiers)}
    return np.array([hashes[word] for word in modifiers], np.uint64)
