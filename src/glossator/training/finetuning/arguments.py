"""Enforces the options `--minutes` and `--out` of `glossator adapt`, without importing PyTorch."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from glossator.artifacts.manifest import MANIFEST_FILE
from glossator.artifacts.model_directory import ModelDirectory
from glossator.corpus.locking import is_empty_directory, lock_directory
from glossator.errors import GlossatorError
from glossator.setting_validation import require_number

#: Importing PyTorch, exporting and scoring take almost a minute, however short the training is.
_MIN_MINUTES = 2


@dataclass(frozen=True)
class Deadline:
    """The time limit of the whole command: `minutes` after `start_time`."""

    minutes: float
    #: A value of `time.monotonic`.
    start_time: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        require_number(_MIN_MINUTES).validate("--minutes", self.minutes)

    def get_remaining_seconds(self) -> float:
        """Returns the seconds until the deadline; negative after it."""
        return 60 * self.minutes - (time.monotonic() - self.start_time)

    def get_elapsed_fraction(self) -> float:
        """Returns the fraction of `minutes` that has passed."""
        return 1 - self.get_remaining_seconds() / 60 / self.minutes


def check_output_directory(directory: Path) -> None:
    """Raises `GlossatorError` unless `directory` is writable, and new or empty."""
    if not is_empty_directory(directory):
        raise GlossatorError(f"{directory}: exists already; --out needs a new or empty directory")
    ancestors = (directory, *directory.absolute().parents)
    existing = next(path for path in ancestors if os.path.lexists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        raise GlossatorError(
            f"{directory}: cannot be written: {existing} is not a writable directory"
        )


def save_model(model: ModelDirectory, directory: Path) -> None:
    """Writes all of `model` or nothing. An existing `directory` keeps its owner and permissions."""
    check_output_directory(directory)
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    try:
        with lock_directory(directory):
            check_output_directory(directory)  # Another run may have finished before the lock.
            try:
                model.write(directory)
            except BaseException:
                for name in (MANIFEST_FILE, *model.files):
                    (directory / name).unlink(missing_ok=True)
                raise
    except BaseException:
        for path in new_directories:
            with suppress(OSError):
                path.rmdir()
        raise
