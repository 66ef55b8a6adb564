"""Stores each reply in a file that is named after a hash of its request."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from glossator.storage import get_cache_directory, write_manifest

#: An entry of another format is a cache miss.
_FORMAT_VERSION = 1


class ReplyCache:
    """A directory of replies that several processes can share. It holds no prompt and no key."""

    def __init__(self) -> None:
        self.directory = get_cache_directory() / "llm"

    def read_reply(self, key: object) -> str | None:
        """Returns the reply for the JSON value `key`; None if it is absent or damaged."""
        with suppress(OSError, ValueError, RecursionError):
            match json.loads(self._get_path(key).read_bytes()):
                case {"format": version, "reply": str(reply)} if version == _FORMAT_VERSION:
                    return reply
        return None

    def write_reply(self, key: object, reply: str) -> None:
        """Stores `reply` atomically; raises `OSError` if that fails."""
        # Replies describe source code, so other users must not read them.
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_manifest(self._get_path(key), _FORMAT_VERSION, {"reply": reply})

    def _get_path(self, key: object) -> Path:
        return self.directory / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.json"
