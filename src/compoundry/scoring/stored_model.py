"""Read access to the ``model/`` directory of a run."""

from dataclasses import replace
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from compoundry.composition import MODELS, Pairs, TrainingSet
from compoundry.composition.config import MeasureConfig
from compoundry.composition.cross_fitting import CrossFittedModel
from compoundry.composition.measures import REGULARISED
from compoundry.composition.storage import load_parameters, load_training
from compoundry.corpus.vocabulary import Vocabulary
from compoundry.corpus.vocabulary_storage import load_vocabulary
from compoundry.errors import InputError
from compoundry.io.run_status import warn_if_model_outdated
from compoundry.io.store import FORMAT, Store
from compoundry.prediction.corpus_features import CorpusFeatureSource
from compoundry.prediction.lexicon import Lexicon
from compoundry.prediction.rating_model import RatingModel, load_scored_models
from compoundry.scoring.composer import CachingModel, Composer
from compoundry.scoring.compound_training import MIN_COMPOUND_COUNT, CompoundTraining, build_compound_training
from compoundry.scoring.context_vectors import ContextEncoder
from compoundry.scoring.normaliser import Normaliser
from compoundry.scoring.stored_corpus import StoredCorpus
from compoundry.spaces.alignment import AlignmentTransform
from compoundry.spaces.collapse import reject_collapsed_space
from compoundry.spaces.space import Space
from compoundry.studies.plausibility.pair_statistics import PairStatistics, load_pair_statistics
from compoundry.studies.plausibility.stored_predictors import StoredPredictors
from compoundry.utils.arrays import Array
from compoundry.utils.lazy_matrix import build_lazy_matrix

if TYPE_CHECKING:
    from compoundry.splitting import Splitter

#: The space of the plausibility study.
COUNTS = "counts"
#: The space of the cross-lingual study.
ALIGNED = "aligned"
#: A language's trained or pretrained vectors, untransformed.
WORD2VEC = "word2vec"
#: What the model names of the studies stand for in a space that is trained on listed compounds.
_CAOSS_MODELS = {REGULARISED: "caoss_blended", "paper": "caoss"}
_UNTRAINED_MODELS = ("additive", "multiplicative", "head", "modifier")
_NO_COMPOUNDS = pd.DataFrame(columns=["compound_key", "count", "fold"])
#: Aligned vectors that are kept once computed.
_MAX_CACHED_WORD_COUNT = 20_000
#: The manifest has no entries for a study that did not run.
_MANIFEST_DEFAULTS: dict[str, Any] = {"train_on": None, "plausibility": None, "measures": {}}


def validate_choice(description: str, value: str, choices: list[str]) -> str:
    """Return `value`, or raise `InputError` if it is not among `choices`."""
    if value not in choices:
        raise InputError(f"This run has no {description} {value!r}. Choose from: {', '.join(choices)}.")
    return value


