CROSSLINGUAL = plan.config.crosslingual
TRANSLATED = [code for code, language in plan.config.languages.items() if language.translations]
STUDY = {"languages": plan.languages, "train_on": CROSSLINGUAL.train_on, "seed": plan.config.seed}


rule compounds:
    """Find the listed compounds in a space, discover others, and induce vectors for rare ones."""
    input:
        unpack(lambda wildcards: get_corpus_inputs(wildcards.language)),
        space=lambda wildcards: paths.get_space(wildcards.language, wildcards.replicate),
        compounds=get_input_table("compounds/{language}"),
        rated_pairs=get_input_table("rated_pairs/{language}"),
    output:
        directory=directory(f"{WORK}/compounds/{{language}}/{{replicate}}"),
    log:
        f"{LOGS}/compounds-{{language}}-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/compounds-{{language}}-{{replicate}}.tsv"
    resources:
        **plan.get_resources("compounds"),
    params:
        **plan.get_parameters(
            "crosslingual.select_compounds",
            lambda wildcards: get_language_parameters(plan.inputs, wildcards.language),
            window=plan.config.word2vec.window,
            folds=CROSSLINGUAL.folds,
            seed=plan.config.seed,
        ),
    shell:
        STEP


rule align:
    """Map every language into each common space."""
    input:
        spaces=lambda wildcards: [paths.get_space(code, wildcards.replicate) for code in plan.languages],
        vocabularies=[paths.get_vocabulary(code) for code in plan.languages],
        anchors=get_input_table("anchors"),
        translations=get_input_table(*(f"translations/{code}" for code in TRANSLATED)),
        compounds=[f"{WORK}/compounds/{code}/{{replicate}}" for code in plan.languages if TRANSLATED],
    output:
        directory=directory(f"{WORK}/align/{{replicate}}"),
    log:
        f"{LOGS}/align-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/align-{{replicate}}.tsv"
    resources:
        **plan.get_resources("align"),
    params:
        **plan.get_parameters(
            "crosslingual.align_spaces",
            languages=plan.languages,
            train_on=CROSSLINGUAL.train_on,
            translated_languages=TRANSLATED,
            second_level_anchors=CROSSLINGUAL.second_level_anchors,
        ),
    shell:
        STEP


rule second_level:
    """Check the second-level vectors."""
    input:
        unpack(get_study_inputs),
    output:
        directory=directory(f"{WORK}/second_level"),
    log:
        f"{LOGS}/second_level.log",
    benchmark:
        f"{BENCHMARKS}/second_level.tsv"
    resources:
        **plan.get_resources("second_level"),
    params:
        **plan.get_parameters("crosslingual.check_anchors", alpha=CROSSLINGUAL.alpha, **STUDY),
    shell:
        STEP


rule caoss:
    """Fit CAOSS and the other headline methods."""
    input:
        unpack(get_study_inputs),
    output:
        directory=directory(f"{WORK}/caoss/{{replicate}}"),
    log:
        f"{LOGS}/caoss-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/caoss-{{replicate}}.tsv"
    resources:
        **plan.get_resources("caoss"),
    params:
        **plan.get_parameters("crosslingual.fit_models", **STUDY),
    shell:
        STEP


rule evaluate:
    """Score the methods and run the checks, for each draw of anchors."""
    input:
        unpack(get_study_inputs),
        methods=rules.caoss.output.directory,
    output:
        directory=directory(f"{WORK}/evaluate/{{replicate}}"),
    log:
        f"{LOGS}/evaluate-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate-{{replicate}}.tsv"
    resources:
        **plan.get_resources("evaluate"),
    params:
        **plan.get_parameters(
            "crosslingual.evaluate_models",
            lambda wildcards: {"replicate_seed": plan.get_seed(wildcards.replicate)},
            inference=CROSSLINGUAL.inference,
            anchor_draws=CROSSLINGUAL.anchor_draws,
            **STUDY,
        ),
    shell:
        STEP


rule pool:
    """Pool the scores, tests and checks over all seeds."""
    input:
        replicates=[f"{WORK}/evaluate/{replicate}" for replicate in REPLICATES],
    output:
        directory=directory(f"{WORK}/pool"),
    log:
        f"{LOGS}/pool.log",
    benchmark:
        f"{BENCHMARKS}/pool.tsv"
    resources:
        **plan.get_resources("pool"),
    params:
        **plan.get_parameters(
            "crosslingual.pool_seeds",
            inference=CROSSLINGUAL.inference,
            train_on=CROSSLINGUAL.train_on,
            seed=plan.config.seed,
        ),
    shell:
        STEP


