# compoundry: from text to finished statistics on the meaning of noun compounds.

from snakemake.utils import min_version

from compoundry.errors import exit_on_input_error
from compoundry.workflow import session
from compoundry.workflow.backends import BACKENDS, get_backend
from compoundry.workflow.metadata import create_metadata_marker
from compoundry.workflow.step_parameters import (
    build_manifest,
    get_download_parameters,
    get_language_parameters,
    get_provenance_parameters,
    get_shard_parameters,
    get_tagger_parameters,
    get_vocabulary_parameters,
)

min_version("9.0")

with (
    exit_on_input_error(),
    session.record_planning_failure(workflow.overwrite_configfiles, config, workflow.output_settings.dryrun),
):
    plan = session.make_plan(workflow.overwrite_configfiles, config)


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/spaces.smk"


for study in plan.inputs.studies:

    include: f"workflow/rules/{study.name}.smk"


include: "workflow/rules/scoring.smk"
include: "workflow/rules/report.smk"


rule confirm_model:
    """Give a run one job after a failure, since Snakemake skips `onsuccess` if nothing is pending."""
    input:
        rules.model.output,
    output:
        temp(touch(f"{paths.state}/model-confirmed")),
    localrule: True


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.model.output,
        rules.publish.output if plan.config.publish else [],
        rules.confirm_model.output if session.is_stored_model_outdated(plan) else [],


rule corpora:
    """Just the corpus pass, after which `compoundry check` shows coverage."""
    input:
        [paths.get_vocabulary(code) for code in plan.languages],


onstart:
    with exit_on_input_error():
        session.start(plan, logger)
        session.record_start(plan, {job.rule.name for job in workflow.dag.needrun_jobs()})


onsuccess:
    session.record_success(plan, {job.rule.name for job in workflow.dag.jobs})


onerror:
    session.report_errors(plan)
