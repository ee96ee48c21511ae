from compoundry.composition.config import MeasureConfig
from compoundry.studies.plausibility.config import ContextConfig, FactorisationConfig

PLAUSIBILITY = plan.config.plausibility
RATED_LANGUAGE = PLAUSIBILITY.language
MEASURES = {
    "min_pairs": PLAUSIBILITY.min_pairs,
    "measures": PLAUSIBILITY.model_dump(include=set(MeasureConfig.model_fields)),
}
GAM = {"gam": PLAUSIBILITY.gam, "seed": plan.config.seed}
FACTORISATION = PLAUSIBILITY.space.model_dump(include=set(FactorisationConfig.model_fields))
#: The curve over corpus size uses one part in each of these.
CORPUS_DIVISORS = (8, 4, 2, 1)


rule contexts:
    """Count contexts, and weight them by positive PMI."""
    input:
        **get_corpus_inputs(RATED_LANGUAGE),
        rated_words=get_input_table("rated_words"),
    output:
        directory=directory(f"{WORK}/contexts"),
    log:
        f"{LOGS}/contexts.log",
    benchmark:
        f"{BENCHMARKS}/contexts.tsv"
    priority: 3
    resources:
        **plan.get_resources("contexts"),
    params:
        **plan.get_parameters(
            "plausibility.count_contexts",
            contexts=PLAUSIBILITY.space.model_dump(include=set(ContextConfig.model_fields)),
            min_pair_count=PLAUSIBILITY.min_pair_count,
        ),
    shell:
        STEP


rule reduce:
    """Reduce the PPMI matrix by NMF or SVD."""
    input:
        contexts=rules.contexts.output.directory,
        vocabulary=paths.get_vocabulary(RATED_LANGUAGE),
    output:
        directory=directory(f"{WORK}/reduce/{{replicate}}"),
    log:
        f"{LOGS}/reduce-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/reduce-{{replicate}}.tsv"
    priority: 3
    threads: lambda w: min(4, get_core_share(RATED_LANGUAGE, 2 * plan.config.replicates))
    resources:
        **plan.get_resources("reduce"),
    params:
        **plan.get_parameters(
            "plausibility.factorise_counts",
            lambda w: {"seed": plan.get_seed(w.replicate)},
            factorisation=FACTORISATION,
        ),
    shell:
        STEP


rule phrases:
    """Count pairs, and give frequent noun pairs a vector."""
    input:
        **get_corpus_inputs(RATED_LANGUAGE),
        contexts=rules.contexts.output.directory,
        space=rules.reduce.output.directory,
        rated_pairs=get_input_table(f"rated_pairs/{RATED_LANGUAGE}"),
    output:
        directory=directory(f"{WORK}/phrases/{{replicate}}"),
    log:
        f"{LOGS}/phrases-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/phrases-{{replicate}}.tsv"
    priority: 1
    resources:
        **plan.get_resources("phrases"),
    params:
        **plan.get_parameters("plausibility.project_phrases", min_pair_count=PLAUSIBILITY.min_pair_count),
    shell:
        STEP


rule lexical_functions:
    """Fit the paper's and the regularised lexical functions, and the best model, on the noun pairs."""
    input:
        unpack(get_pair_inputs),
    output:
        directory=directory(f"{WORK}/lexical_functions/{{replicate}}"),
    log:
        f"{LOGS}/lexical_functions-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/lexical_functions-{{replicate}}.tsv"
    priority: 1
    resources:
        **plan.get_resources("lexical_functions"),
    params:
        **plan.get_parameters("plausibility.fit_lexical_functions", min_pairs=PLAUSIBILITY.min_pairs),
    shell:
        STEP


rule measures:
    """Compute the measures and covariates of the rated pairs."""
    input:
        unpack(get_pair_inputs),
        functions=rules.lexical_functions.output.directory,
        ratings=get_input_table("ratings"),
        word_frequencies=get_input_table("word_frequencies"),
        pair_frequencies=get_input_table("pair_frequencies"),
    output:
        directory=directory(f"{WORK}/measures/{{replicate}}"),
    log:
        f"{LOGS}/measures-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/measures-{{replicate}}.tsv"
    priority: 1
    resources:
        **plan.get_resources("measures"),
    params:
        **plan.get_parameters(
            "plausibility.compute_measures",
            folds=PLAUSIBILITY.folds,
            seed=plan.config.seed,
            **MEASURES,
        ),
    shell:
        STEP


