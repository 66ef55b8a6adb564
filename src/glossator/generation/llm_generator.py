"""Generates comments with an LLM. A site without a valid reply falls back to the local model."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from itertools import batched
from weakref import WeakValueDictionary

from glossator.backends.llm.client import LlmClient
from glossator.backends.llm.prompts import LlmQuery
from glossator.backends.llm.replies import Reply
from glossator.generation.generator import (
    GeneratedComment,
    GenerationRequest,
    Job,
)
from glossator.generation.llm_validation import ReplyValidator
from glossator.generation.scheduler import GenerationScheduler, Task
from glossator.generation.scoring import ScoredCandidate
from glossator.generation.selection import CandidatePool
from glossator.generation.validation import ValidCandidate

#: A valid text passes every threshold. This value is not calibrated, so it is never reported.
_PASSING_CONFIDENCE = 1.0

type _Comments = list[GeneratedComment | None]
#: A task, and for each of its jobs the future reply; None for a job of the local generator.
type _StartedTask[Subject] = tuple[Task[Subject], list[Future[Reply | None] | None]]


def generate_with_llm[Subject](
    llm: LlmClient, scheduler: GenerationScheduler, tasks: Iterable[Task[Subject]]
) -> Iterator[tuple[Subject, _Comments]]:
    """Yields each task's subject and results, where a job with an `llm_query` goes to `llm`.

    A request starts as soon as `scheduler`, which runs the other jobs, reads its task.
    """
    futures = WeakValueDictionary[LlmQuery, Future[Reply | None]]()

    def start_request(query: LlmQuery) -> Future[Reply | None]:
        future = futures[query] = futures.get(query) or llm.submit_query(query)
        return future

    def start_task(task: Task[Subject]) -> Task[_StartedTask[Subject]]:
        queries = (request.llm_query for request, _ in task.jobs)
        replies = [start_request(query) if query else None for query in queries]
        return Task((task, replies), [job for job in task.jobs if not job[0].llm_query], task.data)

    try:
        with closing(scheduler.generate_locally(map(start_task, tasks))) as results:
            for (task, replies), comments in results:
                yield task.subject, _merge_comments(llm, scheduler, task.jobs, replies, comments)
    finally:
        for future in list(futures.values()):
            future.cancel()


def _merge_comments(
    llm: LlmClient,
    scheduler: GenerationScheduler,
    jobs: Sequence[Job],
    replies: Sequence[Future[Reply | None] | None],
    local_comments: _Comments,
) -> _Comments:
    comments: _Comments = []
    fallback_indexes: list[int] = []
    remaining_comments = iter(local_comments)
    for index, (job, future) in enumerate(zip(jobs, replies, strict=True)):
        if future is None:
            comments.append(next(remaining_comments))
            continue
        request, reply = job[0], scheduler.wait_for_result(future)
        comments.append(_build_comment(request, reply) if reply else None)
        if comments[index] is None:
            fallback_indexes.append(index)
            if not (reply and _is_declined(request, reply)):
                llm.count_fallback(is_failure=not reply)
    for indexes in batched(fallback_indexes, scheduler.max_thread_batch_size, strict=False):
        fallbacks = scheduler.generator.generate_comments([jobs[index] for index in indexes])
        for index, comment in zip(indexes, fallbacks, strict=True):
            comments[index] = comment
    return comments


def _is_declined(request: GenerationRequest, reply: Reply) -> bool:
    """Returns whether the LLM answered that a snippet needs no comment."""
    query, scope = request.llm_query, request.excerpt.scope
    return bool(query and scope and not reply.get(query.get_step_key(scope), "").strip())


def _build_comment(request: GenerationRequest, reply: Reply) -> GeneratedComment | None:
    """Returns the comment for `request`; None if its summary in `reply` is invalid."""
    assert request.llm_query
    validator, scope = ReplyValidator(request.llm_query, reply), request.excerpt.scope
    summary = validator.validate_step(scope) if scope else validator.validate_summary()
    if summary is None:
        return None
    candidates = {tag: validator.validate_tag_text(tag) for tag in request.llm_query.tags}
    ranked = {tag: [_score_candidate(text)] for tag, text in candidates.items() if text}
    pool = CandidatePool(request.excerpt, [_score_candidate(summary)], ranked)
    tags, confidences = pool.select_tag_texts(request.tags)
    comment = GeneratedComment(
        summary.text, _PASSING_CONFIDENCE, tags, source="llm", tag_confidences=confidences
    )
    if scope:
        return comment
    return replace(comment, paragraph=tuple(validator.validate_paragraph(summary.text)))


def _score_candidate(candidate: ValidCandidate) -> ScoredCandidate:
    return ScoredCandidate(**vars(candidate), confidence=_PASSING_CONFIDENCE)
