"""All modifier-head pairs, with the columns that need no composed vector."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from compoundry.corpus.lemmas import get_lemmatiser
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.splitting.morphology import get_morphology
from compoundry.splitting.readings import is_vocabulary_ranked, iterate_bound_forms
from compoundry.utils.arrays import Array
from compoundry.utils.orthography import get_orthography
from compoundry.utils.text import strip_mark

#: Gives how often each of the first keys directly precedes each of the second, as a matrix.
PairCounter = Callable[[list[str], list[str]], Array]

_ROLES = ("modifier", "head")
_SEPARATORS = {"closed": "", "hyphenated": "-", "open": " "}


class Candidates:
    """The pairs of two different nouns, in random order. A candidate's id is its index in that order.

    Parameters
    ----------
    modifiers, heads : list of str
        Distinct vocabulary keys.
    vocabulary : Vocabulary
    count_pairs : callable or None
        None if the run has no counts of adjacent words for the language.
    spelling : {"closed", "hyphenated", "open"} or None
        By default closed if the language has linking elements, and otherwise open.
    seed : int
    """

    def __init__(
        self,
        modifiers: list[str],
        heads: list[str],
        vocabulary: Vocabulary,
        count_pairs: PairCounter | None,
        spelling: str | None,
        seed: int,
    ):
        self._vocabulary, self._count_pairs = vocabulary, count_pairs
        self._language = vocabulary.language or vocabulary.dictionary
        self._orthography = get_orthography(self._language)
        self._spelling = spelling or ("closed" if self._orthography.linking_elements else "open")
        self._is_head_first = get_morphology(self._language).is_head_initial
        self._keys = {"modifier": modifiers, "head": heads}
        self.nouns = list(dict.fromkeys(modifiers + heads))
        self._noun_indices = {noun: index for index, noun in enumerate(self.nouns)}
        grid = np.meshgrid(*([self._noun_indices[key] for key in keys] for keys in (modifiers, heads)))
        pairs = np.column_stack([indices.ravel() for indices in grid])
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        #: The indices in `nouns` of each candidate's modifier and head.
        self.constituents = pairs[np.random.default_rng(seed).permutation(len(pairs))]

    def __len__(self) -> int:
        return len(self.constituents)

    @cached_property
    def column_names(self) -> list[str]:
        """The columns that `compute_columns` offers."""
        has_counts = np.isfinite(self._vocabulary.counts[:1]).all()
        suffixes = [
            "length",
            *(["log_rank"] if is_vocabulary_ranked(self._vocabulary) else []),
            *(["count", "log_count"] if has_counts else []),
        ]
        return ["length", "attestations", *(f"{role}_{suffix}" for suffix in suffixes for role in _ROLES)]

    def compute_columns(self, names: list[str], ids: Array) -> pd.DataFrame:
        """Return the columns `names` for the candidates `ids`."""
        constituents = self.constituents[ids]
        return pd.DataFrame({name: self._compute_column(name, constituents) for name in names}, index=ids)

    def get_pairs(self, ids: Array) -> pd.DataFrame:
        """Return the candidates `ids` as a table that `Run.score` reads."""
        spellings = np.array([self._capitalise(noun) for noun in self.nouns], object)
        pairs = pd.DataFrame(spellings[self.constituents[ids]], index=ids, columns=_ROLES)
        return pairs.assign(head_position="first") if self._is_head_first else pairs

    def format_stimuli(self, ids: Array) -> list[str]:
        """Return the written form of each of the candidates `ids`."""
        separator, words = _SEPARATORS[self._spelling], []
        for first, second in self._get_written_order(self.constituents[ids]).tolist():
            second_text = self._capitalise(self.nouns[second]) if separator else self.nouns[second]
            words.append(self._capitalise(self._first_spellings[first]) + separator + second_text)
        return words

    def _capitalise(self, word: str) -> str:
        return word.capitalize() if self._orthography.capitalises_nouns else word

    def _get_written_order(self, constituents: Array) -> Array:
        return constituents[:, ::-1] if self._is_head_first else constituents

    def _compute_column(self, name: str, constituents: Array) -> Array:
        if name == "attestations":
            return self._count_attestations(constituents)
        lengths = np.array([len(noun) for noun in self.nouns])
        if name == "length":
            first, second = self._get_written_order(constituents).T
            return np.array([len(text) for text in self._first_spellings])[first] + lengths[second]
        role, _, quantity = name.partition("_")
        counts = self._vocabulary.count(self.nouns)
        values = {
            "length": lengths,
            "count": counts,
            "log_count": np.log10(np.maximum(counts, 1)),
            "log_rank": np.log10(self._vocabulary.find(self.nouns) + 1),
        }
        return values[quantity][constituents[:, _ROLES.index(role)]]

    @cached_property
    def _inflected_forms(self) -> dict[str, set[int]]:
        """Each spelling of a noun as a free word, with the indices of the nouns that it stands for."""
        forms = defaultdict(set, {noun: {index} for noun, index in self._noun_indices.items()})
        for form, key in zip(
            *(self._vocabulary.forms[name].to_pylist() for name in ("form", "word")), strict=True
        ):
            if key in self._noun_indices:
                forms[form].add(self._noun_indices[key])
        return dict(forms)

    @cached_property
    def _attested_words(self) -> list[tuple[int, int, str, int]]:
        """First noun, second noun, spelling of the first, and count of each word that joins two nouns."""
        first_forms = defaultdict(set, {form: set(nouns) for form, nouns in self._inflected_forms.items()})
        for index, noun in enumerate(self.nouns):
            for form in iterate_bound_forms(noun, self._language):
                first_forms[form].add(index)
        # Most words are ruled out by their first or last letters, which is faster than trying each boundary.
        prefix_length, suffix_length = (
            max(1, min(map(len, forms))) for forms in (first_forms, self._inflected_forms)
        )
        prefixes = {form[:prefix_length] for form in first_forms}
        suffixes = {form[-suffix_length:] for form in self._inflected_forms}
        return [
            (first, second, word[:boundary], count)
            for word, count in self._iterate_known_words()
            if word[:prefix_length] in prefixes and word[-suffix_length:] in suffixes
            for boundary in range(1, len(word))
            if word[:boundary] in first_forms
            for second in self._inflected_forms.get(word[boundary:].removeprefix("-"), ())
            for first in first_forms[word[:boundary]]
        ]

    def _iterate_known_words(self) -> Iterator[tuple[str, int]]:
        """Yield the words of the vocabulary and of the dictionary. One without a count counts once."""
        words = [strip_mark(key) for key in self._vocabulary.words["word"].to_pylist()]
        yield from zip(words, np.nan_to_num(self._vocabulary.counts, nan=1).astype(int).tolist(), strict=True)
        headwords = {word.lower() for word in get_lemmatiser(self._vocabulary.dictionary).headwords}
        yield from ((word, 1) for word in sorted(headwords.difference(words)))

    @cached_property
    def _first_spellings(self) -> list[str]:
        """The spelling of each noun as a first constituent: the one that most known words have."""
        if not self._orthography.linking_elements:
            return self.nouns
        votes: dict[int, Counter[str]] = defaultdict(Counter)
        for first, _, text, _ in self._attested_words:
            votes[first][text] += 1
        return [
            votes[index].most_common(1)[0][0] if index in votes else noun
            for index, noun in enumerate(self.nouns)
        ]

    def _count_attestations(self, constituents: Array) -> Array:
        """Count each candidate's occurrences in both orders, as one word or as two."""
        counts: Counter[tuple[int, int]] = Counter()
        for first, second, _, count in self._attested_words:
            counts[first, second] += count
            counts[second, first] += count
        modifiers, heads = self._keys["modifier"], self._keys["head"]
        # Noun index -> row and column of the matrix of modifiers by heads, or -1.
        rows, columns = (pd.Index(keys).get_indexer(self.nouns) for keys in (modifiers, heads))
        matrix = np.zeros((len(modifiers), len(heads)), np.int64)
        for (modifier, head), count in counts.items():
            if rows[modifier] >= 0 and columns[head] >= 0:
                matrix[rows[modifier], columns[head]] = count
        if self._count_pairs:
            matrix += (self._count_pairs(modifiers, heads) + self._count_pairs(heads, modifiers).T).astype(
                int
            )
        return matrix[rows[constituents[:, 0]], columns[constituents[:, 1]]]
