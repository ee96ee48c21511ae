"""Locate, validate and read all files that a config names, before any job runs."""

import glob
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from compoundry.config import Config
from compoundry.corpus.config import CorpusFileConfig, LanguageConfig
from compoundry.corpus.lemmas import has_dictionary
from compoundry.corpus.readers import get_format
from compoundry.corpus.skipped_input import require_few_empty_files
from compoundry.demo import SYNTHETIC_MARK
from compoundry.errors import InputError
from compoundry.io.checksums import get_cached_checksum
from compoundry.io.config import FileConfig, TableConfig, TableOptions
from compoundry.io.tables import schemas
from compoundry.io.tables.reader import read_table
from compoundry.io.tables.source import TableSource
from compoundry.studies.registry import get_enabled_studies
from compoundry.workflow.fingerprints import compute_digest

#: Smaller files of one glob share a job, because a job takes a second to start.
_MIN_SHARD_BYTES = 8_000_000
CHECKSUM_CACHE = Path(".snakemake", "checksums")
_COMPOUND_READERS = {"columns": schemas.read_compounds, "wikidata": schemas.read_wikidata_compounds}


def _group_into_shards(files: list[FileConfig]) -> list[list[FileConfig]]:
    """Group consecutive small files of one format."""
    shards: list[list[FileConfig]] = []
    shard_format, shard_bytes = None, 0
    for file in files:
        file_bytes = os.path.getsize(file.path) if file.path else _MIN_SHARD_BYTES
        file_format = get_format(str(file.path), getattr(file, "format", None))
        if file_format is not shard_format or shard_bytes + file_bytes > _MIN_SHARD_BYTES:
            shards.append([])
            shard_format, shard_bytes = file_format, 0
        shards[-1].append(file)
        shard_bytes += file_bytes
    return shards


def _is_inside(path: str, directory: Path) -> bool:
    """Return whether `path` is in `directory`, either as written or after following symbolic links."""
    resolvers = (os.path.realpath, os.path.abspath)
    return any(Path(resolve(path)).is_relative_to(resolve(directory)) for resolve in resolvers)


