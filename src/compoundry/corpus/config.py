"""The config sections of a language and its corpus."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from compoundry.corpus.readers import CorpusOptions
from compoundry.io.config import CompoundListConfig, Encoding, FileConfig, TableConfig, TranslationsConfig
from compoundry.neural.config import PretrainedModelConfig
from compoundry.utils.config import ConfigSection, Name, wrap_in_list


class CorpusFileConfig(CorpusOptions, FileConfig):
    """One corpus file, or a glob of them."""

    shards: int | None = Field(None, ge=1, le=10_000)
    """Download this many files, with `{shard}` in `url` standing for 00000, 00001 and so on."""

    @model_validator(mode="after")
    def _validate_combination(self) -> Self:
        if self.sha256 and (self.shards or 1) > 1:
            raise ValueError(
                "one `sha256` cannot describe several `shards`. List each URL with its own, or remove it"
            )
        if bool(self.shards) != ("{shard}" in (self.url or "")):
            raise ValueError("`shards` and a `url` with {shard} in it go together. Give both or neither")
        if not {"word", "tag", "lemma"} <= set(self.columns):
            raise ValueError("`columns` must name word, tag and lemma, in the file's order")
        return self


class LanguageConfig(ConfigSection):
    """One entry of `languages`."""

    label: str | None = None
    """The name in figures and in the report. By default the code."""
    corpus: Annotated[list[CorpusFileConfig] | None, BeforeValidator(wrap_in_list)] = Field(
        None, min_length=1
    )
    """Corpus files. Each large one is read by a job of its own."""
    encoding: Encoding = "utf-8"
    """The encoding of those corpus files that do not name their own."""
    vectors: FileConfig | None = None
    """Pretrained vectors, in place of a corpus."""
    encoder: PretrainedModelConfig | None = None
    """A sentence encoder, in place of a corpus. It needs the extra `neural`, and encodes the listed words."""
    words: TableConfig | None = None
    """With `encoder`: further words to encode, such as those of your stimuli, in the column `word`."""
    max_words: int = Field(200_000, ge=1)
    """How many pretrained vectors to keep. Listed words are kept beyond it."""
    compounds: Annotated[list[CompoundListConfig], BeforeValidator(wrap_in_list)] = []
    """Compound lists. Where two have the same compound, the first counts. Without a list, the cross-lingual study
    discovers compounds."""
    discover_compounds: bool = False
    """Discover compounds although there is a list. They are added to the training items and reported separately."""
    translations: TranslationsConfig | None = None
    """A bilingual word list, from which anchors are chosen in place of `anchors`."""
    lemmas: bool = True
    """Use lemmas. If false, or for raw text without a dictionary, word forms are used."""
    dictionary: Name | None = None
    """simplemma's code for the language, if it differs from the code used here."""
    treebank: FileConfig | None = None
    """A CoNLL-U file on which a word-class tagger for raw text is trained. English and German have a packaged
    tagger, which this replaces."""
    lexicon: TableConfig | None = None
    """Word classes for raw text by look-up, in place of a tagger: columns `word`, `class` (noun, verb,
    adjective, adverb)."""
    induce_from: int | None = Field(None, ge=1)
    """Give listed compounds that are too rare for word2vec, but occur this often, a vector from their contexts."""
    similarity: dict[str, TableConfig] = {}
    """Named similarity ratings to score the space on: columns `first`, `second`, `score`."""

    @model_validator(mode="after")
    def _validate_sources(self) -> Self:
        if sum(source is not None for source in (self.corpus, self.vectors, self.encoder)) != 1:
            raise ValueError("give either `corpus`, `vectors` or `encoder`")
        if self.words and not self.encoder:
            raise ValueError("`words` needs an `encoder`. Remove it")
        if self.induce_from and not self.corpus:
            raise ValueError("`induce_from` needs a corpus. Remove it")
        if self.treebank and (self.lexicon or not self.corpus):
            raise ValueError(
                "`treebank` needs a `corpus`, and cannot be combined with `lexicon`. Remove one of them"
            )
        for file in self.corpus or []:
            if "encoding" not in file.model_fields_set:
                file.encoding = self.encoding
        return self
