"""Write the parts of the docs that come from the schema, the docstrings, and the published results and benchmarks."""

import inspect
import json
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd
import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from compoundry import config
from compoundry.report.provenance import list_sources
from compoundry.studies.crosslingual.paper import PAPER as PAPER_2018
from compoundry.studies.plausibility.paper import PAPER as PAPER_2016
from compoundry.studies.verdict import CHECK, HYPOTHESIS, VERDICTS
from compoundry.workflow.config_file import find_section_type

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results" / "published"
BENCHMARK_RESULTS = ROOT / "benchmarks" / "results"
LANGUAGES = {"en": "English", "de": "German", "it": "Italian"}
RATING_MODELS = {"paper": "the GAM", "best": "`best`", "best_with_counts": "`best` with web counts"}
BOUND_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
#: Module -> the names that docs/api.md describes.
PUBLIC_NAMES = {
    "compoundry": "load load_vectors InputError",
    "compoundry.scoring.run": "Run Run.score Run.neighbours Run.get_vectors Run.compose_vectors",
    "compoundry.gam": "fit Linear Factor Smooth Tensor Random Model Model.summary Model.predict "
    "Model.predict_interval Model.evaluate_terms Model.plot_terms likelihood_ratio deviance_test concurvity Fitter",
}


def format_table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    """Format a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def get_heading(section: type[BaseModel]) -> str:
    """Return the heading of a config section: its class name without the suffix `Config`."""
    return section.__name__.removesuffix("Config") or section.__name__


def describe_allowed_values(field: FieldInfo) -> str:
    """Return the bounds or the choices of a setting."""
    bounds = [
        f"{sign} {getattr(constraint, attribute):,}"
        for constraint in field.metadata
        for attribute, sign in BOUND_SIGNS.items()
        if hasattr(constraint, attribute)
    ]
    annotation = str(field.annotation)
    choices = re.findall(r"'([\w-]+)'", annotation) if "Literal" in annotation else []
    return ", ".join(bounds + choices)


def describe_default(field: FieldInfo) -> str:
    """Return the default of a setting, or an empty string for a section or an empty default."""
    if field.is_required():
        return "required"
    if find_section_type(field.annotation) or field.default in (None, [], {}):
        return ""
    return f"`{json.dumps(field.default)}`"


def render_settings() -> str:
    """Return one table for each config section, including the settings of its base classes."""
    sections: list[type[BaseModel]] = [config.Config]
    text = ""
    # The loop appends the nested sections that it finds.
    for section in sections:
        rows = []
        for name, field in section.model_fields.items():
            meaning = " ".join(str(field.description).split())
            if nested_section := find_section_type(field.annotation):
                heading = get_heading(nested_section)
                meaning += f" See [{heading}](#{heading.lower()})."
                if nested_section not in sections:
                    sections.append(nested_section)
            rows.append([f"`{name}`", describe_default(field), describe_allowed_values(field), meaning])
        text += f"\n## {get_heading(section)}\n\n{inspect.getdoc(section)}\n\n"
        text += format_table(["Setting", "Default", "Allowed", "Meaning"], rows)
    return text


def format_signature(function: Callable) -> str:
    """Return the parameter list of `function` without annotations, which its docstring gives."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def render_api() -> str:
    """Return the signature and the docstring of each public name."""
    text = ""
    for module, names in PUBLIC_NAMES.items():
        for name in names.split():
            member = pkgutil.resolve_name(f"{module}:{name}")
            # Users construct terms, but receive runs, models and errors.
            is_called = name not in ("Run", "Model", "InputError")
            signature = format_signature(member) if is_called else ""
            heading = name if name.startswith(("Run", "Model")) else f"{module}.{name}"
            text += f"\n## {heading}\n\n```text\n{name}{signature}\n\n{inspect.getdoc(member)}\n```\n"
    return text


def read_table(name: str) -> pd.DataFrame:
    """Read a published table."""
    return pd.read_csv(PUBLISHED / "tables" / f"{name}.tsv", sep="\t")


def read_summary() -> dict:
    """Read the published summary.json."""
    return json.loads((PUBLISHED / "summary.json").read_text(encoding="utf-8"))


