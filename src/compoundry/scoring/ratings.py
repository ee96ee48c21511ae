"""The columns of predicted ratings, from a run's predictors or from the packaged ones."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from compoundry.neural.loading import has_neural_extra, require_neural_extra
from compoundry.prediction.rating_model import RATING_SEPARATORS, RatingModel, load_scored_models
from compoundry.prediction.sources import FeatureSpec, PairFeatures, find_open_compounds
from compoundry.scoring.context import RowNotes, ScoringContext
from compoundry.scoring.stored_model import COUNTS
from compoundry.studies.plausibility.format_1_predictor.prediction import predict_plausibility
from compoundry.studies.plausibility.items import look_up_pair_counts
from compoundry.studies.plausibility.stored_predictors import build_outside_features
from compoundry.utils.arrays import Array
from compoundry.utils.text import strip_mark

#: The English predictors that need no run. docs/predictor.md says how they are regenerated.
_PACKAGED_DIRECTORY = Path(__file__).parents[1] / "prediction" / "packaged"
_SUFFIXES = ("", "_low", "_high")
_STUDY_FEATURES = FeatureSpec(uses_corpus=True, language_model=None, encoder=None, separator=" ")


def _get_column_name(rating: str) -> str:
    """Return the column of a predicted rating. The plain names of the transparency ratings hold cosines."""
    return f"predicted_{rating}" if RATING_SEPARATORS[rating] is None else rating


def _write_predictions(
    table: pd.DataFrame, column: str, rows: Array, values: Array, label: str | None
) -> None:
    """Write `values`, which has the columns of `_SUFFIXES`, and any `label` to the row indices `rows` of `table`."""
    for suffix, new_values in zip(_SUFFIXES, values.T, strict=True):
        cells = np.full(len(table), table.get(column + suffix, np.nan), float)
        cells[rows] = new_values
        table[column + suffix] = cells
    if label:
        labels = table.get(f"{column}_predictor", pd.Series(index=table.index, dtype=str))
        table[f"{column}_predictor"] = labels.mask(np.isin(table.index, rows), label)


def _add_predictions(
    table: pd.DataFrame, models: Iterable[RatingModel], pairs: PairFeatures, label_prefix: str = ""
) -> None:
    """Fill each empty cell of the rating columns of `table` from the first of `models` that covers its row."""
    for model in models:
        description = model.description
        if description.features.separator is None and not pairs.has_compounds:
            continue
        columns = {rating: _get_column_name(rating) for rating in description.scored_ratings}
        is_empty = table.reindex(columns=list(columns.values())).isna()
        mask = is_empty.to_numpy().any(axis=1)
        if description.scores_open_compounds is not None:
            mask &= find_open_compounds(pairs.pairs["compound"]) == description.scores_open_compounds
        predictions = model.predict(pairs, mask)
        label = f"{label_prefix}{description.features.name} ({description.rating_set})"
        for rating, column in columns.items():
            used = predictions[is_empty[column].to_numpy()[predictions.index]]
            offset, factor = description.scale_conversions.get(rating, (0, 1))
            values = offset + factor * used[[rating + suffix for suffix in _SUFFIXES]].to_numpy()
            _write_predictions(table, column, used.index.to_numpy(), values, label)


def _add_input_notes(table: pd.DataFrame, pairs: PairFeatures, notes: RowNotes) -> None:
    """Note the rows whose input is unlike the training items, and those that no predictor covers."""
    labels = table.filter(like="_predictor")
    if labels.columns.empty:
        return
    has_value = labels.notna().to_numpy().any(axis=1)
    notes.add(
        np.flatnonzero(has_value & pairs.find_atypical_pairs()),
        "the predictors were trained on pairs of single nouns, which this is not",
    )
    if not pairs.has_corpus:
        return
    corpus_pairs = pairs.corpus_pairs
    has_vector = np.count_nonzero(corpus_pairs.words.vectors, axis=1) > 0
    for role, indices in (("modifier", corpus_pairs.modifiers), ("head", corpus_pairs.heads)):
        is_absent = corpus_pairs.words.spelling_ids[indices] < 0
        notes.add(
            np.flatnonzero(pairs.has_words & is_absent & ~has_value), f"the {role} is not in the corpus"
        )
        notes.add(
            np.flatnonzero(has_value & corpus_pairs.is_covered & ~has_vector[indices]),
            f"the {role} has no word2vec vector, so the corpus says little about this pair's ratings",
        )


def _get_constituents(context: ScoringContext) -> pd.DataFrame:
    """Return the stimuli as they were spelt, with the constituents of the whole words that were split."""
    words = context.words.reset_index(drop=True)
    for role in ("modifier", "head"):
        is_empty = words[role] == ""
        words.loc[is_empty, role] = [strip_mark(key) for key in context.keys.loc[is_empty, role]]
    return words


def _get_pair_features(context: ScoringContext) -> PairFeatures:
    """Return the features of the batch, which all predictors share."""
    if context.pair_features is None:
        corpus = context.stored.load_corpus_feature_source(context.language)
        context.pair_features = PairFeatures(
            _get_constituents(context), context.language, corpus, context.keys
        )
    return context.pair_features


def _compute_format_1_columns(context: ScoringContext) -> pd.DataFrame:
    stored = context.stored
    rows = context.locate_pairs(stored.pair_statistics.space, COUNTS)
    predictions = predict_plausibility(
        stored.format_1_predictor_parameters,
        stored.pair_statistics,
        stored.load_phrase_model("best"),
        rows[["first", "second"]].to_numpy(),
    )
    context.in_training[rows.index[predictions.pop("in_training").to_numpy()]] = True
    return predictions.assign(plausibility_predictor="corpus (Gaussian process)").set_axis(rows.index)


def _get_pairs_in_written_order(context: ScoringContext) -> PairFeatures:
    """Return the features of the batch with the first word as the modifier, as in the study's ratings."""
    is_head_first = context.keys["head_first"] == 1
    if not is_head_first.any():
        return _get_pair_features(context)
    words, keys = (
        table.assign(
            modifier=table["modifier"].mask(is_head_first, table["head"]),
            head=table["head"].mask(is_head_first, table["modifier"]),
        )
        for table in (_get_constituents(context), context.keys)
    )
    return PairFeatures(
        words, context.language, context.stored.load_corpus_feature_source(context.language), keys
    )


