import numpy as np
import pandas as pd

from compoundry.studies.plausibility.item_measures import remove_rounding_noise
from compoundry.utils.arrays import compute_cosine


def test_only_a_measure_that_varies_by_rounding_becomes_constant():
    vectors = np.random.default_rng(0).random((500, 300), np.float32)
    measures = pd.DataFrame(
        {
            "with_itself": compute_cosine(vectors, vectors),
            "with_other": compute_cosine(vectors, vectors[::-1]),
        },
        dtype=float,
    )
    assert measures["with_itself"].nunique() > 1
    result = remove_rounding_noise(measures)
    assert result["with_itself"].nunique() == 1
    pd.testing.assert_series_equal(result["with_other"], measures["with_other"])
