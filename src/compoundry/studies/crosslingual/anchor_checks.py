"""The paper's three checks on second-level vectors, and a control for each."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from compoundry.studies.crosslingual.ordering import sort_languages
from compoundry.studies.crosslingual.study import LanguageData
from compoundry.utils.arrays import Array, compute_cosine, normalise_rows

_BOOTSTRAP_DRAWS = 200
#: Reliability uses all pairs of at most this many constituents, evenly spaced by frequency.
_MAX_CONSTITUENTS = 4000
_MIN_CORRELATION_ITEMS = 3
#: A control replaces an anchor with one of about this many words that are nearest to it in frequency rank.
_FREQUENCY_BAND_SIZE = 10


def _compute_cosine_matrix(left: Array, right: Array) -> Array:
    return normalise_rows(left) @ normalise_rows(right).T


def _correlate_pairwise_cosines(left: Array, right: Array) -> float:
    """Correlate the cosines of all pairs of rows in `left` with those in `right`, without computing them.

    For unit rows, the sum of the products of the two cosine matrices is the squared norm of left' right.
    """
    units = [normalise_rows(vectors.astype(np.float64)) for vectors in (left, right)]
    is_defined = ~np.isnan(units[0][:, 0] + units[1][:, 0])
    left, right = (vectors[is_defined] for vectors in units)
    row_count = len(left)
    if row_count < _MIN_CORRELATION_ITEMS:
        return np.nan

    def compute_mean_product(one: Array, other: Array) -> float:
        # Each row's cosine with itself adds 1 to the sum.
        return (np.square(one.T @ other).sum() - row_count) / (row_count * (row_count - 1))

    constant = np.ones((row_count, 1))
    left_mean, right_mean = compute_mean_product(left, constant), compute_mean_product(right, constant)
    covariance = compute_mean_product(left, right) - left_mean * right_mean
    left_variance = compute_mean_product(left, left) - left_mean**2
    right_variance = compute_mean_product(right, right) - right_mean**2
    return float(covariance / np.sqrt(left_variance * right_variance))


def _compute_correlation(left: Array, right: Array) -> float:
    return float(pd.Series(left).corr(pd.Series(right), min_periods=_MIN_CORRELATION_ITEMS))


def _compute_anchor_cosines(language: LanguageData) -> Array:
    """Return the second-level vectors of the anchors themselves."""
    return _compute_cosine_matrix(language.basis_vectors, language.basis_vectors)


def _compute_structure_correlation(left: Array, right: Array, sample: Array) -> float:
    """Correlate two anchor cosine matrices over all pairs of distinct anchors in `sample`."""
    rows, columns = (sample[indices] for indices in np.triu_indices(len(sample), 1))
    is_distinct = rows != columns
    return float(np.corrcoef(left[rows, columns][is_distinct], right[rows, columns][is_distinct])[0, 1])


def _compute_translation_cosines(left: Array, right: Array) -> Array:
    """Return the cosine of each anchor's second-level vector in `left` with each anchor's in `right`."""
    # An anchor's cosine with itself is 1 in every language, so that dimension is masked.
    mask = 1 - np.eye(len(left))
    return _compute_cosine_matrix(left * mask, right * mask)


def _iter_language_pairs(
    languages: Mapping[str, LanguageData],
) -> Iterator[tuple[LanguageData, LanguageData]]:
    return combinations([languages[code] for code in sort_languages(languages)], 2)


def compare_anchors_between_languages(
    languages: Mapping[str, LanguageData], alpha: float, seed: int
) -> pd.DataFrame:
    """Compute anchor structure, with a bootstrap interval, and translation cosines for each language pair."""
    rows = []
    for one, other in _iter_language_pairs(languages):
        anchor_count = one.basis_size
        left, right = _compute_anchor_cosines(one), _compute_anchor_cosines(other)
        samples = np.random.default_rng(seed).integers(anchor_count, size=(_BOOTSTRAP_DRAWS, anchor_count))
        correlations = [_compute_structure_correlation(left, right, sample) for sample in samples]
        low, high = np.quantile(correlations, [alpha / 2, 1 - alpha / 2])
        first_level_cosine = np.nan
        if one.basis_vectors.shape == other.basis_vectors.shape:
            first_level_cosine = compute_cosine(one.basis_vectors, other.basis_vectors).mean()
        translation_cosines = _compute_translation_cosines(left, right)
        rows.append(
            {
                "languages": f"{one.code}-{other.code}",
                "anchors": anchor_count,
                "structure_r": _compute_structure_correlation(left, right, np.arange(anchor_count)),
                "structure_low": low,
                "structure_high": high,
                "first_level_cosine": first_level_cosine,
                "second_level_cosine": compute_cosine(left, right).mean(),
                "without_own_dimension": translation_cosines.diagonal().mean(),
                "other_anchors": translation_cosines[~np.eye(anchor_count, dtype=bool)].mean(),
            }
        )
    return pd.DataFrame(rows)


def _compute_language_reliability(language: LanguageData) -> dict[str, float]:
    space = language.space
    paper_mask = language.items["paper"].to_numpy()
    keys = pd.concat([language.items[column][paper_mask] for column in ("first_key", "second_key")])
    constituent_rows = space.get_rows(keys)
    distinct_rows = np.unique(constituent_rows)
    words = space.vectors[distinct_rows[:: len(distinct_rows) // _MAX_CONSTITUENTS + 1]]
    constituents = space.vectors[constituent_rows]
    compounds = np.tile(language.observed[paper_mask], (2, 1))

    def convert_to_second_level(vectors: Array) -> Array:
        return _compute_cosine_matrix(vectors, language.basis_vectors)

    return {
        "constituents": len(words),
        "compounds": int(paper_mask.sum()),
        "constituent_pairs_r": _correlate_pairwise_cosines(words, convert_to_second_level(words)),
        "with_compound_r": _compute_correlation(
            compute_cosine(constituents, compounds),
            compute_cosine(convert_to_second_level(constituents), convert_to_second_level(compounds)),
        ),
    }


def compute_reliability(languages: Mapping[str, LanguageData]) -> pd.DataFrame:
    """Correlate first- and second-level cosines on the paper's item set."""
    return pd.DataFrame(
        {"language": code} | _compute_language_reliability(languages[code])
        for code in sort_languages(languages)
    )


