"""The paper's own evaluation, and the held-out item scores of the stored models."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.studies.crosslingual.items import DISCOVERED
from compoundry.studies.crosslingual.ordering import sort_languages
from compoundry.studies.crosslingual.study import METHODS, AlignedDataset, Study, summarise_scores
from compoundry.utils.arrays import Array

_FREQUENCY_BOUNDS = [0, 2, 9, 50, 500, np.inf]
_FREQUENCY_LABELS = ["1-2", "3-9", "10-50", "51-500", "501+"]


def build_group_masks(items: pd.DataFrame) -> dict[str, Array]:
    """Return the mask ``all`` and, if `items` has both head positions, a mask for each."""
    masks = {
        f"head-{position}": (items["head_position"] == position).to_numpy()
        for position in ("first", "second")
    }
    has_both_positions = all(mask.any() for mask in masks.values())
    return {"all": np.ones(len(items), bool)} | (masks if has_both_positions else {})


def _compute_paired_t_test(scores: pd.DataFrame) -> dict[str, float]:
    row = {"items": len(scores), "cosine": scores["cosine"].mean(), "baseline": scores["baseline"].mean()}
    if len(scores) > 1:
        test = stats.ttest_rel(scores["cosine"], scores["baseline"])
        row |= {"cosine_error": scores["cosine"].sem(), "baseline_error": scores["baseline"].sem()}
        row |= {"t": test.statistic, "df": test.df, "p": test.pvalue}
    return row


def evaluate_as_published(
    datasets: Mapping[str, AlignedDataset], model: CrossFittedModel
) -> dict[str, pd.DataFrame]:
    """Evaluate `model` with the paper's paired and Welch t-tests, in-sample for the training language."""
    fitted = model.get_model()
    paired_tests = []
    cosines = {}
    for code in sort_languages(datasets):
        dataset = datasets[code].select_items(datasets[code].items["paper"])
        if len(dataset.items) < 2:
            continue
        composed = fitted.compose(dataset.data.pairs)
        scores = dataset.score_predictions(composed, fitted.compose(dataset.random_pairs))
        cosines[code] = scores["cosine"]
        for group, mask in build_group_masks(scores).items():
            paired_tests.append({"language": code, "group": group} | _compute_paired_t_test(scores[mask]))
    welch_tests = []
    for one, other in pairwise(cosines):
        test = stats.ttest_ind(cosines[one], cosines[other], equal_var=False)
        welch_tests.append(
            {"languages": f"{one}-{other}", "t": test.statistic, "df": test.df, "p": test.pvalue}
        )
    return {"crosslingual_paper": pd.DataFrame(paired_tests), "crosslingual_welch": pd.DataFrame(welch_tests)}


def score_item_sets(dataset: AlignedDataset, model: CrossFittedModel) -> pd.DataFrame:
    """Compute held-out scores in each item set of `dataset`.

    The column ``fold`` is the fold that the model left out, and `NO_FOLD` outside the training items.
    """
    tables = [
        item_set.evaluate_model(model).assign(item_set=name, fold=model.get_folds(item_set.data.pairs))
        for name, item_set in dataset.build_item_sets().items()
    ]
    return pd.concat(tables, ignore_index=True)


def compute_item_scores(study: Study, models: Mapping[str, CrossFittedModel]) -> pd.DataFrame:
    """Score each item with each of the stored `models`, also against the whole vocabulary."""
    tables = []
    for method, model in models.items():
        for code in sort_languages(study.languages):
            # No name holds the dataset, so that only one full vocabulary is in memory at a time.
            scores = score_item_sets(study.align_full_vocabulary(METHODS[method].alignment, code), model)
            tables.append(scores.assign(method=method))
    return pd.concat(tables, ignore_index=True)


def evaluate_discovered_items(study: Study, models: Mapping[str, CrossFittedModel]) -> pd.DataFrame:
    """Summarise the held-out scores of each language's discovered compounds, ranked among themselves."""
    rows = []
    for method, model in models.items():
        for code, aligned in study.align_items(METHODS[method].alignment).items():
            dataset = aligned.extended or aligned
            dataset = dataset.select_items(dataset.items["source"] == DISCOVERED)
            if len(dataset.items):
                rows.append(
                    {"language": code, "method": method} | summarise_scores(dataset.evaluate_model(model))
                )
    return pd.DataFrame(rows)


def summarise_groups(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise each method by spelling, head position, vector source and frequency, ranking among all items."""
    scores = scores[scores["item_set"] == "all"]
    groupings = {column: scores[column] for column in ("form", "head_position", "vector")}
    groupings["frequency"] = pd.cut(scores["count"], _FREQUENCY_BOUNDS, labels=_FREQUENCY_LABELS)
    return pd.DataFrame(
        {"language": code, "method": method, "grouping": grouping, "group": group} | summarise_scores(table)
        for grouping, values in groupings.items()
        for (code, method, group), table in scores.groupby(["language", "method", values], observed=True)
        if group != ""
    )


def summarise_stored_models(scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise the result of `compute_item_scores` by language, item set and method."""
    groups = scores.groupby(["language", "item_set", "method"], sort=False)
    return pd.DataFrame(
        {"language": code, "item_set": item_set, "method": method} | summarise_scores(table)
        for (code, item_set, method), table in groups
    )
