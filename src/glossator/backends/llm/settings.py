"""The endpoint of an LLM. It comes from arguments and the environment, and never from a file."""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from glossator.errors import GlossatorError

URL_VARIABLE, MODEL_VARIABLE = "GLOSSATOR_LLM_URL", "GLOSSATOR_LLM_MODEL"
API_KEY_VARIABLE = "GLOSSATOR_LLM_API_KEY"
DEFAULT_CONCURRENCY, MAX_CONCURRENCY, DEFAULT_TIMEOUT = 16, 256, 600
#: Stricter than any URL parser, so that the client cannot read another host than the one checked.
_URL = re.compile(
    r"(?P<origin>https?://(?:(?P<name>[\w.-]+)|\[(?P<address>[\da-f]*:[\da-f:.]+)\])(?::(?P<port>\d{1,5}))?)"
    r"(?P<path>(?:/[\w.~%:+-]*)*)",
    re.ASCII | re.IGNORECASE,
)
_API_KEY = re.compile(r"[!-~]*")
_MAX_PORT = 65_535


@dataclass(frozen=True)
class LlmSettings:
    """An LLM to write with. Construction validates the values, and opens no connection."""

    #: The base URL of the API. `/v1` is appended if it has no path.
    url: str
    #: The name by which the server knows the model.
    model: str
    #: The default is the value of `GLOSSATOR_LLM_API_KEY`.
    api_key: str = field(
        default_factory=lambda: os.environ.get(API_KEY_VARIABLE, "").strip(),
        repr=False,
        kw_only=True,
    )
    #: Whether `url` may name a host other than loopback.
    allow_remote: bool = field(default=False, kw_only=True)
    #: The maximum number of requests in progress.
    concurrency: int = field(default=DEFAULT_CONCURRENCY, kw_only=True)
    #: The time limit of one attempt, in seconds.
    timeout: float = field(default=DEFAULT_TIMEOUT, kw_only=True)

    def __post_init__(self) -> None:
        match = _parse_url(self.url)
        host = (match["name"] or match["address"]).lower()
        if not (_is_loopback(host) or self.allow_remote is True):
            raise GlossatorError(
                f"--llm-url names the host {host}, which is not loopback: "
                "pass --llm-allow-remote to send source code there"
            )
        if not self.model.strip():
            raise GlossatorError("--llm-model must not be empty")
        if not _API_KEY.fullmatch(self.api_key):
            raise GlossatorError(f"{API_KEY_VARIABLE} must be printable ASCII without spaces")
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise GlossatorError(
                f"--llm-concurrency must be between 1 and {MAX_CONCURRENCY}, got {self.concurrency}"
            )
        if not 0 < self.timeout < float("inf"):
            raise GlossatorError(f"--llm-timeout must be a positive number, got {self.timeout}")

    @property
    def base_url(self) -> str:
        """`url` up to the name of an operation, such as `/chat/completions`."""
        match = _parse_url(self.url)
        path = match["path"].rstrip("/").removesuffix("/chat/completions")
        return f"{match['origin']}{path or '/v1'}"


def resolve_llm_settings(
    url: str | None = None, model: str | None = None, **options: Any
) -> LlmSettings | None:
    """Takes `url` and `model` from the environment if they are None; None if neither is set.

    An empty `url` disables the LLM. `options` are the other fields, where None is the default.
    """
    if url == "":
        return None
    url, model = url or os.environ.get(URL_VARIABLE), model or os.environ.get(MODEL_VARIABLE)
    if not (url or model):
        return None
    if not url:
        raise GlossatorError(f"the LLM {model} needs a server: set --llm-url or {URL_VARIABLE}")
    if not model:
        raise GlossatorError(f"the LLM server needs a model: set --llm-model or {MODEL_VARIABLE}")
    given = {name: value for name, value in options.items() if value is not None}
    return LlmSettings(url, model, **given)


def _parse_url(url: str) -> re.Match[str]:
    match = _URL.fullmatch(url)
    has_invalid_address = match and match["address"] and not _parse_address(match["address"])
    if not match or has_invalid_address or int(match["port"] or 0) > _MAX_PORT:
        # The value is not printed, because a user name or a query can hold a key.
        raise GlossatorError(
            "--llm-url must have the form http[s]://HOST[:PORT][/PATH], with no user name or "
            f"query; a key belongs in {API_KEY_VARIABLE}"
        )
    return match


def _is_loopback(host: str) -> bool:
    """No name is resolved: a DNS answer could change before the connection is made."""
    address = _parse_address(host)
    return address.is_loopback if address else host == "localhost"


def _parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None
