rule stored_corpus:
    """Store a corpus compactly, so that scoring can find any compound in it."""
    input:
        unpack(lambda wildcards: get_corpus_inputs(wildcards.language)),
        space=get_family_space,
    output:
        directory=directory(f"{WORK}/stored_corpus/{{language}}"),
    log:
        f"{LOGS}/stored_corpus-{{language}}.log",
    benchmark:
        f"{BENCHMARKS}/stored_corpus-{{language}}.tsv"
    resources:
        **plan.get_resources("stored_corpus"),
    params:
        **plan.get_parameters("report.store_corpus"),
    shell:
        STEP


rule lexicon:
    """Count and factorise the word pairs, for the corpus features of all rating predictors."""
    input:
        unpack(lambda wildcards: get_corpus_inputs(wildcards.language)),
        space=lambda wildcards: paths.get_space(wildcards.language),
    output:
        directory=directory(f"{WORK}/lexicon/{{language}}"),
    log:
        f"{LOGS}/lexicon-{{language}}.log",
    benchmark:
        f"{BENCHMARKS}/lexicon-{{language}}.tsv"
    priority: 3
    resources:
        **plan.get_resources("lexicon"),
    params:
        **plan.get_parameters("prediction.build_lexicon", seed=plan.config.seed),
    shell:
        STEP


for code, language in plan.config.languages.items():
    if language.corpus:
        MODEL[f"languages/{code}/corpus"] = f"{WORK}/stored_corpus/{code}"
    for path in plan.cache_input_table(f"compounds/{code}"):
        MODEL[f"languages/{code}/compounds"] = path
