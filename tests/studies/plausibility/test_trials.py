import numpy as np
import pandas as pd
import pytest

from compoundry.errors import InputError
from compoundry.io.tables.schemas import read_ratings
from compoundry.io.tables.source import TableSource
from compoundry.studies.plausibility.trials import derive_rating_lists, summarise_trials


def simulate_trials(item_count, participant_count):
    """Simulate ratings whose items have variance 1, and whose noise and participants have variance 4."""
    rng = np.random.default_rng(0)
    item, participant = np.indices((item_count, participant_count)).reshape(2, -1)
    ratings = rng.normal(size=item_count)[item] + rng.normal(0, 2, participant_count)[participant]
    table = pd.DataFrame(
        {"modifier": [f"m{index}" for index in item], "head": "h", "participant": participant}
    )
    return table.assign(rating=(ratings + rng.normal(0, 2, len(item))).round(2))


def read_saved_ratings(table, directory):
    table.to_csv(directory / "ratings.csv", index=False)
    return read_ratings(TableSource(str(directory / "ratings.csv")))


@pytest.mark.parametrize("participant_count", [4, 12])
def test_reliability_recovers_the_planted_variance_ratio(tmp_path, participant_count):
    summary = summarise_trials(read_saved_ratings(simulate_trials(2000, participant_count), tmp_path), seed=1)
    assert summary["reliability"] == pytest.approx(1 / (1 + 4 / participant_count), abs=0.04)
    assert (summary["trials"], summary["participants"]) == (2000 * participant_count, participant_count)


@pytest.mark.parametrize("omitted_columns", [[], ["participant"]])
def test_trials_are_averaged_in_any_order(tmp_path, omitted_columns):
    trials = simulate_trials(30, 5).drop(columns=omitted_columns)
    trials.loc[0, "rating"] = np.nan
    lists = derive_rating_lists(read_saved_ratings(trials.sample(frac=1, random_state=0), tmp_path))
    means = lists["ratings"].set_index("modifier").rating.to_dict()
    assert means == pytest.approx(trials.groupby("modifier").rating.mean().to_dict())
    assert summarise_trials(lists["rating_trials"], seed=1)["unrated_trials"] == 1


def test_mean_ratings_are_not_trials_and_a_stray_duplicate_is_refused(tmp_path):
    means = simulate_trials(30, 1).drop(columns="participant")
    assert derive_rating_lists(read_saved_ratings(means, tmp_path)) == {}
    with pytest.raises(InputError, match="line 32.*column `participant`"):
        read_saved_ratings(pd.concat([means, means.head(1).assign(rating=0.123)]), tmp_path)


def test_total_row_is_not_a_trial_and_hides_no_missing_value_code(tmp_path):
    trials = simulate_trials(30, 5)
    total = pd.DataFrame({"participant": ["Total"], "rating": [420]})
    summary = summarise_trials(read_saved_ratings(pd.concat([trials, total]), tmp_path), seed=1)
    expected = summarise_trials(read_saved_ratings(trials, tmp_path), seed=1)
    assert summary == expected | {"unrated_trials": 1}
    trials.loc[0, "rating"] = 99
    with pytest.raises(InputError, match="line 2: rating is 99"):
        read_saved_ratings(pd.concat([trials, total]), tmp_path)


@pytest.mark.parametrize(("label", "variant"), [("p1", "P1"), ("p1", "p1."), ("7", "7.0"), ("é", "e\u0301")])
def test_two_spellings_of_a_participant_are_refused(tmp_path, label, variant):
    trials = simulate_trials(30, 3)
    trials["participant"] = trials["participant"].map({0: label, 1: "1.1", 2: "1.10"})
    assert summarise_trials(read_saved_ratings(trials, tmp_path), seed=1)["participants"] == 3
    trials.loc[3, "participant"] = variant
    with pytest.raises(InputError, match="line 5: participant is .* on line 2"):
        read_saved_ratings(trials, tmp_path)
