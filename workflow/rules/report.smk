MANIFEST = build_manifest(plan.inputs)


rule quality:
    """Score each space on similarity ratings."""
    input:
        spaces=[path for _, _, path in SPACES],
        vocabularies=[paths.get_vocabulary(code) for code, _, _ in SPACES],
    output:
        directory=directory(f"{WORK}/quality"),
    log:
        f"{LOGS}/quality.log",
    benchmark:
        f"{BENCHMARKS}/quality.tsv"
    resources:
        **plan.get_resources("quality"),
    params:
        **plan.get_parameters(
            "report.evaluate_spaces",
            spaces=[(code, kind, plan.cache_input_table(f"similarity/{code}")) for code, kind, _ in SPACES],
        ),
    shell:
        STEP


rule model:
    """Gather what scoring needs, and write each space in word2vec format."""
    input:
        parts=list(MODEL.values()),
        spaces=[path for _, _, path in SPACES],
    output:
        directory=directory(f"{ROOT}/model"),
        vectors=directory(f"{ROOT}/vectors"),
    log:
        f"{LOGS}/model.log",
    benchmark:
        f"{BENCHMARKS}/model.tsv"
    resources:
        **plan.get_resources("model"),
    params:
        **plan.get_parameters(
            "report.export_model",
            relative_paths=list(MODEL),
            space_names=[f"{code}-{kind}" for code, kind, _ in SPACES],
            manifest=MANIFEST,
        ),
    shell:
        STEP


rule validity:
    """Correlate the measures that `score` gives with human ratings and with frequency."""
    input:
        model=rules.model.output.directory,
        ratings=get_input_table("ratings"),
        transparency=get_input_table("transparency"),
        compounds=get_input_table(f"compounds/{MANIFEST.get('train_on')}"),
    output:
        directory=directory(f"{WORK}/validity"),
    log:
        f"{LOGS}/validity.log",
    benchmark:
        f"{BENCHMARKS}/validity.tsv"
    resources:
        **plan.get_resources("validity"),
    params:
        **plan.get_parameters("report.evaluate_validity"),
    shell:
        STEP


rule collect:
    """Write the tables with the verdicts, the summary and the provenance."""
    input:
        results=[*RESULTS, rules.quality.output.directory, rules.validity.output.directory],
        replicates=[path for directories in REPLICATES.values() for path in directories],
        downloads=[path for code in plan.languages for path in paths.get_downloads(code)],
    output:
        directory=directory(f"{WORK}/collect"),
        tables=directory(f"{ROOT}/tables"),
        summary=f"{ROOT}/summary.json",
        provenance=directory(f"{ROOT}/provenance"),
    log:
        f"{LOGS}/collect.log",
    benchmark:
        f"{BENCHMARKS}/collect.tsv"
    resources:
        **plan.get_resources("collect"),
    params:
        **plan.get_parameters("report.collect_results", **get_provenance_parameters(plan.inputs)),
    shell:
        STEP


rule figures:
    """Draw the figures."""
    input:
        collected=rules.collect.output.directory,
    output:
        directory=directory(f"{ROOT}/figures"),
    log:
        f"{LOGS}/figures.log",
    benchmark:
        f"{BENCHMARKS}/figures.tsv"
    threads: lambda w: min(4, get_core_count())
    resources:
        **plan.get_resources("figures"),
    params:
        **plan.get_parameters("report.draw_figures", config=plan.inputs.config),
    shell:
        STEP


rule report:
    """Write the report."""
    input:
        collected=rules.collect.output.directory,
        figures=rules.figures.output.directory,
    output:
        page=f"{ROOT}/report.html",
    log:
        f"{LOGS}/report.log",
    benchmark:
        f"{BENCHMARKS}/report.tsv"
    resources:
        **plan.get_resources("report"),
    params:
        **plan.get_parameters("report.render_report", config=plan.inputs.config),
    shell:
        STEP


rule publish:
    """Copy the summary, aggregate tables and figures to results/published."""
    input:
        tables=rules.collect.output.tables,
        summary=rules.collect.output.summary,
        figures=rules.figures.output.directory,
    output:
        directory=directory("results/published"),
    log:
        f"{LOGS}/publish.log",
    benchmark:
        f"{BENCHMARKS}/publish.tsv"
    resources:
        **plan.get_resources("publish"),
    params:
        **plan.get_parameters("report.publish_results"),
    shell:
        STEP
