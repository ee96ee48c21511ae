"""Draw the figures, as PNG for the report and as PDF for print."""

from matplotlib import rc_context

from compoundry.report.plot_style import STYLE, save_figure
from compoundry.steps.job import Job
from compoundry.steps.report._inputs import ReportParameters, load_results
from compoundry.studies.registry import get_enabled_studies
from compoundry.utils.parallel import map_in_processes


def run_step(job: Job[ReportParameters]) -> None:
    config = job.parameters.config
    results = load_results(job.get_store("collected"), config)
    job.output.path.mkdir()
    plot_functions = {
        name: plot
        for study in get_enabled_studies(config)
        for name, plot in study.get_plot_functions().items()
    }

    def draw_figure(name: str) -> None:
        with rc_context(STYLE):
            if figure := plot_functions[name](results):
                save_figure(figure, job.output.path, name, is_synthetic=results.synthetic)

    map_in_processes(draw_figure, list(plot_functions), job.thread_count)
