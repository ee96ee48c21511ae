"""Vectors of words and phrases from a sentence encoder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.loading import MAX_TOKEN_COUNT, load_model
from compoundry.utils.arrays import Array, normalise_rows

#: Enough rows for efficient matrix products.
_BATCH_TOKEN_COUNT = 768


def _iter_batches(sequences: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield batches of indices into `sequences`. Those of one batch have the same length, so none is padded."""
    indices_by_length = defaultdict(list)
    for index, sequence in enumerate(sequences):
        indices_by_length[len(sequence)].append(index)
    for length, indices in sorted(indices_by_length.items()):
        batch_size = max(1, _BATCH_TOKEN_COUNT // length)
        for start in range(0, len(indices), batch_size):
            yield indices[start : start + batch_size]


class SentenceEncoder:
    """Encodes a text as the mean of its tokens' last hidden states, scaled to length one."""

    def __init__(self, config: PretrainedModelConfig):
        self._network, self._tokeniser, self.config = load_model(config, "AutoModel")

    def encode(self, texts: Sequence[str]) -> Array:
        """Return one float32 row for each of `texts`."""
        import torch

        distinct_texts, text_indices = np.unique(np.array(texts, object), return_inverse=True)
        sequences = self._tokeniser(
            distinct_texts.tolist(), truncation=True, max_length=MAX_TOKEN_COUNT
        ).input_ids
        vectors = np.empty((len(sequences), self._network.config.hidden_size), np.float32)
        with torch.inference_mode():
            for batch in _iter_batches(sequences):
                states = self._network(torch.tensor([sequences[index] for index in batch])).last_hidden_state
                vectors[batch] = states.mean(dim=1).numpy()
        return normalise_rows(vectors)[text_indices]
