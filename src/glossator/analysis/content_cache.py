"""Caches a text that is derived from each source file of a project, in the user's cache directory.

An entry is valid for one content. A file whose size and time stamps have not changed is not read.
"""

import hashlib
import json
import os
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from glossator.errors import SourceError
from glossator.project.source_file import DecodedSource
from glossator.storage import get_cache_directory, write_file_atomically

#: Increment it when the layout, or the result of any `derive` function, changes.
FORMAT_VERSION = 1
#: A smaller project is read about as fast as its cache, and gets none.
MIN_CACHED_FILE_COUNT = 200
#: A file that is this recent can change again without a new time stamp.
_TIME_STAMP_RESOLUTION_NS = 2 * 10**9
_MAX_CACHE_AGE_SECONDS = 30 * 24 * 3600

#: The file's status, the hash of its content, and the derived text.
type _Entry = list[str]


def derive_texts(
    project_directory: Path,
    statuses: Mapping[str, os.stat_result],
    encoding: str,
    derive: Callable[[bytes], str],
) -> dict[str, str]:
    """Returns `derive` of the UTF-8 content of each readable file in `statuses`, by path."""
    key = os.fsencode(f"{project_directory}\0{encoding}\0{derive.__name__}")
    cache_path = get_cache_directory() / "index" / f"{_compute_digest(key)}.v{FORMAT_VERSION}"
    is_cached = len(statuses) >= MIN_CACHED_FILE_COUNT
    previous = _read_entries(cache_path) if is_cached else {}
    texts_by_digest = {digest: text for _, digest, text in previous.values()}
    entries: dict[str, _Entry] = {}
    settled_time = time.time_ns() - _TIME_STAMP_RESOLUTION_NS
    for path, status in statuses.items():
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if path in previous and previous[path][0] == stamp:
            entries[path] = previous[path]
            continue
        with suppress(OSError, SourceError):
            data = DecodedSource.read(Path(path), encoding).data
            if (digest := _compute_digest(data)) not in texts_by_digest:
                texts_by_digest[digest] = derive(data)
            is_settled = status.st_mtime_ns < settled_time
            entries[path] = [stamp if is_settled else "", digest, texts_by_digest[digest]]
    if is_cached and entries != previous:
        with suppress(OSError):  # Without a writable cache, each run reads the project.
            _write_entries(cache_path, entries)
    return {path: text for path, (_, _, text) in entries.items()}


def _compute_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _read_entries(path: Path) -> dict[str, _Entry]:
    """Returns no entries if the file is absent or damaged, which zlib's checksum detects."""
    with suppress(OSError, ValueError, zlib.error):
        entries: dict[str, _Entry] = json.loads(zlib.decompress(path.read_bytes()))
        return entries
    return {}


def _write_entries(path: Path, entries: dict[str, _Entry]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with write_file_atomically(path) as temp_path:
        temp_path.write_bytes(zlib.compress(json.dumps(entries).encode(), level=1))
    for other in path.parent.iterdir():
        if other.stat().st_mtime < time.time() - _MAX_CACHE_AGE_SECONDS:
            other.unlink()
