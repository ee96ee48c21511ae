"""The columns that come from counting: frequencies, PMI and family sizes."""

import numpy as np
import pandas as pd

from compoundry.scoring.context import ScoringContext
from compoundry.scoring.stored_model import COUNTS
from compoundry.utils.arrays import Array

_ROLES = ("modifier", "head")


def compute_count_columns(context: ScoringContext) -> pd.DataFrame:
    """Compute the counts of the words and of the pairs, the PMI and the family sizes."""
    counts = count_words(context)
    counts = counts.join(_count_pairs(context))
    log_counts = np.log1p(counts)
    log_token_count = np.log(context.vocabulary.counts.sum())
    pmi = log_counts["pair_count"] - log_counts["modifier_count"] - log_counts["head_count"] + log_token_count
    return counts.assign(pmi=pmi).join(_compute_family_sizes(context))


def count_words(context: ScoringContext) -> pd.DataFrame:
    """Return the corpus count of each role's lemma. Without a stored corpus, only listed phrases have one."""
    listed = context.load_composer(context.transparency_space).listed_compounds
    listed_counts = dict(zip(listed["compound_key"].tolist(), listed["count"].tolist(), strict=True))
    word_counts = context.vocabulary.counts
    has_counts = np.isfinite(word_counts[:1]).all()
    is_counted = context.look_up(
        lambda keys: np.array([has_counts and key != "" and " " not in key for key in keys], bool)
    )
    fallbacks = context.look_up(
        lambda keys: np.array([listed_counts.get(key, np.nan) for key in keys], float)
    )
    counts = pd.DataFrame(
        {
            f"{role}_count": np.where(
                is_counted[role], np.where(ids >= 0, word_counts[ids], 0), fallbacks[role]
            )
            for role, ids in context.word_ids.items()
        }
    )
    if "compound" in context.keys and (corpus := context.stored.load_corpus(context.language)):
        is_uncounted = counts["compound_count"].isna() & (context.keys["compound"] != "")
        key_indices, phrases = pd.factorize(context.keys.loc[is_uncounted, "compound"])
        counts.loc[is_uncounted, "compound_count"] = corpus.count_occurrences(phrases.tolist())[key_indices]
    return counts


def _count_pairs(context: ScoringContext) -> pd.DataFrame:
    """Count the constituents as adjacent words, in written and in reversed order."""
    counts = np.full((2, len(context.keys)), np.nan)
    if COUNTS in context.spaces:
        statistics = context.stored.pair_statistics
        first, second, is_covered = context.order_constituents(context.look_up(statistics.space.get_rows))
        first, second = first[is_covered], second[is_covered]
        counts[:, is_covered] = statistics.adjacent.get(first, second), statistics.adjacent.get(second, first)
    corpus = context.stored.load_corpus(context.language)
    if corpus and context.language == context.stored.resolve_language(None):
        first, second, is_covered = context.order_constituents(context.word_ids)
        is_pending = is_covered & np.isnan(counts[0])
        first, second = first[is_pending], second[is_pending]
        counts[:, is_pending] = corpus.count_pairs(
            np.append(first, second), np.append(second, first)
        ).reshape(2, -1)
    return pd.DataFrame({"pair_count": counts[0], "reversed_pair_count": counts[1]})


def _compute_family_sizes(context: ScoringContext) -> pd.DataFrame:
    """Count each constituent's distinct partners: in the corpus as the GAM does, or else in the compound list."""
    stored = context.stored
    if COUNTS not in context.spaces and (training := stored.load_compound_training(context.language)):
        context.labels["family_source"] = "list"
        return _count_listed_families(context.keys, training.items)
    if corpus := stored.load_corpus(context.language):
        sizes = corpus.family_sizes
        indices = context.word_ids
    elif COUNTS in context.spaces:
        space = stored.pair_statistics.space
        pairs = stored.pair_statistics.nouns
        sizes = np.array(
            [np.bincount(rows, minlength=len(space.words)) for rows in (pairs.first, pairs.second)]
        )
        indices = context.look_up(space.get_rows)
    else:
        return pd.DataFrame()
    context.labels["family_source"] = "corpus"
    return pd.DataFrame(
        {
            f"{role}_family_size": np.where(indices[role] >= 0, role_sizes[indices[role]], np.nan)
            for role, role_sizes in zip(_ROLES, sizes, strict=True)
        }
    )


def _count_listed_families(keys: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    is_head_first: Array = (items["head_position"] == "first").to_numpy()
    modifiers = np.where(is_head_first, items["second_key"], items["first_key"])
    heads = np.where(is_head_first, items["first_key"], items["second_key"])
    pairs = pd.DataFrame({"modifier": modifiers, "head": heads}).drop_duplicates()
    pairs = pairs[(pairs != "").all(axis=1)]
    sizes = {role: keys[role].map(pairs[role].value_counts()).astype(float).fillna(0) for role in _ROLES}
    return pd.DataFrame({f"{role}_family_size": sizes[role].where(keys[role] != "") for role in _ROLES})
