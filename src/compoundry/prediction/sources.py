"""The features of one table of pairs, computed on demand from the corpus and from pretrained models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from compoundry.corpus.tokens import WordClass
from compoundry.neural.config import PretrainedModelConfig
from compoundry.neural.encoder import SentenceEncoder
from compoundry.neural.language_model import LanguageModel
from compoundry.prediction.corpus_features import CorpusFeatureSource, CorpusPairs
from compoundry.prediction.folds import hash_groups
from compoundry.prediction.pretrained_features import (
    compute_encoder_features,
    compute_language_model_features,
    compute_word_state_features,
)
from compoundry.utils.arrays import Array
from compoundry.utils.text import normalise_word, strip_mark

if TYPE_CHECKING:
    from compoundry.corpus.lemmas import Lemmatiser

#: A process loads each model once.
load_language_model = cache(LanguageModel)
load_encoder = cache(SentenceEncoder)


@dataclass(frozen=True)
class FeatureSpec:
    """The features that one predictor uses."""

    uses_corpus: bool
    language_model: PretrainedModelConfig | None
    encoder: PretrainedModelConfig | None
    #: What joins the constituents into the rated compound; None for the spelling in the column `compound`.
    separator: str | None

    @property
    def uses_pretrained_models(self) -> bool:
        return bool(self.language_model or self.encoder)

    @property
    def name(self) -> str:
        if not self.uses_pretrained_models:
            return "corpus"
        return "combined" if self.uses_corpus else "pretrained"


class PairFeatures:
    """Computes and caches the features of a table of pairs.

    Parameters
    ----------
    pairs : pandas.DataFrame
        The columns modifier, head and optionally compound, as they were spelt.
    language : str
        The language code.
    corpus : CorpusFeatureSource or None
        None if no predictor uses the corpus.
    keys : pandas.DataFrame, optional
        The vocabulary keys of `pairs`, if the caller has them.
    """

    def __init__(
        self,
        pairs: pd.DataFrame,
        language: str,
        corpus: CorpusFeatureSource | None,
        keys: pd.DataFrame | None = None,
    ):
        self.index = pairs.index
        self.has_compounds, self.has_corpus = "compound" in pairs, corpus is not None
        #: Whether each pair has a modifier and a head.
        self.has_words = (pairs[["modifier", "head"]] != "").to_numpy().all(axis=1)
        pairs = pairs.reindex(columns=["modifier", "head", "compound"], fill_value="")
        self._original_pairs, self._language, self._corpus = pairs, language, corpus
        if keys is None and corpus:
            keys = pd.DataFrame(
                {
                    "modifier": corpus.vocabulary.normalise_modifiers(pairs["modifier"], pairs["head"]),
                    "head": corpus.vocabulary.normalise(pairs["head"]),
                    "compound": corpus.vocabulary.normalise(pairs["compound"]),
                }
            )
        self.keys = pairs if keys is None else keys
        self._pretrained_features: dict[tuple[Any, ...], dict[str, Array]] = {}
        self._group_hashes: dict[tuple[str, bool], Array] = {}

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The pairs in folded spelling."""
        indices, words = pd.factorize(self._original_pairs.to_numpy().ravel())
        folded = np.array([normalise_word(word, self._language) for word in words], object)
        return pd.DataFrame(folded[indices].reshape(-1, 3), self.index, self._original_pairs.columns, str)

    @cached_property
    def corpus_pairs(self) -> CorpusPairs:
        """The pairs as the corpus has them."""
        assert self._corpus
        return self._corpus.look_up_pairs(self.keys["modifier"].tolist(), self.keys["head"].tolist())

    @cached_property
    def covered_pairs(self) -> CorpusPairs:
        """Those of `corpus_pairs` whose words both occur."""
        return self.corpus_pairs.take(self.corpus_pairs.is_covered)

    @cached_property
    def _corpus_features(self) -> dict[str, Array]:
        return self.covered_pairs.compute_features()

    @cached_property
    def _lemmatiser(self) -> "Lemmatiser":
        from compoundry.corpus.lemmas import get_lemmatiser  # Slow to import.

        return get_lemmatiser(self._language)

    def _get_lemmas(self, role: str, uses_dictionary: bool) -> list[str]:
        """Return the lemma of each modifier or head: the dictionary's noun, or else the corpus's key."""
        words = (self.pairs if uses_dictionary else self.keys)[role].tolist()
        if not uses_dictionary:
            return words
        lemmas = {
            word: normalise_word(self._lemmatiser.get_lemma(word, WordClass.NOUN), self._language)
            for word in set(words)
        }
        return [lemmas[word] for word in words]

    def get_group_hashes(self, held_out: str, uses_dictionary: bool) -> Array:
        """Return `hash_groups` of the lemmas. With `uses_dictionary`, they do not depend on any corpus."""
        key = held_out, uses_dictionary
        if key not in self._group_hashes:
            modifiers, heads = (self._get_lemmas(role, uses_dictionary) for role in ("modifier", "head"))
            self._group_hashes[key] = hash_groups(modifiers, heads, held_out)
        return self._group_hashes[key]

    def find_atypical_pairs(self) -> Array:
        """Return a mask of the pairs with a constituent that is not one word, or with no known noun."""
        if self._corpus:
            pairs = self.corpus_pairs
            # Words that never occur may be nouns.
            may_be_noun = pairs.words.is_noun | (pairs.words.spelling_ids < 0)
            is_word = np.array([strip_mark(key).isalpha() for key in pairs.words.keys], bool)
            indices = np.array([pairs.modifiers, pairs.heads])
            return ~(is_word[indices].all(axis=0) & may_be_noun[indices].any(axis=0))
        lemmas = [self._get_lemmas(role, uses_dictionary=True) for role in ("modifier", "head")]
        is_word = np.all([list(map(str.isalpha, words)) for words in lemmas], axis=0)
        if self._language != "en":
            return ~is_word
        return ~(is_word & np.any([list(map(self._lemmatiser.is_noun, words)) for words in lemmas], axis=0))

    def _compute_corpus_features(self, spec: FeatureSpec, is_covered: Array) -> dict[str, Array]:
        assert self._corpus
        rows = is_covered[self.corpus_pairs.is_covered]
        features = {
            name: values if rows.all() else values[rows] for name, values in self._corpus_features.items()
        }
        if spec.separator is None:
            compounds = self.keys["compound"][is_covered].tolist()
            features |= self._corpus.compute_compound_features(self.corpus_pairs.take(is_covered), compounds)
        return features

    def _get_model_features(
        self, compute_features: Callable[..., dict[str, Array]], model: Any, separator: str | None
    ) -> dict[str, Array]:
        """Return the cached result of `compute_features` for `model` and all pairs."""
        key = compute_features, model, separator
        if key not in self._pretrained_features:
            self._pretrained_features[key] = compute_features(model, _apply_spelling(self.pairs, separator))
        return self._pretrained_features[key]

    def _compute_pretrained_features(self, spec: FeatureSpec, is_covered: Array) -> dict[str, Array]:
        features: dict[str, Array] = {}
        if spec.language_model:
            model = load_language_model(spec.language_model)
            # Transparency concerns the compound as a word, plausibility the phrase, and sensibility both.
            if spec.separator is not None:
                features |= self._get_model_features(compute_language_model_features, model, None)
            if spec.separator != " ":
                features |= self._get_model_features(compute_word_state_features, model, spec.separator)
        if spec.encoder:
            features |= self._get_model_features(
                compute_encoder_features, load_encoder(spec.encoder), spec.separator
            )
        return (
            features if is_covered.all() else {name: values[is_covered] for name, values in features.items()}
        )

    def compute(self, spec: FeatureSpec, mask: Array | None = None) -> tuple[dict[str, Array], Array]:
        """Return the features of the pairs that `spec` covers, among those in `mask`, and the mask of those pairs."""
        is_covered = self.has_words.copy() if mask is None else self.has_words & mask
        if spec.separator is None:
            is_covered &= (self._original_pairs["compound"].str.strip() != "").to_numpy()
        if spec.uses_corpus:
            is_covered &= self.corpus_pairs.is_covered
        if not is_covered.any():
            return {}, is_covered
        features = self._compute_corpus_features(spec, is_covered) if spec.uses_corpus else {}
        return features | self._compute_pretrained_features(spec, is_covered), is_covered


def find_open_compounds(compounds: pd.Series) -> Array:
    """Return a mask of the `compounds` that are spelt with a space."""
    return np.array([len(compound.split()) > 1 for compound in compounds.tolist()], bool)


def _apply_spelling(pairs: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    return (
        pairs if separator is None else pairs.assign(compound=pairs["modifier"] + separator + pairs["head"])
    )
