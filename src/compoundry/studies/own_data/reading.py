"""Reading and validation of an analysis's table, which happen before any job runs."""

import re

import numpy as np
import pandas as pd

from compoundry.errors import InputError
from compoundry.gam import Factor, Linear, Random, Smooth, Tensor, Term
from compoundry.gam.columns import is_categorical
from compoundry.io.limits import FIXED_COEFFICIENTS, RANDOM_LEVELS, TRIAL_ROWS
from compoundry.io.tables.reader import read_table
from compoundry.io.tables.schemas import (
    mask_rows_without_words,
    reject_invalid_rows,
    reject_label_variants,
    reject_missing_value_codes,
)
from compoundry.io.tables.source import TableSource
from compoundry.studies.own_data.config import RegressionConfig
from compoundry.studies.own_data.terms import build_required_terms
from compoundry.studies.own_data.variables import COMPUTED_VARIABLES, GROUPS, STIMULUS_COLUMNS, WORD_PAIR
from compoundry.utils.text import normalise_word

# Fewer than in a numeric column: "none" or "-" can be the level of a factor.
_MISSING_LABELS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>")
_NUMBER = re.compile(r"[-+\u2212]?[.,]?\d[\d\s.,'\u2019]*([eE][-+]?\d+)?")
_BINARY_LABELS = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"), ("incorrect", "correct"))
_MAX_QUOTED_VALUES = 6
_MAX_MISSING_VALUE_CODE = -99


def read_observations(source: TableSource, config: RegressionConfig) -> pd.DataFrame:
    """Read the stimuli, the outcome and the user's predictors.

    Returns
    -------
    pandas.DataFrame
        The stimulus columns, `WORD_PAIR`, ``line``, and each variable as floats or as text, with NaN for a
        missing value. A binary outcome has the nullable Boolean type.

    Raises
    ------
    InputError
        If a column is missing or invalid, or the table or its model exceeds a limit.
    """
    labels = _read_labels(source, config)
    label_names = {*config.factors, *config.random, config.participant}
    label_names |= {term.variable for term in config.formula_terms if isinstance(term, Factor | Random)}
    numeric_names = [name for name in labels if name not in label_names and _is_numeric(labels[name])]
    if config.outcome_type in ("number", "reaction_time") and config.outcome not in numeric_names:
        numeric_names.append(config.outcome)
    table = read_table(source, STIMULUS_COLUMNS, numeric_names, optional=STIMULUS_COLUMNS[2:])
    table = table.join(labels.drop(columns=table.columns, errors="ignore"), on="line")
    table[WORD_PAIR] = (table["modifier"] + " + " + table["head"]).map(normalise_word)
    variable_names = [name for name in labels if name not in STIMULUS_COLUMNS]
    mask_rows_without_words(table, ["modifier", "head"], variable_names)
    table[config.outcome] = _convert_outcome(table, config, source)
    for name in variable_names:
        if name != config.outcome and name not in numeric_names:
            reject_label_variants(table, name, source)
    for name in numeric_names:
        # A covariate can well be -1 or 99, so only the large negative codes are refused.
        if name != config.outcome and table[name].min() <= _MAX_MISSING_VALUE_CODE:
            reject_missing_value_codes(table, name, source)
    terms = build_required_terms(table, config)
    _validate_column_types(table, terms, source)
    _validate_model_size(table, terms, source)
    return table


def _read_labels(source: TableSource, config: RegressionConfig) -> pd.DataFrame:
    """Read the user's variables as text, indexed by line number."""
    listed_names = [config.outcome, *config.listed_columns]
    formula_names = [name for name in config.formula_variables if name not in (*listed_names, *GROUPS)]
    computed_names = [name for name in formula_names if name in COMPUTED_VARIABLES]
    # `pair` and `remove` apply to the stimuli only.
    columns = {name: header for name, header in source.columns.items() if name != "pair"}
    label_source = source.model_copy(update={"columns": columns, "remove": None})
    labels = read_table(
        label_source, [*listed_names, *formula_names], optional=computed_names, max_row_count=TRIAL_ROWS
    ).set_index("line")
    if ambiguous_names := [name for name in computed_names if name in labels]:
        raise InputError(
            f"has a column {ambiguous_names[0]!r}, and the run computes a variable of that name. To use yours, "
            "list it under `covariates`; to use the run's, rename your column.",
            source.path,
        )
    return labels.mask(labels.isin(_MISSING_LABELS))


