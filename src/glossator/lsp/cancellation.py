"""Cancels requests, and the work that they have started on other threads."""

import asyncio
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event
from typing import Any, cast, override

from glossator.generation.generator import GeneratedComment
from glossator.generation.scheduler import GenerationScheduler, Task

_OBSOLETE = "obsolete"
#: In seconds.
_POLL_INTERVAL = 0.1


async def run_in_executor[Result](executor: Executor, function: Callable[[], Result]) -> Result:
    """Returns `function()`, which is not called if the task is cancelled while it is queued."""
    # Messages that are already buffered are handled first, since one may cancel this task.
    await asyncio.sleep(0)
    return await asyncio.wrap_future(executor.submit(function))


class RequestGroup:
    """Pending requests that the same event makes obsolete."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    @contextmanager
    def track_request(self, obsolete_error: Exception) -> Iterator[None]:
        """Raises `obsolete_error` if `cancel_requests` is called while the block awaits."""
        task = cast(asyncio.Task[Any], asyncio.current_task())
        self._tasks.add(task)
        try:
            yield
        except asyncio.CancelledError as error:
            if error.args != (_OBSOLETE,):
                raise
            task.uncancel()
            raise obsolete_error from None
        finally:
            self._tasks.discard(task)

    def cancel_requests(self) -> None:
        """Interrupts each tracked request that the client has not cancelled already."""
        while self._tasks:
            if not (task := self._tasks.pop()).cancelling():
                task.cancel(_OBSOLETE)


@dataclass(frozen=True)
class CancellableScheduler(GenerationScheduler):
    """A scheduler that raises `CancelledError` at the next job once `cancelled` is set."""

    max_thread_batch_size = 1

    cancelled: Event = field(kw_only=True)

    @override
    def generate_in_order[Subject](
        self, tasks: Iterable[Task[Subject]]
    ) -> Iterator[tuple[Subject, list[GeneratedComment | None]]]:
        """Yields each task's subject and comments. Cancellation discards the queued jobs."""
        all_tasks = list(self._iterate_until_cancelled(tasks))
        job_tasks = (Task(None, [job]) for task in all_tasks for job in task.jobs)
        results = super().generate_in_order(self._iterate_until_cancelled(job_tasks))
        with closing(cast(Generator[object], results)):
            comments = (comment for _, [comment] in self._iterate_until_cancelled(results))
            for task in all_tasks:
                yield task.subject, [next(comments) for _ in task.jobs]

    @override
    def wait_for_result[Result](self, future: Future[Result]) -> Result:
        """Stops waiting for an LLM once `cancelled` is set."""
        while True:
            with suppress(TimeoutError):
                return future.result(_POLL_INTERVAL)
            if self.cancelled.is_set():
                raise CancelledError

    def _iterate_until_cancelled[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if self.cancelled.is_set():
                raise CancelledError
            yield item