class StoredModel:
    """The spaces, vocabularies and fitted models of a run. Each is loaded on first use, and then cached."""

    #: The name of the `WORD2VEC` space in output tables.
    embedding_label = WORD2VEC
    #: Columns that would be empty in every row, and that `score` leaves out.
    omitted_columns: tuple[str, ...] = ()

    def __init__(self, directory: str | PathLike[str]):
        directory = Path(directory).absolute()
        self.store = Store(directory if (directory / "manifest.json").exists() else directory / "model")
        if not (self.store.path / "manifest.json").is_file():
            raise InputError(
                "holds no finished run. Name a directory such as results/demo, or finish the run.", directory
            )
        self.manifest: dict[str, Any] = _MANIFEST_DEFAULTS | self.store.load_value("manifest")
        if self.manifest["format"] > FORMAT:
            problem = f"was written by compoundry {self.manifest['version']}, in a newer format."
            raise InputError(f"{problem} Upgrade compoundry.", directory)
        self.measure_config = MeasureConfig(**self.manifest["measures"])
        # Caching per instance lets the arrays be freed with it.
        self.load_vocabulary = cache(self._load_vocabulary)
        self.load_normaliser = cache(self._load_normaliser)
        self.load_corpus = cache(self._load_corpus)
        self.load_splitter = cache(self._load_splitter)
        self.load_embeddings = cache(self._load_embeddings)
        self.load_phrase_model = cache(self._load_phrase_model)
        self.load_composer = cache(self._load_composer)
        self.load_compound_training = cache(self._load_compound_training)
        self.load_context_encoder = cache(self._load_context_encoder)
        self.load_rating_models = cache(self._load_rating_models)
        self.load_corpus_feature_source = cache(self._load_corpus_feature_source)
        self._get_aligned_vectors = cache(self._load_aligned_vectors)
        warn_if_model_outdated(self.store.path)

    def resolve_language(self, language: str | None) -> str:
        """Validate `language`, which defaults to that of the ratings, or else the training or first language."""
        study = self.manifest["plausibility"]
        default = study["language"] if study else self.manifest["train_on"]
        return validate_choice(
            "language", language or default or self.manifest["languages"][0], self.manifest["languages"]
        )

    def get_space_names(self, language: str) -> list[str]:
        """Return the spaces in which pairs of `language` can be composed, with the default first."""
        study = self.manifest["plausibility"]
        names = []
        if study and study["language"] == language:
            names.append(COUNTS)
        if self.manifest["train_on"]:
            names.append(ALIGNED)
        return [*names, WORD2VEC]

    def select_transparency_space(self, language: str, model: str, space: str) -> str:
        """Return the space with the most words in which `model` works, given the `space` of the five measures."""
        names = self.get_space_names(language)
        if space == WORD2VEC:
            return WORD2VEC
        if ALIGNED in names:
            return ALIGNED
        # A format-1 model keeps the values that it gave in the count space.
        return (
            WORD2VEC
            if self.manifest["format"] > 1 and self._resolve_word2vec_model(language, model)
            else space
        )

    def _load_corpus(self, language: str) -> StoredCorpus | None:
        """Return the corpus of `language`, or None for pretrained vectors and for a format-1 model."""
        store = self.store / "languages" / language / "corpus"
        return StoredCorpus(store, self.load_vocabulary(language)) if store.path.exists() else None

    @cached_property
    def pair_statistics(self) -> PairStatistics:
        """The count space and the pair counts of the plausibility study."""
        study = self.store / "plausibility"
        settings = self.manifest["plausibility"]
        vocabulary = self.load_vocabulary(settings["language"])
        return load_pair_statistics(study / "space", study / "phrases", vocabulary, settings["min_pairs"])

    @cached_property
    def plausibility_predictors(self) -> StoredPredictors:
        """The predictors of the plausibility study."""
        return StoredPredictors.load(self.store / "plausibility" / "predictor")

    @cached_property
    def format_1_predictor_parameters(self) -> dict[str, Array]:
        """The Gaussian process that a format-1 model has instead of `plausibility_predictors`."""
        return (self.store / "plausibility" / "predictor" / "parameters").load_arrays()

    def load_compound_model(self, model: str) -> CrossFittedModel:
        """Load a model of the aligned space, which is trained on the training language's compounds."""
        study = self.store / "crosslingual"
        language = self.manifest["train_on"]
        alignment, name = self._resolve_method(model)
        store = study / "spaces" / alignment / language
        items = store.load_frame("items")
        training_indices = np.flatnonzero(items["trains"])
        training = load_training(store, language, self._get_aligned_vectors(alignment, language))
        training = training.take(training_indices)
        folds = items["fold"].to_numpy()[training_indices]
        return load_parameters(study / "parameters" / model, CrossFittedModel(name, training, folds))

    def _load_vocabulary(self, language: str) -> Vocabulary:
        return load_vocabulary(self.store / "languages" / language / "vocabulary")

    def _load_normaliser(self, language: str) -> Normaliser:
        return Normaliser(self.load_vocabulary(language))

    def _load_splitter(self, language: str) -> "Splitter":
        from compoundry.splitting import Splitter  # slow to import, and only whole words need it

        return Splitter(self.load_vocabulary(language))

    def _load_corpus_feature_source(self, language: str) -> CorpusFeatureSource:
        vocabulary, space = self.load_vocabulary(language), self.load_embeddings(language)

        @cache
        def load_encoder() -> ContextEncoder:
            corpus = self.load_corpus(language)
            assert corpus, "a language with a lexicon has a corpus"
            return ContextEncoder(corpus, vocabulary, space)

        lexicon = Lexicon.load(self.store / "languages" / language / "lexicon")
        return CorpusFeatureSource(vocabulary, space, lexicon, lambda keys: load_encoder().encode(keys))

    def _load_rating_models(self, language: str, feature_kind: str) -> list[RatingModel]:
        study = self.manifest.get("prediction")
        if not study or study["language"] != language:
            return []
        return load_scored_models(self.store.path / "prediction" / feature_kind)

    def _load_embeddings(self, language: str) -> Space:
        space = Space.load(self.store / "languages" / language / "space")
        advice = "Run the workflow again with more text, or with the default `word2vec.sample`."
        reject_collapsed_space(space.vectors, f"The stored space of {language}", advice)
        return space

    def _load_aligned_vectors(self, alignment: str, language: str) -> Array:
        """Return the words of `language` in an aligned space. Only format 1 stores them transformed."""
        store = self.store / "crosslingual" / "spaces" / alignment / language
        if store.has_array("vectors"):
            return store.load_array("vectors")
        transform = AlignmentTransform(**(store / "transform").load_arrays())
        vectors = self.load_embeddings(language).vectors
        shape = len(vectors), transform.matrix.shape[1]
        return build_lazy_matrix(
            shape, lambda rows: transform.apply(vectors[rows]), cache_size=_MAX_CACHED_WORD_COUNT
        )

    def _load_compound_items(self, language: str) -> pd.DataFrame | None:
        store = self.store / "languages" / language / "compounds"
        return store.load_frame("items") if store.path.exists() else None

    def _load_compound_training(self, language: str) -> CompoundTraining | None:
        items = self._load_compound_items(language)
        if items is None:
            return None
        store = self.store / "languages" / language / "space"
        word_counts = store.load_array("counts") if store.has_array("counts") else None
        return build_compound_training(items, self.load_embeddings(language), language, word_counts)

    def _load_context_encoder(self, language: str, model: str, space: str) -> ContextEncoder | None:
        corpus = self.load_corpus(language)
        if corpus is None:
            return None
        return ContextEncoder(
            corpus, self.load_vocabulary(language), self.load_composer(language, model, space).space
        )

    def _load_phrase_model(self, model: str) -> CrossFittedModel:
        parameters = self.store / "plausibility" / "parameters" / model
        return CachingModel(
            load_parameters(parameters, self.pair_statistics.select_space(model).train(model))
        )

    def _load_composer(self, language: str, model: str, space: str) -> Composer:
        validate_choice("model", model, [REGULARISED, "paper", *MODELS])
        validate_choice(f"space for {language} called", space, self.get_space_names(language))
        if space == ALIGNED:
            return self._load_aligned_composer(language, model)
        if space == WORD2VEC:
            return self._load_word2vec_composer(language, model)
        return self._load_count_composer(model)

    def _resolve_word2vec_model(self, language: str, model: str) -> str | None:
        """Return the name in `MODELS` that `model` stands for, or None if it lacks training compounds."""
        training = self.load_compound_training(language)
        if training and training.is_sufficient:
            return _CAOSS_MODELS.get(model, model)
        if model == REGULARISED:
            return "additive"
        return model if model in _UNTRAINED_MODELS else None

    def _load_word2vec_composer(self, language: str, model: str) -> Composer:
        name = self._resolve_word2vec_model(language, model)
        if name is None:
            raise InputError(
                f"The model {model!r} needs a list of at least {MIN_COMPOUND_COUNT} compounds with vectors: "
                f"--compounds with --vectors, or `languages.{language}.compounds` in a new run. "
                f"Without one, choose from: {', '.join(_UNTRAINED_MODELS)}."
            )
        space = self.load_embeddings(language)
        compounds = self.load_compound_training(language)
        if compounds and name not in _UNTRAINED_MODELS:
            training = compounds.training
            listed_compounds = compounds.used_items
        else:
            no_rows = np.empty(0, np.int64)
            training = TrainingSet(
                Pairs(language, space.vectors, no_rows, no_rows), space.vectors, no_rows, no_rows
            )
            listed_compounds = _NO_COMPOUNDS
        cross_fitted = CrossFittedModel(name, training, listed_compounds["fold"].to_numpy(int))
        return Composer(
            label=self.embedding_label,
            model_label=name,
            space=space,
            model=load_parameters(self.store / "languages" / language / "parameters" / name, cross_fitted),
            language=language,
            listed_compounds=listed_compounds,
            observed_vectors=training.targets,
            squared_entropy=False,
        )

    def _load_count_composer(self, model: str) -> Composer:
        statistics = self.pair_statistics.select_space(model)
        space = statistics.space
        phrase_model = self.load_phrase_model(model)
        return Composer(
            label=COUNTS,
            model_label=model,
            space=space,
            model=phrase_model,
            language=phrase_model.training.pairs.language,
            listed_compounds=_NO_COMPOUNDS,
            observed_vectors=space.vectors[:0],
            squared_entropy=model == REGULARISED,
            space_index=statistics.space_index,
        )

    def _load_aligned_composer(self, language: str, model: str) -> Composer:
        alignment, _ = self._resolve_method(model)
        store = self.store / "crosslingual" / "spaces" / alignment / language
        vectors = self._get_aligned_vectors(alignment, language)
        return Composer(
            label=f"{ALIGNED} ({alignment})",
            model_label=model,
            space=replace(self.load_embeddings(language), vectors=vectors),
            model=CachingModel(self.load_compound_model(model)),
            language=language,
            listed_compounds=store.load_frame("items"),
            observed_vectors=store.load_array("observed"),
            squared_entropy=model == REGULARISED,
        )

    def _resolve_method(self, model: str) -> tuple[str, str]:
        """Return the alignment and the name in `MODELS` that `model` stands for in the aligned space."""
        methods = (self.store / "crosslingual" / "spaces").load_value("methods")
        best_alignment = methods["best"][0]
        return methods.get(model, (best_alignment, _CAOSS_MODELS.get(model, model)))