def draw_wrong_translations(rows: Array, rng: np.random.Generator) -> Array:
    """Permute the anchor `rows` within frequency bands, so that no anchor keeps its position."""
    permuted_rows = np.empty_like(rows)
    band_count = max(1, len(rows) // _FREQUENCY_BAND_SIZE)
    for band in np.array_split(np.argsort(rows), band_count):
        cycle = rng.permutation(band)
        permuted_rows[cycle] = rows[np.roll(cycle, 1)]
    return permuted_rows


def draw_random_words(rows: Array, word_count: int, rng: np.random.Generator) -> Array:
    """Draw, without replacement, a word of about the frequency rank of each of the anchor `rows`."""
    candidates = np.setdiff1d(np.arange(word_count), rows)
    if len(candidates) < len(rows):
        candidates = np.arange(word_count)
    random_rows = []
    for row in rng.permutation(rows):
        offset = rng.integers(-_FREQUENCY_BAND_SIZE // 2, _FREQUENCY_BAND_SIZE // 2)
        index = np.clip(np.searchsorted(candidates, row) + offset, 0, len(candidates) - 1)
        random_rows.append(candidates[index])
        candidates = np.delete(candidates, index)
    return np.array(random_rows)


def _compute_pair_checks(one: LanguageData, other: LanguageData) -> dict[str, float]:
    left, right = _compute_anchor_cosines(one), _compute_anchor_cosines(other)
    return {
        "structure": _compute_structure_correlation(left, right, np.arange(len(left))),
        "translation": _compute_translation_cosines(left, right).diagonal().mean(),
    }


def _compute_weaker_reliability(language: LanguageData) -> float:
    reliability = _compute_language_reliability(language)
    return float(np.minimum(reliability["constituent_pairs_r"], reliability["with_compound_r"]))


def run_checks_with_controls(languages: Mapping[str, LanguageData], rng: np.random.Generator) -> pd.DataFrame:
    """Compute each check with the anchors of `languages`, and again with anchors that should fail it.

    Returns
    -------
    pandas.DataFrame
        The columns ``check``, ``language``, ``items``, ``value`` and ``control``. The control of ``structure``
        and ``translation`` has wrong translations, and that of ``reliability`` has random words as anchors.
    """
    rows = []
    for one, other in _iter_language_pairs(languages):
        mistranslated = other.replace_anchors(draw_wrong_translations(other.anchors[: other.basis_size], rng))
        controls = _compute_pair_checks(one, mistranslated)
        for check, value in _compute_pair_checks(one, other).items():
            rows.append((check, f"{one.code}-{other.code}", one.basis_size, value, controls[check]))
    for code in sort_languages(languages):
        language = languages[code]
        random_rows = draw_random_words(
            language.anchors[: language.basis_size], len(language.space.words), rng
        )
        value = _compute_weaker_reliability(language)
        control = _compute_weaker_reliability(language.replace_anchors(random_rows))
        rows.append(("reliability", code, int(language.items["paper"].sum()), value, control))
    return pd.DataFrame(rows, columns=["check", "language", "items", "value", "control"])
