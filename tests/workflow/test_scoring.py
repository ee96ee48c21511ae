import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors
from openpyxl import load_workbook
from projects import read_tsv

import compoundry
from compoundry.composition import MODELS
from compoundry.composition.measures import MEASURES
from compoundry.io.store import Store
from compoundry.scoring.columns import add_rare_word_notes
from compoundry.scoring.context import RowNotes
from compoundry.spaces.space import Space
from compoundry.utils.arrays import compute_cosine

PREDICTED = ["plausibility", "plausibility_low", "plausibility_high"]
# The model stores word vectors as int16, and the run computes its tables from float32.
QUANTISATION_TOLERANCE = 1e-4


@pytest.fixture(scope="module")
def run(demo):
    return compoundry.load(demo.results)


def assign_roles(compounds):
    head_first = compounds["head_position"] == "first"
    return compounds.assign(
        modifier=compounds["first"].mask(head_first, compounds["second"]),
        head=compounds["second"].mask(head_first, compounds["first"]),
    )


def test_rated_pairs_get_the_pipelines_values(demo, run):
    dataset, predictions = (
        demo.read_table("plausibility_dataset"),
        demo.read_table("plausibility_predictions"),
    )
    scored = run.score(dataset[["modifier", "head"]], model="paper")
    np.testing.assert_allclose(scored[list(MEASURES)], dataset[list(MEASURES)], atol=1e-5)
    np.testing.assert_allclose(np.log1p(scored["pair_count"]), dataset["pair_frequency"], atol=1e-6)
    covariates = ["pmi", "modifier_family_size", "head_family_size"]
    np.testing.assert_allclose(scored[covariates], dataset[covariates], atol=1e-5)
    scored = run.score(predictions[["modifier", "head"]])
    # The stored word2vec vectors are quantised.
    np.testing.assert_allclose(scored[PREDICTED], predictions[["best", "best_low", "best_high"]], atol=1e-3)
    assert scored["in_training"].all()


@pytest.mark.parametrize("model", ["paper", "additive", "best"])
@pytest.mark.parametrize("language", ["en", "de", "it"])
def test_listed_compounds_get_the_pipelines_held_out_values(demo, run, language, model):
    items = demo.read_table("crosslingual_item_scores").query(
        "language == @language and method == @model and item_set == 'all'"
    )
    stimuli = assign_roles(demo.read_input_table(f"compounds-{language}"))[["compound", "modifier", "head"]]
    scored = run.score(stimuli[stimuli["compound"].str.lower().isin(items["compound"])], language, model)
    np.testing.assert_allclose(scored["compositionality"], items["cosine"], atol=QUANTISATION_TOLERANCE)
    np.testing.assert_array_equal(scored["compound_count"], items["count"])
    assert scored["in_training"].all() if language == "en" else not scored["in_training"].any()
    assert (
        scored["plausibility"].notna().all()
        if language == "en"
        else scored[[*PREDICTED, "pair_count"]].isna().all(axis=None)
    )


def test_a_training_phrase_is_marked_and_a_novel_pair_is_not(demo, run):
    trained = demo.read_table("plausibility_training_pairs")[["modifier", "head"]][:1]
    novel = pd.DataFrame({"modifier": trained["head"], "head": trained["head"]})
    scored = run.score(pd.concat([trained, novel]))
    assert scored["in_training"].tolist() == [True, False] and scored["pair_count"].tolist() == [8, 0]
    assert scored[[*MEASURES, *PREDICTED, "neighbours"]].notna().all(axis=None)
    assert (scored["plausibility_low"] < scored["plausibility_high"]).all()


@pytest.mark.parametrize("model", ["regularised", "paper", *MODELS])
def test_score_does_not_depend_on_batch_and_empty_cells_have_notes(demo, run, model):
    stimuli = demo.read_input_table("stimuli")
    together, alone = run.score(stimuli, model=model), run.score(stimuli[2:3], model=model)
    pd.testing.assert_frame_equal(together[2:3], alone, atol=1e-4)
    assert (together["model"] == model).all()
    explanations = together["note"].str.replace(
        r"the \w+'s vector rests on only \d+ \w+(; )?", "", regex=True
    )
    assert ((explanations != "") == together.isna().any(axis=1)).all()


