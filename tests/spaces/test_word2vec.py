"""Both word2vec engines, on synthetic corpora."""

import numpy as np
import pytest
from scipy.special import expit

from compoundry.errors import InputError
from compoundry.spaces.word2vec.cbow import compute_round_size
from compoundry.spaces.word2vec.cbow_kernels import compute_sigmoid
from compoundry.spaces.word2vec.config import ResolvedWord2VecConfig, Word2VecConfig
from compoundry.spaces.word2vec.engines import create_trainer
from compoundry.spaces.word2vec.gensim_engine import split_sentences
from compoundry.spaces.word2vec.sampling import (
    compute_keep_probabilities,
    draw_noise,
    interleave_targets,
    sample_targets,
)
from compoundry.spaces.word2vec.trainer import FINAL_RATE_FRACTION
from compoundry.utils.arrays import normalise_rows

# 27 dimensions make two unequal slices, each with padding.
SMALL_SETTINGS = ResolvedWord2VecConfig(dimensions=27, sample=0, epochs=2, min_count=1)
PAPER_SETTINGS = Word2VecConfig().resolve_defaults(2e9)


def replace(settings, **changes):
    return settings.model_copy(update=changes)


ENGINES = {
    "fast": SMALL_SETTINGS,
    "gensim": replace(SMALL_SETTINGS, engine="gensim"),
    "skipgram": replace(SMALL_SETTINGS, engine="gensim", architecture="skipgram"),
}
parametrize_engine = pytest.mark.parametrize("settings", ENGINES.values(), ids=ENGINES)
TOPIC_COUNT = 4


