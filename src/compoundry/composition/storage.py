"""Saving and loading training sets and model parameters."""

from compoundry.composition import Pairs, TrainingSet
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.io.store import Store
from compoundry.utils.arrays import Array


def save_parameters(store: Store, model: CrossFittedModel) -> None:
    """Fit all folds of `model`, and write their parameters to `store`."""
    for fold, parameters in model.fit_all().parameters.items():
        (store / str(fold)).save(**parameters)


def load_parameters(store: Store, model: CrossFittedModel) -> CrossFittedModel:
    """Return `model` with the parameters in `store`. Folds that `store` lacks are fitted on first use."""
    model.parameters = {int(fold.name): Store(fold).load_arrays() for fold in store.path.glob("*")}
    return model


def save_training(store: Store, training: TrainingSet) -> None:
    """Write `training` to `store`, except for the word vectors and the observed vectors."""
    pairs = training.pairs
    store.save(first=pairs.first, second=pairs.second, ranked=pairs.ranked)
    store.save(rows=training.rows, counts=training.counts)


def load_training(store: Store, language: str, vectors: Array) -> TrainingSet:
    """Read a training set from `store`. Its pairs are rows of the word `vectors`."""
    first = store.load_array("first")
    second = store.load_array("second")
    pairs = Pairs(language, vectors, first, second, store.load_value("ranked"))
    return TrainingSet(
        pairs, store.load_array("observed"), store.load_array("rows"), store.load_array("counts")
    )
