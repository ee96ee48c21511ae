import numpy as np
from vocabularies import build_vocabulary

from compoundry.corpus.tokens import CLASS_BITS, WordClass
from compoundry.corpus.vector_keys import build_vector_vocabulary
from compoundry.splitting import discovery
from compoundry.splitting.discovery import count_word_classes, discover_compounds


def discover_tagged(classes):
    vocabulary = build_vocabulary(" ".join(classes), "en", start_rank=2000)
    ids = vocabulary.find(list(classes))
    tokens = ids << CLASS_BITS | np.array(list(classes.values()))
    class_counts = count_word_classes(lambda: iter([tokens[:3], tokens[3:]]), len(vocabulary.words))
    assert class_counts.sum() == len(classes) == class_counts[ids, list(classes.values())].sum()
    return discover_compounds(list(classes), vocabulary, class_counts)


def test_tags_select_closed_and_hyphenated_noun_noun_compounds():
    nouns = "water fall waterfall city state city-state friend ship friendship bird blackbird wood land water-fall"
    classes = dict.fromkeys(nouns.split(), WordClass.NOUN)
    classes |= {"black": WordClass.ADJECTIVE, "woodland": WordClass.NAME, "water-state": WordClass.ADJECTIVE}
    assert discover_tagged(classes).to_numpy().tolist() == [
        ["waterfall", "water", "fall", "second"],
        ["city-state", "city", "state", "second"],
    ]


def test_the_most_frequent_compounds_are_kept(monkeypatch):
    monkeypatch.setattr(discovery, "MAX_COMPOUND_COUNT", 1)
    classes = dict.fromkeys(["city", "state", "water", "city-state", "water-state"], WordClass.NOUN)
    assert discover_tagged(classes)["compound"].tolist() == ["city-state"]


def test_dictionary_excludes_inflected_forms_and_adjectives_among_pretrained_vectors():
    words = [
        "stor",
        "stad",
        "kött",
        "gryta",
        "distrikt",
        "chef",
        "storstad",
        "köttgrytan",
        "köttgryta",
        "distriktschef",
    ]
    compounds = discover_compounds(words, build_vector_vocabulary(words, "sv", "sv"))
    assert compounds.to_numpy()[:, :3].tolist() == [
        ["köttgryta", "kött", "gryta"],
        ["distriktschef", "distrikt", "chef"],
    ]


def test_a_vocabulary_without_compounds_gives_an_empty_table():
    words = ["stad", "gryta"]
    assert discover_compounds(words, build_vector_vocabulary(words, "sv", "sv")).empty
