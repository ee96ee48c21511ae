from compoundry.studies.own_data.config import RegressionConfig, ScoringConfig


rule own_data_variables:
    """Compute the measures and frequencies of the pairs in the user's table."""
    input:
        model=f"{ROOT}/model",
        stimuli=get_input_table("own_stimuli/{analysis}"),
    output:
        directory=directory(f"{WORK}/own_data_variables/{{analysis}}"),
    log:
        f"{LOGS}/own_data_variables-{{analysis}}.log",
    benchmark:
        f"{BENCHMARKS}/own_data_variables-{{analysis}}.tsv"
    resources:
        **plan.get_resources("own_data_variables"),
    params:
        **plan.get_parameters(
            "own_data.score_stimuli",
            lambda wildcards: {"scoring": get_analysis_settings(wildcards, ScoringConfig)},
        ),
    shell:
        STEP


rule own_data_gam:
    """Fit and diagnose the GAM of the user's outcome."""
    input:
        variables=rules.own_data_variables.output.directory,
        observations=get_input_table("own_data/{analysis}"),
    output:
        directory=directory(f"{WORK}/own_data_gam/{{analysis}}"),
    log:
        f"{LOGS}/own_data_gam-{{analysis}}.log",
    benchmark:
        f"{BENCHMARKS}/own_data_gam-{{analysis}}.tsv"
    resources:
        **plan.get_resources("own_data_gam"),
    params:
        **plan.get_parameters(
            "own_data.fit_gam",
            lambda wildcards: {
                "name": wildcards.analysis,
                "regression": get_analysis_settings(wildcards, RegressionConfig),
            },
            seed=plan.config.seed,
        ),
    shell:
        STEP


RESULTS.extend(f"{WORK}/own_data_gam/{name}" for name in plan.config.own_data)
