"""Run one step for a rule: python -m compoundry.steps FILES STEP THREADS LOG."""

import fcntl
import gc
import json
import os
import resource
import signal
import sys
import traceback
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO, get_args, get_type_hints

from compoundry.errors import InputError
from compoundry.io.atomic import write_atomically

_REPORTED_ERROR_STATUS = 2
#: Allocations between two collections. At Python's default of 700, collections take a sixth of the import time.
_GARBAGE_COLLECTION_THRESHOLD = 100_000


def _parse_argument(argument: str) -> dict[str, Any]:
    """Parse an argument that is JSON, or the path of a JSON file."""
    return json.loads(argument if argument.startswith("{") else Path(argument).read_text(encoding="utf-8"))


def _execute_step(step: dict[str, Any], files: dict[str, Any], thread_count: int, label: str) -> None:
    # BLAS rounds differently with each thread count, so steps partition their work themselves.
    os.environ.update(dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"))
    os.environ["NUMBA_NUM_THREADS"] = str(thread_count)
    from compoundry.steps.job import Job  # NumPy reads the variables above on import.

    module = import_module(step["module"])
    (parameter_type,) = get_args(get_type_hints(module.run_step)["job"])
    parameters = parameter_type.model_validate(step["parameters"] | files["untracked_parameters"])
    with ExitStack() as stack:
        outputs = {
            name: stack.enter_context(write_atomically(Path(path), is_only_writer=True))
            for name, path in files["outputs"].items()
        }
        job = Job(
            parameters=parameters,
            inputs=files["inputs"],
            outputs=outputs,
            thread_count=thread_count,
            label=label,
            state_directory=Path(files["state_directory"]),
            code_checksum=step["code_checksum"],
        )
        module.run_step(job)


def _log_resource_usage(log: TextIO) -> None:
    # Snakemake's benchmark file samples memory too rarely to record the peak.
    units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // units_per_mib
    print(f"CPU seconds: {sum(os.times()[:4]):.1f}", file=log)
    print(f"peak MiB: {peak_mib}", file=log)


def main(files_argument: str, step_argument: str, thread_count: str, log_path: str) -> int:
    """Run the step. An expected error is written to the state directory, from which the workflow prints it."""
    files, step = _parse_argument(files_argument), _parse_argument(step_argument)
    label, state_directory = Path(log_path).stem, Path(files["state_directory"])
    with open(log_path, "w", encoding="utf-8") as log, open(state_directory / "jobs.lock", "a+") as lock:
        # A job may outlive a killed run; the next run waits for this lock.
        fcntl.flock(lock, fcntl.LOCK_SH)
        print(step_argument, file=log, flush=True)
        try:
            _execute_step(step, files, int(thread_count), label)
        except InputError as error:
            message = str(error)
        except MemoryError:
            message = f"The step `{label}` ran out of memory. Use fewer dimensions, higher thresholds or fewer cores."
        except OSError as error:
            traceback.print_exc(file=log)
            message = f"The step `{label}` failed: {error}. Check free space and permissions, then run again."
        except Exception:
            traceback.print_exc(file=log)
            raise
        else:
            _log_resource_usage(log)
            return 0
        try:
            (state_directory / "errors" / Path(log_path).name).write_text(message, encoding="utf-8")
        except OSError:
            print(message, file=sys.stderr)
        print(message, file=log)
        return _REPORTED_ERROR_STATUS


if __name__ == "__main__":
    # Ctrl-C ends the job without a traceback. The next run deletes its temporary outputs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.set_threshold(_GARBAGE_COLLECTION_THRESHOLD)
    exit_status = main(*sys.argv[1:])
    gc.freeze()  # Exempts all objects from the collections at interpreter shutdown.
    sys.exit(exit_status)
