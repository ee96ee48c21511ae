"""Features of word pairs from pretrained models. Pairs have the columns modifier, head and compound."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from compoundry.neural.encoder import SentenceEncoder
from compoundry.neural.language_model import LanguageModel
from compoundry.utils.arrays import Array, compute_cosine

_SENTENCE_PROMPT = "The"
#: The examples are model-labelled, and are in none of the reference rating sets.
_JUDGEMENT_PROMPT = """Does the noun phrase make sense?
- coffee mug: yes
- idea spoon: no
- walrus tusk: yes
- pillow volcano: no
-"""
#: The layers whose states are features, as shares of the model's depth.
_LAYER_DEPTHS = (0.5, 0.75)
_WORD_LAYER_DEPTH = 0.5


def compute_language_model_features(model: LanguageModel, pairs: pd.DataFrame) -> dict[str, Array]:
    """Compute the features of each phrase: log-probabilities and states, in a sentence and in a judgement task."""
    phrases = [
        (f" {modifier}", f" {head}") for modifier, head in zip(pairs["modifier"], pairs["head"], strict=True)
    ]
    sentences = model.read_continuations(
        _SENTENCE_PROMPT, [(*phrase, " is") for phrase in phrases], _LAYER_DEPTHS
    )
    judgements = model.read_continuations(
        _JUDGEMENT_PROMPT, [(*phrase, ":", " yes") for phrase in phrases], _LAYER_DEPTHS
    )
    # The baseline for the head's probability after the modifier.
    heads = model.read_continuations(_SENTENCE_PROMPT, [(head,) for _, head in phrases])
    scalars = [
        sentences.log_probabilities,
        judgements.log_probabilities,
        heads.log_probabilities,
        sentences.token_counts[:, :2],
    ]
    return {
        "language_model_scalars": np.hstack(scalars),
        "language_model_sentence_vectors": sentences.states,
        "language_model_judgement_vectors": judgements.states,
    }


def _compute_vector_features(
    prefix: str, encode: Callable[[list[str]], Array], pairs: pd.DataFrame
) -> dict[str, Array]:
    """Compute the vectors of the constituents and of the compound, their products and their cosines."""
    texts = [*pairs["modifier"], *pairs["head"], *pairs["compound"]]
    modifiers, heads, compounds = np.split(encode(texts), 3)
    cosines = [compute_cosine(compounds, other) for other in (modifiers, heads, modifiers + heads)]
    return {
        f"{prefix}_scalars": np.column_stack([*cosines, compute_cosine(modifiers, heads)]),
        f"{prefix}_modifier_vectors": modifiers,
        f"{prefix}_head_vectors": heads,
        f"{prefix}_compound_vectors": compounds,
        f"{prefix}_products": np.hstack([compounds * modifiers, compounds * heads]),
    }


def compute_word_state_features(model: LanguageModel, pairs: pd.DataFrame) -> dict[str, Array]:
    """Compute features from the model's states for the compound and for each constituent alone."""

    def encode_words(words: list[str]) -> Array:
        return model.encode(_SENTENCE_PROMPT, [f" {word}" for word in words], _WORD_LAYER_DEPTH)

    return _compute_vector_features("word_state", encode_words, pairs)


def compute_encoder_features(encoder: SentenceEncoder, pairs: pd.DataFrame) -> dict[str, Array]:
    """Compute features from the encoder's vectors of the compound and of each constituent."""
    return _compute_vector_features("encoder", encoder.encode, pairs)
