"""The base class of the engines for word2vec with negative sampling."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from compoundry.errors import InputError
from compoundry.spaces.word2vec.config import ResolvedWord2VecConfig
from compoundry.utils.arrays import Array

FINAL_RATE_FRACTION = 0.004  # Final learning rate / initial learning rate, as in gensim's defaults.


class TrainingBatch(NamedTuple):
    """A block of word ids, the learning rates at its start and end, and its random generator."""

    ids: Array
    rates: tuple[float, float]
    generator: np.random.Generator


class Trainer(ABC):
    """Base class of the word2vec engines.

    Attributes
    ----------
    weights : dict of str to ndarray
        The complete training state. To resume after an epoch, copy saved arrays into these in place.
    """

    weights: dict[str, Array]

    def __init__(self, counts: Array, settings: ResolvedWord2VecConfig, seed: int, threads: int):
        self.counts = np.asarray(counts, np.int64)
        self.settings = settings
        self.seed = seed
        self.threads = min(threads, settings.max_thread_count)

    def run_epoch(self, epoch: int, blocks: Iterable[Array]) -> None:
        """Train on the corpus once.

        Parameters
        ----------
        epoch : int
            Zero-based epoch index, which determines the learning rate and the random draws.
        blocks : iterable of ndarray of int32
            Word ids. A sentence ends at -1 and at the end of its block.

        Raises
        ------
        InputError
            If the weights diverge.
        """
        if not 0 <= epoch < self.settings.epochs:
            raise ValueError(f"epoch must be between 0 and {self.settings.epochs - 1}, got {epoch}")
        self._train_batches(self._iter_batches(epoch, blocks))
        # A float64 sum of float32 values is finite if and only if every value is finite.
        if not all(np.isfinite(array.sum(dtype=np.float64)) for array in self.weights.values()):
            raise InputError(
                "word2vec diverged (non-finite weights); "
                f"lower learning_rate from {self.settings.learning_rate}"
            )

    def _iter_batches(self, epoch: int, blocks: Iterable[Array]) -> Iterator[TrainingBatch]:
        token_count = int(self.counts.sum())

        def compute_rate(processed_count: int) -> float:
            progress = (epoch + min(processed_count / token_count, 1)) / self.settings.epochs
            return self.settings.learning_rate * (1 - progress * (1 - FINAL_RATE_FRACTION))

        processed_count = 0
        for block_index, ids in enumerate(blocks):
            block_token_count = int(np.count_nonzero(ids >= 0))
            if not block_token_count:
                continue
            if ids.max() >= len(self.counts):
                raise ValueError(f"word id {ids.max()} is out of range for {len(self.counts)} words")
            generator = np.random.default_rng([self.seed, epoch, block_index])
            rates = compute_rate(processed_count), compute_rate(processed_count + block_token_count)
            yield TrainingBatch(ids, rates, generator)
            processed_count += block_token_count

    @abstractmethod
    def _train_batches(self, batches: Iterator[TrainingBatch]) -> None: ...

    @property
    @abstractmethod
    def vectors(self) -> Array:
        """The float32 word vectors, of shape (words, dimensions)."""