@pytest.mark.parametrize("language", ["en", "de"])
def test_score_and_neighbours_share_their_defaults(demo, run, language):
    pair = demo.read_input_table(f"compounds-{language}").loc[0, ["first", "second"]].tolist()
    scored = run.score(pd.DataFrame([pair], columns=["modifier", "head"]), language).iloc[0]
    nearest = run.neighbours(*pair, language=language, count=5)
    assert scored["model"] == "regularised" and scored["space"] == nearest["space"][0]
    assert scored["neighbours"] == ", ".join(nearest["word"])


def test_default_model_covers_every_modifier(demo, run):
    words = Space.load(Store(demo.results / "model" / "plausibility" / "space")).words
    stimuli = pd.DataFrame({"modifier": words, "head": words[0]})
    assert run.score(stimuli)[list(MEASURES)].notna().all(axis=None)
    assert run.score(stimuli, model="lexical_ridge")["head_proximity"].isna().any()


def test_pair_outside_the_count_space_is_measured_in_the_larger_space(demo, run):
    count_space = run.stored.pair_statistics.space
    embeddings = run.stored.load_embeddings("en")
    head = demo.read_input_table("ratings")["head"][0]
    word = next(
        word for word in reversed(embeddings.words) if word.isalpha() and word not in count_space.index
    )
    stimuli = pd.DataFrame({"modifier": [head, word], "head": head})
    with pytest.warns(UserWarning, match="not comparable.*space='aligned'"):
        scored = run.score(stimuli)
    assert scored["space"].tolist() == ["counts", "aligned (equalised)"]
    assert "not comparable" in scored["note"][1] and scored[["pair_count", "pmi"]].notna().all(axis=None)
    for row, space in enumerate(["counts", "aligned"]):
        expected = run.score(stimuli, space=space).loc[row, list(MEASURES)].astype(float)
        np.testing.assert_allclose(
            scored.loc[row, list(MEASURES)].astype(float), expected, atol=1e-5, equal_nan=False
        )
    assert np.isnan(run.score(stimuli, space="counts")["head_proximity"][1])


