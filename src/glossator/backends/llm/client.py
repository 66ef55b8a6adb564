"""Runs requests concurrently on a background event loop, through the reply cache."""

import asyncio
import json
import logging
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Lock, Thread
from typing import TYPE_CHECKING

from glossator.backends.llm.cache import ReplyCache
from glossator.backends.llm.prompts import LlmQuery, Prompt, build_prompt
from glossator.backends.llm.replies import LlmError, Reply, parse_reply
from glossator.backends.llm.settings import LlmSettings
from glossator.errors import Problem

if TYPE_CHECKING:
    from glossator.backends.llm.transport import Transport

#: About 3,000 tokens. Ollama truncates a prompt that exceeds its context, and reports no error.
MAX_PROMPT_LENGTH = 12_000
#: After an error such as a refused connection, no request is sent for this many seconds.
_SUSPENSION_DURATION = 30


@dataclass
class LlmUsage:
    """The running totals of a client. Token counts are as the server reports them."""

    #: The requests that the server completed.
    request_count: int = 0
    #: The replies that came from the cache on disk.
    cached_reply_count: int = 0
    prompt_token_count: int = 0
    #: The part of `prompt_token_count` that came from the server's prefix cache.
    cached_token_count: int = 0
    completion_token_count: int = 0
    #: The sites that fell back to the rules and the bundled model, because a request failed.
    failed_count: int = 0
    #: The sites that fell back, because the reply failed validation.
    rejected_count: int = 0

    @property
    def token_count(self) -> int:
        """The tokens of all prompts and completions."""
        return self.prompt_token_count + self.completion_token_count


class LlmClient:
    """A thread-safe client. It starts no thread and loads no library until the cache misses."""

    def __init__(
        self, settings: LlmSettings, on_error: Callable[[str], None] | None = None
    ) -> None:
        self.settings, self.usage = settings, LlmUsage()
        #: Receives one line for each error, on any thread.
        self.on_error = on_error or logging.getLogger("glossator").warning
        #: Receives `usage` after each completed request, on any thread.
        self.on_progress: Callable[[LlmUsage], None] = lambda _: None
        self._cache = ReplyCache()
        self._connection: tuple[asyncio.AbstractEventLoop, Transport] | None = None
        self._lock = Lock()
        self._semaphore = asyncio.Semaphore(settings.concurrency)
        self._resume_time = 0.0
        self._has_cache_error = False

    def submit_query(self, query: LlmQuery) -> Future[Reply | None]:
        """Starts the request for `query`. The result is None after an error, which is reported.

        Cancelling the future closes the request's connection.
        """
        prompt, excerpt = build_prompt(query), query.excerpt
        name = f"{excerpt.owner}.{excerpt.name}".strip(".")
        # The examples are not part of the key, because the comments of one run change them.
        key = [self.settings.base_url, self.settings.model, *prompt._replace(examples=[])]
        reply = None
        if (length := len(prompt.subject)) > MAX_PROMPT_LENGTH:
            self.on_error(f"LLM: {name}: not sent: {length} characters exceed {MAX_PROMPT_LENGTH}")
        elif reply := parse_reply(self._cache.read_reply(key) or ""):
            with self._lock:
                self.usage.cached_reply_count += 1
        else:
            loop, transport = self._connect()
            request = self._request_reply(transport, prompt, key, name)
            return asyncio.run_coroutine_threadsafe(request, loop)
        future = Future[Reply | None]()
        future.set_result(reply)
        return future

    def count_fallback(self, is_failure: bool) -> None:
        """Counts a site whose request failed, or else one whose reply was rejected."""
        with self._lock:
            self.usage.failed_count += is_failure
            self.usage.rejected_count += not is_failure

    def _connect(self) -> tuple[asyncio.AbstractEventLoop, Transport]:
        from glossator.backends.llm.transport import Transport

        with self._lock:
            if self._connection is None:
                loop, transport = asyncio.new_event_loop(), Transport(self.settings)
                Thread(target=_run_loop, args=(loop, transport), daemon=True).start()
                weakref.finalize(self, loop.call_soon_threadsafe, loop.stop).atexit = False
                self._connection = loop, transport
            return self._connection

    async def _request_reply(
        self, transport: Transport, prompt: Prompt, key: object, name: str
    ) -> Reply | None:
        try:
            async with self._semaphore:
                if time.monotonic() < self._resume_time:
                    return None
                completion = await transport.request_completion(prompt)
            self.usage.request_count += 1
            self.usage.prompt_token_count += completion.prompt_token_count
            self.usage.cached_token_count += completion.cached_token_count
            self.usage.completion_token_count += completion.completion_token_count
            self.on_progress(self.usage)
            reply = completion.extract_reply()
        except LlmError as error:
            if not error.is_server_wide:
                self.on_error(f"LLM: {name}: {error}")
            elif time.monotonic() >= self._resume_time:
                self._resume_time = time.monotonic() + _SUSPENSION_DURATION
                self.on_error(f"LLM: {error}")
            return None
        try:
            await asyncio.to_thread(self._cache.write_reply, key, json.dumps(reply))
        except OSError as error:
            if not self._has_cache_error:
                self._has_cache_error = True
                self.on_error(Problem.from_error(error).at(f"LLM: cache {self._cache.directory}"))
        return reply


def _run_loop(loop: asyncio.AbstractEventLoop, transport: Transport) -> None:
    """Runs `loop` until its client is garbage-collected."""
    loop.run_forever()
    loop.run_until_complete(transport.close_connections())
    loop.close()
