"""Parses a server's response, and the JSON object that the LLM wrote into it."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from glossator.errors import GlossatorError

_MAX_REPLY_LENGTH = 100_000
_REASONING = re.compile(r"\A.*</think>", re.DOTALL)

#: The texts of a reply, by the keys of its schema.
type Reply = dict[str, str]


class LlmError(GlossatorError):
    """A request failed. If it `is_server_wide`, any other request would fail too."""

    def __init__(self, message: str, is_server_wide: bool = False) -> None:
        super().__init__(message)
        self.is_server_wide = is_server_wide


class Completion(NamedTuple):
    """The first choice of a response, and the server's token counts."""

    content: str
    is_cut_off: bool
    #: Whether the model spent tokens on reasoning before `content`.
    has_reasoning: bool
    prompt_token_count: int
    #: The part of `prompt_token_count` that came from the server's prefix cache.
    cached_token_count: int
    completion_token_count: int

    def extract_reply(self) -> Reply:
        """Returns the texts of `content`; raises `LlmError` if it is incomplete or has none."""
        if self.is_cut_off:
            hint = ": disable the model's reasoning on the server" if self.has_reasoning else ""
            raise LlmError(
                f"the reply was cut off after {self.completion_token_count} tokens{hint}"
            )
        if not self.content.strip():
            raise LlmError("the reply is empty")
        if (reply := parse_reply(self.content)) is None:
            raise LlmError("the reply is not the requested JSON object")
        return reply


def parse_completion(body: bytes) -> Completion:
    """Parses the `body` of a successful response; raises `LlmError` if it has another form."""
    with suppress(ValueError, RecursionError):
        match response := json.loads(body):
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                content = message.get("content")
                text = content if isinstance(content, str) else ""
                reasoning = message.get("reasoning_content") or message.get("reasoning")
                return Completion(
                    text,
                    choice.get("finish_reason") == "length",
                    bool(reasoning) or "<think>" in text,
                    _get_count(response, "usage", "prompt_tokens"),
                    _get_count(response, "usage", "prompt_tokens_details", "cached_tokens"),
                    _get_count(response, "usage", "completion_tokens"),
                )
    raise LlmError("the server's response is not a chat completion")


def parse_reply(content: str) -> Reply | None:
    """Returns the strings of the JSON object in `content`; None if there is none.

    A server that ignores the schema lets a model put reasoning or a code fence around the object.
    """
    text = _REASONING.sub("", content[:_MAX_REPLY_LENGTH])
    with suppress(ValueError, RecursionError):
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
        return {key: item for key, item in value.items() if isinstance(item, str)} or None
    return None


def _get_count(value: Any, *keys: str) -> int:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) else 0