def test_unlisted_open_compound_gets_a_vector_from_its_contexts(demo, run):
    pairs = demo.read_table("plausibility_training_pairs")[["modifier", "head"]][::7]
    stimuli = pairs.assign(compound=pairs["modifier"] + " " + pairs["head"])
    scored = run.score(stimuli)
    assert set(scored["compound_vector"]) == {"contexts"}
    assert (scored["compound_count"] >= scored["pair_count"]).all() and scored["pair_count"].min() > 0
    mismatched = run.score(stimuli.assign(compound=np.roll(stimuli["compound"], len(stimuli) // 2)))
    assert scored["compositionality"].mean() > mismatched["compositionality"].mean() + 0.2


@pytest.mark.parametrize("language", ["en", "de"])
def test_word2vec_space_gives_the_cosines_of_the_exported_vectors(demo, run, language):
    exported = KeyedVectors.load_word2vec_format(
        demo.results / "vectors" / f"{language}-word2vec.bin", binary=True
    )
    scored = run.score(demo.read_input_table(f"compounds-{language}")[:20], language, space="word2vec")
    expected = list(map(exported.similarity, scored["modifier_lemma"], scored["head_lemma"]))
    np.testing.assert_allclose(scored["constituent_similarity"], expected, atol=QUANTISATION_TOLERANCE)
    assert set(scored["model"]) == {"caoss_blended"} and scored["in_training"].any()


@pytest.mark.parametrize("space", [None, "aligned", "word2vec"])
def test_vectors_are_those_that_score_measures(demo, run, space):
    stimuli = demo.read_input_table("stimuli")[1:]
    cosines = compute_cosine(
        run.compose_vectors(stimuli, space=space), run.get_vectors(stimuli["head"], space=space)
    )
    np.testing.assert_allclose(
        cosines, run.score(stimuli, space=space)["head_proximity"], atol=1e-6, equal_nan=False
    )


def test_config_without_a_study_builds_a_model_for_scoring(completed_project, run):
    def keep_english_only(config):
        config["languages"] = {"en": config["languages"]["en"]}
        for section in set(config) - {"name", "seed", "demo", "data_folder", "languages", "word2vec"}:
            del config[section]

    completed_project.configure(keep_english_only)
    completed_project.run()
    stimuli = completed_project.read_input_table("stimuli")[1:]
    scored = compoundry.load(completed_project.results).score(stimuli)
    columns = [*MEASURES, "compositionality", "as_head_similarity", "pair_count", "pmi"]
    np.testing.assert_allclose(
        scored[columns], run.score(stimuli, space="word2vec")[columns], atol=QUANTISATION_TOLERANCE
    )
    assert scored["head_proximity"].notna().all() and set(scored["space"]) == {"word2vec"}


def test_stored_default_model_equals_one_fitted_on_demand(demo, run, tmp_path):
    copied = shutil.copytree(demo.results / "model", tmp_path / "model")
    for study in ("plausibility", "crosslingual"):
        shutil.rmtree(copied / study / "parameters" / "regularised")
    stimuli = demo.read_input_table("stimuli")
    pd.testing.assert_frame_equal(
        compoundry.load(copied).score(stimuli), run.score(stimuli), atol=QUANTISATION_TOLERANCE
    )


def test_lemma_columns_show_the_keys(demo, run):
    word = demo.read_input_table("anchors").loc[0, "en"]
    scored = run.score(pd.DataFrame({"modifier": [f" {word.upper()}", ""], "head": [word, "Zzz"]}))
    assert scored[["modifier_lemma", "head_lemma"]].fillna("-").to_numpy().tolist() == [
        [word, word],
        ["-", "zzz"],
    ]


def test_note_names_the_role_and_count_of_a_rare_word():
    table = pd.DataFrame(
        [
            [1, 19, 500, 0.1, 0.1],
            [20, np.nan, 3, 0.1, 0.1],
            [50, 50, 3, 0.1, np.nan],
            [2, 0, 0, np.nan, np.nan],
        ],
        columns=[
            "modifier_count",
            "head_count",
            "compound_count",
            "constituent_similarity",
            "head_transparency",
        ],
    )
    notes = RowNotes(len(table))
    add_rare_word_notes(table, notes)
    assert notes.format() == [
        "the modifier's vector rests on only 1 occurrence; the head's vector rests on only 19 occurrences",
        "the compound's vector rests on only 3 occurrences",
        "",
        "",
    ]


@pytest.mark.parametrize("model", ["regularised", "best"])
@pytest.mark.parametrize("space", ["counts", "aligned"])
def test_validity_table_matches_score(demo, run, model, space):
    ratings = demo.read_input_table("ratings")
    scored = run.score(ratings, model=model, space=space).astype({"rating": float})
    rows = demo.read_table("validity").query("model == @model and space == @space").set_index("measure")
    for name in MEASURES:
        assert rows.loc[name, "pearson"] == pytest.approx(scored[name].corr(scored["rating"]), abs=1e-4)
        expected = scored[name].corr(scored["head_count"], method="spearman")
        assert rows.loc[name, "head_frequency_spearman"] == pytest.approx(expected, abs=1e-3)


def test_unscorable_rows_are_kept(demo, run):
    word = demo.read_input_table("ratings")["head"][0]
    frame = pd.DataFrame(
        {
            "Head ": [word, None, word, "two words"],
            "MODIFIER": ["null", word, f" {word.upper()} ", word],
            "note": 7,
        },
        index=[5, 5, 2, 1],
    )
    scored = run.score(frame)
    pd.testing.assert_frame_equal(scored.iloc[:, :3], frame)
    assert scored["note_scored"].tolist() == [
        "the modifier is not in the counts space; the modifier is not in the aligned (equalised) space; "
        "the modifier is not in the corpus",
        "no head is given",
        "",
        "the head is not in the counts space; the head is not in the aligned (equalised) space; "
        "the head is not in the corpus",
    ]
    assert (
        scored["head_proximity"].notna().tolist()
        == scored["pair_count"].notna().tolist()
        == [False, False, True, False]
    )
    assert scored["modifier_count"].iloc[0] == 0 and np.isnan(scored["head_count"].iloc[3])
    for rows in (frame[:0], frame[:1], frame[:0].assign(compound="")):
        assert set(run.score(rows).columns) >= set(scored.columns)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "fr"}, "en, de, it"),
        ({"model": "x"}, "regularised, paper, head"),
        ({"language": "de", "space": "counts"}, "aligned"),
    ],
)
def test_invalid_option_lists_the_choices(demo, run, options, message):
    with pytest.raises(compoundry.InputError, match=message):
        run.score(demo.read_input_table("stimuli"), **options)