rule pretest:
    """Compare the composition models by how well their measures predict the ratings."""
    input:
        unpack(get_pair_inputs),
        functions=resolve_first_replicate(rules.lexical_functions),
        measures=resolve_first_replicate(rules.measures),
    output:
        directory=directory(f"{WORK}/pretest"),
    log:
        f"{LOGS}/pretest.log",
    benchmark:
        f"{BENCHMARKS}/pretest.tsv"
    resources:
        **plan.get_resources("pretest"),
    params:
        **plan.get_parameters("plausibility.run_pretest", **MEASURES),
    shell:
        STEP


rule gam:
    """Select, fit and diagnose the GAM."""
    input:
        measures=rules.measures.output.directory,
    output:
        directory=directory(f"{WORK}/gam/{{replicate}}"),
    log:
        f"{LOGS}/gam-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/gam-{{replicate}}.tsv"
    resources:
        **plan.get_resources("gam"),
    params:
        **plan.get_parameters("plausibility.fit_gam", **GAM),
    shell:
        STEP


rule gam_validation:
    """Cross-validate the GAM, with its selection repeated in each fold."""
    input:
        measures=resolve_first_replicate(rules.measures),
    output:
        directory=directory(f"{WORK}/gam_validation"),
    log:
        f"{LOGS}/gam_validation.log",
    benchmark:
        f"{BENCHMARKS}/gam_validation.tsv"
    priority: 1
    resources:
        **plan.get_resources("gam_validation"),
    params:
        **plan.get_parameters("plausibility.validate_gam", **GAM),
    shell:
        STEP


rule predictor:
    """Train and cross-validate the best predictor of plausibility."""
    input:
        unpack(get_pair_inputs),
        functions=resolve_first_replicate(rules.lexical_functions),
        measures=resolve_first_replicate(rules.measures),
        embeddings=paths.get_space(RATED_LANGUAGE),
        lexicon=register_lexicon(RATED_LANGUAGE),
        outside_counts=get_input_table("outside_counts"),
    output:
        directory=directory(f"{WORK}/predictor"),
    log:
        f"{LOGS}/predictor.log",
    benchmark:
        f"{BENCHMARKS}/predictor.tsv"
    priority: 1
    resources:
        **plan.get_resources("predictor"),
    params:
        **plan.get_parameters(
            "plausibility.train_predictor",
            min_pairs=PLAUSIBILITY.min_pairs,
            seed=plan.config.seed,
        ),
    shell:
        STEP


rule other_space:
    """Build the count space and its phrase vectors with the other factorisation."""
    input:
        **get_corpus_inputs(RATED_LANGUAGE),
        contexts=rules.contexts.output.directory,
        rated_pairs=get_input_table(f"rated_pairs/{RATED_LANGUAGE}"),
    output:
        directory=directory(f"{WORK}/other_space/{{replicate}}"),
    log:
        f"{LOGS}/other_space-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/other_space-{{replicate}}.tsv"
    priority: 2
    resources:
        **plan.get_resources("other_space"),
    params:
        **plan.get_parameters(
            "plausibility.build_other_space",
            lambda w: {"seed": plan.get_seed(w.replicate)},
            factorisation=FACTORISATION,
            min_pair_count=PLAUSIBILITY.min_pair_count,
        ),
    shell:
        STEP


rule claims:
    """Estimate the paper's claims and checks with both lexical functions."""
    input:
        unpack(get_pair_inputs),
        other_space=rules.other_space.output.directory,
        measures=rules.measures.output.directory,
        attested_pairs=get_input_table("attested_pairs"),
    output:
        directory=directory(f"{WORK}/claims/{{replicate}}"),
    log:
        f"{LOGS}/claims-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/claims-{{replicate}}.tsv"
    resources:
        **plan.get_resources("claims"),
    params:
        **plan.get_parameters(
            "plausibility.estimate_claims",
            **MEASURES,
            **GAM,
        ),
    shell:
        STEP


