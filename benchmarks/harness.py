"""Run each benchmarked implementation in a separate process; report time, peak memory and quality."""

import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class BenchmarkOptions:
    """Command-line options that all benchmarks share."""

    quick: bool
    threads: int
    language: str
    data: Path  # Contains corpora/ and data/.
    scratch: Path  # For prepared inputs; temporary unless the user names one.
    dimensions: int | None  # None selects the benchmark's default.
    vocabulary: int | None
    seed: int


@dataclass(frozen=True)
class Implementation:
    """One implementation to benchmark.

    `prepare` loads the input, warms up, and returns the workload to time. `evaluate` converts the result of
    the workload to quality metrics. Neither is timed. Both are pickled for a new process, so use module-level
    functions or `functools.partial` of them.
    """

    name: str
    prepare: Callable[[], Callable[[], Any]]
    evaluate: Callable[[Any], dict[str, float]]


@dataclass(frozen=True)
class Measurement:
    """Wall time, CPU time, peak memory and quality metrics of one implementation."""

    name: str
    seconds: float
    cpu_seconds: float
    peak_mib: float
    quality: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    """The measurements of one task. Its string form is a table that ends with the speed ratio."""

    task: str
    ours: Measurement
    peer: Measurement
    others: list[Measurement] = field(default_factory=list)  # Printed, but not used in the ratio.

    def __str__(self) -> str:
        lines = [self.task, f"instruction_set={get_instruction_set()}"]
        for run in (self.peer, *self.others, self.ours):
            quality = "  ".join(f"{name}={value:.6g}" for name, value in run.quality.items())
            cost = f"{run.seconds:9.3f} s {run.cpu_seconds:9.2f} s CPU {run.peak_mib:6.0f} MiB"
            lines.append(f"{run.name:<24}{cost}  {quality}")
        return "\n".join([*lines, f"ratio={self.peer.seconds / self.ours.seconds:.2f}"])


def get_instruction_set() -> str:
    """Return the widest vector instruction set that numba compiles for, which NUMBA_CPU_FEATURES can limit."""
    from numba.core.registry import cpu_target  # Imported late: see `configure_environment`.

    _, processor, features = cpu_target.target_context.codegen().magic_tuple()
    names = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+neon": "NEON"}
    return next((name for flag, name in names.items() if flag in features.split(",")), processor)


def _get_peak_mib() -> float:
    """Return the peak resident memory of this process or of its largest child."""
    units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) / units_per_mib


def _get_cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def _run_and_measure(contender: Implementation) -> Measurement:
    workload = contender.prepare()
    start_time, cpu_before = time.perf_counter(), _get_cpu_seconds()
    result = workload()
    seconds, cpu_seconds = time.perf_counter() - start_time, _get_cpu_seconds() - cpu_before
    return Measurement(contender.name, seconds, cpu_seconds, _get_peak_mib(), contender.evaluate(result))


def configure_environment(threads: int) -> None:
    """Set thread limits and start the fork server. Call this before any large import or allocation."""
    # These variables override OpenBLAS's processor detection.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for library in ("OPENBLAS", "OMP", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # A process inherits its parent's peak memory, so start the fork server before memory grows.
    multiprocessing.set_start_method("forkserver")
    with ProcessPoolExecutor(1) as pool:
        pool.submit(int).result()


def measure_implementation(contender: Implementation) -> Measurement:
    """Run one implementation in a new process and return its measurement."""
    print(f"running {contender.name}", file=sys.stderr)
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_run_and_measure, contender).result()
