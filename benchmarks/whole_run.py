"""Time complete workflow runs in an empty directory, and list the slowest rules.

`engines`: the reference run with our engines, then with gensim and scikit-learn.
`scale`: both studies on English, at the reference size and on synthetic text that many times as large.
"""

import argparse
import lzma
import re
import shutil
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from harness import configure_environment

from compoundry.workflow.bundle import BUNDLE, PRESETS

#: In each further copy, this fraction of the words with a count of 1 or 2 in a file gets a new suffix.
NEW_WORD_FRACTION = 0.4


def read_job_costs(run_directory: Path) -> pd.DataFrame:
    """Return the ``rule``, ``cpu_seconds`` and ``peak_mib`` of each job, from the logs in `run_directory`."""
    rows = []
    for log_path in (run_directory / "logs").iterdir():
        costs = re.findall(r"^(?:CPU seconds|peak MiB): (.*)", log_path.read_text(), re.MULTILINE)
        rows.append([log_path.stem.split("-")[0], *map(float, costs)])
    return pd.DataFrame(rows, columns=["rule", "cpu_seconds", "peak_mib"])


def time_workflow(directory: Path, config: dict, cores: int) -> float:
    """Run the workflow in `directory`, print the cost of each rule, and return the wall time in seconds."""
    shutil.copytree(BUNDLE / "data", directory / "data", dirs_exist_ok=True)
    (directory / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [Path(sys.executable).with_name("compoundry"), "run", "--cores", str(cores), "--quiet", "all"]
    start_time = time.perf_counter()
    subprocess.run(command, cwd=directory, check=True)
    seconds, results = time.perf_counter() - start_time, directory / "results" / config["name"]
    jobs = read_job_costs(results)
    rules = jobs.groupby("rule").agg({"cpu_seconds": "sum", "peak_mib": "max"}).rename_axis(None)
    print(rules.sort_values("cpu_seconds", ascending=False).to_string())
    print(pd.read_csv(results / "tables" / "spaces.tsv", sep="\t").to_string(index=False))
    cpu_seconds, peak_mib = jobs["cpu_seconds"].sum(), jobs["peak_mib"].max()
    cost = f"{seconds:.0f} s, {cpu_seconds:.0f} s CPU, at most {peak_mib:.0f} MiB a job"
    print(f"{config['name']}: {cost}", flush=True)
    return seconds


def compare_engines(directory: Path, config: dict, options: argparse.Namespace) -> float:
    """Return the run time with gensim and scikit-learn, divided by that with the fast engines."""
    peer_config = config | {"name": "peers", "word2vec": config["word2vec"] | {"engine": "gensim"}}
    peer_config["plausibility"] = config["plausibility"] | {"space": {"engine": "sklearn"}}
    fast_seconds = time_workflow(directory, config, options.cores)
    return time_workflow(directory, peer_config, options.cores) / fast_seconds


def write_synthetic_copies(source: Path, directory: Path, copies: int) -> None:
    """Write `copies` copies of `source`. All but the first rename rare words, so that the vocabulary grows."""
    source_text = lzma.decompress(source.read_bytes()).decode()
    encoded = pc.split_pattern(pa.array([source_text]), " ").flatten().dictionary_encode()
    words, ids = encoded.dictionary, encoded.indices
    is_rare = (np.bincount(ids) <= 2) & pc.utf8_is_alpha(words).to_numpy(zero_copy_only=False)
    is_renamed = is_rare & (np.random.default_rng(0).random(len(words)) < NEW_WORD_FRACTION)
    for copy_index in range(copies):
        suffixed = pc.binary_join_element_wise(words, f"q{string.ascii_lowercase[copy_index]}", "")
        copy_words = pc.if_else(is_renamed & (copy_index > 0), suffixed, words)
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(ids)], copy_words.take(ids)), " ")
        (directory / f"{copy_index}-{source.stem}").write_bytes(text[0].as_buffer())


def compare_corpus_sizes(directory: Path, config: dict, options: argparse.Namespace) -> float:
    """Return the run time on `options.copies` copies of the corpus, divided by that on one."""
    (directory / "text").mkdir()
    (directory / "text" / "SYNTHETIC.txt").touch()
    for source in sorted((options.data / "corpora" / "en").glob("*.txt.xz")):
        write_synthetic_copies(source, directory / "text", options.copies)
    seconds = []
    for copies, corpus_pattern in ((1, "text/0-*.txt"), (options.copies, "text/*-*.txt")):
        english = config["languages"]["en"] | {"corpus": corpus_pattern}
        # Repeating a text would make every noun pair frequent, which new text does not.
        plausibility = config["plausibility"] | {
            "min_pair_count": copies * config["plausibility"]["min_pair_count"]
        }
        changes = {"name": f"times{copies}", "languages": {"en": english}, "plausibility": plausibility}
        seconds.append(time_workflow(directory, config | changes, options.cores))
    return seconds[1] / seconds[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=["engines", "scale"])
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--copies", type=int, default=10, choices=range(2, 27), metavar="2..26")
    parser.add_argument(
        "--data", type=Path, default=Path("../shared"), help="directory that contains corpora/ and data/"
    )
    parser.add_argument("--keep", type=Path, help="a new directory in which to keep the runs")
    options = parser.parse_args()
    configure_environment(1)
    config = yaml.safe_load(PRESETS["reference"].read_text(encoding="utf-8"))
    config |= {"data_folder": str(options.data.resolve()), "publish": False, "replicates": 1}
    # These parts depend on neither the engines nor the amount of text, or repeat a study many times.
    del config["prediction"], config["own_data"], config["plausibility"]["robustness"]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = options.keep or Path(temporary_directory, "runs")
        directory.mkdir(parents=True)
        compare = compare_engines if options.name == "engines" else compare_corpus_sizes
        print(f"ratio={compare(directory, config, options):.2f}")


if __name__ == "__main__":
    main()
