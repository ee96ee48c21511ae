"""A synthetic model that commit 5e4f7c0 stored, with the scores that it gave there. Never regenerate either."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

import compoundry
from compoundry.generation.nouns import iterate_simple_nouns

FIXTURE_DIRECTORY = Path(__file__).with_name("format_1")
FROZEN_SCORES = pd.read_csv(FIXTURE_DIRECTORY / "scores.tsv", sep="\t", keep_default_na=False, na_values=[""])
OPTION_COLUMNS = ["language_option", "model", "space_option"]
INPUT_COLUMNS = ["modifier", "head", "compound"]


@pytest.fixture(scope="module")
def format_1_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format_1")
    with tarfile.open(FIXTURE_DIRECTORY / "model.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return compoundry.load(directory)


@pytest.mark.parametrize("options", sorted(FROZEN_SCORES.groupby(OPTION_COLUMNS).groups), ids="-".join)
def test_named_model_and_space_give_frozen_scores(format_1_run, options):
    language, model, space = options
    frozen = FROZEN_SCORES.groupby(OPTION_COLUMNS).get_group(options).reset_index(drop=True)
    scored = format_1_run.score(frozen[INPUT_COLUMNS], language=language, model=model, space=space)
    expected = frozen.drop(columns=["language_option", "space_option", "note"])
    pd.testing.assert_frame_equal(scored[expected.columns], expected, check_dtype=False, rtol=1e-4, atol=1e-5)


def test_compound_outside_the_space_says_that_no_corpus_is_stored(format_1_run):
    scored = format_1_run.score(
        pd.DataFrame({"modifier": ["stone"], "head": "enemy", "compound": "enemy stone"})
    )
    assert scored["compositionality"].isna().all() and "format-1 model stores no corpus" in scored["note"][0]


def test_whole_words_are_split(format_1_run):
    scored = format_1_run.score(pd.DataFrame({"compound": ["stoneenemy", "stone enemy"]}))
    assert scored[["modifier_lemma", "head_lemma"]].to_numpy().tolist() == [["stone", "enemy"]] * 2


def test_nouns_for_generation_are_found(format_1_run):
    statistics = format_1_run.stored.pair_statistics
    nouns = set(iterate_simple_nouns(statistics.vocabulary, set(statistics.space.words)))
    assert "enemy" in nouns and not nouns & {"the", "stoneenemy"}


def test_word2vec_space_is_offered(format_1_run):
    scored = format_1_run.score(FROZEN_SCORES.loc[:3, INPUT_COLUMNS], space="word2vec")
    assert scored["head_proximity"].notna().all() and set(scored["model"]) == {"additive"}


def test_default_options_give_measures_and_neighbours(format_1_run):
    stimuli = FROZEN_SCORES.loc[:3, INPUT_COLUMNS]
    assert format_1_run.score(stimuli)["head_proximity"].between(-1, 1).all()
    assert len(format_1_run.neighbours("stone", "enemy", to="de", count=3)) == 3
