paths = plan.paths
ROOT, WORK = paths.root, paths.work
LOGS = f"{ROOT}/logs"
BENCHMARKS = f"{ROOT}/benchmarks"
with exit_on_input_error():
    METADATA_MARKER = create_metadata_marker(paths.state)
#: Runs the step module that `plan.get_parameters` names.
STEP = "{params.command:q} {params.step:q} {threads} {log:q}"
#: On a cluster, jobs do not compete for cores. The submitting host and the node must use the same number.
CLUSTER_CORE_COUNT = 1000

# The rule files add to these, and report.smk reads them.
#: Directories whose tables and metrics go into the report.
RESULTS = []
#: Replicate -> its directories of results.
REPLICATES = {str(number): [] for number in range(1, plan.config.replicates + 1)}
#: Relative path in the stored model -> the directory that is copied there.
MODEL = {}
#: The language, kind and directory of each space.
SPACES = []


wildcard_constraints:
    language="[^/]+",
    shard="[0-9a-f]+",
    replicate="[0-9]+",


def get_core_count():
    return CLUSTER_CORE_COUNT if workflow.non_local_exec or workflow.remote_exec else workflow.cores


def get_core_share(language, job_count=1):
    return plan.estimator.compute_core_share(language, get_core_count(), job_count)


def get_input_table(*names):
    """Return an input function for the user's tables `names`. A checksum is in each path, so mtimes are ignored."""
    return lambda wildcards: [
        ancient(path) for name in names for path in plan.cache_input_table(name.format(**wildcards))
    ]


def get_corpus_inputs(language):
    return {"shards": paths.get_shards(language), "vocabulary": paths.get_vocabulary(language)}


def get_space_inputs(wildcards):
    """A user's own file is never an input, because braces in its name would be read as wildcards.

    Its path and checksum are among the step's parameters.
    """
    if get_backend(plan.config.languages[wildcards.language]).requires_corpus:
        return get_corpus_inputs(wildcards.language)
    return {"download": paths.get_downloads(wildcards.language), "marker": METADATA_MARKER}


def get_space_parameters(wildcards):
    backend = get_backend(plan.config.languages[wildcards.language])
    return backend.get_parameters(plan.inputs, wildcards.language, plan.get_seed(wildcards.replicate))


def get_space_thread_count(wildcards):
    backend = get_backend(plan.config.languages[wildcards.language])
    core_share = get_core_share(wildcards.language, plan.config.replicates)
    return backend.get_thread_count(plan.config, get_core_count(), core_share)


def get_study_inputs(wildcards):
    """Return the inputs of the cross-lingual analyses. A rule without replicates reads the first."""
    replicate = wildcards.get("replicate", "1")
    return {
        "spaces": [paths.get_space(language, replicate) for language in plan.languages],
        "compounds": [f"{WORK}/compounds/{language}/{replicate}" for language in plan.languages],
        "alignment": f"{WORK}/align/{replicate}",
    }


def get_pair_inputs(wildcards):
    """Return the inputs that hold the count space and its pairs. A rule without replicates reads the first."""
    replicate = wildcards.get("replicate", "1")
    return {
        "space": f"{WORK}/reduce/{replicate}",
        "phrases": f"{WORK}/phrases/{replicate}",
        "vocabulary": paths.get_vocabulary(plan.config.plausibility.language),
    }


def resolve_first_replicate(rule):
    return str(rule.output.directory).replace("{replicate}", "1")


def register_results(*result_rules):
    RESULTS.extend(map(resolve_first_replicate, result_rules))


def register_replicated_results(rule):
    register_results(rule)
    for replicate, directories in REPLICATES.items():
        directories.append(str(rule.output.directory).replace("{replicate}", replicate))


def register_lexicon(language):
    """Add the lexicon of `language` to the stored model, and return its path."""
    return MODEL.setdefault(f"languages/{language}/lexicon", f"{WORK}/lexicon/{language}")


def get_family_space(wildcards):
    """Return the space whose words count towards a family size: the count space, if the language has one."""
    study = plan.config.plausibility
    if study and study.language == wildcards.language:
        return MODEL["plausibility/space"]
    return paths.get_space(wildcards.language)


def get_analysis_settings(wildcards, section):
    return plan.config.own_data[wildcards.analysis].model_dump(include=set(section.model_fields))
