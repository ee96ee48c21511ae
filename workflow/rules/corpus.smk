rule download:
    """Download a corpus file or pretrained vectors."""
    input:
        marker=METADATA_MARKER,
    output:
        directory=directory(f"{WORK}/downloads/{{language}}/{{shard}}"),
    log:
        f"{LOGS}/download-{{language}}-{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/download-{{language}}-{{shard}}.tsv"
    # Compute nodes often have no network access.
    localrule: True
    resources:
        **plan.get_resources("download"),
    params:
        **plan.get_parameters(
            "corpus.download_file",
            lambda w: get_download_parameters(plan.inputs, w.language, w.shard),
        ),
    shell:
        STEP


rule tagger:
    """Train a word-class tagger on a language's treebank."""
    input:
        marker=METADATA_MARKER,
    output:
        directory=directory(f"{WORK}/tagger/{{language}}"),
    log:
        f"{LOGS}/tagger-{{language}}.log",
    benchmark:
        f"{BENCHMARKS}/tagger-{{language}}.tsv"
    priority: 7
    resources:
        **plan.get_resources("tagger"),
    params:
        **plan.get_parameters("corpus.train_tagger", lambda w: get_tagger_parameters(plan.inputs, w.language)),
    shell:
        STEP


rule shard:
    """Read one corpus file, or several small ones, into token ids."""
    input:
        tagger=lambda w: paths.get_trained_tagger(w.language, w.shard),
        download=lambda w: paths.get_downloads(w.language, w.shard),
        marker=METADATA_MARKER,
    output:
        directory=directory(f"{WORK}/shards/{{language}}/{{shard}}"),
    log:
        f"{LOGS}/shard-{{language}}-{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/shard-{{language}}-{{shard}}.tsv"
    priority: 6
    threads: lambda w: plan.estimator.compute_shard_threads(w.language, w.shard, get_core_count())
    resources:
        **plan.get_resources("shard"),
    params:
        **plan.get_parameters(
            "corpus.tokenise_shard",
            lambda w: get_shard_parameters(plan.inputs, w.language, w.shard),
        ),
    shell:
        STEP


rule vocabulary:
    """Join a language's shards under one vocabulary."""
    input:
        shards=lambda w: paths.get_shards(w.language),
        lexicon=get_input_table("lexicon/{language}"),
    output:
        directory=directory(f"{WORK}/vocabulary/{{language}}"),
    log:
        f"{LOGS}/vocabulary-{{language}}.log",
    benchmark:
        f"{BENCHMARKS}/vocabulary-{{language}}.tsv"
    priority: 5
    threads: lambda w: min(4, get_core_share(w.language))
    resources:
        **plan.get_resources("vocabulary"),
    params:
        **plan.get_parameters(
            "corpus.build_vocabulary",
            lambda w: get_vocabulary_parameters(plan.inputs, w.language),
        ),
    shell:
        STEP
