"""The random draws of the fast cbow engine: subsampling, context windows and noise words."""

import numpy as np

from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_kernel

_LCG_MULTIPLIER = 6364136223846793005
_LCG_INCREMENT = 1442695040888963407


def compute_keep_probabilities(counts: Array, sample: float) -> Array:
    """Return min(1, sqrt(t / f) + t / f) for each relative word frequency f, with t = `sample`."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum() / counts
    return np.minimum(1, np.sqrt(ratio) + ratio)


def draw_noise(noise_cdf: Array, size: int, generator: np.random.Generator) -> Array:
    """Draw `size` noise word ids by systematic sampling from `noise_cdf`, in random order.

    Each word occurs its expected number of times, rounded up or down at random.
    """
    ends = np.minimum((noise_cdf * size + generator.random()).astype(np.int64), size)
    draw_counts = np.diff(ends, prepend=0)
    return generator.permutation(np.repeat(np.arange(len(ends)), draw_counts))


@compile_kernel
def _advance_random_state(state: np.uint64) -> np.uint64:
    """Advance Knuth's linear congruential generator. Use only the upper 32 bits of the result."""
    return state * np.uint64(_LCG_MULTIPLIER) + np.uint64(_LCG_INCREMENT)


@compile_kernel
def sample_targets(
    ids: Array, keep_thresholds: Array, window: int, state: np.uint64
) -> tuple[Array, Array, Array]:
    """Subsample a block of tokens, and draw a context window for each remaining token.

    A token that is left alone in its sentence is dropped.

    Parameters
    ----------
    ids : ndarray of int32
        Word ids; -1 ends a sentence.
    keep_thresholds : ndarray of uint32
        Keep probability of each word id, scaled to 2**32 - 1. The last entry is that of -1.
    window : int
        Maximum window radius. Each radius is uniform on 1 to `window`.
    state : numpy.uint64
        Random seed.

    Returns
    -------
    words, starts, ends : ndarray of int32
        See `BatchSchedule`.
    """
    words = np.empty(len(ids) + 1, np.int32)
    kept_count = 0
    for word in ids:
        state = _advance_random_state(state)
        words[kept_count] = word
        kept_count += (state >> 32) <= keep_thresholds[word]
    words[kept_count] = -1

    starts, ends = np.empty(kept_count, np.int32), np.empty(kept_count, np.int32)
    target_count = sentence_start = 0
    for sentence_end in range(kept_count + 1):
        if words[sentence_end] >= 0:
            continue
        if sentence_end - sentence_start > 1:
            output_start, output_end = target_count, target_count + sentence_end - sentence_start
            for position in range(sentence_start, sentence_end):
                state = _advance_random_state(state)
                random_uint32 = int(np.int64(state >> 32))
                radius = 1 + (random_uint32 * window >> 32)
                words[target_count] = words[position]
                starts[target_count], ends[target_count] = (
                    max(output_start, target_count - radius),
                    min(output_end, target_count + radius + 1),
                )
                target_count += 1
        sentence_start = sentence_end + 1
    return words[:target_count], starts[:target_count], ends[:target_count]


@compile_kernel
def interleave_targets(target_count: int, group_count: int, group_size: int, padded_size: int) -> Array:
    """Return the positions 0 to `target_count` - 1 in training order, as (rounds, `group_count`, `padded_size`).

    The positions are divided into `group_size` contiguous ranges, and each group takes the next position of
    every range. So its targets are from distant sentences. Unused entries are -1.
    """
    round_count = -(-target_count // (group_count * group_size))
    range_length = round_count * group_count
    targets = np.full((range_length, padded_size), -1, np.int32)
    for step in range(range_length):
        for member in range(group_size):
            if member * range_length + step < target_count:
                targets[step, member] = member * range_length + step
    return targets.reshape(round_count, group_count, padded_size)
