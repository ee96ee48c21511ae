"""Time `score` with corpus predictions against another checkout's. The last line is ratio=<peer time / ours>.

Each checkout scores the same random pairs of frequent nouns with its own run, first from Python and then
through the command. Both times include starting Python and opening the run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from harness import Comparison, Implementation, Measurement, configure_environment, measure_implementation

_PYTHON_SCRIPT = """
import json, sys, compoundry, pandas
pairs = pandas.read_csv(sys.argv[1], sep="\\t", keep_default_na=False)
compoundry.load(sys.argv[2]).score(pairs, **json.loads(sys.argv[4])).to_feather(sys.argv[3])
"""
_INTERFACES = ["python", "command"]
_REPORTED_COLUMNS = ["head_proximity", "neighbourhood_density", "plausibility"]


def _write_pairs(path: Path, options: argparse.Namespace) -> int:
    """Write pairs of nouns that both runs' count spaces have, and return the number of nouns."""
    import numpy as np
    import pandas as pd

    from compoundry.generation.nouns import iterate_simple_nouns
    from compoundry.io.store import Store
    from compoundry.scoring.stored_model import StoredModel

    statistics = StoredModel(options.run).pair_statistics
    peer_words = Store(options.peer_run / "model" / "plausibility" / "space").load_value("keys")
    shared_words = set(statistics.space.words) & set(peer_words)
    nouns = list(islice(iterate_simple_nouns(statistics.vocabulary, shared_words), options.nouns))
    pairs = np.random.default_rng(options.seed).choice(nouns, (options.pairs, 2))
    pd.DataFrame(pairs, columns=["modifier", "head"]).to_csv(path, sep="\t", index=False)
    return len(nouns)


def _prepare_command(command: list[str | Path]) -> Callable[[], object]:
    return partial(subprocess.run, command, check=True)


def _compute_column_means(path: Path, _: object) -> dict[str, float]:
    import pandas as pd

    table = pd.read_csv(path, sep="\t") if path.suffix == ".tsv" else pd.read_feather(path)
    return {"columns": table.shape[1]} | {name: table[name].mean() for name in _REPORTED_COLUMNS}


def _measure_score(
    name: str, executable: Path, run: Path, groups: list[str], pairs: Path, interface: str
) -> Measurement:
    if interface == "python":
        output = pairs.with_name(f"{name}.arrow")
        arguments = json.dumps({"groups": groups} if groups else {})
        command = [executable.with_name("python"), "-c", _PYTHON_SCRIPT, pairs, run, output, arguments]
    else:
        output = pairs.with_name(f"{name}.tsv")
        command = [executable, "score", pairs, "--run", run, "-o", output]
        command += [f"--group={group}" for group in groups]
    return measure_implementation(
        Implementation(name, partial(_prepare_command, command), partial(_compute_column_means, output))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--run", type=Path, required=True, help="a run of this checkout, with a plausibility study"
    )
    parser.add_argument("--peer", type=Path, required=True, help="the other checkout's .venv/bin/compoundry")
    parser.add_argument(
        "--peer-run", type=Path, required=True, help="the same run, made by the other checkout"
    )
    parser.add_argument("--pairs", type=int, default=100_000)
    parser.add_argument("--nouns", type=int, default=2000, help="draw the pairs from at most this many nouns")
    parser.add_argument("--interfaces", nargs="+", choices=_INTERFACES, default=_INTERFACES)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    configure_environment(options.threads)

    from compoundry.scoring.columns import CORPUS_GROUPS

    executable = Path(sys.executable).with_name("compoundry")
    with tempfile.TemporaryDirectory() as directory:
        pairs = Path(directory, "pairs.tsv")
        noun_count = _write_pairs(pairs, options)
        for interface in options.interfaces:
            ours = _measure_score("compoundry", executable, options.run, CORPUS_GROUPS, pairs, interface)
            peer = _measure_score("peer", options.peer, options.peer_run, [], pairs, interface)
            task = f"{options.pairs:,} pairs of {noun_count:,} nouns through {interface}, {options.threads} thread(s)"
            print(Comparison(task, ours, peer), flush=True)


if __name__ == "__main__":
    main()