def build_cosine_rows() -> list[list[str]]:
    """Return the 2018 paper's cosines beside their mean and range over seeds and anchor draws."""
    draws = read_table("crosslingual_draws").query("group == 'all'")
    rows = []
    for code, label in LANGUAGES.items():
        printed = PAPER_2018["against_baseline"][code]["all"]
        printed_cosine = f"{printed['cosine']:.2f}" if "cosine" in printed else "–"
        runs = draws[draws["language"] == code]
        qualifier = ", in-sample" if code == PAPER_2018["train_on"] else ""
        rows.append(
            [
                f"{label}{qualifier}: CAOSS cosine (t against a random pair)",
                f"{printed_cosine} ({printed['t']:.1f})",
                f"{runs['cosine'].mean():.2f} ({runs['t'].mean():.1f})",
                f"{runs['cosine'].min():.2f} to {runs['cosine'].max():.2f} in {len(runs)} runs",
            ]
        )
    return rows


def build_r2_rows() -> list[list[str]]:
    """Return the in-sample R² over seeds, and the held-out values, which only the first seed has."""
    spread = read_table("replicates").set_index("figure").loc["plausibility.paper.r2"]
    rows = [
        [
            "Plausibility: R² of the GAM, in-sample",
            f"{PAPER_2016['r2']:.2f}",
            f"{spread['mean']:.2f}",
            f"{spread['low']:.2f} to {spread['high']:.2f} in {int(spread['replicates'])} seeds",
        ]
    ]
    metrics = read_summary()
    for model, label in RATING_MODELS.items():
        r2 = metrics[f"plausibility.{model}.cv_r2"]
        rows.append([f"Plausibility: held-out R² of {label}", "–", f"{r2:.2f}", "one seed"])
    return rows


def render_verdict_counts() -> str:
    """Return the number of hypotheses with each verdict, for each paper and method."""
    rows = []
    for year, study in (("2018", "crosslingual"), ("2016", "plausibility")):
        claims = read_table(f"{study}_claims")
        for method, verdicts in claims[claims["kind"] == HYPOTHESIS].groupby("method")["verdict"]:
            rows.append([f"{year}, `{method}`", *((verdicts == verdict).sum() for verdict in VERDICTS)])
    return format_table(["Hypotheses, by method", *map(str.capitalize, VERDICTS)], rows)


def render_headline() -> str:
    """Return the README's results."""
    header = ["", "Papers", "Reference run, mean", "Range"]
    return format_table(header, build_cosine_rows() + build_r2_rows()) + "\n" + render_verdict_counts()


def render_claims(study: str, kind: str) -> str:
    """Return one row for each claim of `kind`, with the verdict and the standardised effect of each method."""
    claims = read_table(f"{study}_claims")
    claims = claims[claims["kind"] == kind]

    def format_claim(row: pd.Series) -> str:
        if pd.isna(row["effect"]):
            return row["verdict"]
        return "{verdict}: {effect:.2f} [{low:.2f}, {high:.2f}]".format(**row)

    cells = claims.assign(cell=claims.apply(format_claim, axis="columns"))
    table = cells.pivot(index="claim", columns="method", values="cell").reindex(claims["claim"].unique())
    header = [kind.capitalize(), *(f"`{method}`" for method in table.columns)]
    return format_table(header, table.fillna("").itertuples())


def render_sources() -> str:
    """Return the citations of the reference preset."""
    preset = yaml.safe_load((ROOT / "workflow" / "presets" / "reference.yaml").read_text(encoding="utf-8"))
    sources = list_sources(config.Config.model_validate(preset), LANGUAGES)
    rows = []
    for citation, uses in sources.groupby("citation", sort=False)["use"]:
        text = ", ".join(uses.unique())
        rows.append([text[0].upper() + text[1:], citation])
    return format_table(["Data", "Source"], rows)


def format_cell(value: object) -> object:
    """Format a number with at most three decimals, or with one significant digit if it is tiny."""
    if isinstance(value, int):
        return f"{value:,}"
    if not isinstance(value, float):
        return value
    if pd.isna(value):
        return ""
    if 0 < abs(value) < 0.0005:
        return f"{value:.1g}"
    return f"{value:,.3f}".rstrip("0").rstrip(".")


def render_columns(name: str, query: str | None, columns: str) -> str:
    """Return the space-separated `columns` of the published table `name`, for the rows that match `query`."""
    table = read_table(name)
    if query:
        table = table.query(query)
    if table.empty:
        raise LookupError(f"no row of {name} matches {query!r}")
    header = [column.replace("_", " ") for column in columns.split()]
    rows = table[columns.split()].itertuples(index=False)
    return format_table(header, (map(format_cell, row) for row in rows))