def _is_numeric(labels: pd.Series) -> bool:
    """Return whether most values are numbers. The others are then errors or missing values, and not levels."""
    counts = labels[labels.str.contains(r"\w", na=False)].value_counts()
    number_count = sum(count for label, count in counts.items() if _NUMBER.fullmatch(str(label)))
    return 2 * number_count >= counts.sum()


def _convert_outcome(table: pd.DataFrame, config: RegressionConfig, source: TableSource) -> pd.Series:
    name = config.outcome
    outcome = table[name]
    is_text = is_categorical(outcome)
    if outcome.nunique() < 2:
        raise InputError(f"the outcome {name!r} does not vary. Check `outcome` and `where`.", source.path)
    if not is_text:
        reject_missing_value_codes(table, name, source)
    if config.outcome_type == "reaction_time":
        problem = "A reaction time must be positive. For a missing response, leave the cell empty."
        reject_invalid_rows(table, outcome <= 0, name, problem, source)
    is_binary_by_default = is_text or config.success is not None or outcome.nunique() == 2
    if config.outcome_type == "binary" or (config.outcome_type is None and is_binary_by_default):
        labels = outcome.map(normalise_word if is_text else "{:g}".format, na_action="ignore")
        success = _find_success_label(labels, config, source)
        return (labels == success).astype("boolean").mask(labels.isna())
    return outcome


def _find_success_label(labels: pd.Series, config: RegressionConfig, source: TableSource) -> str:
    values = tuple(sorted(labels.dropna().unique()))
    problem = (
        f"the outcome {config.outcome!r} has the values {', '.join(map(repr, values[:_MAX_QUOTED_VALUES]))}"
    )
    if len(values) != 2:
        fix = "An outcome is numeric or has exactly two values; leave the cells of missing responses empty."
        raise InputError(f"{problem}{', ...' * (len(values) > _MAX_QUOTED_VALUES)}. {fix}", source.path)
    if config.success is None:
        for failure, success in _BINARY_LABELS:
            if {failure, success} == set(values):
                return success
    elif normalise_word(config.success) in values:
        return normalise_word(config.success)
    raise InputError(f"{problem}. Set `success` to the one that counts as 1.", source.path)


def _validate_column_types(table: pd.DataFrame, terms: list[Term], source: TableSource) -> None:
    for term in terms:
        if (
            isinstance(term, Factor | Random)
            and term.variable in COMPUTED_VARIABLES
            and term.variable not in table
        ):
            raise InputError(f"the term {term} needs labels, but {term.variable!r} is numeric.", source.path)
        numeric_names = {Smooth: term.variables[:1], Tensor: term.variables, Random: term.variables[1:]}
        for name in numeric_names.get(type(term), ()):
            if name in table and is_categorical(table[name]):
                problem = f"the term {term} needs numbers, but {name!r} is a factor."
                raise InputError(f"{problem} Change the term, or code the column as numbers.", source.path)


def _validate_model_size(table: pd.DataFrame, terms: list[Term], source: TableSource) -> None:
    level_counts = {str(term): table[term.variable].nunique() for term in terms if isinstance(term, Random)}
    coefficient_counts = {
        str(term): _count_coefficients(table, term) for term in terms if not isinstance(term, Random)
    }
    for counts, limit, description, fix in [
        (level_counts, RANDOM_LEVELS, "random effects", "Use fewer items, or fewer columns in `random`."),
        (coefficient_counts, FIXED_COEFFICIENTS, "fixed coefficients", "Use fewer levels, or a smaller k."),
    ]:
        if sum(counts.values()) > limit:
            largest = max(counts, key=counts.__getitem__)
            raise InputError(
                f"the model would have {sum(counts.values()):,} {description} ({counts[largest]:,} for {largest}), "
                f"and the limit is {limit:,}. {fix}",
                source.path,
            )


def _count_coefficients(table: pd.DataFrame, term: Linear | Factor | Smooth | Tensor) -> int:
    """Return an upper bound on the number of columns of `term`."""
    level_counts = [
        table[name].nunique() for name in term.variables if name in table and is_categorical(table[name])
    ]
    basis_size = term.size**2 if isinstance(term, Tensor) else getattr(term, "size", 1)
    return basis_size * int(np.prod(level_counts))
