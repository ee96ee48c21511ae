from compoundry.neural.loading import compute_local_checksum
from compoundry.studies.prediction.config import TrainingConfig

PREDICTION = plan.config.prediction


rule rating_predictors:
    """Train and evaluate the predictors of each rating set."""
    input:
        vocabulary=paths.get_vocabulary(PREDICTION.language),
        space=paths.get_space(PREDICTION.language),
        lexicon=register_lexicon(PREDICTION.language),
        corpus=f"{WORK}/stored_corpus/{PREDICTION.language}",
        rating_sets=get_input_table(*(f"rating_sets/{name}" for name in PREDICTION.rating_sets)),
    output:
        directory=directory(f"{WORK}/rating_predictors"),
    log:
        f"{LOGS}/rating_predictors.log",
    benchmark:
        f"{BENCHMARKS}/rating_predictors.tsv"
    priority: 3
    resources:
        **plan.get_resources("rating_predictors"),
    params:
        **plan.get_parameters(
            "prediction.train_predictors",
            training=PREDICTION.model_dump(include=set(TrainingConfig.model_fields)),
            held_out={name: table.held_out for name, table in PREDICTION.rating_sets.items()},
            scales={name: table.scale for name, table in PREDICTION.rating_sets.items()},
            model_checksums=[
                compute_local_checksum(model) for model in (PREDICTION.language_model, PREDICTION.encoder)
            ],
            seed=plan.config.seed,
        ),
    shell:
        STEP


register_results(rules.rating_predictors)
MODEL["prediction"] = rules.rating_predictors.output.directory