def render_validity() -> str:
    """Return one table for each proximity measure and rating."""

    def format_correlation(value: float) -> str:
        return "" if pd.isna(value) else f"{value:.2f}"

    text = ""
    for (measure, rating), group in read_table("validity").groupby(["measure", "rating"], sort=False):
        if measure in ("head_proximity", "modifier_proximity", "compositionality"):
            role = "compound" if measure == "compositionality" else measure.removesuffix("_proximity")
            header = [
                "Space",
                "Model",
                "Items",
                "r with rating",
                "Spearman with rating",
                f"Spearman with {role} frequency",
            ]
            correlations = group[["pearson", "spearman", f"{role}_frequency_spearman"]].map(
                format_correlation
            )
            rows = pd.concat([group[["space", "model", "items"]], correlations], axis=1).to_numpy()
            text += f"\n`{measure}` against ratings of {rating.replace('_', ' ')}:\n\n{format_table(header, rows)}"
    return text + "\n"


def render_example() -> str:
    """Return the README's scored pairs, which `compoundry score` wrote from docs/example/pairs.csv."""
    scored = pd.read_csv(ROOT / "docs" / "example" / "scored.csv")
    rows = [
        [
            f"*{row.compound}*",
            f"{row.plausibility:.1f} ({row.plausibility_low:.1f} to {row.plausibility_high:.1f})",
            f"{row.predicted_modifier_transparency:.0f}",
            f"{row.predicted_head_transparency:.0f}",
        ]
        for row in scored.itertuples()
    ]
    header = [
        "",
        "Plausibility, 0 to 4 (90% interval)",
        "Modifier transparency, 0 to 100",
        "Head transparency",
    ]
    return format_table(header, rows)


def read_benchmark(name: str) -> tuple[str, str, pd.DataFrame]:
    """Return the command, the instruction set and the measurements, peer first, of a saved benchmark output."""
    text = (BENCHMARK_RESULTS / f"{name}.txt").read_text(encoding="utf-8")
    rows = [
        {
            "name": label,
            "seconds": float(seconds),
            "cpu_seconds": float(cpu_seconds),
            "peak_mib": int(peak_mib),
        }
        | {metric: float(value) for metric, value in re.findall(r"(\S+)=(\S+)", quality)}
        for label, seconds, cpu_seconds, peak_mib, quality in re.findall(
            r"^(.+?) *([\d.]+) s +([\d.]+) s CPU +(\d+) MiB(.*)", text, re.MULTILINE
        )
    ]
    instruction_set = re.findall(r"^instruction_set=(.*)", text, re.MULTILINE)[0]
    return (
        text.partition("\n")[0].removeprefix("$ python benchmarks/run.py "),
        instruction_set,
        pd.DataFrame(rows),
    )


def compute_ratio(name: str) -> float:
    """Return the peer's time over ours in a saved benchmark output."""
    seconds = read_benchmark(name)[2]["seconds"]
    return seconds.iloc[0] / seconds.iloc[-1]


def render_ratios() -> str:
    """Return one row for each saved comparison with another library."""
    rows = []
    for path in sorted(BENCHMARK_RESULTS.glob("peer-*.txt")):
        arguments, instruction_set, table = read_benchmark(path.stem)
        peer, ours = table.iloc[0], table.iloc[-1]
        times = [f"{peer['seconds']:.3g}", f"{ours['seconds']:.3g}", f"**{compute_ratio(path.stem):.1f}**"]
        rows.append(
            [
                f"`{arguments}`",
                instruction_set,
                peer["name"],
                *times,
                f"{peer['peak_mib']} / {ours['peak_mib']}",
            ]
        )
    header = ["Arguments", "Instruction set", "Peer", "Peer, s", "Ours, s", "Ratio", "Peak MiB, peer / ours"]
    return format_table(header, rows)


def render_speed() -> str:
    """Return the README's ratios: for each stage, the lowest of its saved comparisons."""
    stages = {
        "cbow": ("word2vec", "gensim"),
        "text": ("Text to counted lemmas", "gensim's `simple_preprocess`"),
        "tagger": ("Tagging", "spaCy"),
        "nmf": ("NMF", "scikit-learn"),
        "gam": ("GAM fits", "mgcv's `bam`"),
    }
    rows = [
        [*labels, f"{min(compute_ratio(path.stem) for path in BENCHMARK_RESULTS.glob(f'peer-{name}*')):.1f}"]
        for name, labels in stages.items()
    ]
    return format_table(["Stage", "Peer", "Times as fast"], rows)


