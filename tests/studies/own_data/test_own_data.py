"""Reading and analysis of the user's own tables, on synthetic trials with planted effects."""

import re

import numpy as np
import pandas as pd
import pytest
from gam.oracle import needs_mgcv, run_r
from pydantic import ValidationError

from compoundry.composition.measures import MEASURES
from compoundry.errors import InputError
from compoundry.io.tables.source import TableSource
from compoundry.io.tables.writer import write_table
from compoundry.studies.own_data import reading
from compoundry.studies.own_data.analysis import analyse_observations
from compoundry.studies.own_data.config import RegressionConfig
from compoundry.studies.own_data.dataset import compute_variables

ITEM_COUNT, PARTICIPANT_COUNT = 150, 8


@pytest.fixture
def variables():
    rng = np.random.default_rng(0)
    indices = np.arange(ITEM_COUNT)
    stimuli = pd.DataFrame(
        {
            "modifier": [f"m{index % 15}" for index in indices],
            "head": [f"h{index // 10}" for index in indices],
        }
    )
    scores = pd.DataFrame({name: rng.random(ITEM_COUNT) for name in MEASURES})
    scores["modifier_count"] = rng.integers(1000, size=15)[indices % 15]
    return compute_variables(stimuli, scores.assign(note=""))


@pytest.fixture
def trials(variables):
    rng = np.random.default_rng(1)
    items = variables.assign(effect=2 * variables.head_proximity + rng.normal(0, 0.3, ITEM_COUNT))
    table = items.merge(pd.DataFrame({"subject": np.arange(PARTICIPANT_COUNT) + 1}), how="cross")
    table["prime"] = rng.choice(["none", "related"], len(table))
    table["order"] = rng.integers(200, size=len(table))
    latent = table.effect - 1 + 0.5 * (table.prime == "related") + rng.normal(0, 0.4, 9)[table.subject]
    table["rt"] = (600 * np.exp(0.1 * (latent + rng.normal(size=len(table))))).round()
    table["answer"] = np.where(latent + rng.logistic(size=len(table)) > 0, "Yes", "No")
    return table[["modifier", "head", "subject", "prime", "order", "rt", "answer"]]


@pytest.fixture
def read(tmp_path):
    def read_saved_table(table, filename="trials.csv", csv_options=None, **settings):
        path = tmp_path / filename
        if path.suffix == ".xlsx":
            table.to_excel(path, index=False)
        else:
            table.to_csv(path, index=False, **(csv_options or {}))
        return reading.read_observations(TableSource(str(path)), RegressionConfig(**settings))

    return read_saved_table


@pytest.fixture
def analyse(read, variables):
    def analyse_table(table, **settings):
        return analyse_observations(
            read(table, **settings), variables, RegressionConfig(**settings), "data.tsv"
        )

    return analyse_table


@pytest.mark.parametrize(
    ("outcome", "outcome_type", "unit"), [("rt", "reaction_time", 0.1), ("answer", None, 1.0)]
)
def test_formula_recovers_planted_effects(analyse, trials, outcome, outcome_type, unit):
    analysis = analyse(
        trials,
        outcome=outcome,
        outcome_type=outcome_type,
        participant="subject",
        covariates=["prime"],
        formula="head_proximity + s(entropy)",
    )
    coefficients = analysis.tables["coefficients"].set_index("term")
    for term, effect in {"head_proximity": 2, "prime[related]": 0.5}.items():
        assert abs(coefficients.estimate[term] - unit * effect) < 3 * coefficients.se[term] < unit * effect
    assert list(analysis.tables["random"].term) == [
        "re(subject)",
        "re(modifier)",
        "re(head)",
        "re(word_pair)",
    ]
    assert analysis.summary["significant_semantic_terms"] == "head_proximity"


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["rt", "answer"])
def test_selection_finds_the_planted_measure_and_keeps_covariates(analyse, trials, outcome):
    analysis = analyse(trials, outcome=outcome, participant="subject", covariates=["order", "prime"])
    assert list(analysis.tables["smooths"].term) == ["s(head_proximity)"]
    assert {"order", "prime[related]"} <= set(analysis.tables["coefficients"].term)


def test_unused_rows_are_counted_and_listed(analyse, trials):
    trials = trials.astype({"rt": object})
    trials.loc[0, "rt"] = "NA"
    trials.loc[1, "prime"] = ""
    trials.loc[2, "head"] = "unknown"
    analysis = analyse(trials, outcome="rt", covariates="prime", formula="entropy")
    assert analysis.tables["excluded"][["line", "status"]].to_numpy().tolist() == [
        [2, "no value for rt"],
        [3, "no value for prime"],
        [4, "no value for entropy"],
    ]
    assert analysis.tables["coverage"].rows.sum() == len(trials) == analysis.summary["rows"] + 3