def make_topic_corpus(word_count, sentence_count):
    """Generate sentences of 10 words, mostly from one topic. Word i has the topic i % TOPIC_COUNT."""
    generator = np.random.default_rng(0)
    weights = 1 / np.arange(1, word_count // TOPIC_COUNT + 1) ** 0.5
    index_in_topic = generator.choice(len(weights), (sentence_count, 10), p=weights / weights.sum())
    topic_offsets = generator.integers(TOPIC_COUNT, size=index_in_topic.shape) * (
        generator.random(index_in_topic.shape) < 0.2
    )
    ids = (
        index_in_topic * TOPIC_COUNT
        + (generator.integers(TOPIC_COUNT, size=(sentence_count, 1)) + topic_offsets) % TOPIC_COUNT
    )
    return np.c_[ids, np.full(sentence_count, -1)].ravel().astype(np.int32)


def make_untrained_model(ids, settings, seed=1, threads=1):
    return create_trainer(np.bincount(ids[ids >= 0]), settings, seed, threads)


def train_model(ids, settings, seed=1, threads=1):
    trainer = make_untrained_model(ids, settings, seed, threads)
    for epoch in range(settings.epochs):
        trainer.run_epoch(epoch, np.array_split(ids, 4))
    return trainer


def compute_cosine_matrix(vectors):
    return normalise_rows(vectors) @ normalise_rows(vectors).T


def compute_topic_accuracy(vectors):
    nearest = (compute_cosine_matrix(vectors) - 2 * np.eye(len(vectors))).argmax(axis=1)
    return np.mean((nearest - np.arange(len(vectors))) % TOPIC_COUNT == 0)


def concatenate_slices(layer, dimensions):
    widths = [len(part) for part in np.array_split(range(dimensions), len(layer))]
    return np.hstack([part[:, :width] for part, width in zip(layer, widths, strict=True)]).astype(float)


def train_reference_cbow(inputs, outputs, schedule):
    """Train sequentially, applying each update immediately."""
    for index in np.argwhere(schedule.targets >= 0):
        target = schedule.targets[tuple(index)]
        word = schedule.words[target]
        context = [
            schedule.words[p] for p in range(schedule.starts[target], schedule.ends[target]) if p != target
        ]
        hidden, error = inputs[context].mean(axis=0), 0
        noise = [
            (output_word, 0)
            for output_word in schedule.noise[index[0], index[1], : schedule.negative]
            if output_word != word
        ]
        for output_word, label in [(word, 1), *noise]:
            step = schedule.rates[0] * (label - expit(hidden @ outputs[output_word]))
            error = error + step * outputs[output_word]
            outputs[output_word] += step * hidden
        np.add.at(inputs, context, error)


@pytest.mark.parametrize(
    ("word_count", "slices", "round_size", "negative"),
    [(8, 2, 60, 10), (400, 3, 60, 7), (40, 1, 7, 1), (8, 2, 1, 15)],
)
@pytest.mark.slow
def test_updates_match_reference_implementation(word_count, slices, round_size, negative, monkeypatch):
    monkeypatch.setattr("compoundry.spaces.word2vec.cbow.compute_round_size", lambda *_: round_size)
    # At this learning rate the update order is negligible, but a wrong or missing update is detectable.
    settings = replace(SMALL_SETTINGS, learning_rate=5e-5, epochs=1000, slices=slices, negative=negative)
    ids = make_topic_corpus(word_count, 19)
    trainer = create_trainer(np.ones(word_count), settings, 1, 1)
    generator = np.random.default_rng(1)
    for layer in trainer.weights.values():
        layer[:, :, :9] = generator.normal(0, 0.5, (slices, word_count, 9))
    before = [concatenate_slices(layer, 27) for layer in trainer.weights.values()]
    expected = [layer.copy() for layer in before]
    train_reference_cbow(*expected, trainer._build_schedule(next(trainer._iter_batches(0, [ids]))))

    trainer.run_epoch(0, [ids])

    for initial, reference, layer in zip(before, expected, trainer.weights.values(), strict=True):
        assert (
            np.abs(concatenate_slices(layer, 27) - reference).max() < 0.02 * np.abs(reference - initial).max()
        )


@pytest.mark.parametrize("target_count", [0, 1, 39, 40, 3001])
def test_each_target_is_scheduled_once_and_groups_are_distant(target_count):
    targets = interleave_targets(target_count, 4, 7, 10)
    np.testing.assert_array_equal(np.sort(targets[targets >= 0]), np.arange(target_count))
    for group in targets.reshape(-1, 10):
        assert (np.diff(group[group >= 0]) >= target_count / 7).all()


def test_sigmoid_matches_scipy():
    scores = np.r_[np.linspace(-12, 12, 241), -1e30, 1e30].astype(np.float32)
    np.testing.assert_allclose(list(map(compute_sigmoid, scores)), expit(scores), atol=4e-4)


def test_subsampling_and_noise_probabilities_match_gensim():
    counts, settings = 10**6 // np.arange(1, 501) ** 2, replace(SMALL_SETTINGS, sample=1e-4)
    gensim_model = create_trainer(counts, replace(settings, engine="gensim"), 1, 1)._model
    fast_trainer = create_trainer(counts, settings, 1, 1)
    keep = gensim_model.wv.expandos["sample_int"] / 2**32
    np.testing.assert_allclose(compute_keep_probabilities(counts, 1e-4), keep, atol=1e-8)

    kept = sample_targets(
        np.tile(np.arange(500, dtype=np.int32), 2000), fast_trainer._keep_thresholds, 5, np.uint64(1)
    )[0]
    np.testing.assert_allclose(np.bincount(kept) / 2000, keep, atol=0.045)
    generator = np.random.default_rng(0)
    # Draws far smaller than the vocabulary must still reach the rare words.
    drawn = np.concatenate([draw_noise(fast_trainer._noise_cdf, 100, generator) for _ in range(3000)])
    assert len(drawn) == 300_000
    np.testing.assert_allclose(
        np.bincount(drawn).cumsum() / len(drawn), gensim_model.cum_table / 2**31, atol=1e-3
    )


def test_windows_are_uniform_and_stay_within_sentences():
    generator = np.random.default_rng(0)
    ends = generator.random(60_000) < 0.1
    ids = np.where(ends, -1, ends.cumsum()).astype(np.int32)  # Each word id is its sentence index.
    words, starts, stops = sample_targets(ids, np.full(len(ids), 2**32 - 1, np.uint32), 5, np.uint64(1))

    lengths = np.bincount(ids[~ends])
    np.testing.assert_array_equal(words, ids[~ends & (lengths[ids] > 1)])
    assert (words[starts] == words).all() and (words[stops - 1] == words).all()
    inner = 5 + np.flatnonzero(words[:-10] == words[10:])
    np.testing.assert_array_equal(inner - starts[inner], stops[inner] - 1 - inner)
    np.testing.assert_allclose(np.bincount(inner - starts[inner]) / len(inner), [0, *[0.2] * 5], atol=0.015)


def test_learning_rate_decays_linearly_over_blocks_and_epochs():
    trainer = create_trainer(np.array([2, 2]), SMALL_SETTINGS, 1, 1)
    blocks = [np.array(block, np.int32) for block in ([0, -1], [], [-1], [1, 0, 1])]
    rates = [batch.rates for epoch in range(2) for batch in trainer._iter_batches(epoch, blocks)]
    shares = np.array([[0, 1], [1, 4], [4, 5], [5, 8]]) / 8
    np.testing.assert_allclose(rates, np.interp(shares, [0, 1], [0.05, 0.05 * FINAL_RATE_FRACTION]))


@parametrize_engine
def test_synthetic_topics_are_recovered(settings):
    assert compute_topic_accuracy(train_model(make_topic_corpus(200, 3000), settings).vectors) == 1


@pytest.mark.slow
def test_engine_difference_is_comparable_to_seed_difference():
    ids = make_topic_corpus(200, 8000)
    fast_vectors, gensim_vectors, reseeded_vectors = (
        train_model(ids, ENGINES[name], seed).vectors
        for name, seed in [("fast", 1), ("gensim", 2), ("gensim", 3)]
    )
    engine_distance, seed_distance = (
        np.linalg.norm(compute_cosine_matrix(other) - compute_cosine_matrix(gensim_vectors))
        for other in (fast_vectors, reseeded_vectors)
    )
    assert engine_distance < 1.25 * seed_distance
    # In so small a vocabulary, shared noise words shorten the input vectors a little.
    assert np.linalg.norm(fast_vectors) == pytest.approx(np.linalg.norm(gensim_vectors), rel=0.1)


@pytest.mark.parametrize(("words", "rate"), [(8, 0.025), (8, 0.1), (40, 0.1), (400, 0.2)])
def test_few_words_or_a_high_rate_do_not_overshoot(words, rate):
    ids, settings = make_topic_corpus(words, 4000), replace(SMALL_SETTINGS, learning_rate=rate)
    fast_vectors, gensim_vectors = (
        train_model(ids, replace(settings, engine=name)).vectors for name in ("fast", "gensim")
    )
    assert compute_topic_accuracy(fast_vectors) == 1
    assert np.linalg.norm(fast_vectors) == pytest.approx(np.linalg.norm(gensim_vectors), rel=0.15)


def test_zipfian_vocabulary_gets_large_rounds():
    counts = 5_000_000 // np.arange(1, 100_000)
    kept, noise = counts * compute_keep_probabilities(counts, 1e-5), counts**0.75
    assert compute_round_size(kept / kept.sum(), noise / noise.sum(), PAPER_SETTINGS) >= 40


@pytest.mark.parametrize(("slices", "threads"), [(2, 2), (3, 2), (3, 3)])
def test_threads_do_not_change_the_vectors(slices, threads):
    ids, settings = make_topic_corpus(400, 4000), replace(SMALL_SETTINGS, slices=slices, sample=1e-3)
    parallel_trainer = train_model(ids, settings, threads=threads)
    assert parallel_trainer.threads == threads
    np.testing.assert_array_equal(parallel_trainer.vectors, train_model(ids, settings).vectors)


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_lock_free_workers_train_on_all_text(threads):
    ids, settings = make_topic_corpus(400, 8000), replace(SMALL_SETTINGS, sample=1e-3)
    trainer = train_model(ids, replace(settings, workers=16), threads=threads)
    assert trainer.threads == threads
    assert compute_topic_accuracy(trainer.vectors) == 1
    expected_norm = np.linalg.norm(train_model(ids, settings).vectors)
    assert np.linalg.norm(trainer.vectors) == pytest.approx(expected_norm, rel=0.05)


@parametrize_engine
def test_the_seed_changes_the_vectors(settings):
    ids = make_topic_corpus(40, 100)
    assert not np.allclose(train_model(ids, settings, 1).vectors, train_model(ids, settings, 2).vectors)


@parametrize_engine
def test_resumed_training_equals_uninterrupted_training(settings):
    ids, settings = make_topic_corpus(200, 1000), replace(settings, sample=1e-2)
    first, second = make_untrained_model(ids, settings), make_untrained_model(ids, settings)
    first.run_epoch(0, np.array_split(ids, 4))
    for name, weights in second.weights.items():
        weights[...] = first.weights[name]
    second.run_epoch(1, np.array_split(ids, 4))
    np.testing.assert_array_equal(second.vectors, train_model(ids, settings).vectors)


@pytest.mark.parametrize("engine", ["fast", "gensim"])
@pytest.mark.slow
def test_very_long_sentence_is_not_truncated(engine):
    # Each word occurs in one contiguous range, so a skipped range leaves its vector unchanged.
    ids = (np.arange(2_000_000) // 1000).astype(np.int32)
    trainer = make_untrained_model(
        ids, replace(SMALL_SETTINGS, engine=engine, epochs=1, window=1, negative=1)
    )
    before = trainer.vectors.copy()
    trainer.run_epoch(0, [ids])
    assert (trainer.vectors != before).any(axis=1).all()


def test_split_sentences_splits_at_separators():
    ids = np.array([-1, 0, 1, -1, -1, 2, -1, 1, 0], np.int32)
    assert split_sentences(ids, np.array(list("abc"), object)) == [["a", "b"], ["c"], ["b", "a"]]


@parametrize_engine
def test_blocks_without_word_pairs_leave_vectors_unchanged(settings):
    trainer = create_trainer(np.ones(400), settings, 1, 2)
    before = trainer.vectors.copy()
    trainer.run_epoch(0, [np.array(block, np.int32) for block in ([], [-1, -1], [0], [0, -1, 1])])
    np.testing.assert_array_equal(trainer.vectors, before)


@parametrize_engine
def test_read_error_propagates(settings):
    def iter_failing_blocks():
        yield make_topic_corpus(400, 100)
        raise OSError("unreadable")

    with pytest.raises(OSError, match="unreadable"):
        create_trainer(np.ones(400), settings, 1, 2).run_epoch(0, iter_failing_blocks())


def test_divergence_is_an_error():
    with pytest.raises(InputError, match="lower learning_rate"):
        train_model(make_topic_corpus(8, 2000), replace(SMALL_SETTINGS, learning_rate=1))


def test_invalid_input_raises():
    with pytest.raises(ValueError, match="word id 2"):
        create_trainer(np.ones(2), SMALL_SETTINGS, 1, 1).run_epoch(0, [np.arange(3, dtype=np.int32)])
    with pytest.raises(InputError, match="at least two words"):
        create_trainer(np.ones(1), SMALL_SETTINGS, 1, 1)
    with pytest.raises(ValueError, match="engine: gensim"):
        Word2VecConfig(architecture="skipgram")
