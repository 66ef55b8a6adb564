"""Atomic writes of files and directories, and the versioned manifest of a stored directory."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from glossator.errors import GlossatorError

#: The name prefix of every temporary file and directory.
TEMP_PREFIX = ".glossator-"


def get_cache_directory() -> Path:
    """Returns `GLOSSATOR_CACHE_DIR`, or else the user's cache directory. It may not exist yet."""
    from platformdirs import user_cache_path

    configured = os.environ.get("GLOSSATOR_CACHE_DIR")
    return Path(configured).expanduser() if configured else user_cache_path("glossator", False)


@contextmanager
def write_file_atomically(path: Path, suffix: str = ".tmp") -> Iterator[Path]:
    """Yields a temporary path, which replaces `path` if the block raises no exception."""
    temp_path = path.with_name(f"{TEMP_PREFIX}{os.urandom(6).hex()}{suffix}")
    try:
        yield temp_path
        with temp_path.open("rb+") as file:
            os.fsync(file.fileno())
        temp_path.replace(path)
    finally:
        temp_path.unlink(missing_ok=True)


@contextmanager
def create_directory_atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary directory, which is renamed to `path` if the block raises no exception.

    `path` must be absent or an empty directory.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=TEMP_PREFIX, dir=path.parent) as temp_path:
        directory = Path(temp_path, "new")
        directory.mkdir()
        yield directory
        directory.replace(path)


def write_manifest(path: Path, version: int, content: dict[str, Any]) -> None:
    """Writes `content` to `path` as JSON, with `version` under the key `format`."""
    with write_file_atomically(path) as temp_path:
        temp_path.write_text(json.dumps({"format": version, **content}, indent=2) + "\n", "utf-8")


def read_manifest(path: Path, max_version: int, description: str) -> dict[str, Any]:
    """Reads the manifest at `path`; raises `GlossatorError` if its format is above `max_version`.

    `description` names the kind of directory in error messages.
    """
    if not path.is_file():
        raise GlossatorError(f"{path.parent}: not a {description}: it has no {path.name}")
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        if type(content["format"]) is not int or content["format"] < 1:
            raise ValueError("format must be a positive integer")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise GlossatorError(
            f"{path.parent}: damaged {description}: cannot read {path.name}"
        ) from error
    if content["format"] > max_version:
        raise GlossatorError(
            f"{path.parent}: this {description} has format {content['format']}, "
            f"and this Glossator reads formats up to {max_version}: upgrade Glossator"
        )
    return content