def test_listed_column_replaces_the_computed_variable_of_that_name(analyse, trials):
    table = trials.rename(columns={"order": "entropy"})
    with pytest.raises(InputError, match="list it under `covariates`"):
        analyse(table, outcome="rt", formula="s(entropy)")
    analysis = analyse(table, outcome="rt", covariates="entropy", formula="s(entropy)")
    assert list(analysis.tables["dataset"].entropy) == list(trials.order)
    assert analysis.summary["semantic_terms"] == 0


def test_total_row_leaves_a_binary_outcome_binary(read, trials):
    table = trials.assign(answer=(trials.answer == "Yes").astype(int))
    total = pd.DataFrame({"subject": ["Total"], "answer": [table.answer.sum()]})
    observations = read(pd.concat([table, total]), outcome="answer", participant="subject")
    assert observations.answer.dtype == "boolean" and observations.answer.sum() == table.answer.sum()


def test_length_does_not_count_combining_accents():
    stimuli = pd.DataFrame({"modifier": ["Tu\u0308r"], "head": ["O\u0308l"]})
    lengths = compute_variables(stimuli, pd.DataFrame(index=[0]))[["modifier_length", "head_length"]]
    assert lengths.to_numpy().tolist() == [[3, 2]]


def test_file_format_does_not_change_the_table(read, trials):
    table = trials.assign(rt=trials.rt + 0.25)
    settings = {"outcome": "rt", "participant": "subject", "covariates": ["prime", "order"]}
    expected = read(table, **settings)
    pd.testing.assert_frame_equal(read(table, "trials.xlsx", **settings), expected)
    pd.testing.assert_frame_equal(read(table, csv_options={"sep": ";", "decimal": ","}, **settings), expected)


@pytest.mark.parametrize(
    ("yes", "no", "success"),
    [(1, 0, None), (True, False, None), ("Y", "n", None), (1, 2, 1), ("ja", "nein", "Ja")],
)
def test_binary_codes_are_recognised(read, trials, yes, no, success):
    table = trials.assign(answer=trials.answer.map({"Yes": yes, "No": no}))
    assert list(read(table, outcome="answer", success=success).answer) == list(trials.answer == "Yes")


@pytest.mark.parametrize(
    ("column", "value", "settings", "message"),
    [
        ("rt", 0, {"outcome_type": "reaction_time"}, "line 2.*must be positive"),
        ("rt", -999, {}, "line 2.*missing-value code"),
        ("rt", "timeout", {}, "line 2.*not a finite number"),
        ("order", "3rd", {"covariates": "order"}, "line 2.*not a finite number"),
        ("order", -999, {"covariates": "order"}, "line 2.*missing-value code"),
        ("prime", "Related", {"covariates": "prime"}, "'related', but 'Related' on line 2"),
        ("subject", "1.0", {"participant": "subject"}, "'1', but '1.0' on line 2"),
        ("answer", "maybe", {"outcome": "answer"}, "exactly two values"),
        ("rt", 500, {"outcome": "prime"}, "Set `success`"),
        ("rt", 500, {"formula": "s(prime)"}, "needs numbers"),
        ("rt", 500, {"formula": "s(head_proximty)"}, "no column 'head_proximty'"),
        ("rt", 500, {"formula": "s(entropy, k=1000000)"}, "limit is 300"),
    ],
)
def test_invalid_table_raises_input_error(read, trials, column, value, settings, message):
    trials = trials.astype({column: object})
    trials.loc[0, column] = value
    with pytest.raises(InputError, match=message):
        read(trials, **{"outcome": "rt"} | settings)


@pytest.mark.parametrize(
    ("limit", "message"),
    [("TRIAL_ROWS", "line 102.*more than 100 rows"), ("RANDOM_LEVELS", "180 random effects")],
)
def test_table_beyond_a_limit_is_refused(read, trials, monkeypatch, limit, message):
    monkeypatch.setattr(reading, limit, 100)
    with pytest.raises(InputError, match=message):
        read(trials, outcome="rt")


@pytest.mark.parametrize(
    "settings", [{"formula": "y ~ x"}, {"formula": "s(rt)"}, {"covariates": "line"}, {"formula": "s(x"}]
)
def test_inconsistent_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        RegressionConfig(outcome="rt", **settings)


@needs_mgcv
@pytest.mark.slow
@pytest.mark.parametrize(("outcome", "outcome_type"), [("rt", "reaction_time"), ("answer", "binary")])
def test_r_script_refits_the_model_and_holds_no_user_text(analyse, trials, tmp_path, outcome, outcome_type):
    names = {outcome: 'stop("outcome")', "prime": "=stop('prime')", "order": "trial #", "subject": "NULL"}
    analysis = analyse(
        trials.rename(columns=names),
        outcome=names[outcome],
        outcome_type=outcome_type,
        participant="NULL",
        formula="s(head_proximity, by=`=stop('prime')`) + te(entropy, `trial #`) + re(NULL, slope=entropy)",
    )
    assert "stop" not in analysis.r_script
    write_table(analysis.tables["dataset"], tmp_path / "data.tsv")
    (tmp_path / "refit.R").write_text(analysis.r_script)
    assert float(re.search(r"fitted values: (\S+)", run_r(tmp_path / "refit.R"))[1]) > 0.995
