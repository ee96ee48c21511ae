"""The `generate` command: from a design file to the stimuli, their balance table and its plot."""

import sys
from itertools import islice
from pathlib import Path

import pandas as pd

from compoundry.errors import InputError
from compoundry.generation.balance import compute_balance, plot_balance
from compoundry.generation.candidates import Candidates
from compoundry.generation.design import MAX_CANDIDATES, Design, DesignError, NounSource
from compoundry.generation.nouns import iterate_simple_nouns
from compoundry.generation.run_view import RunView
from compoundry.generation.search import Search
from compoundry.io.atomic import write_atomically
from compoundry.io.tables.reader import read_table
from compoundry.io.tables.source import TableSource
from compoundry.io.tables.writer import write_table
from compoundry.scoring.run import Run
from compoundry.splitting.readings import is_vocabulary_ranked
from compoundry.utils.text import strip_mark
from compoundry.workflow.config_file import find_setting_line, load_settings

_OUTPUT_SUFFIXES = (".tsv", ".csv", ".xlsx")
_PLOT_DPI = 160


def write_stimulus_set(design_path: Path, run_directory: Path, output_path: Path) -> None:
    """Write the stimuli to `output_path`, and the balance table and plot beside it.

    Raises
    ------
    InputError
        With the file and line of a setting that is invalid or cannot be met.
    """
    design = load_settings(Design, [str(design_path)])
    if output_path.suffix.lower() not in _OUTPUT_SUFFIXES:
        raise InputError(f"the file name must end in one of {', '.join(_OUTPUT_SUFFIXES)}.", output_path)
    try:
        stimuli = _generate_stimuli(design, run_directory, design_path.parent)
    except DesignError as error:
        raise InputError(
            str(error), design_path, find_setting_line(str(design_path), error.key_path)
        ) from None

    condition_columns = [column for ranges in design.conditions.values() for column in ranges]
    columns = list(dict.fromkeys(condition_columns + design.match)) or ["length"]
    balance = compute_balance(stimuli, columns, design.match)
    balance_path = output_path.with_stem(f"{output_path.stem}-balance")
    sources = design.noun_sources.values()
    inputs = [design_path, *(design_path.parent / source.path for source in sources if source.path)]
    write_table(stimuli, output_path, inputs)
    write_table(balance, balance_path, inputs)
    with write_atomically(balance_path.with_suffix(".png")) as temporary_path:
        plot_balance(stimuli, columns, design.match).savefig(temporary_path, dpi=_PLOT_DPI)
    if balance["matched"].any():
        largest = balance.loc[balance["matched"], "standardised_difference"].abs().max()
        _report(f"The largest standardised difference in a matched column is {largest:.3f}.")
    _report(f"Wrote {len(stimuli):,} stimuli to {output_path}, with {balance_path} and its plot.")


def _generate_stimuli(design: Design, run_directory: Path, base_directory: Path) -> pd.DataFrame:
    """Return the stimuli of `design`, with all columns of `score`. Paths are relative to `base_directory`."""
    sources = design.noun_sources
    listed_words = {key: _read_words(source, base_directory) for key, source in sources.items()}
    _validate_size(design, listed_words)
    view = RunView(Run(run_directory), design)
    candidates = _build_candidates(design, view, listed_words)
    if "attestations" in design.columns and not view.has_pair_counts:
        _report(f"This run has no pair counts for {view.language}, so `attestations` omits open spellings.")
    search = Search(design, candidates, view.score)
    selected = search.select_stimuli()
    scored = f", and a random {search.scored_count:,} of those were scored" if search.scored_count else ""
    _report(
        f"Of {len(candidates):,} candidates, {search.eligible_count:,} passed the filters that need no "
        f"vectors{scored}."
    )
    ids = selected.index.to_numpy()
    parts = [
        selected[["set", "condition"]].assign(stimulus=candidates.format_stimuli(ids)),
        view.score(candidates.get_pairs(ids)),
        candidates.compute_columns(candidates.column_names, ids),
    ]
    stimuli = pd.concat(parts, axis=1).reset_index(drop=True)
    return stimuli.loc[:, ~stimuli.columns.duplicated()]


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _validate_size(design: Design, listed_words: dict[str, list[str]]) -> None:
    source_keys = design.noun_source_keys
    modifier_count, head_count = (
        design.noun_sources[key].count or len(listed_words[key]) for key in source_keys
    )
    if modifier_count * head_count > MAX_CANDIDATES:
        raise DesignError(
            f"{modifier_count:,} modifiers and {head_count:,} heads give {modifier_count * head_count:,} "
            f"candidates, and the limit is {MAX_CANDIDATES:,}. Use fewer nouns.",
            source_keys[0],
        )


