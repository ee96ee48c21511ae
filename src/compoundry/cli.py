"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compoundry import load
from compoundry.errors import InputError, exit_on_input_error
from compoundry.workflow import project
from compoundry.workflow.bundle import PRESETS

if TYPE_CHECKING:
    from compoundry.io.tables.source import TableSource
    from compoundry.scoring.run import Run

app = typer.Typer(
    help="The meaning of noun compounds, from text to finished statistics.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_DEFAULT_MODEL = "regularised"

RunDirectory = Annotated[Path, typer.Option("--run", help="A finished run, such as results/demo.")]
Language = Annotated[
    str | None, typer.Option(help="By default that of the ratings, or the training language.")
]
Model = Annotated[
    str,
    typer.Option(help="regularised (for measures), best (for ranking), paper, or another composition model."),
]
Space = Annotated[
    str | None,
    typer.Option(
        help="counts (of the plausibility study), aligned (cross-lingual) or word2vec (untransformed)."
    ),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="A .tsv, .csv or .xlsx file to write.")]


@app.command()
def init(directory: Path, preset: Annotated[str, typer.Option(help=", ".join(PRESETS))] = "demo") -> None:
    """Write a working directory with config.yaml and the inputs it names."""
    project.create_project(directory, preset)
    print(f"Wrote {directory / 'config.yaml'}. In that directory: compoundry check, then compoundry run.")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(
    context: typer.Context,
    configfile: Annotated[Path | None, typer.Option(help="By default config.yaml.")] = None,
    cores: Annotated[str, typer.Option(help="The number of cores to use.")] = "all",
) -> None:
    """Run the workflow. Other options, and targets such as `corpora`, go to Snakemake."""
    project.launch_snakemake(
        ["--cores", cores, *context.args, *(["--configfile", str(configfile)] if configfile else [])]
    )


@app.command()
def check(configfile: Path = Path("config.yaml"), output: Output = None) -> None:
    """Validate the config and its lists; once the corpora are read, show what the thresholds would lose."""
    import pandas as pd

    from compoundry.io.tables.writer import write_table
    from compoundry.workflow.check import compute_coverage, describe_plan
    from compoundry.workflow.session import make_plan

    plan = make_plan([configfile])
    coverage = compute_coverage(plan)
    print(*describe_plan(plan, coverage), sep="\n")
    if output:
        rows = [
            (name, *row)
            for name, table in coverage.items()
            for row in table[["line", "item", "status"]].to_numpy()
        ]
        write_table(
            pd.DataFrame(rows, columns=["list", "line", "item", "status"]),
            output,
            [configfile, *plan.inputs.checksums],
        )


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="A table with modifier, head and optionally compound.")],
    run: Annotated[Path | None, typer.Option(help="A finished run, such as results/demo.")] = None,
    vectors: Annotated[
        Path | None, typer.Option(help="Word vectors to measure in, instead of a run.")
    ] = None,
    compounds: Annotated[
        Path | None, typer.Option(help="With --vectors: compounds to train CAOSS on.")
    ] = None,
    language: Language = None,
    model: Model = _DEFAULT_MODEL,
    space: Space = None,
    output: Output = None,
    export_vectors: Annotated[
        Path | None, typer.Option(help="Also write the vectors in word2vec format: text, or binary for .bin.")
    ] = None,
    vector_kind: Annotated[
        str, typer.Option(help="To export: composed, as_modifier or as_head.")
    ] = "composed",
    group: Annotated[
        list[str] | None,
        typer.Option(help="Compute only this group of columns, such as measures. Repeatable."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            help="NAME=HEADER, such as modifier=word1, or NAME=POSITION without a header. Repeatable."
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[str, typer.Option(help="Of the tables, such as cp1252 or utf-16.")] = "utf-8",
    compounds_column: Annotated[list[str] | None, typer.Option(help="As --column, for --compounds.")] = None,
    compounds_sheet: Annotated[str | None, typer.Option(help="As --sheet, for --compounds.")] = None,
    vectors_encoding: Annotated[str, typer.Option(help="Of the words in --vectors.")] = "utf-8",
) -> None:
    """Add measures to your table of stimuli. With neither --run nor --vectors, add predicted English ratings."""
    from compoundry.io.tables.source import build_command_line_source
    from compoundry.scoring import table_scoring

    if run and vectors:
        raise InputError("Give --run or --vectors, not both.")
    if compounds and not vectors:
        raise InputError("--compounds needs --vectors. A run uses the compound list of its config.")
    table_scoring.validate_output_paths([output, export_vectors], [file, vectors, compounds])
    source = build_command_line_source(file, column, encoding, sheet)
    compound_list = None
    if compounds:
        compound_list = table_scoring.build_compound_source(
            compounds, compounds_column, encoding, compounds_sheet
        )
    options = table_scoring.ScoringOptions(language, model, space, group or None)
    scorer = _open_scorer(run, vectors, compound_list, language, vectors_encoding)
    if scorer is None:
        if language not in (None, "en") or model != _DEFAULT_MODEL or space or group or export_vectors:
            raise InputError(
                "Without --run or --vectors, `score` only predicts ratings of English pairs. Give one of them, or "
                "remove --language, --model, --space, --group and --export-vectors."
            )
        messages = table_scoring.predict_table(source, output)
    elif export_vectors:
        messages = table_scoring.score_and_export(
            scorer, source, options, output, export_vectors, vector_kind
        )
    else:
        messages = table_scoring.score_table(scorer, source, options, output)
    for message in messages:
        typer.echo(message, err=True)


def _open_scorer(
    run: Path | None,
    vectors: Path | None,
    compounds: "TableSource | None",
    language: str | None,
    encoding: str,
) -> "Run | None":
    if vectors:
        from compoundry.scoring.run import Run
        from compoundry.scoring.vector_model import VectorModel

        model = VectorModel(vectors, compounds, language or "en", encoding)
        if compounds:
            typer.echo(model.describe_training(), err=True)
        return Run(model)
    return load(run) if run else None


@app.command()
def neighbours(
    words: Annotated[list[str], typer.Argument(help="A word, or a pair in its written order.")],
    run: RunDirectory,
    language: Language = None,
    to: Annotated[str | None, typer.Option(help="Look among the words of this language.")] = None,
    model: Model = _DEFAULT_MODEL,
    space: Space = None,
    count: int = 10,
    output: Output = None,
) -> None:
    """List the words nearest to a word or to a composed pair."""
    from compoundry.io.tables.writer import write_table

    write_table(
        load(run).neighbours(*words, language=language, to=to, model=model, space=space, count=count), output
    )


@app.command()
def generate(
    design: Annotated[Path, typer.Argument(help="A YAML file with the conditions and the columns to match.")],
    run: RunDirectory,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .tsv, .csv or .xlsx file to write.")],
) -> None:
    """Generate a matched set of stimuli, with a balance table and a plot."""
    from compoundry.generation.command import write_stimulus_set

    write_stimulus_set(design, run, output)


def main() -> None:
    """Run the command line."""
    # Exit without a traceback when the reader of a pipe closes it.
    if hasattr(signal, "SIGPIPE"):  # Windows has no such signal.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Arrow's default allocator reserves gigabytes of address space, which fails under `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with exit_on_input_error():
        try:
            app()
        except MemoryError:
            sys.exit("Error: out of memory. Raise the memory limit, or use a machine with more.")
