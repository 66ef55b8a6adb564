"""Locks an output directory for one job, and removes the temporary files of a killed job."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from glossator.errors import GlossatorError
from glossator.storage import TEMP_PREFIX

#: Deleted on release, so an unlocked lock file identifies the directory of a killed job.
LOCK_FILENAME = ".glossator.lock"
_TEMP_GLOB = f"{TEMP_PREFIX}*"


def is_empty_directory(directory: Path) -> bool:
    """Returns whether `directory` is missing, or holds only a lock file and temporary files."""
    if not directory.is_dir():
        return not directory.exists()
    return all(path.name == LOCK_FILENAME or path.match(_TEMP_GLOB) for path in directory.iterdir())


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Creates and locks `directory`. The operating system releases the lock if the process dies."""
    directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / LOCK_FILENAME)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GlossatorError(
            f"{directory}: another Glossator is working in this directory"
        ) from None
    try:
        for temp_path in [*directory.glob(_TEMP_GLOB), *directory.glob(f"*/{_TEMP_GLOB}")]:
            if temp_path.is_dir():
                shutil.rmtree(temp_path)
            else:
                temp_path.unlink(missing_ok=True)
        yield
    finally:
        lock.release()
        (directory / LOCK_FILENAME).unlink(missing_ok=True)
