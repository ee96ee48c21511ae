"""The groups of columns that scoring adds. A new group is one function and one entry in `COLUMN_GROUPS`."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from compoundry.composition.examples import HALF_RELIABILITY_COUNT
from compoundry.composition.measures import (
    AS_CONSTITUENT_MEASURES,
    MEASURES,
    TRANSPARENCY_MEASURES,
    compute_measures,
)
from compoundry.scoring.composer import Composer
from compoundry.scoring.context import Composition, RowNotes, ScoringContext
from compoundry.scoring.counts import compute_count_columns
from compoundry.scoring.ratings import (
    add_corpus_rating_columns,
    add_pretrained_rating_columns,
    compute_plausibility_columns,
)
from compoundry.utils.arrays import Array

#: Returns columns for any subset of the rows of `context.keys`, and adds notes to the rows that it leaves empty.
ColumnGroup = Callable[[ScoringContext], pd.DataFrame]

NEIGHBOUR_COLUMNS = ("neighbourhood_density", "neighbours")
_SHOWN_NEIGHBOUR_COUNT = 5


def compute_measure_columns(context: ScoringContext) -> pd.DataFrame:
    """Compute `MEASURES` and the nearest words. By default, a larger space takes the pairs that the first lacks."""
    composition = context.compose(context.space)
    composer = composition.composer
    table = _measure_composition(composition, context.needs_neighbours)
    models = np.full(len(context.keys), composer.model_label, object)
    spaces = np.full(len(context.keys), composer.label, object)
    uncovered = context.keys.index.difference(composition.rows.index)
    if context.is_default_space and len(uncovered) and context.transparency_space != context.space:
        fallback = context.compose_rows(context.transparency_space, uncovered)
        index = fallback.rows.index
        table = pd.concat([table, _measure_composition(fallback, context.needs_neighbours)])
        models[index] = fallback.composer.model_label
        spaces[index] = fallback.composer.label
        note = f"measured in the {fallback.composer.label} space, so not comparable with rows of {composer.label}"
        context.notes.add(index, note)
    context.labels |= {"model": pd.array(models, str), "space": pd.array(spaces, str)}
    return table


def _measure_composition(composition: Composition, needs_neighbours: bool) -> pd.DataFrame:
    if not needs_neighbours:
        measures = {name: measure for name, measure in MEASURES.items() if name not in NEIGHBOUR_COLUMNS}
        return compute_measures(composition.inputs, measures).set_axis(composition.rows.index)
    table = compute_measures(composition.inputs)
    nearest, cosines = composition.inputs.nearest_neighbours
    words = np.array(composition.composer.space.words, object)
    names = list(map(", ".join, words[nearest[:, :_SHOWN_NEIGHBOUR_COUNT]].tolist()))
    table["neighbours"] = pd.Series(names, dtype=str).where(np.isfinite(cosines[:, 0]))
    return table.set_axis(composition.rows.index)


def compute_transparency_columns(context: ScoringContext) -> pd.DataFrame:
    """Compute those of `TRANSPARENCY_MEASURES` and `AS_CONSTITUENT_MEASURES` that the stimuli and the model allow."""
    composer = context.load_composer(context.transparency_space)
    if "compound" not in context.keys and not composer.model.has_components:
        return pd.DataFrame()
    composition = context.compose(context.transparency_space)
    context.release_composition()  # No later group reads it.
    context.labels["transparency_space"] = composer.label
    inputs = composition.inputs
    if "compound" in context.keys:
        inputs = replace(inputs, observed_vectors=_find_observed_vectors(context, composition))
    return compute_measures(inputs, TRANSPARENCY_MEASURES | AS_CONSTITUENT_MEASURES).set_axis(
        composition.rows.index
    )


def _find_observed_vectors(context: ScoringContext, composition: Composition) -> Array:
    """Return each compound's vector from the space, or else from its contexts, and label its source."""
    composer = composition.composer
    rows = composition.rows
    space_rows = composer.space.get_rows(rows["compound"])
    observed = np.full(composition.inputs.composed_vectors.shape, np.nan, np.float32)
    observed[space_rows >= 0] = composer.space.vectors[space_rows[space_rows >= 0]]
    # The list also has the vectors that the run induced for rare compounds.
    listed_indices = composer.find_listed_compounds(rows)
    observed[listed_indices >= 0] = composer.observed_vectors[listed_indices[listed_indices >= 0]]

    is_empty = (rows["compound"] == "").to_numpy()
    is_constituent = ((rows["compound"] == rows["modifier"]) | (rows["compound"] == rows["head"])).to_numpy()
    context.notes.add(rows.index[is_empty], "no compound is given")
    context.notes.add(rows.index[is_constituent], "the compound has the same lemma as a constituent")
    observed[is_constituent] = np.nan

    is_missing = np.isnan(observed[:, 0]) & ~is_empty & ~is_constituent
    if is_missing.any():
        observed[is_missing] = _encode_contexts(context, composer, rows.loc[is_missing, "compound"])
    sources = np.select([space_rows >= 0, listed_indices >= 0], ["trained", "induced"], "contexts")
    sources = pd.Series(sources, rows.index, str).where(np.isfinite(observed[:, 0]))
    context.labels["compound_vector"] = sources.reindex(context.keys.index).array
    return observed


