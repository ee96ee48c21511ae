"""The predictor of ratings, on synthetic features."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from compoundry.errors import InputError
from compoundry.io.store import Store
from compoundry.io.tables.source import TableSource
from compoundry.prediction import training
from compoundry.prediction.design import Design
from compoundry.prediction.folds import FOLD_COUNT
from compoundry.prediction.predictor import RatingPredictor
from compoundry.prediction.ridge import RidgeSolver, estimate_variances
from compoundry.prediction.sources import PairFeatures
from compoundry.studies.prediction.analysis import plan_scoring
from compoundry.studies.prediction.rating_sets import read_rating_set


def simulate_ratings(item_count, seed):
    generator = np.random.default_rng(seed)
    widths = {"a_scalars": 2, "b": 20, "c_factors": 3, "d_factors": 3}
    features = {name: generator.normal(size=(item_count, width)) for name, width in widths.items()}
    signal = (
        np.sin(2 * features["a_scalars"][:, 0])
        + features["c_factors"][:, 0] * features["d_factors"][:, 1] / 2
    )
    ratings = signal + 0.3 * generator.normal(size=item_count)
    return features, ratings[:, None], np.arange(item_count) % FOLD_COUNT


def train(features, ratings, folds):
    masks = folds != np.arange(FOLD_COUNT)[:, None]
    return training.train_predictor(features, ratings, masks, np.arange(len(folds)), seed=0)


def test_subset_fit_and_left_out_values_equal_scikit_learn_on_explicit_columns():
    generator = np.random.default_rng(0)
    block, left, right = generator.normal(size=(3, 40, 3)).astype(np.float32)
    targets, groups = generator.normal(size=(40, 2)), generator.integers(0, 15, 40)
    variances, is_training = np.array([0.5, 0.1, 0.3, 0.2, 0.4]), np.arange(40) % 4 > 0
    solution = RidgeSolver(Design([block], [left, right]), variances, groups).solve(targets, is_training)

    products = [
        np.einsum("ni,nj->nij", *pair).reshape(40, 9)
        for pair in ((left, left), (left, right), (right, right))
    ]
    columns = np.hstack([block, np.ones((40, 1)), *products])
    scales = np.sqrt(np.repeat([0.5, 1, 0.1, 0.3, 0.2], [3, 1, 9, 9, 9]))

    def fit_peer(mask):
        return (
            Ridge(alpha=0.4, fit_intercept=False).fit(columns[mask] * scales, targets[mask]).coef_.T
            * scales[:, None]
        )

    actual = np.vstack(
        [solution.coefficients, solution.bilinear_coefficients.transpose(0, 2, 3, 1).reshape(27, 2)]
    )
    np.testing.assert_allclose(actual, fit_peer(is_training), atol=1e-4)
    expected = [
        columns[row] @ fit_peer(is_training & (groups != groups[row])) for row in np.flatnonzero(is_training)
    ]
    np.testing.assert_allclose(solution.left_out_values, expected, atol=1e-3)


def test_planted_variances_are_recovered():
    generator = np.random.default_rng(0)
    signal, noise = (generator.normal(size=(2, 400, 60)) / np.sqrt(60)).astype(np.float32)
    targets = signal @ generator.normal(0, 0.9, (60, 5)) + generator.normal(0, 0.45, (400, 5))
    variances = estimate_variances(Design([signal, noise], []), targets)
    assert variances[[0, 2]] == pytest.approx([0.81, 0.2], rel=0.2) and variances[1] < 0.02


@pytest.mark.parametrize("shard_size", [9000, 300])
def test_nonlinear_rule_is_learnt_with_calibrated_intervals_and_survives_storage(
    tmp_path, monkeypatch, shard_size
):
    monkeypatch.setattr(training, "MAX_SHARD_SIZE", shard_size)
    train(*simulate_ratings(820, 0)).save(Store(tmp_path))
    features, ratings, folds = simulate_ratings(3000, 1)
    values, low, high = RatingPredictor.load(Store(tmp_path)).predict(features, folds)
    assert np.mean((values - ratings) ** 2) < 0.14
    assert 0.87 < np.mean((low <= ratings) & (ratings <= high)) < 0.95


@pytest.mark.parametrize("item_count", [100, 820])
def test_prediction_and_interval_do_not_depend_on_ratings_of_own_fold(item_count):
    features, ratings, folds = simulate_ratings(item_count, 0)
    changed_ratings = np.where(folds[:, None] == 3, 9 - 2 * ratings, ratings)
    before, after = (
        np.hstack(train(features, values, folds).predict(features, folds))
        for values in (ratings, changed_ratings)
    )
    assert np.array_equal(before[folds == 3], after[folds == 3]) and not np.allclose(before, after)


def test_intervals_adapt_to_noise_that_depends_on_the_level():
    generator = np.random.default_rng(5)
    level, folds = generator.normal(size=(1300, 1)), np.arange(1300) % FOLD_COUNT
    ratings = 4 / (1 + np.exp(-2 * level - generator.normal(0, 0.6, level.shape)))
    _, low, high = train({"a_scalars": level}, ratings, folds).predict({"a_scalars": level}, folds)
    is_middle = np.abs(level) < 0.7
    assert 0.87 < np.mean((low <= ratings) & (ratings <= high)) < 0.93
    assert np.mean((high - low)[is_middle]) > 1.3 * np.mean((high - low)[~is_middle])


def test_plural_reversal_and_case_share_a_fold_and_non_nouns_are_atypical():
    rows = [("police", "man"), ("Police", "men"), ("man", "police"), ("quickly", "the"), ("ice cream", "van")]
    pairs = PairFeatures(pd.DataFrame(rows, columns=["modifier", "head"]).assign(compound=""), "en", None)
    assert len(set(pairs.get_group_hashes("pairs", uses_dictionary=True)[:3])) == 1
    assert pairs.find_atypical_pairs().tolist() == [False, False, False, True, True]


def test_constituent_layout_gives_one_row_for_each_compound(tmp_path):
    rows = [
        f"m{index} h{index},{word}{index},{rating + index % 2}"
        for index in range(60)
        for word, rating in (("h", 3), ("m", 1))
    ]
    (tmp_path / "ratings.csv").write_text("\n".join(["compound,constituent,rating", *rows]))
    table = read_rating_set(TableSource(path=str(tmp_path / "ratings.csv")), "constituents")
    assert table.loc[1, ["modifier", "modifier_transparency", "head_transparency"]].tolist() == ["m1", 2, 4]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("plausibility,sensibility", "one kind of rating"),
        ("head_transparency,x", "compound with"),
        ("sensibility,x", "needs 50"),
    ],
)
def test_invalid_rating_set_is_rejected(tmp_path, header, message):
    (tmp_path / "ratings.csv").write_text(f"modifier,head,{header}\na,b,1,2\nb,c,2,1\n")
    with pytest.raises(InputError, match=message):
        read_rating_set(TableSource(path=str(tmp_path / "ratings.csv")), "columns")


def test_first_set_of_the_other_spelling_is_converted_to_the_first_scale():
    closed = pd.DataFrame({"compound": ["ab", "cd"], "head_transparency": [20, 80]})
    opened = pd.DataFrame({"compound": ["a b", "c d"], "head_transparency": [1, 5]})
    rating_sets = {"first": closed, "second": closed, "third": opened, "fourth": opened}
    plans = plan_scoring(rating_sets, dict.fromkeys(rating_sets) | {"first": (0, 100)})
    assert [name for name, plan in plans.items() if plan["scored_ratings"]] == ["first", "third"]
    assert plans["third"]["scores_open_compounds"] and "scores_open_compounds" not in plans["first"]
    assert plans["third"]["scale_conversions"] == {"head_transparency": (-25, 25)}
