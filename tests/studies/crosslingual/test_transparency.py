from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from compoundry.composition import Pairs, TrainingSet
from compoundry.studies.crosslingual.study import AlignedDataset
from compoundry.studies.crosslingual.transparency import compute_item_transparency


def test_transparency_follows_head_position():
    vectors = np.eye(2, dtype=np.float32)
    pairs = Pairs("it", vectors, np.array([0, 0, 0]), np.array([1, 1, 1]), True)
    dataset = AlignedDataset(
        items=pd.DataFrame({"head_position": ["first", "second", ""]}),
        data=TrainingSet(pairs, np.float32([[0.8, 0.6]]), np.zeros(3, int), np.ones(3)),
        random_pairs=pairs,
        has_full_vocabulary=False,
    )
    first_word_model = SimpleNamespace(
        has_components=False, compose=lambda pairs, folds=None: pairs.vectors[pairs.first]
    )
    measures = compute_item_transparency(dataset, first_word_model)
    assert measures["head_transparency"].tolist() == pytest.approx([0.8, 0.6, 0.6])
    assert measures["modifier_transparency"].tolist() == pytest.approx([0.6, 0.8, 0.8])
    assert measures["compositionality"].tolist() == pytest.approx([0.8] * 3)
