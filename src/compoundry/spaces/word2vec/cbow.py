"""The fast cbow engine: gensim's model and sampling, with a cache-efficient memory layout.

By default each thread updates one slice of the dimensions, and threads exchange only partial dot products. The
settings fix the slices, so the vectors do not depend on the thread count. With several `workers`, each thread
instead trains on its own part of the text without locks, as in gensim.
"""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from compoundry.spaces.kernels.simd import allocate_aligned_zeros, view_as_rows
from compoundry.spaces.word2vec.cbow_kernels import BatchSchedule, ModelBuffers, train_batch
from compoundry.spaces.word2vec.cbow_tiles import TILE_HEIGHT
from compoundry.spaces.word2vec.config import ResolvedWord2VecConfig
from compoundry.spaces.word2vec.sampling import (
    compute_keep_probabilities,
    draw_noise,
    interleave_targets,
    sample_targets,
)
from compoundry.spaces.word2vec.trainer import Trainer, TrainingBatch
from compoundry.utils.arrays import Array

NOISE_EXPONENT = 0.75
MAX_ROUND_SIZE = 60
#: This many targets share their noise words.
MAX_GROUP_SIZE = 10
#: With smaller rounds, synchronisation takes longer than the computation, so one thread is used.
MIN_PARALLEL_ROUND_SIZE = 16
#: A longer backoff suits a loaded machine, a shorter one an idle machine.
BACKOFF_SECONDS = 0.001
#: Upper bound on the learning rate times the expected number of updates to one row within a round.
MAX_STALE_STEP = 0.4
_UINT32_MAX = 2**32 - 1
#: Counters lie this many int64 values apart, to avoid false sharing of cache lines.
_COUNTER_STRIDE = 16
#: Unused groups separate the slices' buffers. Otherwise the processor's prefetcher takes lines that another thread
#: is writing, and two threads gain only 1.3 times.
_SPARE_GROUP_COUNT = 8
#: Weights are initialised in this many chunks, to limit temporary memory.
_INITIALISATION_CHUNK_COUNT = 16


def compute_round_size(target_shares: Array, noise_shares: Array, settings: ResolvedWord2VecConfig) -> int:
    """Return the number of targets per round, between 1 and `MAX_ROUND_SIZE`.

    All updates in a round use the same stale weights, and overshoot if one row receives many of them. That
    happens with a small vocabulary, without subsampling, or at a high learning rate.

    Parameters
    ----------
    target_shares, noise_shares : ndarray of shape (words,)
        Each word's fraction of the targets and of the noise words.
    settings : ResolvedWord2VecConfig
        Provides `negative`, `window` and `learning_rate`.
    """
    output_update_frequency = (target_shares + settings.negative * noise_shares).max()
    input_update_frequency = (settings.window + 1) * target_shares.max()
    step_per_target = settings.learning_rate * max(output_update_frequency, input_update_frequency)
    return int(np.clip(MAX_STALE_STEP / step_per_target, 1, MAX_ROUND_SIZE))


def _pad_to_tiles(count: int) -> int:
    return math.ceil(count / TILE_HEIGHT) * TILE_HEIGHT