def test_command_matches_python_for_each_file_format(demo, run, tmp_path):
    stimuli = demo.read_input_table("stimuli").assign(id="007", remark="=1+1")
    (tmp_path / "a.csv").write_bytes(
        ("My items;;;;;\n\n" + stimuli.to_csv(sep=";", index=False)).replace("\n", "\r\n").encode("utf-8-sig")
    )
    stimuli.drop(columns="remark").to_excel(tmp_path / "a.xlsx", index=False)
    for name in ("a.csv", "a.xlsx"):
        text = demo.run_command("score", tmp_path / name, "--run", demo.results)
        numbers = [*MEASURES, *PREDICTED, "compositionality"]
        np.testing.assert_allclose(
            read_tsv(io.StringIO(text))[numbers], run.score(stimuli)[numbers], atol=1e-6
        )
        assert "\t007\t" in text and "\t=1+1" not in text
    demo.run_command("score", tmp_path / "a.csv", "--run", demo.results, "-o", tmp_path / "out.xlsx")
    cell = load_workbook(tmp_path / "out.xlsx").active["F2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert "is an input" in demo.run_expecting_error(
        "score", tmp_path / "a.csv", "--run", demo.results, "-o", tmp_path / "a.csv"
    )
    assert "no finished run" in demo.run_expecting_error(
        "score", tmp_path / "a.csv", "--run", "results/other"
    )


def test_neighbours_within_and_across_languages(demo, run):
    english, german = demo.read_input_table("anchors").loc[0, ["en", "de"]]
    assert run.neighbours(english, to="de")["word"][0] == german.lower()
    near = run.neighbours(english, count=4)
    assert len(near) == 4 and english not in near["word"].tolist() and near["cosine"].is_monotonic_decreasing
    compound, first, second = demo.read_input_table("compounds-en").iloc[0, :3]
    assert f"\n{compound}\t" in demo.run_command(
        "neighbours", first, second, "--run", demo.results, "--space", "aligned"
    )
    with pytest.raises(compoundry.InputError, match="'zzz' is not in"):
        run.neighbours("zzz")


def test_model_is_relocatable_and_has_no_pickles(demo, run, tmp_path):
    moved = shutil.copytree(demo.results / "model", tmp_path / "elsewhere" / "model")
    assert {"".join(file.suffixes) for file in moved.rglob("*.*") if file.is_file()} - {""} == {
        ".json",
        ".npy",
        ".npy.zst",
        ".arrow",
    }
    assert not any(str(demo.directory).encode() in file.read_bytes() for file in moved.rglob("*.json"))
    stimuli = demo.read_input_table("stimuli")
    pd.testing.assert_frame_equal(compoundry.load(moved.parent).score(stimuli), run.score(stimuli))
    manifest = json.loads((moved / "manifest.json").read_text())
    (moved / "manifest.json").write_text(json.dumps(manifest | {"format": manifest["format"] + 1}))
    with pytest.raises(compoundry.InputError, match="Upgrade compoundry"):
        compoundry.load(moved.parent)


def get_imported_modules(*arguments):
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from compoundry.cli import main; main()"
    return set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())


def test_commands_load_only_what_they_need(demo, tmp_path):
    # Only a word that the corpus never has as a noun needs the lemmatiser.
    demo.read_input_table("stimuli")[1:].to_csv(tmp_path / "nouns.csv", index=False)
    assert get_imported_modules("--help").isdisjoint(["numpy", "pandas", "scipy", "snakemake"])
    modules = get_imported_modules("score", tmp_path / "nouns.csv", "--run", demo.results)
    assert "pandas" in modules and modules.isdisjoint(["scipy", "numba", "snakemake", "simplemma"])


def test_init_never_overwrites(demo):
    before = (demo.directory / "config.yaml").read_bytes()
    assert "never overwrites" in demo.run_expecting_error("init", ".", "--preset", "fasttext")
    assert (demo.directory / "config.yaml").read_bytes() == before


def test_check_shows_what_a_threshold_would_lose(completed_project):
    completed_project.configure(lambda config: config["word2vec"].update(min_count=40))
    text = completed_project.run_command("check", "-o", "lost.tsv")
    counts = (
        completed_project.read_table("compounds").query("language == 'de'").set_index("compound")["count"]
    )
    lost = read_tsv(completed_project.directory / "lost.tsv").query(
        "list == 'compounds/de' and status != 'used'"
    )
    has_rare_constituent = lost["status"].str.contains("constituent")
    expected = set(counts.index[counts < 40]) - set(lost["item"][has_rare_constituent])
    assert expected and set(lost["item"][~has_rare_constituent]) == expected
    assert f"{len(expected)} compound too rare" in text and "Rough cost" in text
    (completed_project.directory / "demo-data" / "de.txt").write_text("Ein anderer Text")
    assert "would lose in de" in completed_project.run_command("check")
