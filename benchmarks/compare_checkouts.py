"""Compare this checkout with another one. The last line is ratio=<the other's time / ours>.

`demo CHECKOUT`: the demo in an empty directory. CHECKOUT has its own environment in .venv.
`rules OTHER_RUN RUN`: the CPU time of each rule in two finished runs, such as results/reference.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
from whole_run import read_job_costs

_CHECKOUT = Path(__file__).parents[1]
_DEFAULT_RULES = ["leaderboard", "predictor", "transfer", "pretest", "evaluate"]


def time_demo(checkout: Path, numba_cache: Path, core_count: int) -> float:
    """Run the demo of `checkout` in an empty directory, print its cost, and return the wall time in seconds."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(numba_cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [checkout.resolve() / ".venv/bin/snakemake", "--cores", str(core_count), "--quiet", "all"]
    with tempfile.TemporaryDirectory() as directory:
        for name in ("Snakefile", "config.yaml", "environment.yml"):
            shutil.copy(checkout / name, directory)
        for name in ("workflow", "data"):
            shutil.copytree(checkout / name, Path(directory, name))
        start_time = time.perf_counter()
        subprocess.run(command, cwd=directory, env=environment, check=True)
        seconds = time.perf_counter() - start_time
        jobs = read_job_costs(Path(directory, "results", "demo"))
    print(f"{checkout}: {seconds:.1f} s, {len(jobs)} jobs, {jobs['cpu_seconds'].sum():.1f} s CPU", flush=True)
    return seconds


def compare_demos(options: argparse.Namespace) -> float:
    """Return the ratio of the demos' wall times with an empty numba cache, and print that with a filled one."""
    ratios = {}
    with tempfile.TemporaryDirectory() as other_cache, tempfile.TemporaryDirectory() as own_cache:
        for cache_state in ("empty", "filled"):
            print(f"numba cache: {cache_state}")
            other_seconds = time_demo(options.checkout, Path(other_cache), options.cores)
            ratios[cache_state] = other_seconds / time_demo(_CHECKOUT, Path(own_cache), options.cores)
    print(f"ratio with a filled numba cache: {ratios['filled']:.2f}")
    return ratios["empty"]


def compare_rules(options: argparse.Namespace) -> float:
    """Print each rule's mean CPU seconds per job in both runs, and return the ratio over `options.rules`."""
    seconds = pd.DataFrame(
        {
            name: read_job_costs(run).groupby("rule")["cpu_seconds"].mean()
            for name, run in (("other", options.other_run), ("ours", options.run))
        }
    )
    if missing_rules := sorted(set(options.rules) - set(seconds.dropna().index)):
        raise SystemExit(f"--rules names rules that are not in both runs: {', '.join(missing_rules)}")
    table = seconds.assign(ratio=seconds["other"] / seconds["ours"]).sort_values("ours", ascending=False)
    print(table.round(2).to_string())
    totals = seconds.loc[options.rules].sum()
    print(f"{', '.join(options.rules)}: {totals['other']:.1f} s against our {totals['ours']:.1f} s")
    return totals["other"] / totals["ours"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    demo = commands.add_parser("demo")
    demo.add_argument("checkout", type=Path)
    demo.add_argument("--cores", type=int, default=2)
    demo.set_defaults(compare=compare_demos)
    rules = commands.add_parser("rules")
    rules.add_argument("other_run", type=Path)
    rules.add_argument("run", type=Path)
    rules.add_argument("--rules", nargs="+", default=_DEFAULT_RULES, help="the rules that the ratio sums")
    rules.set_defaults(compare=compare_rules)
    options = parser.parse_args()
    print(f"ratio={options.compare(options):.2f}")


if __name__ == "__main__":
    main()