rule specifications:
    """Estimate the claims in every cell of the specification grid."""
    input:
        unpack(get_pair_inputs),
        other_space=rules.other_space.output.directory,
        measures=rules.measures.output.directory,
    output:
        directory=directory(f"{WORK}/specifications/{{replicate}}"),
    log:
        f"{LOGS}/specifications-{{replicate}}.log",
    benchmark:
        f"{BENCHMARKS}/specifications-{{replicate}}.tsv"
    priority: 1
    resources:
        **plan.get_resources("specifications"),
    params:
        **plan.get_parameters(
            "plausibility.estimate_specifications",
            lambda w: {"replicate": int(w.replicate)},
            reduction=PLAUSIBILITY.space.reduction,
            other_reduction=PLAUSIBILITY.space.other_reduction,
            **MEASURES,
        ),
    shell:
        STEP


rule corpus_size:
    """Estimate the claims in a space from a fraction of the corpus."""
    input:
        **get_corpus_inputs(RATED_LANGUAGE),
        measures=resolve_first_replicate(rules.measures),
        rated_pairs=get_input_table(f"rated_pairs/{RATED_LANGUAGE}"),
    output:
        directory=directory(f"{WORK}/corpus_size/{{divisor}}"),
    log:
        f"{LOGS}/corpus_size-{{divisor}}.log",
    benchmark:
        f"{BENCHMARKS}/corpus_size-{{divisor}}.tsv"
    resources:
        **plan.get_resources("corpus_size"),
    params:
        **plan.get_parameters(
            "plausibility.estimate_corpus_size",
            lambda w: {"fraction": 1 / int(w.divisor)},
            space=PLAUSIBILITY.space,
            min_pair_count=PLAUSIBILITY.min_pair_count,
            seed=plan.config.seed,
            **MEASURES,
        ),
    shell:
        STEP


rule robustness:
    """Evaluate the claims over the specification grid and over corpus sizes."""
    input:
        specifications=expand(rules.specifications.output.directory, replicate=list(REPLICATES)),
        corpus_sizes=expand(rules.corpus_size.output.directory, divisor=CORPUS_DIVISORS),
    output:
        directory=directory(f"{WORK}/robustness"),
    log:
        f"{LOGS}/robustness.log",
    benchmark:
        f"{BENCHMARKS}/robustness.tsv"
    resources:
        **plan.get_resources("robustness"),
    params:
        **plan.get_parameters(
            "plausibility.summarise_robustness",
            gam=PLAUSIBILITY.gam,
        ),
    shell:
        STEP


register_replicated_results(rules.gam)
register_replicated_results(rules.claims)
if PLAUSIBILITY.robustness:
    register_results(rules.robustness)
register_results(rules.measures, rules.pretest, rules.gam_validation, rules.predictor, rules.contexts)
SPACES.append((RATED_LANGUAGE, "counts", resolve_first_replicate(rules.reduce)))
MODEL["plausibility/space"] = resolve_first_replicate(rules.reduce)
MODEL["plausibility/phrases"] = resolve_first_replicate(rules.phrases)
MODEL["plausibility/parameters"] = resolve_first_replicate(rules.lexical_functions)
MODEL["plausibility/predictor"] = rules.predictor.output.directory


rule reliability:
    """Estimate the reliability of ratings that are given as trials."""
    input:
        trials=get_input_table("rating_trials"),
    output:
        directory=directory(f"{WORK}/reliability"),
    log:
        f"{LOGS}/reliability.log",
    benchmark:
        f"{BENCHMARKS}/reliability.tsv"
    resources:
        **plan.get_resources("reliability"),
    params:
        **plan.get_parameters("plausibility.estimate_reliability", seed=plan.config.seed),
    shell:
        STEP


if "rating_trials" in plan.tables:
    register_results(rules.reliability)
