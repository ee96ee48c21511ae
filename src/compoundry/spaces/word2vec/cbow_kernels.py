"""Compiled kernels of the fast cbow engine.

For a target word with context C, and each word w among the target (y = 1) and its noise words (y = 0):

    h = mean(input[c] for c in C)          g[w] = rate * (y - sigmoid(h . output[w]))
    output[w] += g[w] * h                  input[c] += sum(g[w] * output[w])  for c in C

There are two differences from gensim. A group of targets from distant sentences shares its noise words, which
turns most of the arithmetic into small matrix products. A round (several groups) is scored before any of its
updates is applied, so that threads synchronise only once per round.
"""

from typing import NamedTuple

import numpy as np

from compoundry.spaces.kernels.atomic import compare_and_increment, increment, load_acquire
from compoundry.spaces.kernels.simd import (
    add,
    get_line_count,
    load,
    load_line,
    multiply_add,
    prefetch_line,
    scale,
    store,
    store_line,
)
from compoundry.spaces.word2vec.cbow_tiles import (
    TILE_HEIGHT,
    add_row,
    compute_dots,
    compute_weighted_sums,
    get_tile_indices,
)
from compoundry.utils.arrays import Array
from compoundry.utils.numba_cache import compile_inner_kernel

#: Polls of the progress counter (about 0.1 ms in total) before a waiting thread returns to sleep.
MAX_SPIN_COUNT = 50_000
MAX_ABSOLUTE_SCORE = 8


class ModelBuffers(NamedTuple):
    """Weights and per-round work buffers. Arrays of "rows" come from `view_as_rows`.

    The group size and the noise count are padded to multiples of `TILE_HEIGHT`, and there are spare groups. On the
    last axis of `scores` and `gradients`, the target word follows the noise words.
    """

    inputs: Array  # (slices, words) rows
    outputs: Array  # (slices, words) rows
    hidden: Array  # (slices, groups, group size) rows: h
    errors: Array  # (slices, groups, group size) rows: the update of the context's input rows
    scores: Array  # (2, slices, groups, group size, noise + 1): partial sums of h . output, by round parity
    gradients: Array  # (slices, groups, group size, noise + 1): g, of which each slice computes its own copy
    members: Array  # (group size,): 0, 1, 2, ...


class BatchSchedule(NamedTuple):
    """The random draws for one training batch, and the progress counters that its threads share."""

    words: Array  # Word ids. The context of position t is words[starts[t] : ends[t]], excluding t.
    starts: Array
    ends: Array
    targets: Array  # (rounds, groups, group size): positions in `words`, or -1 for padding
    target_words: Array  # The word ids of `targets`.
    noise: Array  # (rounds, groups, noise): word ids, of which the first `negative` are not padding
    negative: int
    rates: tuple[float, float]  # Learning rates at the first and the last round.
    claimed_phases: Array  # One atomic counter per slice.
    finished_phases: Array  # One atomic counter, summed over all slices.


@compile_inner_kernel
def compute_sigmoid(score: np.float32) -> np.float32:
    """Approximate the sigmoid to within 0.0004, in a form that vectorises.

    The formula is 1 / (1 + exp(-score / 16)^16), with a cubic Taylor polynomial for exp.
    """
    one, limit = np.float32(1), np.float32(MAX_ABSOLUTE_SCORE)
    x = min(max(score, -limit), limit) * np.float32(-1 / 16)
    power = one + x * (one + x * (np.float32(1 / 2) + x * np.float32(1 / 6)))
    for _ in range(4):
        power *= power
    return np.divide(one, one + power)


@compile_inner_kernel
def _average_contexts(
    model: ModelBuffers, schedule: BatchSchedule, slice_index: int, round_index: int, member: int
) -> None:
    """Compute one slice of h for one member of each group. These targets are adjacent in the text."""
    inputs, hidden = model.inputs[slice_index], model.hidden[slice_index]
    words, targets = schedule.words, schedule.targets[round_index]
    for group in range(len(targets)):
        target = targets[group, member]
        if target < 0:
            continue
        start, end = schedule.starts[target], schedule.ends[target]
        # Adding the comparison to a position skips the target without a branch.
        total = load(inputs, words[start + (start == target)])
        for position in range(start + 1, end - 1):
            total = add(total, load(inputs, words[position + (position >= target)]))
        store(hidden[group], member, scale(np.float32(1) / np.float32(end - start - 1), total))


@compile_inner_kernel
def _compute_scores(model: ModelBuffers, schedule: BatchSchedule, slice_index: int, round_index: int) -> None:
    """Compute one slice's partial dot products for one round."""
    outputs, next_round = model.outputs[slice_index], min(round_index + 1, len(schedule.targets) - 1)
    for group in range(schedule.targets.shape[1]):
        hidden, scores = model.hidden[slice_index, group], model.scores[round_index % 2, slice_index, group]
        words, noise = schedule.target_words[round_index, group], schedule.noise[round_index, group]
        next_words = schedule.target_words[next_round, group]
        for first in range(0, len(noise), TILE_HEIGHT):
            noise_words = get_tile_indices(noise, first)
            for member in range(len(words)):
                # Repeating the target's dot product in each tile costs less than waiting for its row alone.
                dots = compute_dots(
                    hidden, member, outputs, noise_words + (words[member],), next_words[member]
                )
                for i in range(TILE_HEIGHT):
                    scores[member, first + i] = dots[i]
                scores[member, len(noise)] = dots[TILE_HEIGHT]


