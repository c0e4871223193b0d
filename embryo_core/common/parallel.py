"""A map over every core, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
QUEUED_A_WORKER = 8


def in_parallel(
    work: Callable[[Item], Output], items: Iterable[Item], workers: int = CORES
) -> Iterator[Output]:
    """Like `map`, on threads. Decoding, OpenCV and ONNX Runtime release the interpreter's lock."""
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Output]] = deque()
    try:
        # Executor.map would take in all the items first, and memory would grow with them.
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > QUEUED_A_WORKER * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