class CbowTrainer(Trainer):
    """Trainer of the fast engine. Each array of `weights` has the shape (slices, words, padded width)."""

    def __init__(self, counts: Array, settings: ResolvedWord2VecConfig, seed: int, threads: int):
        super().__init__(counts, settings, seed, threads)
        keep_probabilities = compute_keep_probabilities(self.counts, settings.sample)
        # The last entry is that of the id -1: every sentence end is kept.
        self._keep_thresholds = np.round(np.append(keep_probabilities, 1) * _UINT32_MAX).astype(np.uint32)
        kept_counts, noise_weights = keep_probabilities * self.counts, self.counts**NOISE_EXPONENT
        self._noise_cdf = np.cumsum(noise_weights)
        self._noise_cdf /= self._noise_cdf[-1]
        round_size = compute_round_size(
            kept_counts / kept_counts.sum(), noise_weights / noise_weights.sum(), settings
        )
        if round_size < MIN_PARALLEL_ROUND_SIZE:
            self.threads = 1

        self._slice_widths = [
            len(weight_slice) for weight_slice in np.array_split(range(settings.dimensions), settings.slices)
        ]
        shape = (settings.slices, len(counts), self._slice_widths[0])
        self.weights = {"input": allocate_aligned_zeros(*shape), "output": allocate_aligned_zeros(*shape)}
        self._initialise_input_weights()
        self._group_size = min(round_size, MAX_GROUP_SIZE)
        # Lock-free workers do not see each other's current rounds, so they share the limit on stale updates.
        self._group_count = max(1, round_size // (self._group_size * settings.workers))

    def _allocate_buffers(self) -> ModelBuffers:
        slice_count, _, width = self.weights["input"].shape
        member_count = _pad_to_tiles(self._group_size)
        shape = (slice_count, self._group_count + _SPARE_GROUP_COUNT, member_count)
        score_shape = (*shape, _pad_to_tiles(self.settings.negative) + 1)
        return ModelBuffers(
            inputs=view_as_rows(self.weights["input"]),
            outputs=view_as_rows(self.weights["output"]),
            hidden=view_as_rows(allocate_aligned_zeros(*shape, width)),
            errors=view_as_rows(allocate_aligned_zeros(*shape, width)),
            scores=np.zeros((2, *score_shape), np.float32),
            gradients=np.zeros(score_shape, np.float32),
            members=np.arange(member_count, dtype=np.int32),
        )

    def _initialise_input_weights(self) -> None:
        """Draw input weights uniformly from +-1 / dimensions. The padding is zero and never changes."""
        generator = np.random.default_rng(self.seed)
        for weight_slice, width in zip(self.weights["input"], self._slice_widths, strict=True):
            for rows in np.array_split(weight_slice, _INITIALISATION_CHUNK_COUNT):
                uniform = generator.random((len(rows), width), np.float32)
                rows[:, :width] = (2 * uniform - 1) / self.settings.dimensions

    def _build_schedule(self, batch: TrainingBatch) -> BatchSchedule:
        ids, rates, generator = batch
        seed = generator.integers(2**64, dtype=np.uint64)
        words, starts, ends = sample_targets(ids, self._keep_thresholds, self.settings.window, seed)
        targets = interleave_targets(
            len(words), self._group_count, self._group_size, _pad_to_tiles(self._group_size)
        )
        shape = (*targets.shape[:2], _pad_to_tiles(self.settings.negative))
        noise = draw_noise(self._noise_cdf, math.prod(shape), generator).astype(np.int32).reshape(shape)
        counters = np.zeros((self.settings.slices + 1, _COUNTER_STRIDE), np.int64)
        return BatchSchedule(
            words,
            starts,
            ends,
            targets,
            words.take(targets),
            noise,
            self.settings.negative,
            rates,
            counters[:-1],
            counters[-1],
        )

    def _run_schedule(self, model: ModelBuffers, schedule: BatchSchedule, thread_index: int) -> None:
        preferred_slice = thread_index * self.settings.slices // self.threads
        while not train_batch(model, schedule, preferred_slice):
            # A thread was descheduled while it held a slice. Sleep instead of spinning.
            time.sleep(BACKOFF_SECONDS)

    def _train_lock_free(self, batch: TrainingBatch) -> None:
        self._run_schedule(self._allocate_buffers(), self._build_schedule(batch), 0)

    def _create_tasks(self, batch: TrainingBatch) -> list[Callable[[], None]]:
        """Return one task for each thread. Together they train on `batch`."""
        if self.settings.workers > 1:
            parts = zip(
                np.array_split(batch.ids, self.threads), batch.generator.spawn(self.threads), strict=True
            )
            return [
                partial(self._train_lock_free, TrainingBatch(ids, batch.rates, generator))
                for ids, generator in parts
            ]
        model, schedule = self._allocate_buffers(), self._build_schedule(batch)
        return [
            partial(self._run_schedule, model, schedule, thread_index) for thread_index in range(self.threads)
        ]

    def _train_batches(self, batches: Iterator[TrainingBatch]) -> None:
        task_lists = map(self._create_tasks, batches)
        with ThreadPoolExecutor(self.threads) as pool:
            tasks = next(task_lists, None)
            while tasks is not None:
                # Threads that share slices do the reading thread's part meanwhile. Lock-free threads cannot.
                deferred_count = int(self.settings.workers == 1)
                deferred, futures = tasks[:deferred_count], list(map(pool.submit, tasks[deferred_count:]))
                tasks = next(task_lists, None)
                for task in deferred:
                    task()
                for future in futures:
                    future.result()

    @property
    def vectors(self) -> Array:
        slices = zip(self.weights["input"], self._slice_widths, strict=True)
        return np.hstack([weight_slice[:, :width] for weight_slice, width in slices])
