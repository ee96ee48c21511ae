"""Tests of the plausibility predictor on synthetic data with known effects."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import r2_score
from threadpoolctl import threadpool_limits

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.cross_fitting import hash_pairs
from compoundry.corpus.tokens import CLASS_BITS, FIRST_WORD, MARKS, SENTENCE_END, WordClass
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.errors import InputError
from compoundry.io.store import Store
from compoundry.prediction.corpus_features import CorpusFeatureSource
from compoundry.prediction.lexicon_building import build_lexicon
from compoundry.spaces.space import Space
from compoundry.studies.plausibility.items import add_covariates, add_folds
from compoundry.studies.plausibility.pair_statistics import PairCounts, PairStatistics
from compoundry.studies.plausibility.predictors import Split, compute_composition_features, train_and_validate
from compoundry.studies.plausibility.stored_predictors import StoredPredictors
from compoundry.utils.arrays import build_pair_keys

WORD_COUNT, CLASS_COUNT = 120, 5
BEST_COLUMNS = ["best", "best_low", "best_high"]
NO_COUNTS = pd.DataFrame(columns=["modifier", "head", "count"], dtype=str)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def synthetic_data():
    """Generate words in a few classes. The compatibility of two classes determines counts and ratings."""
    rng = np.random.default_rng(1)
    words, word_class = (
        [f"w{row}{'x' * (row % 4)}" for row in range(WORD_COUNT)],
        np.arange(WORD_COUNT) % CLASS_COUNT,
    )
    truth = rng.uniform(0.5, 3.5, (CLASS_COUNT, CLASS_COUNT))[word_class][:, word_class]
    counts = rng.poisson(np.exp(truth - 3.5))
    first, second = np.nonzero(counts)
    nouns = PairCounts(build_pair_keys(first, second), counts[first, second])
    sampled_pairs = rng.permutation(np.column_stack(np.triu_indices(WORD_COUNT, 1)))[:160]
    rated = np.vstack([sampled_pairs, sampled_pairs[:, ::-1]]).T

    vectors = (np.eye(CLASS_COUNT, 8)[word_class] + rng.uniform(0, 0.3, (WORD_COUNT, 8))).astype(np.float32)
    is_training_pair = ~np.isin(nouns.keys, build_pair_keys(*rated))
    pairs = Pairs("counts", vectors, first[is_training_pair], second[is_training_pair])
    observed = sum(pairs.constituents) + rng.uniform(0, 0.3, (len(pairs), 8))
    training = TrainingSet(
        pairs, observed, np.arange(len(pairs)), nouns.counts[is_training_pair].astype(float)
    )
    frequencies = rng.integers(200, 900, WORD_COUNT)
    table = pa.table(
        {"word": MARKS + words, "count": [1, 1, *frequencies], "noun": [False] * 2 + [True] * WORD_COUNT}
    )
    forms = pa.table({"form": ["ws"], "word": ["w0"], "noun": [True]})
    pair_statistics = PairStatistics(
        Space(words, vectors), Vocabulary(table, forms, None), nouns, nouns, training, 5
    )
    embedded = (np.eye(CLASS_COUNT, 12)[word_class] + rng.normal(0, 0.1, (WORD_COUNT, 12))).astype(np.float32)
    # The first three words have no embedding.
    embeddings, vocabulary = Space(words[3:], embedded[3:]), pair_statistics.vocabulary
    pair_ids = np.repeat(np.column_stack([first, second]), nouns.counts, axis=0) + FIRST_WORD
    tokens = np.insert(pair_ids << CLASS_BITS | WordClass.NOUN, 2, SENTENCE_END, axis=1).ravel()
    lexicon = build_lexicon(lambda: iter([tokens]), vocabulary, embeddings, seed=1)
    sources = (
        pair_statistics,
        CorpusFeatureSource(vocabulary, embeddings, lexicon),
        pair_statistics.train("best"),
    )

    modifier, head = np.array(words)[rated]
    items = pd.DataFrame({"modifier": modifier, "head": head, "modifier_key": modifier, "head_key": head})
    items["rating"] = truth[*rated] + rng.normal(0, 0.3, len(items))
    items = add_covariates(add_folds(items, 4, 1), pair_statistics, pd.DataFrame(), pd.DataFrame())
    return sources, items, truth


def train_predictors(items, sources, outside_counts=NO_COUNTS):
    pair_statistics, corpus, model = sources
    pairs = corpus.look_up_pairs(items["modifier"], items["head"])
    return train_and_validate(
        items, pairs, compute_composition_features(items, pair_statistics, model), outside_counts, 1
    )


def predict_pairs(predictors, sources, modifiers, heads):
    features = sources[1].look_up_pairs(modifiers, heads).compute_features()
    return np.hstack(
        predictors.predictors["best"].predict(features, predictors.get_folds(hash_pairs(modifiers, heads)))
    )


def get_metrics(trained, model="best", split="pairs"):
    return trained.scores.set_index(["model", "split"]).loc[model, split]


@pytest.fixture(scope="module")
def trained(synthetic_data):
    return train_predictors(synthetic_data[1], synthetic_data[0])


def test_best_predictor_recovers_signal_and_outperforms_covariates(trained):
    # The rating noise caps R2 near .88.
    assert get_metrics(trained).cv_r2 > 0.7 and get_metrics(trained, "covariates").cv_r2 < 0.5
    assert get_metrics(trained, split="held-out modifiers").cv_r2 > 0.65
    assert 0.85 < get_metrics(trained).interval_coverage < 0.95
    assert set(trained.scores["model"]) == {"covariates", "with_composition", "with_analogy", "best"}


def test_metrics_match_the_prediction_table(trained):
    table = trained.predictions
    assert get_metrics(trained).cv_r2 == pytest.approx(r2_score(table["rating"], table["best"]))
    inside = table["rating"].between(table["best_low"], table["best_high"])
    assert get_metrics(trained).interval_coverage == pytest.approx(inside.mean())
    assert table["best"].between(table["best_low"], table["best_high"]).all()


def test_shuffled_ratings_are_predictable_only_from_informative_outside_counts(synthetic_data):
    sources, items, _ = synthetic_data
    items = items.assign(rating=np.random.default_rng(2).permutation(items["rating"]))
    outside = items[["modifier", "head"]].assign(count=np.exp(2 * items["rating"]))
    trained = train_predictors(items, sources, outside)
    assert -0.1 < get_metrics(trained).cv_r2 < 0.03
    assert 0.85 < get_metrics(trained).interval_coverage < 0.95
    assert get_metrics(trained, "best_with_counts").cv_r2 > 0.9


def test_cross_validation_does_not_leak_test_ratings(synthetic_data, trained):
    sources, items, _ = synthetic_data
    test_mask = items["fold"] == 1
    changed = train_predictors(
        items.assign(rating=items["rating"].mask(test_mask, 9 - 2 * items["rating"])), sources
    )
    before, after = (each.predictions.drop(columns="rating") for each in (trained, changed))
    pd.testing.assert_frame_equal(before[test_mask], after[test_mask], check_exact=True)
    assert (before["best"] != after["best"])[~test_mask].all()


def test_modifier_split_excludes_test_pairs_and_reversals_from_training(synthetic_data):
    sources, rng = synthetic_data[0], np.random.default_rng(3)
    modifier_rows, head_rows = np.repeat(np.arange(40), 6), 40 + rng.permutation(240) % 80
    words = np.array(sources[0].space.words)
    modifier, head = words[modifier_rows], words[head_rows]
    items = pd.DataFrame({"modifier": modifier, "head": head, "modifier_key": modifier, "head_key": head})
    items = items.assign(rating=rng.normal(size=40)[modifier_rows] + rng.normal(0, 0.1, 240))
    items = add_covariates(add_folds(items, 4, 1), sources[0], pd.DataFrame(), pd.DataFrame())
    trained = train_predictors(items, sources)
    assert get_metrics(trained).cv_r2 > 0.8 and get_metrics(trained, split="held-out modifiers").cv_r2 < 0.2
    pair_hashes = hash_pairs(["a", "b", "b"], ["b", "a", "c"])
    split = Split.build(pair_hashes, np.array([0, 1, 1]), pair_hashes)
    assert split.training_masks[0].tolist() == [False, False, True]


def test_predictions_are_invariant_to_row_order_and_extra_columns(synthetic_data, trained):
    sources, items, _ = synthetic_data
    mixed = items.sample(frac=1, random_state=1).assign(Class=lambda table: table["rating"])
    again = train_predictors(mixed, sources).predictions.sort_index()
    np.testing.assert_allclose(again[BEST_COLUMNS], trained.predictions[BEST_COLUMNS], atol=2e-3)


def test_too_few_ratings_raise_input_error(synthetic_data):
    sources, items, _ = synthetic_data
    for unusable in (items[:40], items.assign(rating=(items["fold"] == 0).astype(float))):
        with pytest.raises(InputError, match="add ratings"):
            train_predictors(unusable, sources)


def test_stored_predictors_give_rated_pairs_their_held_out_values(synthetic_data, trained, tmp_path):
    sources, items, _ = synthetic_data
    trained.predictors.save(Store(tmp_path))
    stored = StoredPredictors.load(Store(tmp_path))
    predicted = predict_pairs(stored, sources, items["modifier"], items["head"])
    np.testing.assert_array_equal(predicted, trained.predictions[BEST_COLUMNS])


def test_only_the_rated_order_counts_as_rated(synthetic_data):
    sources, items, _ = synthetic_data
    items = items[items["modifier"] < items["head"]]
    stored, pair_hashes = (
        train_predictors(items, sources).predictors,
        hash_pairs(items["modifier"], items["head"]),
    )
    assert stored.find_rated_pairs(pair_hashes, items["modifier"].to_numpy()).all()
    assert not stored.find_rated_pairs(pair_hashes, items["head"].to_numpy()).any()


def test_unrated_predictions_are_accurate_and_independent_of_the_batch(synthetic_data, trained):
    sources, _, truth = synthetic_data
    rows = np.random.default_rng(4).integers(0, WORD_COUNT, (2, 700))
    rows[:, :2] = [[0, 7], [1, 7]]  # Words without embeddings, and a word with itself.
    words = np.array(sources[0].space.words)[rows]
    together = predict_pairs(trained.predictors, sources, *words)
    assert r2_score(truth[*rows], together[:, 0]) > 0.75
    for row in (0, 1, 699):
        np.testing.assert_allclose(
            predict_pairs(trained.predictors, sources, *words[:, [row]])[0], together[row], atol=1e-4
        )


def test_predicting_loads_no_library_for_fitting():
    code = "import sys, compoundry.scoring.ratings; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"scipy", "sklearn", "numba"} & set(loaded.split())