class Inputs:
    """The files of one config.

    Attributes
    ----------
    checksums : dict
        Path or URL -> sha256, if it is known before the run.
    tables : dict
        Each of the user's tables, under a name such as ``compounds/en``.
    sources : dict
        Language -> shard name -> its corpus files, or the file of vectors.
    """

    def __init__(self, config: Config):
        self.config = config
        self.studies = get_enabled_studies(config)
        self.output_directory = Path("results", config.name)
        self.checksums: dict[str, str | None] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        self.sources: dict[str, dict[str, list[FileConfig]]] = {}
        self.treebank_paths: dict[str, str] = {}
        for code, language in config.languages.items():
            if language.dictionary and not has_dictionary(language.dictionary):
                problem = f"`languages.{code}.dictionary`: simplemma has no {language.dictionary!r}."
                raise InputError(f"{problem} Remove it.")
            self.sources[code] = self._find_sources(code, language)
            self._read_language_tables(code, language)
            if language.treebank:
                self.treebank_paths[code] = self._fetch_local_path(language.treebank)
        for study in self.studies:
            for name, table in study.get_input_tables().items():
                if table.config:
                    self.tables[name] = self._read_table(table.config, table.read)

    @property
    def is_synthetic(self) -> bool:
        """Whether any input is generated text."""
        local_paths = [Path(location) for location in self.checksums if "://" not in location]
        return any(path.with_name(SYNTHETIC_MARK).exists() for path in local_paths)

    def get_listed_words(self, code: str) -> list[str]:
        """Return the compounds, constituents, anchors and other words that are listed for the language `code`."""
        columns = [(f"compounds/{code}", column) for column in ("compound", "first", "second")]
        columns += [("anchors", code), (f"words/{code}", "word")]
        return [word for name, column in columns if name in self.tables for word in self.tables[name][column]]

    def _validate_input_file(self, path: str, expected_checksum: str | None) -> None:
        if not os.path.isfile(path):
            raise InputError(
                f"no such file. Paths are relative to the working directory, {Path.cwd()}.", path
            )
        output_directories = [self.output_directory]
        if self.config.publish:
            output_directories.append(self.output_directory.with_name("published"))
        for directory in output_directories:
            if _is_inside(path, directory):
                raise InputError(
                    f"lies in {directory}, which this run overwrites. Move it, or change `name`.", path
                )
        try:
            checksum = self.checksums[path] = get_cached_checksum(path, CHECKSUM_CACHE)
        except OSError as error:
            raise InputError(f"could not be read ({error.strerror}).", error.filename or path) from error
        if expected_checksum and expected_checksum.lower() != checksum:
            raise InputError(f"its sha256 is {checksum}. Restore the file, or update `sha256`.", path)

    def _expand_glob(self, path: str) -> list[str]:
        pattern = os.path.expanduser(path.replace("{data_folder}", glob.escape(self.config.data_folder)))
        paths = sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
        if not paths:
            advice = f"Give files or a glob such as texts/*.txt, relative to {Path.cwd()}."
            raise InputError(f"matches no file. {advice}", pattern)
        return paths

    def _resolve_files(self, file: FileConfig) -> list[FileConfig]:
        """Return one copy of `file` for each path or URL that it stands for, with placeholders filled in."""
        if file.url:
            shard_count = getattr(file, "shards", None) or 1
            urls = [file.url.replace("{shard}", f"{index:05d}") for index in range(shard_count)]
            self.checksums |= dict.fromkeys(urls, file.sha256)
            return [file.model_copy(update={"url": url}) for url in urls]
        paths = [os.path.expanduser(str(file.path).replace("{data_folder}", self.config.data_folder))]
        if isinstance(file, CorpusFileConfig) and not os.path.isfile(paths[0]):
            paths = self._expand_glob(str(file.path))
            if file.sha256 and len(paths) > 1:
                problem = f"matches {len(paths):,} files, which one `sha256` cannot describe."
                raise InputError(f"{problem} List each file with its own, or remove it.", file.path)
        for path in paths:
            self._validate_input_file(path, file.sha256)
        return [file.model_copy(update={"path": path}) for path in paths]

    def _find_sources(self, code: str, language: LanguageConfig) -> dict[str, list[FileConfig]]:
        entries = [language.vectors] if language.vectors else language.corpus or []
        shards = [shard for entry in entries for shard in _group_into_shards(self._resolve_files(entry))]
        paths = [file.path for shard in shards for file in shard]
        if language.corpus:
            require_few_empty_files(
                [path for path in paths if path and not os.path.getsize(path)], len(paths)
            )
        locations = set()
        for file in (file for shard in shards for file in shard):
            location = file.url or os.path.realpath(str(file.path))
            if location in locations:
                raise InputError(f"is in the corpus of {code} twice. Name it once.", file.url or file.path)
            locations.add(location)
        named_shards: dict[str, list[FileConfig]] = {}
        for shard in shards:
            # The name follows the content, so that moving the files changes no path in the workflow.
            name = compute_digest([self._identify_file(file) for file in shard])
            while name in named_shards:
                name = compute_digest(name)
            named_shards[name] = shard
        return named_shards

    def _identify_file(self, file: FileConfig) -> Any:
        """Return what determines how `file` is read: its content, and its name, which selects the format."""
        return file.url or [Path(str(file.path)).name, self.checksums[str(file.path)]]

    def _fetch_local_path(self, file: FileConfig) -> str:
        """Return the path of a small file, which is downloaded now if it has a `url`."""
        (resolved_file,) = self._resolve_files(file)
        if not file.url:
            return str(resolved_file.path)
        from compoundry.io.download import fetch  # Slow to import.

        cached_path, self.checksums[file.url] = fetch(file.url, file.sha256)
        return str(cached_path)

    def _read_table(self, table: TableConfig, read: Callable[[TableSource], pd.DataFrame]) -> pd.DataFrame:
        options = table.model_dump(include=set(TableOptions.model_fields))
        return read(TableSource(self._fetch_local_path(table), **options))

    def _read_language_tables(self, code: str, language: LanguageConfig) -> None:
        compound_lists = []
        for table in language.compounds:
            compounds = self._read_table(table, _COMPOUND_READERS[table.layout])
            compound_lists.append(compounds.assign(file=Path(str(table.url or table.path)).name))
        if compound_lists:
            self.tables[f"compounds/{code}"] = pd.concat(compound_lists, ignore_index=True)
        benchmarks = [
            self._read_table(table, schemas.read_similarity).assign(benchmark=name)
            for name, table in language.similarity.items()
        ]
        if benchmarks:
            self.tables[f"similarity/{code}"] = pd.concat(benchmarks, ignore_index=True)
        if language.words:
            self.tables[f"words/{code}"] = self._read_table(
                language.words, partial(read_table, words=["word"])
            )
        if language.lexicon:
            self.tables[f"lexicon/{code}"] = self._read_table(
                language.lexicon, partial(schemas.read_lexicon, language=code)
            )
