"""Step parameters that depend on the input files, and not only on the config."""

from pathlib import Path
from typing import Any

from compoundry.corpus.config import CorpusFileConfig, LanguageConfig
from compoundry.corpus.lemmas import has_dictionary
from compoundry.corpus.readers import get_format
from compoundry.corpus.tagging.weights import get_packaged_path
from compoundry.io.checksums import get_cached_checksum
from compoundry.io.config import FileConfig
from compoundry.workflow.fingerprints import compute_digest, get_package_version
from compoundry.workflow.inputs import CHECKSUM_CACHE, Inputs

#: Language codes for which simplemma uses another one. Its Norwegian is Bokmål.
_DICTIONARY_CODES = {"no": "nb"}
_SOURCE_FIELDS = {"path", "url", "sha256", "shards", "citation"}


def get_dictionary_code(code: str, language: LanguageConfig) -> str | None:
    """Return the code of simplemma's dictionary for the language, or None if it has none."""
    dictionary_code = language.dictionary or _DICTIONARY_CODES.get(code, code)
    return dictionary_code if has_dictionary(dictionary_code) else None


def _is_tagged(file: CorpusFileConfig) -> bool:
    return get_format(str(file.path or file.url), file.format).is_tagged


def is_untagged_text(file: FileConfig) -> bool:
    """Return whether `file` is raw text that no spaCy model tags."""
    return isinstance(file, CorpusFileConfig) and not file.tagger and not _is_tagged(file)


def _get_packaged_tagger(inputs: Inputs, language: str) -> str | None:
    """Return the language code of the packaged weights that tag the raw text of `language`, if any."""
    config = inputs.config.languages[language]
    code = get_dictionary_code(language, config)
    if config.treebank or config.lexicon or not code:
        return None
    return code if get_packaged_path(code).exists() else None


def _get_spacy_model_version(file: FileConfig) -> str | None:
    """Return the version of the spaCy model that tags `file`; for a model directory, a checksum of its files."""
    if not isinstance(file, CorpusFileConfig) or not file.tagger:
        return None
    if version := get_package_version(file.tagger):
        return version
    model_files = sorted(path for path in Path(file.tagger).rglob("*") if path.is_file())
    return compute_digest([get_cached_checksum(path, CHECKSUM_CACHE) for path in model_files])


def get_source_parameters(inputs: Inputs, language: str, shard: str) -> dict[str, Any]:
    """Return the values of `SourceParameters` for one shard."""
    files = inputs.sources[language][shard]
    return {
        "paths": [file.path for file in files if file.path],
        "content_checksum": compute_digest([inputs.checksums[str(file.url or file.path)] for file in files]),
    }


def get_download_parameters(inputs: Inputs, language: str, shard: str) -> dict[str, Any]:
    """Return the parameters of the rule `download`."""
    return inputs.sources[language][shard][0].model_dump(include={"url", "sha256"})


def get_shard_parameters(inputs: Inputs, language: str, shard: str) -> dict[str, Any]:
    """Return the parameters of the rule `shard`."""
    file = inputs.sources[language][shard][0]
    return {
        **get_source_parameters(inputs, language, shard),
        "read_options": file.model_dump(exclude=_SOURCE_FIELDS),
        "spacy_model_version": _get_spacy_model_version(file),
        "packaged_tagger": _get_packaged_tagger(inputs, language) if is_untagged_text(file) else None,
    }


def get_tagger_parameters(inputs: Inputs, language: str) -> dict[str, Any] | None:
    """Return the parameters of the rule `tagger`, or None if the language has no treebank."""
    treebank = inputs.config.languages[language].treebank
    if treebank is None:
        return None
    path = inputs.treebank_paths[language]
    return {
        "paths": [path],
        "content_checksum": inputs.checksums[treebank.url or path],
        "encoding": treebank.encoding,
    }


def _omit_paths(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name != "paths"}


def get_vocabulary_parameters(inputs: Inputs, language: str) -> dict[str, Any]:
    """Return the parameters of a step that writes a vocabulary. `source_digest` covers all that it is made from."""
    config = inputs.config.languages[language]
    parameters = {
        "language": language,
        "lemmas": config.lemmas,
        "dictionary": get_dictionary_code(language, config),
    }
    shards = [
        _omit_paths(get_shard_parameters(inputs, language, shard)) for shard in inputs.sources[language]
    ]
    word_options: list[Any]
    if config.corpus:
        table = inputs.tables.get(f"lexicon/{language}")
        word_options = [
            None if table is None else table.to_csv(),
            _omit_paths(get_tagger_parameters(inputs, language) or {}),
        ]
    else:
        word_options = [config.max_words, sorted(set(inputs.get_listed_words(language)))]
    return parameters | {"source_digest": compute_digest([parameters, shards, word_options])}


def get_language_parameters(inputs: Inputs, language: str) -> dict[str, Any]:
    """Return the settings by which a language's listed compounds are looked up."""
    config = inputs.config.languages[language]
    return {
        "language": language,
        "dictionary": get_dictionary_code(language, config),
        "induce_from": config.induce_from,
        "discover_compounds": config.discover_compounds or not config.compounds,
    }


def _describe_annotation(inputs: Inputs, language: str, raw_text_source: str | None) -> list[str]:
    """Return the sources of one kind of annotation; `raw_text_source` is that of text that no other tool tagged."""
    descriptions: set[str | None] = set()
    for file, *_ in inputs.sources[language].values():
        if is_untagged_text(file):
            descriptions.add(raw_text_source)
        elif isinstance(file, CorpusFileConfig):
            spacy_model = f"spaCy ({file.tagger}, version {_get_spacy_model_version(file)})"
            descriptions.add("the corpus's annotation" if _is_tagged(file) else spacy_model)
    return sorted(filter(None, descriptions))


def _describe_lemma_sources(inputs: Inputs, language: str) -> list[str]:
    config = inputs.config.languages[language]
    raw_text_source = "dictionary look-up (simplemma)" if get_dictionary_code(language, config) else None
    return _describe_annotation(inputs, language, raw_text_source) if config.lemmas else []


def _describe_class_sources(inputs: Inputs, language: str) -> list[str]:
    config, raw_text_source = inputs.config.languages[language], None
    if config.treebank:
        treebank_name = Path(str(config.treebank.path or config.treebank.url)).name
        raw_text_source = f"compoundry's contextual tagger, trained on {treebank_name}"
    elif config.lexicon:
        raw_text_source = "look-up in a word list"
    elif _get_packaged_tagger(inputs, language):
        raw_text_source = "compoundry's contextual tagger, trained on text labelled by a spaCy model"
    return _describe_annotation(inputs, language, raw_text_source)


def get_provenance_parameters(inputs: Inputs) -> dict[str, Any]:
    """Return the parameters of the rule `collect`."""
    return {
        "config": inputs.config,
        "checksums": inputs.checksums,
        "lemma_sources": {language: _describe_lemma_sources(inputs, language) for language in inputs.sources},
        "class_sources": {language: _describe_class_sources(inputs, language) for language in inputs.sources},
        "is_synthetic": inputs.is_synthetic,
    }


def build_manifest(inputs: Inputs) -> dict[str, Any]:
    """Return the description of the run that scoring reads."""
    manifest = {"synthetic": inputs.is_synthetic, "languages": list(inputs.sources)}
    for study in inputs.studies:
        manifest |= study.get_manifest_entries()
    return manifest
