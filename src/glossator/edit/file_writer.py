"""Replaces source files atomically, keeping their links, owner and permissions."""

import os
import shutil
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from glossator.errors import SourceError
from glossator.storage import TEMP_PREFIX, write_file_atomically

#: Distinguishes these temporary files from those of other commands, which must not be removed.
_TEMP_SUFFIX = ".java.tmp"
_MAX_ATTEMPT_COUNT = 5
_open_private = partial(os.open, mode=0o600)


def is_read_only(path: Path) -> bool:
    """Returns whether `path` is read-only. Its mode counts even for root, who could ignore it."""
    return not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def replace_source(path: Path, expected: bytes, content: bytes) -> None:
    """Writes `content` to `path` if it still holds `expected`. A symbolic link is followed."""
    target = path.resolve()
    if is_read_only(target):
        raise SourceError("not modified: it is read-only")
    # A rename would leave the other links with the old text, and writing in place would change
    # files that were not named, such as a snapshot made with `cp -al`.
    if (link_count := target.stat().st_nlink) > 1:
        raise SourceError(
            f"not modified: it has {link_count} hard links, which a write would break"
        )
    try:
        _replace_with_retries(target, expected, content)
    except _OwnershipError:
        _overwrite_in_place(target, expected, content)


class _OwnershipError(Exception):
    """This process may not give a new file the owner and group of the one that it replaces."""


def _replace_with_retries(target: Path, expected: bytes, content: bytes) -> None:
    _remove_stale_temp_files(target.parent)
    for _ in range(_MAX_ATTEMPT_COUNT - 1):
        with suppress(FileNotFoundError):  # Another run has removed this temporary file.
            return _replace_if_unchanged(target, expected, content)
    return _replace_if_unchanged(target, expected, content)


@lru_cache(maxsize=64)
def _remove_stale_temp_files(directory: Path) -> None:
    """Removes the temporary files of killed runs. It is cached to list `directory` only once."""
    for temp_path in directory.glob(f"{TEMP_PREFIX}*{_TEMP_SUFFIX}"):
        with suppress(OSError):
            temp_path.unlink()


def _replace_if_unchanged(target: Path, expected: bytes, content: bytes) -> None:
    with write_file_atomically(target, _TEMP_SUFFIX) as temp_path:
        # The owner and permissions are set first, so the text is never more widely readable.
        with open(temp_path, "xb", opener=_open_private) as file:
            _copy_owner(target, temp_path)
            shutil.copystat(target, temp_path)
            file.write(content)
            file.flush()
            # Syncing here minimizes the time between the content check and the rename.
            os.fsync(file.fileno())
        _check_unchanged(target, expected)


def _copy_owner(original: Path, copy: Path) -> None:
    expected, actual = original.stat(), copy.stat()
    if (expected.st_uid, expected.st_gid) != (actual.st_uid, actual.st_gid):
        try:
            os.chown(copy, expected.st_uid, expected.st_gid)
        except OSError as error:
            raise _OwnershipError from error


def _overwrite_in_place(target: Path, expected: bytes, content: bytes) -> None:
    """Keeps the inode, and so its owner and group. A backup of `expected` exists until the end."""
    backup_path = target.with_name(f"{TEMP_PREFIX}{os.urandom(6).hex()}-{target.name}.orig")
    is_intact = True
    try:
        _write_and_sync(backup_path, "xb", expected)
        _check_unchanged(target, expected)
        try:
            is_intact = False
            _write_and_sync(target, "r+b", content)
        except BaseException:
            # These bytes already have their blocks, so this also works on a full disk.
            _write_and_sync(target, "r+b", expected)
            is_intact = True
            raise
        is_intact = True
    finally:
        if is_intact:
            backup_path.unlink(missing_ok=True)


def _write_and_sync(path: Path, mode: str, content: bytes) -> None:
    with open(path, mode, opener=_open_private) as file:
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())


def _check_unchanged(target: Path, expected: bytes) -> None:
    if target.read_bytes() != expected:
        raise SourceError("not modified: it changed while it was being annotated")
