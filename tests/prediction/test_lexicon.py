"""The lexicon and the corpus features, on corpora that are small enough to count naively."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pytest

from compoundry.corpus.tokens import CLASS_BITS, MARKS, WordClass
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.io.store import Store
from compoundry.prediction.corpus_features import CorpusFeatureSource
from compoundry.prediction.lexicon import RELATIONS, Lexicon
from compoundry.prediction.lexicon_building import build_lexicon
from compoundry.prediction.selection_bias import SelectionCorrection
from compoundry.spaces.space import Space
from compoundry.utils.arrays import compute_cosine

CLASSES = {"of": WordClass.OTHER, "watch/VERB": WordClass.VERB, "run/VERB": WordClass.VERB} | dict.fromkeys(
    MARKS, 0
)


def build_source(text, words_without_vector=(), directory=None):
    tokens = text.replace(".", "<END>").split()
    counts = Counter(tokens)
    words = MARKS + [word for word, _ in counts.most_common() if word not in MARKS]
    table = {
        "word": words,
        "count": [counts[word] for word in words],
        "noun": [word not in CLASSES for word in words],
    }
    forms = pa.table({"form": ["run"], "word": ["run/VERB"], "noun": [False]})
    vocabulary = Vocabulary(pa.table(table), forms, None)
    stream = np.array(
        [words.index(word) << CLASS_BITS | CLASSES.get(word, WordClass.NOUN) for word in tokens]
    )
    keys = [word for word in words[2:] if word not in words_without_vector]
    space = Space(keys, np.random.default_rng(0).normal(size=(len(keys), 5)).astype(np.float32))
    lexicon = build_lexicon(lambda: iter([stream]), vocabulary, space, seed=0)
    if directory:
        lexicon.save(Store(directory))
        lexicon = Lexicon.load(Store(directory))
    return CorpusFeatureSource(vocabulary, space, lexicon)


def get_counts(source, pairs):
    log_counts = source.look_up_pairs(*zip(*pairs, strict=True)).scalars["counts"]
    return np.expm1(log_counts[:, : len(RELATIONS)])


def test_each_relation_is_counted_in_its_own_order(tmp_path):
    text = "dog house . dog house . house of dog . dog watch/VERB . watch . house . dog of of of house . "
    source = build_source(
        text + "doghouse . house-dog . tür . türhouse . do . ghouse . dog--house .", (), tmp_path
    )
    expected = {
        ("dog", "house"): [2, 2, 0, 1, 0, 1],
        ("house", "dog"): [0, 0, 1, 0, 1, 1],
        ("dog", "watch"): [0, 1, 0, 0, 0, 0],
        ("tür", "house"): [0, 0, 0, 1, 0, 1],
        ("do", "ghouse"): [0, 0, 0, 0, 0, 0],
    }
    np.testing.assert_allclose(get_counts(source, expected), list(expected.values()), atol=0.1)


@pytest.fixture(scope="module")
def random_tokens():
    probabilities = 1 / np.arange(1, 41)
    return (
        np.random.default_rng(1)
        .choice([f"w{n}" for n in range(40)], 600, p=probabilities / probabilities.sum())
        .tolist()
    )


def test_counts_of_all_pairs_equal_a_counter(random_tokens):
    pairs, expected = list(product(set(random_tokens), repeat=2)), Counter(pairwise(random_tokens))
    actual = get_counts(build_source(" ".join(random_tokens)), pairs)[:, 0]
    np.testing.assert_allclose(np.log1p(actual), np.log1p([expected[pair] for pair in pairs]), atol=1 / 32)


def test_centroid_cosine_leaves_the_pair_itself_out(random_tokens):
    words, attested = sorted(set(random_tokens)), set(pairwise(random_tokens))
    pairs = build_source(" ".join(random_tokens)).look_up_pairs(["w9"] * len(words), words)
    vectors = dict(zip(pairs.words.keys, pairs.words.vectors, strict=True))
    sums = [
        sum(vectors[other] for other in words if other != head and ("w9", other) in attested)
        for head in words
    ]
    expected = compute_cosine(np.array(sums), np.array([vectors[head] for head in words]))
    np.testing.assert_allclose(pairs.scalars["analogy"][:, 6], expected, atol=0.02)


def test_rare_words_and_homographs_are_covered_and_unknown_words_are_not():
    source = build_source("dog house . dog house . dog run/VERB . house dog . dog leash .", ["leash"])
    pairs = source.look_up_pairs(["dog"] * 4, ["leash", "run", "zzz", ""])
    assert pairs.is_covered.tolist() == [True, True, False, False]
    assert pairs.words.vectors[pairs.heads[:2]].any(axis=1).tolist() == [False, True]
    assert all(np.isfinite(group).all() for group in pairs.take(pairs.is_covered).compute_features().values())


@pytest.mark.parametrize("is_selected", [True, False])
def test_unrelated_pairs_are_lowered_only_if_the_rated_pairs_were_selected(is_selected):
    generator = np.random.default_rng(2)
    words = np.array([f"w{index}" for index in range(200)])

    def sample_pairs(pair_count, class_offset):
        """Draw pairs of words in four classes, whose classes differ by `class_offset`."""
        first = generator.integers(0, 200, pair_count)
        return words[first], words[(first + class_offset + 4 * generator.integers(1, 50, pair_count)) % 200]

    source = build_source(
        " ".join(f"{first} {second} ." for first, second in np.transpose(sample_pairs(2000, 0)))
    )
    rated = source.look_up_pairs(*sample_pairs(800, 0 if is_selected else generator.integers(0, 4, 800)))
    ratings = generator.uniform(0, 4, 800)
    correction = SelectionCorrection.fit(rated, ratings, ratings, seed=0)

    def correct_pairs(class_offset):
        relatedness = source.look_up_pairs(*sample_pairs(100, class_offset)).get_relatedness_columns()
        return correction.apply(relatedness, np.tile([3.0, 2.0, 3.5], (100, 1))).mean(axis=0)

    assert correct_pairs(0)[0] == pytest.approx(3, abs=0.15)
    value, low, high = correct_pairs(1)
    assert low < value < high == 3.5 and (value < 2 if is_selected else value > 2.7)
