import numpy as np
import pytest

from compoundry.composition import MODELS, Pairs, TrainingSet
from compoundry.composition.regression import RELATIVE_PENALTIES, RidgeRegression, solve_normal_equations


@pytest.mark.parametrize("rank", [8, 5])
def test_solution_has_minimum_norm_at_any_rank(rank):
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(40, rank)) @ rng.normal(size=(rank, 8)), rng.normal(size=(40, 3))
    solution = solve_normal_equations(inputs.T @ inputs, inputs.T @ targets)
    np.testing.assert_allclose(solution, np.linalg.lstsq(inputs, targets, rcond=1e-8)[0], atol=1e-8)


@pytest.mark.parametrize("item_count", [5, 40])
def test_subtracting_a_prediction_equals_fitting_the_residuals(item_count):
    rng = np.random.default_rng(0)
    inputs, targets = rng.normal(size=(item_count, 8)), rng.normal(size=(item_count, 3))
    weights, coefficients = rng.random(item_count), rng.normal(size=(8, 3))
    regression = RidgeRegression(inputs, targets, weights).subtract_prediction(coefficients)
    expected = RidgeRegression(inputs, targets - inputs @ coefficients, weights)
    penalties = np.array([0.1, 10])
    np.testing.assert_allclose(regression.compute_coefficients(0.1), expected.compute_coefficients(0.1))
    np.testing.assert_allclose(
        regression.compute_gcv_errors(penalties), expected.compute_gcv_errors(penalties)
    )


def test_models_that_share_a_training_set_do_not_affect_each_other():
    rng = np.random.default_rng(0)
    pairs = Pairs("en", rng.normal(size=(20, 4)).astype(np.float32), *rng.integers(20, size=(2, 60)))
    shared = TrainingSet(pairs, rng.normal(size=(60, 4)), np.arange(60), rng.integers(1, 50, 60))
    for name, build_model in MODELS.items():
        expected = build_model().fit(shared.take(np.arange(60))).compose(pairs)
        np.testing.assert_array_equal(build_model().fit(shared).compose(pairs), expected, err_msg=name)


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_penalty_is_selected_if_all_have_the_same_error(seed):
    rng = np.random.default_rng(seed)
    regression = RidgeRegression(rng.normal(size=(1, 8)), rng.normal(size=(1, 3)), np.ones(1))
    assert regression.select_penalty() == RELATIVE_PENALTIES.max() * regression.penalty_scale
