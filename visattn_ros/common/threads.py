"""One bound on the threads of OpenCV, BLAS and the cues' pool."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

from visattn_ros.common.settings import Settings, option

T = TypeVar("T")


@dataclass(frozen=True)
class ComputeSettings(Settings):
    threads: int = option(
        0, "Most threads at work, in all libraries together; 0 for two", limits=(0, 256)
    )
    device: str = option("cpu", "Where the network runs", choices=("cpu", "gpu", "tensorrt"))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def resolve(threads: int) -> int:
    return threads or min(2, cores())


def limit_process(threads: int) -> None:
    """Bound the pools that the whole process shares."""
    cv2.setNumThreads(resolve(threads))
    threadpool_limits(1, user_api="blas")  # its matrices here are too small to gain from more


def rest_opencv() -> None:
    """Keep OpenCV to the calling thread, in a process that runs nobody else's code.

    On pictures as small as ours its pool gains no time, and takes a quarter more CPU by waiting.
    """
    cv2.setNumThreads(1)


def read_ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items, with the next one made on another thread while the caller has this one."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as reader:
        coming: Future[list[T]] = reader.submit(list, islice(remaining, 1))
        while ready := coming.result():
            coming = reader.submit(list, islice(remaining, 1))
            yield from ready


class Pool:
    """Runs jobs on `threads` threads, of which the caller's is one."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._helpers = ThreadPoolExecutor(threads - 1, "visattn") if threads > 1 else None

    def run(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Every job's result, in order. A job may call `run` itself."""
        if self._helpers is None or not jobs:
            return [job() for job in jobs]
        futures = [self._helpers.submit(job) for job in jobs[1:]]
        first = jobs[0]()
        # Take back what no helper has begun, from the far end, rather than wait for one.
        taken = {i: jobs[i + 1]() for i in reversed(range(len(futures))) if futures[i].cancel()}
        return [first, *(taken[i] if i in taken else f.result() for i, f in enumerate(futures))]
