"""Ordered maps over processes and threads."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import repeat
from typing import Any

_MAX_PENDING_PER_THREAD = 3
_EXHAUSTED = object()
_worker_functions: list[Callable[[Any], Any]] = []


def _run_task(task: Any) -> Any:
    return _worker_functions[-1](task)


def map_in_processes(function: Callable[[Any], Any], tasks: Sequence[Any], worker_count: int) -> list[Any]:
    """Return `function(task)` for each task, in order. Tasks and results are pickled; `function` is not.

    The workers are forked, so they share the caller's dictionaries, which are slow to load.
    """
    if min(worker_count, len(tasks)) < 2:
        return list(map(function, tasks))
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(
        min(worker_count, len(tasks)), context, _worker_functions.append, (function,)
    ) as pool:
        return list(pool.map(_run_task, tasks))


def map_in_threads(function: Callable[[Any], Any], tasks: Iterable[Any], thread_count: int) -> Iterator[Any]:
    """Yield `function(task)` for each task, in order, from `thread_count` background threads.

    Unlike `Executor.map`, this consumes only a few `tasks` ahead, so memory stays bounded.
    """
    pending: deque[Future] = deque()
    with ThreadPoolExecutor(thread_count) as pool:
        for task in tasks:
            pending.append(pool.submit(function, task))
            if len(pending) > _MAX_PENDING_PER_THREAD * thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def prefetch_items(items: Iterable[Any]) -> Iterator[Any]:
    """Yield `items`, while a background thread computes the next few."""
    for item in map_in_threads(lambda iterator: next(iterator, _EXHAUSTED), repeat(iter(items)), 1):
        if item is _EXHAUSTED:
            return
        yield item
