"""Sends one chat completion request. Only this module imports the client library, which is slow."""

import asyncio
import re
from typing import Any

import httpx2
import openai

from glossator.backends.llm.prompts import Prompt
from glossator.backends.llm.replies import Completion, LlmError, parse_completion
from glossator.backends.llm.settings import API_KEY_VARIABLE, LlmSettings

_MAX_RETRY_COUNT = 2
_CONNECT_TIMEOUT = 10
#: The library waits up to this many seconds for a `Retry-After`, and fails on a longer one.
_MAX_RETRY_DELAY = 120
_MAX_MESSAGE_LENGTH = 200
#: The wordings of llama.cpp, Ollama and vLLM.
_CONTEXT_OVERFLOW = re.compile(r"context[ _](?:size|length|window)|max_model_len", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(r"\bmodel\b.*\b(?:not found|does not exist)", re.IGNORECASE)


class Transport:
    """A connection pool for one server. It must be used on one event loop."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        http_client = httpx2.AsyncClient(
            # A proxy from the environment, or a redirect, would send the code to another host.
            trust_env=False,
            follow_redirects=False,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [self._replace_headers]},
        )
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key="unused",
            http_client=http_client,
            max_retries=_MAX_RETRY_COUNT,
            timeout=httpx2.Timeout(
                settings.timeout, connect=min(settings.timeout, _CONNECT_TIMEOUT)
            ),
        )

    async def request_completion(self, prompt: Prompt) -> Completion:
        """Returns the server's completion of `prompt`, or raises `LlmError`."""
        settings = self._settings
        body = {
            "model": settings.model,
            "messages": prompt.messages,
            "temperature": 0,
            # Ollama ignores the newer `max_completion_tokens`.
            "max_tokens": prompt.max_token_count,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "comment", "strict": True, "schema": prompt.schema},
            },
        }
        # The library's timeout applies to each read, so it does not stop a reply that trickles.
        deadline = (_MAX_RETRY_COUNT + 1) * settings.timeout + _MAX_RETRY_COUNT * _MAX_RETRY_DELAY
        try:
            async with asyncio.timeout(deadline):
                response = await self._client.post(
                    "/chat/completions", body=body, cast_to=httpx2.Response
                )
        except TimeoutError, openai.APITimeoutError:
            raise LlmError(f"no reply within --llm-timeout {settings.timeout:g} s") from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                message = f"cannot connect to {settings.base_url}: {_describe_cause(error)}"
                raise LlmError(message, is_server_wide=True) from None
            raise LlmError("the server closed the connection without a valid reply") from None
        except openai.APIStatusError as error:
            raise self._translate_status_error(error) from None
        return parse_completion(response.content)

    async def close_connections(self) -> None:
        """Closes the pool."""
        await self._client.close()

    async def _replace_headers(self, request: httpx2.Request) -> None:
        """Drops what the library takes from `OPENAI_*` variables, which are for another server."""
        headers = {
            "Host": request.url.netloc.decode(),
            "Accept": "application/json",
            "Content-Type": "application/json",
            "Content-Length": str(len(request.content)),
            "User-Agent": "glossator",
        }
        if api_key := self._settings.api_key:
            headers["Authorization"] = f"Bearer {api_key}"
        request.headers = httpx2.Headers(headers)

    def _translate_status_error(self, error: openai.APIStatusError) -> LlmError:
        settings, status = self._settings, error.status_code
        url, detail = settings.base_url, self._format_detail(error.body)
        if status in (401, 403):
            # The server's message can quote a part of the key.
            message = f"{url} refused the request (HTTP {status}): check {API_KEY_VARIABLE}"
        elif 300 <= status < 400:
            message = f"{url} redirects (HTTP {status}), which is not followed: check --llm-url"
        elif _UNKNOWN_MODEL.search(detail):
            message = f"{url} has no model {settings.model}: check --llm-model"
        elif status in (404, 405):
            message = f"{url} has no chat completions (HTTP {status}): check --llm-url"
        elif status in (502, 503):
            message = f"{url} is unavailable (HTTP {status}): {detail}".removesuffix(": ")
        elif _CONTEXT_OVERFLOW.search(detail):
            return LlmError(f"the prompt exceeds the server's context size: {detail}")
        else:
            return LlmError(f"the server answered HTTP {status}: {detail}".removesuffix(": "))
        return LlmError(message, is_server_wide=True)

    def _format_detail(self, body: Any) -> str:
        text = str((body.get("message", body) if isinstance(body, dict) else body) or "")
        if api_key := self._settings.api_key:
            text = text.replace(api_key, "<key>")
        printable = "".join(char if char.isprintable() else " " for char in text)
        return " ".join(printable.split())[:_MAX_MESSAGE_LENGTH]


def _describe_cause(error: BaseException) -> str:
    """Returns the message of the innermost exception, such as `connection refused`."""
    while cause := error.__cause__ or error.__context__:
        error = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
    return "connection refused" if isinstance(error, ConnectionRefusedError) else str(error)
