"""The `word2vec` section of the config."""

from typing import Literal, Self

from pydantic import Field, model_validator

from compoundry.corpus.defaults import resolve_settings
from compoundry.utils.config import ConfigSection


class Word2VecConfig(ConfigSection):
    """The spaces of the cross-lingual study."""

    engine: Literal["fast", "gensim"] = "fast"
    """Which implementation trains them."""
    architecture: Literal["cbow", "skipgram"] = "cbow"
    """Skip-gram needs the gensim engine."""
    dimensions: int = Field(400, ge=2, le=2000)
    """The width of a vector."""
    window: int = Field(5, ge=1, le=100)
    """Context words on either side."""
    negative: int = Field(10, ge=1, le=100)
    """Negative samples."""
    sample: float | None = Field(None, ge=0, lt=1)
    """The subsampling threshold; 0 keeps every token. By default it follows the corpus size, from 1e-3 to the
    paper's 1e-5."""
    epochs: int | None = Field(None, ge=1, le=1000)
    """Passes over the corpus. By default 5, and up to 30 for corpora under six million words."""
    learning_rate: float = Field(0.05, gt=0, le=1)
    """The rate at the start; it falls linearly. 0.05 is the word2vec tool's rate for cbow; gensim's is 0.025."""
    slices: int = Field(2, ge=1, le=16)
    """The fast engine trains one space repeatably on up to this many threads. Another number gives other vectors."""
    workers: int = Field(1, ge=1, le=256)
    """Lock-free threads for one space, with either engine, up to `--cores`. With more than one, the same seed no
    longer gives the same vectors."""
    min_count: int | None = Field(None, ge=1)
    """Words that occur at least this often get a vector. By default it follows the corpus size, from 5 to the
    paper's 51."""

    @model_validator(mode="after")
    def _validate_engine(self) -> Self:
        if self.architecture == "skipgram" and self.engine != "gensim":
            raise ValueError("skip-gram needs `engine: gensim`")
        return self

    @property
    def max_thread_count(self) -> int:
        """The number of threads that can train one space."""
        return self.slices if self.engine == "fast" and self.workers == 1 else self.workers

    def resolve_defaults(self, token_count: float) -> "ResolvedWord2VecConfig":
        """Fill in the settings whose default depends on the corpus size, for `token_count` words."""
        return ResolvedWord2VecConfig(**resolve_settings(self.model_dump(), token_count))


class ResolvedWord2VecConfig(Word2VecConfig):
    """A `Word2VecConfig` in which every setting has a value."""

    sample: float
    epochs: int
    min_count: int
