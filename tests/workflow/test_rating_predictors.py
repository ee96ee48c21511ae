"""The corpus predictors of a run with the plausibility study and two sets of transparency ratings."""

import numpy as np
import pandas as pd

import compoundry


def test_score_uses_every_stored_predictor(completed_project):
    project = completed_project
    ratings = project.read_input_table("ratings")
    pairs, values = ratings[["modifier", "head"]], ratings["rating"].astype(float)
    project.write_input_table("counts", pairs.assign(count=np.exp(2 * values).round())[1:])
    for name, separator, factor in (("closed", "", 25), ("open", " ", 1)):
        compounds = pairs["modifier"] + separator + pairs["head"]
        project.write_input_table(name, pairs.assign(compound=compounds, head_transparency=factor * values))

    def update_config(config):
        del config["crosslingual"], config["anchors"], config["languages"]["de"], config["languages"]["it"]
        config["plausibility"]["outside_counts"] = "demo-data/counts.tsv"
        rating_sets = {name: {"path": f"demo-data/{name}.tsv"} for name in ("closed", "open")}
        config["prediction"] = {"language": "en", "rating_sets": rating_sets}

    project.configure(update_config)
    project.run("results/demo/model")
    run = compoundry.load(project.results)
    expected = pd.read_feather(project.results / "work/predictor/tables/plausibility_predictions.arrow")
    scored = run.score(expected[["modifier", "head"]])
    assert scored["in_training"].all()
    np.testing.assert_allclose(scored["plausibility"], expected["best"], atol=1e-3)
    is_listed = scored["plausibility_with_counts"].notna()
    assert is_listed.sum() >= len(scored) - 1
    np.testing.assert_allclose(
        scored.loc[is_listed, "plausibility_with_counts"],
        expected.loc[is_listed, "best_with_counts"],
        atol=1e-3,
    )

    closed, opened = (run.score(project.read_input_table(name).iloc[:, :3]) for name in ("closed", "open"))
    assert set(closed["predicted_head_transparency_predictor"]) == {"corpus (closed)"}
    assert set(opened["predicted_head_transparency_predictor"]) == {"corpus (open)"}
    for table in (closed, opened):
        assert np.mean((table["predicted_head_transparency"] - 25 * values) ** 2) < (25 * values).var() / 2

    unknown = run.score(pd.DataFrame({"modifier": ["qqq"], "head": [pairs["head"][0]]}))
    assert unknown[["plausibility", "plausibility_with_counts"]].isna().all(axis=None)
    assert unknown["note"][0]