def render_cbow_quality() -> str:
    """Return the range of each quality metric over the saved seeds."""
    names = ["peer-cbow-1", *(path.stem for path in sorted(BENCHMARK_RESULTS.glob("cbow-seed-*.txt")))]
    engines = pd.concat(read_benchmark(name)[2] for name in names).groupby("name", sort=False)
    rows = [
        [
            metric.replace("_", " "),
            *(f"{runs[metric].min():.3g} to {runs[metric].max():.3g}" for _, runs in engines),
        ]
        for metric in engines.obj.columns[4:]
    ]
    return format_table([f"Over {len(names)} seeds", "gensim", "Ours"], rows)


def render_cbow_threads() -> str:
    """Return the time of each way of dividing the work."""
    table = read_benchmark("cbow-threads")[2]
    return format_table(
        ["One epoch", "Elapsed s", "CPU s"], table[["name", "seconds", "cpu_seconds"]].round(2).to_numpy()
    )


#: Part -> its table, row filter and columns.
TABLE_PARTS = {
    "rating_leaderboard": (
        "prediction_leaderboard",
        "subset != 'subset 0' and (trained_on == rating_set or trained_on in ['graves', 'ladec'])",
        "rating_set subset rating trained_on features covered spearman r2 interval_coverage",
    ),
    "spaces": ("spaces", None, "language space tokens words dimensions"),
    "quality": ("space_quality", None, "language space benchmark spearman covered pairs"),
    "check_values": ("crosslingual_checks", None, "check language value control"),
    "scores": (
        "crosslingual_scores",
        "item_set == 'all'",
        "language alignment model items cosine baseline median_rank test_median_rank mean_reciprocal_rank",
    ),
    "addition": (
        "crosslingual_tests",
        "family == 'addition' and method in ['paper', 'regularised', 'best']",
        "language method group items difference low high p_holm",
    ),
    "ceiling": ("crosslingual_ceiling", None, "language alignment covered median_rank mean_reciprocal_rank"),
    "second_level": (
        "crosslingual_leaderboard",
        "alignment == 'second_level' and model == 'best'",
        "language cosine test_cosine baseline median_rank",
    ),
    "transparency": ("transparency", "method != 'additive'", "method measure items spearman"),
    "specifications": (
        "plausibility_specification_shares",
        None,
        "claim median_effect replicated contradicted inconclusive not_testable",
    ),
    "predictors": ("plausibility_predictors", None, "model split items cv_r2 interval_coverage"),
    "leaderboard": ("plausibility_leaderboard", None, "model items cv_r2"),
}
PARTS: dict[str, Callable[[], str]] = {
    **{name: partial(render_columns, *arguments) for name, arguments in TABLE_PARTS.items()},
    "validity": render_validity,
    "example": render_example,
    "api": render_api,
    "ratios": render_ratios,
    "speed": render_speed,
    "cbow_quality": render_cbow_quality,
    "cbow_threads": render_cbow_threads,
    "settings": render_settings,
    "headline": render_headline,
    "sources": render_sources,
    "claims_2018": partial(render_claims, "crosslingual", HYPOTHESIS),
    "checks_2018": partial(render_claims, "crosslingual", CHECK),
    "claims_2016": partial(render_claims, "plausibility", HYPOTHESIS),
    "checks_2016": partial(render_claims, "plausibility", CHECK),
}


def list_pages() -> list[Path]:
    """Return the README and the pages under docs/."""
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def regenerate_page(page: Path) -> str:
    """Return the text of `page`, with each part between `<!-- name -->` and `<!-- end -->` regenerated."""
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda match: f"<!-- {match[1]} -->\n{PARTS[match[1]]()}<!-- end -->",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )


def main() -> None:
    """Rewrite each page. One whose published tables are missing or outdated does not block the others."""
    errors = []
    for page in list_pages():
        try:
            page.write_text(regenerate_page(page), encoding="utf-8")
        except (FileNotFoundError, LookupError, pd.errors.UndefinedVariableError) as error:
            errors.append(f"{page.name} was not updated: {type(error).__name__}: {error}")
    if errors:
        sys.exit("\n".join([*errors, "Run the reference preset to update results/published."]))


if __name__ == "__main__":
    main()