@compile_inner_kernel
def _compute_gradients(
    model: ModelBuffers, schedule: BatchSchedule, slice_index: int, round_index: int
) -> None:
    """Compute g for one round from the partial dot products of all slices."""
    targets, words = schedule.targets[round_index], schedule.target_words[round_index]
    gradients, scores = model.gradients[slice_index][: len(targets)], model.scores[round_index % 2]
    first_rate, last_rate = schedule.rates
    rate = np.float32(first_rate + (last_rate - first_rate) * round_index / len(schedule.targets))
    values = gradients.flat
    for index in range(gradients.size):
        values[index] = 0
    for other_slice in range(len(scores)):
        partial_sums = scores[other_slice].flat
        for index in range(gradients.size):
            values[index] += partial_sums[index]
    for index in range(gradients.size):
        values[index] = -rate * compute_sigmoid(values[index])
    for group in range(len(targets)):
        noise = schedule.noise[round_index, group]
        for member in range(targets.shape[1]):
            own_gradients = gradients[group, member]
            own_gradients[-1] += rate
            for k in range(len(noise)):
                if k >= schedule.negative or noise[k] == words[group, member]:
                    own_gradients[k] = 0
            if targets[group, member] < 0:
                for k in range(len(own_gradients)):
                    own_gradients[k] = 0


@compile_inner_kernel
def _update_outputs(model: ModelBuffers, schedule: BatchSchedule, slice_index: int, round_index: int) -> None:
    """Compute one slice of the errors of one round, and update the output rows."""
    inputs, outputs = model.inputs[slice_index], model.outputs[slice_index]
    last_round = len(schedule.targets) - 1
    next_noise = schedule.noise[min(round_index + 1, last_round)]
    # The next round's context windows reach the targets of the round after it.
    next_contexts = schedule.target_words[min(round_index + 2, last_round)]
    for group in range(schedule.targets.shape[1]):
        hidden, errors = model.hidden[slice_index, group], model.errors[slice_index, group]
        gradients, noise = model.gradients[slice_index, group], schedule.noise[round_index, group]
        for first in range(0, len(hidden), TILE_HEIGHT):
            weights = gradients[first:]
            words = get_tile_indices(schedule.target_words[round_index, group], first)
            next_words = get_tile_indices(next_contexts[group], first)
            for line in range(get_line_count(outputs)):
                for i, total in enumerate(compute_weighted_sums(weights, outputs, noise, line)):
                    prefetch_line(inputs, next_words[i], line)
                    gradient, row = weights[i, len(noise)], load_line(outputs, words[i], line)
                    store_line(errors, first + i, line, multiply_add(gradient, row, total))
                    store_line(
                        outputs,
                        words[i],
                        line,
                        multiply_add(gradient, load_line(hidden, first + i, line), row),
                    )
        for first in range(0, len(noise), TILE_HEIGHT):
            transposed_weights = gradients.T[first:]
            words, next_words = get_tile_indices(noise, first), get_tile_indices(next_noise[group], first)
            for line in range(get_line_count(outputs)):
                for i, total in enumerate(
                    compute_weighted_sums(transposed_weights, hidden, model.members, line)
                ):
                    prefetch_line(outputs, next_words[i], line)
                    store_line(outputs, words[i], line, add(load_line(outputs, words[i], line), total))


@compile_inner_kernel
def _update_inputs(
    model: ModelBuffers, schedule: BatchSchedule, slice_index: int, round_index: int, member: int
) -> None:
    """Add one slice of the errors to the input rows of the contexts, for one member of each group."""
    inputs, errors = model.inputs[slice_index], model.errors[slice_index]
    words, targets = schedule.words, schedule.targets[round_index]
    for group in range(len(targets)):
        target = targets[group, member]
        if target < 0:
            continue
        for position in range(schedule.starts[target], schedule.ends[target] - 1):
            add_row(inputs, words[position + (position >= target)], errors[group], member)


@compile_inner_kernel
def train_batch(model: ModelBuffers, schedule: BatchSchedule, preferred_slice: int) -> bool:
    """Claim and run phases of `schedule`. Several threads may call this concurrently.

    Phase n of a slice applies round n - 1 and scores round n. It may start once all slices have finished
    phase n - 1. A thread tries `preferred_slice` first and then every unclaimed slice, so any number of
    threads completes the batch.

    Returns
    -------
    bool
        True if the batch is complete; False after `MAX_SPIN_COUNT` polls without progress.
    """
    slice_count, round_count = len(schedule.claimed_phases), len(schedule.targets)
    attempted_phase, spin_count = -1, 0
    while spin_count < MAX_SPIN_COUNT:
        phase = load_acquire(schedule.finished_phases) // slice_count
        if phase > round_count:
            return True
        if phase == attempted_phase:
            spin_count += 1
            continue
        attempted_phase, spin_count = phase, 0
        for candidate in range(preferred_slice, preferred_slice + slice_count):
            slice_index = candidate % slice_count
            if compare_and_increment(schedule.claimed_phases[slice_index], phase):
                if phase:
                    _compute_gradients(model, schedule, slice_index, phase - 1)
                    _update_outputs(model, schedule, slice_index, phase - 1)
                # A member's contexts overlap in successive rounds, so their rows are still in the cache.
                for member in model.members:
                    if phase:
                        _update_inputs(model, schedule, slice_index, phase - 1, member)
                    if phase < round_count:
                        _average_contexts(model, schedule, slice_index, phase, member)
                if phase < round_count:
                    _compute_scores(model, schedule, slice_index, phase)
                increment(schedule.finished_phases)
                preferred_slice = slice_index  # Its rows are now in this core's cache.
    return False