def _encode_contexts(context: ScoringContext, composer: Composer, compounds: pd.Series) -> Array | float:
    """Return the vectors of `compounds` from their contexts, and add notes to those that get none."""
    encoder = context.stored.load_context_encoder(context.language, context.model, context.transparency_space)
    if encoder is None:
        note = f"the compound is not in the {composer.label} space"
        if context.stored.manifest["format"] == 1:
            note += ", and a format-1 model stores no corpus to find it in (run the workflow again)"
        context.notes.add(compounds.index, note)
        return np.nan
    key_indices, keys = pd.factorize(compounds)
    vectors = encoder.encode(keys.tolist())[key_indices]
    context.notes.add(compounds.index[np.isnan(vectors[:, 0])], "the compound has no context in the corpus")
    return vectors


def get_lemma_columns(context: ScoringContext) -> pd.DataFrame:
    """Return the vocabulary keys under which the constituents were looked up."""
    lemmas = context.keys[["modifier", "head"]].astype(str)
    return lemmas.where(lemmas != "").add_suffix("_lemma")


#: In the order of the output columns.
COLUMN_GROUPS: dict[str, ColumnGroup] = {
    "measures": compute_measure_columns,
    "transparency": compute_transparency_columns,
    "lemmas": get_lemma_columns,
    "counts": compute_count_columns,
    "plausibility": compute_plausibility_columns,
    "ratings": add_corpus_rating_columns,
    "pretrained_ratings": add_pretrained_rating_columns,
}
#: The groups that run no pretrained model, which is thousands of times slower than all of them.
CORPUS_GROUPS = [name for name in COLUMN_GROUPS if name != "pretrained_ratings"]


def compute_columns(context: ScoringContext, groups: Iterable[str] = COLUMN_GROUPS) -> pd.DataFrame:
    """Compute the column `groups`, followed by the labels, ``in_training`` and ``note``."""
    for name in groups:
        columns = COLUMN_GROUPS[name](context)
        context.table = pd.concat([context.table, columns.reindex(context.keys.index)], axis=1)
    add_rare_word_notes(context.table, context.notes)
    return context.table.assign(
        **context.labels, in_training=context.in_training, note=context.notes.format()
    )


def add_rare_word_notes(table: pd.DataFrame, notes: RowNotes) -> None:
    """Note each word below `HALF_RELIABILITY_COUNT` occurrences whose vector went into a value of `table`."""
    has_values = table.reindex(
        columns=["constituent_similarity", "head_transparency", "plausibility"]
    ).notna()
    for role in ("modifier", "head", "compound"):
        if f"{role}_count" not in table:
            continue
        is_used = has_values["head_transparency"] if role == "compound" else has_values.any(axis=1)
        # A pretrained predictor gives values for words that never occur, and these have no vector.
        counts = table.loc[is_used & (table[f"{role}_count"] > 0), f"{role}_count"]
        for count, rows in counts[counts < HALF_RELIABILITY_COUNT].groupby(counts).groups.items():
            occurrences = f"{count:.0f} occurrence{'' if count == 1 else 's'}"
            notes.add(np.asarray(rows), f"the {role}'s vector rests on only {occurrences}")