rule ceiling:
    """Predict one half of each compound's occurrences from the other."""
    input:
        unpack(get_study_inputs),
        shards=[shard for code in plan.languages for shard in paths.get_shards(code)],
        vocabularies=[paths.get_vocabulary(code) for code in plan.languages],
    output:
        directory=directory(f"{WORK}/ceiling"),
    log:
        f"{LOGS}/ceiling.log",
    benchmark:
        f"{BENCHMARKS}/ceiling.tsv"
    resources:
        **plan.get_resources("ceiling"),
    params:
        **plan.get_parameters(
            "crosslingual.estimate_ceiling",
            window=plan.config.word2vec.window,
            shard_counts=[len(paths.get_shards(code)) for code in plan.languages],
            **STUDY,
        ),
    shell:
        STEP


rule controls:
    """Score the baselines, and hold out constituents."""
    input:
        unpack(get_study_inputs),
    output:
        directory=directory(f"{WORK}/controls"),
    log:
        f"{LOGS}/controls.log",
    benchmark:
        f"{BENCHMARKS}/controls.tsv"
    resources:
        **plan.get_resources("controls"),
    params:
        **plan.get_parameters("crosslingual.evaluate_controls", **STUDY),
    shell:
        STEP


rule leaderboard:
    """Compare all composition models and alignments."""
    input:
        unpack(get_study_inputs),
        methods=resolve_first_replicate(rules.caoss),
    output:
        directory=directory(f"{WORK}/leaderboard"),
    log:
        f"{LOGS}/leaderboard.log",
    benchmark:
        f"{BENCHMARKS}/leaderboard.tsv"
    priority: 1
    resources:
        **plan.get_resources("leaderboard"),
    params:
        **plan.get_parameters("crosslingual.compare_models", **STUDY),
    shell:
        STEP


rule transfer:
    """Train on each language, and on fewer anchors and compounds."""
    input:
        unpack(get_study_inputs),
        methods=resolve_first_replicate(rules.caoss),
    output:
        directory=directory(f"{WORK}/transfer"),
    log:
        f"{LOGS}/transfer.log",
    benchmark:
        f"{BENCHMARKS}/transfer.tsv"
    priority: 1
    resources:
        **plan.get_resources("transfer"),
    params:
        **plan.get_parameters("crosslingual.evaluate_transfer", **STUDY),
    shell:
        STEP


rule transparency:
    """Correlate held-out transparency with human ratings."""
    input:
        unpack(get_study_inputs),
        methods=resolve_first_replicate(rules.caoss),
        ratings=get_input_table("transparency"),
    output:
        directory=directory(f"{WORK}/transparency"),
    log:
        f"{LOGS}/transparency.log",
    benchmark:
        f"{BENCHMARKS}/transparency.tsv"
    resources:
        **plan.get_resources("transparency"),
    params:
        **plan.get_parameters("crosslingual.evaluate_transparency", **STUDY),
    shell:
        STEP


rule aligned_spaces:
    """Store the aligned spaces and training items that scoring needs."""
    input:
        unpack(get_study_inputs),
    output:
        directory=directory(f"{WORK}/aligned_spaces"),
    log:
        f"{LOGS}/aligned_spaces.log",
    benchmark:
        f"{BENCHMARKS}/aligned_spaces.tsv"
    resources:
        **plan.get_resources("aligned_spaces"),
    params:
        **plan.get_parameters("crosslingual.export_spaces", **STUDY),
    shell:
        STEP


register_replicated_results(rules.evaluate)
if plan.config.replicates > 1:
    # Later results replace earlier ones of the same name, here those of the first seed.
    register_results(rules.pool)
register_results(rules.align, rules.second_level, rules.ceiling, rules.controls, rules.leaderboard, rules.transfer)
if CROSSLINGUAL.transparency:
    register_results(rules.transparency)
MODEL["crosslingual/spaces"] = rules.aligned_spaces.output.directory
MODEL["crosslingual/parameters"] = resolve_first_replicate(rules.caoss)