def compute_plausibility_columns(context: ScoringContext) -> pd.DataFrame:
    """Predict plausibility with the study's `best` and, for pairs that the outside counts list, `best_with_counts`."""
    if COUNTS not in context.spaces:
        return pd.DataFrame(columns=["plausibility" + suffix for suffix in _SUFFIXES], dtype=float)
    if context.stored.manifest["format"] == 1:
        return _compute_format_1_columns(context)
    study, pairs = context.stored.plausibility_predictors, _get_pairs_in_written_order(context)
    features, is_covered = pairs.compute(_STUDY_FEATURES, context.keys["head_first"].notna().to_numpy())
    rows = np.flatnonzero(is_covered)
    pair_hashes = pairs.get_group_hashes("pairs", uses_dictionary=False)[rows]
    folds = study.get_folds(pair_hashes)
    context.in_training[rows] |= study.find_rated_pairs(pair_hashes, pairs.keys["modifier"].to_numpy()[rows])

    table = pd.DataFrame(index=context.keys.index)
    values = np.hstack(study.predictors["best"].predict(features, folds))
    _write_predictions(table, "plausibility", rows, values, "corpus (best)")
    if study.correction and len(rows):
        indices = np.flatnonzero(is_covered[pairs.corpus_pairs.is_covered])
        is_arbitrary = pairs.covered_pairs.find_unattested_pairs()[indices] & ~study.has_pairs(pair_hashes)
        relatedness = pairs.covered_pairs.get_relatedness_columns()[indices[is_arbitrary]]
        corrected = study.correction.apply(relatedness, values[is_arbitrary])
        _write_predictions(table, "plausibility", rows[is_arbitrary], corrected, "corpus (best, unattested)")
    if predictor := study.predictors.get("best_with_counts"):
        counts = look_up_pair_counts(study.outside_counts, pairs.pairs.iloc[rows])
        is_listed = ~np.isnan(counts).all(axis=1)
        features = {
            name: group[is_listed] for name, group in (features | build_outside_features(counts)).items()
        }
        values = np.hstack(predictor.predict(features, folds[is_listed]))
        _write_predictions(table, "plausibility_with_counts", rows[is_listed], values, None)
    _add_input_notes(table, pairs, context.notes)
    return table


def add_corpus_rating_columns(context: ScoringContext) -> pd.DataFrame:
    """Add the predictions from corpus features to `context.table`, where it has no value yet."""
    if models := context.stored.load_rating_models(context.language, "corpus"):
        pairs = _get_pair_features(context)
        _add_predictions(context.table, models, pairs)
        _add_input_notes(context.table, pairs, context.notes)
    return pd.DataFrame()


def add_pretrained_rating_columns(context: ScoringContext) -> pd.DataFrame:
    """Replace the predictions in `context.table` by those that use pretrained models, if the run has any."""
    # The combined predictors are the best, but cover only words that are in the corpus.
    load_models = context.stored.load_rating_models
    models = load_models(context.language, "combined") + load_models(context.language, "pretrained")
    if models and not has_neural_extra():
        context.notes.add(context.keys.index, "the run's better predictors need the extra `neural`")
    elif models:
        pairs, table = _get_pair_features(context), pd.DataFrame(index=context.keys.index)
        _add_predictions(table, models, pairs)
        for column, values in table.items():
            context.table[column] = (
                values.fillna(context.table[column]) if column in context.table else values
            )
        _add_input_notes(table, pairs, context.notes)
    return pd.DataFrame()


@cache
def load_packaged_models() -> list[RatingModel]:
    """Load the packaged English predictors, or raise `InputError` if the extra `neural` is missing."""
    require_neural_extra("`score` without --run or --vectors")
    return load_scored_models(_PACKAGED_DIRECTORY)


def compute_packaged_columns(words: pd.DataFrame) -> pd.DataFrame:
    """Predict the ratings of English `words` with the packaged predictors, and add the column ``note``."""
    words = words.reset_index(drop=True)
    notes, table = RowNotes(len(words)), pd.DataFrame(index=words.index)
    if "compound" in words:
        # Without a vocabulary, only a space or a hyphen shows where a compound divides.
        parts = words["compound"].str.extract(r"^([^\s-]+)[\s-]+([^\s-]+)$").fillna("")
        is_unsplit = (words["modifier"] == "") & (words["head"] == "")
        words = words.assign(
            modifier=words["modifier"].mask(is_unsplit, parts[0]),
            head=words["head"].mask(is_unsplit, parts[1]),
        )
        notes.add(words.index[words["compound"] == ""], "no compound is given")
    notes.add(
        words.index[(words["modifier"] == "") | (words["head"] == "")], "give the modifier and the head"
    )
    pairs = PairFeatures(words, "en", None)
    _add_predictions(table, load_packaged_models(), pairs, label_prefix="packaged ")
    _add_input_notes(table, pairs, notes)
    names = [
        _get_column_name(rating) + suffix
        for rating in RATING_SEPARATORS
        for suffix in (*_SUFFIXES, "_predictor")
    ]
    table = table[[name for name in names if name in table]]
    return table.assign(note=notes.format())
