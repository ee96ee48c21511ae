import pandas as pd

import compoundry
from compoundry.io.store import Store


def test_anchors_come_from_word_lists(completed_project):
    lexicon = pd.read_csv(completed_project.directory / "data" / "anchors.tsv", sep="\t")
    listed = completed_project.read_input_table("anchors")
    ambiguous_word, compound = (
        listed["en"][0],
        completed_project.read_input_table("compounds-en")["compound"][0],
    )
    german = lexicon[lexicon["de"] != listed["de"][1]]
    lines = [
        *(german["de"].str.lower() + " @ " + german["en"]),
        f"und @ {ambiguous_word}",
        f"{listed['de'][1]} @ {compound}",
    ]
    (completed_project.directory / "de.dict").write_text("\n".join(lines), encoding="utf-8")
    lexicon.rename(columns={"en": "word", "it": "translation"}).to_csv(completed_project.directory / "it.csv")

    def update_config(config):
        config["languages"]["de"]["translations"] = {"path": "de.dict", "layout": "hunalign"}
        config["languages"]["it"]["translations"] = "it.csv"
        del config["anchors"]

    completed_project.configure(update_config)
    completed_project.run()
    assert "chosen from word lists" in (completed_project.results / "report.html").read_text("utf-8")
    anchors = (
        Store(completed_project.results / "work/align/1/tables")
        .load_frame("anchors")
        .query("status == 'used'")
    )
    english = anchors["en key"].str.split("/").str[0]
    assert len(anchors) > 150 and not english.isin([ambiguous_word, compound]).any()
    for code in ("de", "it"):
        expected = english.map(lexicon.set_index("en")[code].str.lower())
        assert (anchors[f"{code} key"].str.split("/").str[0] == expected).all()


def test_a_language_without_a_list_and_one_with_discovery(completed_project):
    english = completed_project.read_input_table("compounds-en")
    completed_project.write_input_table("compounds-en", english[::2])

    def update_config(config):
        config["languages"]["en"]["discover_compounds"] = True
        del config["languages"]["de"]["compounds"]

    completed_project.configure(update_config)
    completed_project.run()
    used = completed_project.read_table("compounds").query("status == 'used'")
    discovered = used.query("source == 'discovered'")
    scores = completed_project.read_table("crosslingual_item_scores")
    assert scores.groupby("language")["source"].agg(set).to_dict() == {
        "en": {"listed"},
        "de": {"discovered"},
        "it": {"listed"},
    }
    assert not discovered["compound"].isin(english["compound"][::2]).any()
    german = completed_project.read_input_table("compounds-de")["compound"].str.lower()
    assert discovered.query("language == 'de'")["compound"].isin(german).mean() > 0.9
    table = completed_project.read_table("crosslingual_discovered").query("method == 'best'")
    assert table.set_index("language")["items"].to_dict() == discovered["language"].value_counts().to_dict()
    assert "German has no compound list" in (completed_project.results / "report.html").read_text("utf-8")
    training = discovered.query("language == 'en' and trains")
    stimuli = pd.DataFrame({"modifier": training["first"], "head": training["second"]})
    scored = compoundry.load(completed_project.results).score(stimuli, space="aligned")
    assert len(scored) > 0 and scored["in_training"].all()
