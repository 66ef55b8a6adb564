"""Runs the generator on all cores: in threads, or in processes once there are many jobs.

The network releases the global interpreter lock, but input encoding and beam search do not, so
threads scale poorly. Processes scale well, but take time to start.
"""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import batched, islice
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from glossator.artifacts.manifest import MANIFEST_FILE
from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY
from glossator.errors import GlossatorError
from glossator.generation.generator import CommentGenerator, GeneratedComment, Job
from glossator.parallel import get_cpu_count, open_process_pool

if TYPE_CHECKING:
    from glossator.backends.llm.client import LlmClient

#: On this many jobs, threads lose about as much time as processes take to start.
_MAX_THREAD_JOB_COUNT = 100
#: Each process holds the model, and one parsing process cannot keep many more busy.
_MAX_PROCESS_COUNT = 6
#: The maximum number of jobs in one call to the generator. More would unbalance the workers.
_BATCH_SIZE = 16
#: Limits on reading ahead of the next result, which keeps the workers supplied with jobs.
_MAX_PENDING_TASK_COUNT, _MAX_PENDING_BYTE_COUNT = 128, 500_000

type _Comments = list[GeneratedComment | None]


class Task[Subject](NamedTuple):
    """A subject, such as a file, and the jobs that generate its comments."""

    subject: Subject
    jobs: Sequence[Job] = ()
    #: The source code whose syntax tree `subject` keeps in memory.
    data: bytes = b""


class _ModelFingerprint(NamedTuple):
    """Identifies the contents of a model directory, since the manifest holds all checksums."""

    directory: Path
    manifest: bytes

    @classmethod
    def read(cls, directory: Path) -> _ModelFingerprint:
        with suppress(OSError):  # `CommentGenerator` reports the cause.
            return cls(directory.absolute(), (directory / MANIFEST_FILE).read_bytes())
        return cls(directory, b"")


@dataclass(frozen=True)
class GenerationScheduler:
    """Distributes the jobs of a generator among workers. It is thread-safe."""

    #: A batch is faster than single jobs, but cannot be interrupted.
    max_thread_batch_size: ClassVar[int] = _BATCH_SIZE

    generator: CommentGenerator
    #: Lets a worker process load the same model. If it is None, only threads are used.
    fingerprint: _ModelFingerprint | None = None

    @classmethod
    def load(
        cls, directory: Path | None = None, llm: LlmClient | None = None
    ) -> GenerationScheduler:
        """Loads the model in `directory`, or the bundled model if that is None."""
        fingerprint = _ModelFingerprint.read(directory or BUNDLED_MODEL_DIRECTORY)
        return cls(CommentGenerator(directory, llm), fingerprint)

    def generate_in_order[Subject](
        self, tasks: Iterable[Task[Subject]]
    ) -> Iterator[tuple[Subject, _Comments]]:
        """Yields each task's subject and the results of its jobs. `tasks` is consumed lazily."""
        if llm := self.generator.llm:
            from glossator.generation.llm_generator import generate_with_llm

            return generate_with_llm(llm, self, tasks)
        return self.generate_locally(tasks)

    def wait_for_result[Result](self, future: Future[Result]) -> Result:
        """Returns the result of `future`, which is a request to an LLM."""
        return future.result()

    def generate_locally[Subject](
        self, tasks: Iterable[Task[Subject]]
    ) -> Generator[tuple[Subject, _Comments]]:
        """Does what `generate_in_order` does, without an LLM."""
        pending: deque[Task[Subject]] = deque()
        cpu_count = get_cpu_count()
        threads = ThreadPoolExecutor(cpu_count)
        try:
            with open_process_pool(min(cpu_count, _MAX_PROCESS_COUNT)) as processes:
                queue = _JobQueue(self, threads, processes, cpu_count)
                for task in tasks:
                    queue.put_jobs(task.jobs)
                    pending.append(task)
                    while _exceeds_read_ahead(pending):
                        yield queue.take_result(pending.popleft())
                while pending:
                    yield queue.take_result(pending.popleft())
        finally:
            threads.shutdown(cancel_futures=True)


def _exceeds_read_ahead[Subject](pending: deque[Task[Subject]]) -> bool:
    sources = {task.data for task in islice(pending, 1, None)}
    byte_count = sum(map(len, sources))
    return len(pending) > _MAX_PENDING_TASK_COUNT or byte_count > _MAX_PENDING_BYTE_COUNT


class _JobQueue:
    """A first-in, first-out queue from jobs to their results.

    No job is submitted until a result is needed or there are enough jobs for processes, so a large
    run does not start on threads.
    """

    def __init__(
        self, scheduler: GenerationScheduler, threads: Executor, processes: Executor, cpu_count: int
    ) -> None:
        self._generator, self._threads, self._processes = scheduler.generator, threads, processes
        self._cpu_count, self._max_thread_batch_size = cpu_count, scheduler.max_thread_batch_size
        self._fingerprint = scheduler.fingerprint if cpu_count > 1 else None
        self._job_count = 0
        self._unsubmitted: list[Job] = []
        self._submitted: deque[tuple[Sequence[Job], Future[_Comments]]] = deque()
        self._results: deque[GeneratedComment | None] = deque()

    def put_jobs(self, jobs: Sequence[Job]) -> None:
        self._job_count += len(jobs)
        for job in jobs:
            self._unsubmitted.append(job)
            if len(self._unsubmitted) >= _BATCH_SIZE and self._uses_processes:
                self._submit_jobs()

    def take_result[Subject](self, task: Task[Subject]) -> tuple[Subject, _Comments]:
        while len(self._results) < len(task.jobs):
            # A worker that is about to be idle gets a partial batch.
            if self._unsubmitted and len(self._submitted) <= self._cpu_count:
                self._submit_jobs()
            jobs, future = self._submitted.popleft()
            try:
                self._results += future.result()
            except GlossatorError, OSError:
                # A worker died, or the model directory changed. This process takes over.
                self._fingerprint = None
                self._results += self._generator.generate_comments(jobs)
        return task.subject, [self._results.popleft() for _ in task.jobs]

    @property
    def _uses_processes(self) -> bool:
        return self._fingerprint is not None and self._job_count > _MAX_THREAD_JOB_COUNT

    def _submit_jobs(self) -> None:
        unsubmitted, self._unsubmitted = self._unsubmitted, []
        jobs_per_thread = math.ceil(len(unsubmitted) / self._cpu_count)
        thread_batch_size = min(jobs_per_thread, self._max_thread_batch_size)
        batch_size = _BATCH_SIZE if self._uses_processes else thread_batch_size
        for jobs in batched(unsubmitted, batch_size, strict=False):
            if self._fingerprint and self._uses_processes:
                future = self._processes.submit(_generate_in_worker, self._fingerprint, jobs)
            else:
                future = self._threads.submit(self._generator.generate_comments, jobs)
            self._submitted.append((jobs, future))


def _generate_in_worker(fingerprint: _ModelFingerprint, jobs: Sequence[Job]) -> _Comments:
    scheduler = _load_cached_scheduler(fingerprint.directory)
    if scheduler.fingerprint != fingerprint:
        raise GlossatorError(f"{fingerprint.directory}: the model has been replaced")
    return scheduler.generator.generate_comments(jobs)


_load_cached_scheduler: Callable[[Path], GenerationScheduler] = cache(GenerationScheduler.load)
