import numpy as np
import pandas as pd

from compoundry.corpus.lemmas import Lemmatiser
from compoundry.corpus.vector_keys import build_vector_vocabulary
from compoundry.spaces.space import Space
from compoundry.studies.crosslingual.discovered_items import append_discovered_items
from compoundry.studies.crosslingual.items import LISTED, assign_roles
from compoundry.studies.crosslingual.study import LanguageData
from compoundry.studies.crosslingual.translations import choose_anchors
from compoundry.utils.item_status import USED

get_base_form = Lemmatiser("en").get_base_form


def build_items(listed_rows, discovered_rows, rated_pairs=()):
    listed = pd.DataFrame(listed_rows, columns=["compound_key", "first_key", "second_key"])
    listed = listed.assign(status=USED, form="closed", source=LISTED)
    discovered = pd.DataFrame(discovered_rows, columns=["compound", "first", "second"], dtype=str)
    items = append_discovered_items(listed, discovered, get_base_form)
    return assign_roles(items.assign(vector="trained"), get_base_form, rated_pairs, 3, 1)


def test_no_form_of_a_listed_or_rated_compound_trains():
    listed = [("seahorse", "sea", "horse"), ("salesman", "sale", "man"), ("houseboat", "house", "boat")]
    excluded = [
        ("seahorse", "sea", "horse"),
        ("sea-horse", "sea", "horse"),
        ("seahorses", "sea", "horses"),
        ("sale-sman", "sale", "sman"),
        ("boathouse", "boat", "house"),
        ("ice-creams", "ice", "creams"),
    ]
    new = [("wind-tunnel", "wind", "tunnel"), ("windtunnels", "wind", "tunnels")]
    items = build_items(listed, excluded + new, {("ice", "cream")})
    assert items.query("trains and source == 'discovered'")["compound"].tolist() == ["wind-tunnel"]
    assert items["fold"][:3].tolist() == build_items(listed, [])["fold"].tolist()


def test_discovered_items_train_but_are_not_evaluated_with_a_list():
    rng = np.random.default_rng(1)
    space = Space(list("abcdefgh"), rng.normal(size=(8, 4)).astype(np.float32), True)
    items = build_items([("ab", "a", "b"), ("cd", "c", "d")], [("ef", "e", "f"), ("gh", "g", "h")])
    items = items.assign(count=10.0, head_position="first")
    observed = rng.normal(size=(4, 4)).astype(np.float32)
    language = LanguageData("en", space, items[:2], observed[:2], np.arange(3), 3, (items[2:], observed[2:]))
    dataset = language.align_second_level(1)
    assert dataset.items["compound_key"].tolist() == ["ab", "cd"]
    assert dataset.build_model("caoss").training.pairs.first.tolist() == [0, 2, 4, 6]
    assert dataset.order_by_role().build_model("caoss").training.pairs.first.tolist() == [1, 3, 5, 7]
    assert dataset.select_items([True, False]).build_model("caoss").training.pairs.first.tolist() == [0]


def test_anchors_among_pretrained_vectors_are_lemmas_and_neither_names_nor_compounds():
    pairs = "house hus, house huset, houses husen, sweden sverige, bow båge, bow rosett, waterfall vattenfall"
    table = pd.DataFrame([pair.split() for pair in pairs.split(", ")], columns=["word", "translation"])
    words = {
        "en": [f"function{index}" for index in range(200)] + table["word"].unique().tolist(),
        "sv": [f"funktion{index}" for index in range(200)] + table["translation"].tolist(),
    }
    anchors = choose_anchors(
        {"sv": table},
        {code: Space(keys, np.ones((len(keys), 2), np.float32), True) for code, keys in words.items()},
        {code: build_vector_vocabulary(keys, code, code) for code, keys in words.items()},
        {"en": [], "sv": ["vattenfall"]},
        "en",
    )
    assert anchors[["en", "sv"]].to_numpy().tolist() == [["house", "hus"]]
