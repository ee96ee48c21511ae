"""The memory, run time and threads that each rule requests."""

import math
import re
from functools import cache, cached_property

from compoundry.studies.spec import ProblemSize
from compoundry.workflow.backends import BACKENDS, get_backend
from compoundry.workflow.bundle import BUNDLE
from compoundry.workflow.costs import Cost, estimate_analysis, estimate_corpus_pass, estimate_million_words
from compoundry.workflow.inputs import Inputs
from compoundry.workflow.step_parameters import is_untagged_text

#: Rule -> `seconds_per_million` and `memory_factor`. Other rules count as analyses.
_CORPUS_PASS_RATES = {
    "download": (1.0, 0),
    "shard": (0.8, 100),
    "vocabulary": (0.1, 70),
    "contexts": (0.3, 90),
    "reduce": (0.5, 70),
    "phrases": (0.4, 90),
    "stored_corpus": (0.1, 70),
    "lexicon": (0.1, 100),
}
_SPACY_SLOWDOWN = 200
#: With more threads, decompression and tokenisation limit the speed of the rule `shard`.
_MAX_SHARD_THREAD_COUNT = 4
_MAX_THREAD_COUNT = 16
#: Safety margins for a cluster's scheduler.
_MEMORY_MARGIN, _RUNTIME_MARGIN, _BASE_RUNTIME_MINUTES = 1.5, 4, 10


@cache
def read_rule_wildcards(stage: str) -> dict[str, list[str]]:
    """Return the wildcards of each rule in the rule file `stage`, as the path of its log names them."""
    text = (BUNDLE / "workflow" / "rules" / f"{stage}.smk").read_text(encoding="utf-8")
    rules = re.findall(r"^ *rule (\w+):.*?log:\s*(\S+)", text, re.MULTILINE | re.DOTALL)
    return {rule: re.findall(r"{{(\w+)}}", log_path) for rule, log_path in rules}


class ResourceEstimator:
    """Estimates each job's cost from the size of the files in `inputs`."""

    def __init__(self, inputs: Inputs):
        self._inputs = inputs
        self._config, self._sources = inputs.config, inputs.sources

    def estimate_million_words(self, language: str | None = None, shard: str | None = None) -> float:
        """Estimate the size of one shard, of one language, or by default of the largest language."""
        if language is None:
            return max(map(self.estimate_million_words, self._sources))
        shards = self._sources[language]
        return sum(
            estimate_million_words(file) for name in ([shard] if shard else shards) for file in shards[name]
        )

    def estimate_cost(self, rule: str, language: str | None = None, shard: str | None = None) -> Cost:
        """Estimate the time and memory of one job of `rule`."""
        for backend in BACKENDS:
            if rule == backend.name:
                return backend.estimate_cost(self._config, self.estimate_million_words(language))
        size = self._get_problem_size(rule, language)
        million_words = self.estimate_million_words(language or size.language, shard)
        dimensions = size.dimensions or self._config.word2vec.dimensions
        if rule in _CORPUS_PASS_RATES:
            cost = estimate_corpus_pass(dimensions, million_words, *_CORPUS_PASS_RATES[rule])
        else:
            cost = estimate_analysis(dimensions, million_words)
        return Cost(cost.seconds * size.time_factor, cost.megabytes + size.extra_megabytes)

    def _get_problem_size(self, rule: str, language: str | None) -> ProblemSize:
        for study in self._inputs.studies:
            if rule in read_rule_wildcards(study.name):
                return study.get_problem_size(rule, self._inputs.tables)
        if language is None:
            return ProblemSize(language)
        # The other rules of one language handle text, and no vectors.
        uses_spacy = rule == "shard" and any(
            file.tagger for file in self._config.languages[language].corpus or []
        )
        return ProblemSize(language, dimensions=1, time_factor=_SPACY_SLOWDOWN if uses_spacy else 1)

    def list_jobs(self) -> list[tuple[str, str | None, str | None]]:
        """Return the rule, language and shard of the jobs of a whole run. A study's optional rules count too."""
        jobs: list[tuple[str, str | None, str | None]] = []
        replicate_count = self._config.replicates
        for code, language in self._config.languages.items():
            backend = get_backend(language)
            jobs += [("download", code, name) for name, files in self._sources[code].items() if files[0].url]
            jobs += [("tagger", code, None)] * bool(language.treebank)
            jobs += [(backend.name, code, None)] * (replicate_count if backend.requires_corpus else 1)
            if backend.requires_corpus:
                jobs += [("shard", code, name) for name in self._sources[code]] + [("vocabulary", code, None)]
        for stage in [*(study.name for study in self._inputs.studies), "scoring", "report"]:
            for rule, wildcards in read_rule_wildcards(stage).items():
                languages = list(self._sources) if "language" in wildcards else [None]
                jobs += [(rule, code, None) for code in languages] * (
                    replicate_count if "replicate" in wildcards else 1
                )
        return jobs

    def estimate_resources(self, rule: str, language: str | None, shard: str | None) -> dict[str, int]:
        """Return Snakemake's `mem_mb` and `runtime` (minutes) for one job of `rule`."""
        cost = self.estimate_cost(rule, language, shard)
        return {
            "mem_mb": round(_MEMORY_MARGIN * cost.megabytes),
            "runtime": _BASE_RUNTIME_MINUTES + math.ceil(_RUNTIME_MARGIN * cost.seconds / 60),
        }

    @cached_property
    def _total_million_words(self) -> float:
        return sum(map(self.estimate_million_words, self._sources)) or 1

    def compute_shard_threads(self, language: str, shard: str, core_count: int) -> int:
        """Return the threads that read `shard`, in proportion to its share of all corpora."""
        if not is_untagged_text(self._sources[language][shard][0]):
            return 1
        share = self.estimate_million_words(language, shard) / self._total_million_words
        return max(1, min(_MAX_SHARD_THREAD_COUNT, round(core_count * share)))

    def compute_core_share(self, language: str, core_count: int, job_count: int = 1) -> int:
        """Return the cores for each of `job_count` jobs of `language`, in proportion to its corpus size.

        Separate jobs use cores more efficiently than the threads of one job do.
        """
        share = self.estimate_million_words(language) / self._total_million_words / job_count
        return max(1, min(_MAX_THREAD_COUNT, round(core_count * share)))
