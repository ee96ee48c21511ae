"""A user's working directory: writing a new one, and starting Snakemake in it."""

import os
import runpy
import signal
import sys
from pathlib import Path

from compoundry.errors import InputError
from compoundry.workflow.bundle import BUNDLE, PRESETS, PROFILES


def create_project(directory: Path, preset: str) -> None:
    """Write config.yaml and the project's lists that it names. Nothing is written if any of them exists."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    config = PRESETS[preset].read_bytes()
    names = [f"data/{file.name}" for file in sorted((BUNDLE / "data").iterdir())]
    contents = {"config.yaml": config} | {name: (BUNDLE / name).read_bytes() for name in names}
    is_demo = preset == "demo"
    new_names = [*contents, "demo-data"] if is_demo else contents
    for path in (directory / name for name in new_names):
        if os.path.lexists(path):
            raise InputError("exists, and `init` never overwrites. Name a new directory.", path)
    (directory / "data").mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        with (directory / name).open("xb") as file:
            file.write(content)
    if is_demo:
        from compoundry.demo import write_demo

        write_demo(directory / "demo-data", BUNDLE / "data" / "anchors.tsv")


def launch_snakemake(options: list[str]) -> None:
    """Run Snakemake in this process, and exit with its status. Later options override earlier ones."""
    options = list(options)
    for index, option in enumerate(options):
        if options[index - 1] == "--profile" and not Path(option).exists() and (PROFILES / option).is_dir():
            options[index] = str(PROFILES / option)
    default_options = [
        "--workflow-profile",
        str(PROFILES / "default"),
        "--snakefile",
        str(BUNDLE / "Snakefile"),
    ]
    sys.argv = ["snakemake", *default_options, *options]
    # The command line restores this signal's default action, under which a closed pipe would kill the run.
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
