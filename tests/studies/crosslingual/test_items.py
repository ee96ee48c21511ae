import numpy as np
import pandas as pd
from corpora import build_corpus

from compoundry.corpus.lemmas import Lemmatiser
from compoundry.studies.crosslingual.controls import iter_constituent_splits
from compoundry.studies.crosslingual.items import assign_roles, build_anchor_items, build_compound_items
from compoundry.utils.item_status import USED


def make_word_predicate(vocabulary):
    return lambda words: vocabulary.count(words) > 0


def test_each_listed_row_is_used_or_has_its_reason(tmp_path):
    vocabulary, _ = build_corpus(
        tmp_path, "sea horse horses seahorse seahorses sun sunhorse", dictionary="en"
    )
    rows = {
        ("seahorses", "sea", "horses"): "duplicate, or another form of a listed compound",
        ("seahorse", "sea", "horse"): USED,
        ("sunsea", "sun", "sea"): "compound too rare for a vector",
        ("sunhorse", "sun", "hors"): "second constituent too rare",
        ("horses", "horse", "sea"): "same lemma as a constituent",
        ("total", "", ""): "empty cell",
    }
    table = pd.DataFrame(list(rows), columns=["compound", "first", "second"])
    assert build_compound_items(table, vocabulary, make_word_predicate(vocabulary))[
        "status"
    ].tolist() == list(rows.values())


def test_no_spelling_of_a_rated_pair_trains_and_a_plural_goes_with_its_singular():
    rows = [("seahorse", "sea", "horse"), ("sea-horses", "sea", "horses"), ("seahorse", "seah", "orse")]
    rows += [("backwood", "back", "wood"), ("backwoods", "back", "woods"), ("horsesea", "horse", "sea")]
    items = pd.DataFrame(rows, columns=["compound_key", "first_key", "second_key"])
    items = items.assign(status=USED, form="closed", vector="trained", source="listed")
    result = assign_roles(items, Lemmatiser("en").get_base_form, {("sea", "horse")}, 10, 1)
    assert result["trains"].tolist() == [False] * 3 + [True] * 3
    assert result["fold"][3] == result["fold"][4] != result["fold"][5]


def test_an_anchor_must_be_covered_and_new_in_every_language(tmp_path):
    vocabulary, _ = build_corpus(tmp_path, "a b c null")
    table = pd.DataFrame({"x": ["a", "b", "c", "null", ""], "y": ["a", "z", "a", "null", "b"]})
    result = build_anchor_items(table, dict.fromkeys("xy", (vocabulary, make_word_predicate(vocabulary))))
    assert result["status"].tolist() == [
        USED,
        "too rare in y",
        "repeats an earlier anchor in y",
        USED,
        "empty cell",
    ]


def test_held_out_constituents_share_no_word_with_training_in_either_position():
    words = np.random.default_rng(0).integers(150, size=(200, 2))
    items = pd.DataFrame(words, columns=["first_base", "second_base"]).assign(fold=np.arange(200) % 10)
    splits = list(iter_constituent_splits(items, 1))
    assert len(splits) == 10
    for tested, training in splits:
        unseen, random = training.values()
        assert set(words[unseen].ravel()).isdisjoint(words[tested].ravel())
        assert len(unseen) == len(random) and set(random).isdisjoint(tested)
