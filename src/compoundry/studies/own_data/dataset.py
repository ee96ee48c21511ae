"""The user's rows joined with the computed variables, and the reason why a row is not used."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from compoundry.studies.own_data.variables import FREQUENCY_COLUMNS, SEMANTIC_VARIABLES, STIMULUS_COLUMNS
from compoundry.utils.item_status import assign_status
from compoundry.utils.text import normalise_unicode


def select_stimuli(observations: pd.DataFrame) -> pd.DataFrame:
    """Return the distinct stimuli of `observations`, sorted."""
    names = [name for name in STIMULUS_COLUMNS if name in observations]
    return observations[names].drop_duplicates().sort_values(names, ignore_index=True)


def compute_variables(stimuli: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Append the computed variables and ``note`` to `stimuli`. `scores` has the columns that `score` adds."""
    scores = scores.reindex(columns=[*SEMANTIC_VARIABLES, *FREQUENCY_COLUMNS.values(), "note"])
    return stimuli.assign(
        **{name: scores[name].astype(float) for name in SEMANTIC_VARIABLES},
        modifier_length=stimuli["modifier"].map(normalise_unicode).str.len(),
        head_length=stimuli["head"].map(normalise_unicode).str.len(),
        **{name: np.log1p(scores[count].astype(float)) for name, count in FREQUENCY_COLUMNS.items()},
        note=scores["note"],
    )


def join_variables(observations: pd.DataFrame, variables: pd.DataFrame) -> pd.DataFrame:
    """Append the columns of `variables` to each observation, except where the user has a column of that name."""
    keys = [name for name in STIMULUS_COLUMNS if name in observations]
    added_names = [name for name in variables if name not in observations]
    return observations.merge(variables[[*keys, *added_names]], on=keys, how="left", validate="many_to_one")


def assign_row_status(rows: pd.DataFrame, required_names: Sequence[str]) -> pd.Series:
    """Return for each row the first of `required_names` that it lacks, or that it is used."""
    reasons = {"empty modifier or head": (rows[["modifier", "head"]] == "").any(axis=1)}
    return assign_status(reasons | {f"no value for {name}": rows[name].isna() for name in required_names})
