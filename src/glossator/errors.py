"""The errors that bad input or the environment can cause. Any other exception is a bug."""

from dataclasses import dataclass


class GlossatorError(Exception):
    """An operation failed. The message states the cause, and is meant for the user."""


class SourceError(GlossatorError):
    """Java source that cannot be processed."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause, line)
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}" if self.line else self.cause


@dataclass(frozen=True)
class Problem:
    """An error in one part of the input, which does not stop the processing of the rest."""

    cause: str
    line: int | None = None

    @classmethod
    def from_error(cls, error: OSError | SourceError) -> Problem:
        """Converts `error`. The cause starts in lower case."""
        if isinstance(error, SourceError):
            return cls(error.cause, error.line)
        cause = error.strerror or str(error)
        return cls(cause[:1].lower() + cause[1:])

    def at(self, path: object) -> str:
        """Formats the problem as `PATH:LINE: CAUSE`, without the line if that is unknown."""
        return f"{path}:{self.line}: {self.cause}" if self.line else f"{path}: {self.cause}"