def _build_candidates(design: Design, view: RunView, listed_words: dict[str, list[str]]) -> Candidates:
    excluded = set(view.vocabulary.normalise(design.exclude))
    nouns = {}
    for key, source in design.noun_sources.items():
        if source.count:
            nouns[key] = _select_frequent_nouns(key, source.count, view, excluded)
        else:
            nouns[key] = _look_up_nouns(key, listed_words[key], view, excluded)
    modifiers, heads = (nouns[key] for key in design.noun_source_keys)
    _validate_capacity(design, modifiers, heads)
    count_pairs = view.count_pairs if view.has_pair_counts else None
    return Candidates(modifiers, heads, view.vocabulary, count_pairs, design.spelling, design.seed)


def _read_words(source: NounSource, base_directory: Path) -> list[str]:
    words = source.words or []
    if source.path:
        table_source = TableSource(
            str(base_directory / source.path),
            columns={"word": source.column},
            encoding=source.encoding,
            sheet=source.sheet,
        )
        words = read_table(table_source, ["word"])["word"].tolist()
    return [word for word in dict.fromkeys(words) if word]


def _select_frequent_nouns(key: str, count: int, view: RunView, excluded: set[str]) -> list[str]:
    if not is_vocabulary_ranked(view.vocabulary):
        raise DesignError(
            "the run's vectors are not in order of frequency. Give a list or a file of nouns.", key
        )
    nouns = list(islice(iterate_simple_nouns(view.vocabulary, view.scorable_words - excluded), count))
    if len(nouns) < count:
        _report(
            f"`{key}`: the run has only {len(nouns):,} of the {count:,} simple nouns that were requested."
        )
    return nouns


def _look_up_nouns(key: str, words: list[str], view: RunView, excluded: set[str]) -> list[str]:
    nouns = dict(zip(words, view.vocabulary.normalise(words), strict=True))
    # A marked key would be spelt with its mark.
    usable = {noun for noun in nouns.values() if noun in view.scorable_words and noun == strip_mark(noun)}
    if missing := [word for word in words if nouns[word] not in usable]:
        _report(
            f"`{key}`: {len(missing):,} of {len(words):,} have no vector as a noun: {', '.join(missing)}."
        )
    return [noun for noun in dict.fromkeys(nouns.values()) if noun in usable and noun not in excluded]


def _validate_capacity(design: Design, modifiers: list[str], heads: list[str]) -> None:
    """Refuse a design whose nouns could not fill the items even if every pair were suitable."""
    item_count = design.items_per_condition * len(design.conditions)
    max_uses = design.max_constituent_uses
    for key, nouns in zip(design.noun_source_keys, (modifiers, heads), strict=True):
        if not nouns:
            raise DesignError("none of these nouns can be scored in this run.", key)
    capacity = min(
        len(modifiers) * max_uses, len(heads) * max_uses, len({*modifiers, *heads}) * max_uses // 2
    )
    if capacity < item_count:
        raise DesignError(
            f"{len(modifiers):,} modifiers and {len(heads):,} heads give at most {capacity:,} items with "
            f"{max_uses} uses of a noun, and {item_count:,} are needed. Increase it, or use more nouns.",
            "max_constituent_uses",
        )
