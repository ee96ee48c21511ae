"""Comparisons of models, alignments, training languages and training set sizes."""

import numpy as np
import pandas as pd

from compoundry.composition import MODELS
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.spaces.alignment import ALIGNMENTS, AnchoredSpace
from compoundry.studies.crosslingual.anchors import MIN_ANCHORS
from compoundry.studies.crosslingual.study import (
    METHODS,
    MIN_TRAINING_ITEMS,
    AlignedDataset,
    Method,
    Study,
    summarise_scores,
)

_TRAINED_METHODS = {method: METHODS[method] for method in ("paper", "best")}
#: A learning curve halves the full size at most this many times.
_MAX_HALVINGS = 4


def build_leaderboard(study: Study, fitted: dict[str, CrossFittedModel]) -> pd.DataFrame:
    """Score every model under the alignments of `METHODS`, and ``additive`` and ``best`` under the others.

    `fitted` maps method names to trained models, which are reused.
    """
    rows = []
    fitted_models = {METHODS[method]: model for method, model in fitted.items()}
    for alignment in study.transforms:
        datasets = study.align_items(alignment)
        model_names = list(MODELS) if alignment in dict(METHODS.values()) else ["additive", "best"]
        for name in model_names:
            model = fitted_models.get(Method(alignment, name)) or datasets[study.train_on].build_model(name)
            for code, dataset in datasets.items():
                metrics = summarise_scores(dataset.evaluate_model(model))
                if metrics["covered"]:
                    rows.append({"language": code, "alignment": alignment, "model": name} | metrics)
    return pd.DataFrame(rows)


def evaluate_transfer(study: Study, fitted: dict[str, CrossFittedModel]) -> pd.DataFrame:
    """Score each training language on each language.

    Constituents are ordered by position and, if a language has head-first items, also by role.
    """
    rows = []
    for method, (alignment, name) in _TRAINED_METHODS.items():
        position_datasets = study.align_items(alignment)
        head_first_languages = {
            code for code, dataset in position_datasets.items() if dataset.is_head_first.any()
        }
        role_datasets = (
            {code: dataset.order_by_role() for code, dataset in position_datasets.items()}
            if head_first_languages
            else {}
        )
        models = {study.train_on: fitted[method]}
        for order, datasets in (("position", position_datasets), ("role", role_datasets)):
            for source, training_dataset in datasets.items():
                if source not in models or (order == "role" and source in head_first_languages):
                    models[source] = training_dataset.build_model(name)
                model = models[source]
                if len(model.training) < MIN_TRAINING_ITEMS:
                    continue
                label = {
                    "method": method,
                    "order": order,
                    "trained_on": source,
                    "training_items": len(model.training),
                }
                rows += [
                    label | {"language": code} | summarise_scores(dataset.evaluate_model(model))
                    for code, dataset in datasets.items()
                    if order == "position" or {source, code} & head_first_languages
                ]
    return pd.DataFrame(rows)


def _compute_subset_sizes(size: int, min_size: int) -> list[int]:
    return [size >> step for step in range(_MAX_HALVINGS, -1, -1) if size >> step >= min_size]


def compute_learning_curves(study: Study) -> pd.DataFrame:
    """Compute learning curves over the numbers of anchors and of training compounds, on nested random subsets.

    Each point needs one fit: the training language is scored on fold 0, which no subset includes.
    """
    rng = np.random.default_rng(study.seed)
    rows = []
    items = study.languages[study.train_on].items
    candidates = rng.permutation(np.flatnonzero(items["fold"] > 0))
    anchors = rng.permutation(len(study.languages[study.train_on].anchors))
    anchored_spaces = {
        code: AnchoredSpace(language.space.vectors, language.anchors)
        for code, language in study.languages.items()
    }

    def append_scores(
        method: str, datasets: dict[str, AlignedDataset], training_indices: np.ndarray, label: dict
    ) -> None:
        model = CrossFittedModel(
            METHODS[method].model_name,
            datasets[study.train_on].data.take(training_indices),
            np.zeros(len(training_indices), int),
        )
        for code, dataset in datasets.items():
            scores = dataset.score_predictions(model.get_model().compose(dataset.data.pairs))
            held_out = scores[scores["fold"] == 0] if code == study.train_on else scores
            rows.append(label | {"method": method, "language": code} | summarise_scores(held_out))

    for method, (alignment, _) in _TRAINED_METHODS.items():
        datasets = study.align_items(alignment)
        for size in _compute_subset_sizes(len(candidates), MIN_TRAINING_ITEMS):
            append_scores(method, datasets, candidates[:size], {"varied": "training compounds", "size": size})
        for size in sorted(
            {*_compute_subset_sizes(len(anchors), MIN_ANCHORS), study.languages[study.train_on].basis_size}
        ):
            spaces = {code: space.select_anchors(anchors[:size]) for code, space in anchored_spaces.items()}
            datasets = study.apply_transforms(ALIGNMENTS[alignment](spaces, study.train_on))
            append_scores(method, datasets, candidates, {"varied": "anchors", "size": size})
    return pd.DataFrame(rows)
