"""Options that several commands share, and messages and progress on standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from glossator.errors import Problem

if TYPE_CHECKING:
    from rich.progress import Progress

#: The exit code for a usage error, and for input that could not be processed.
EXIT_ERROR = 2

ModelOption = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="DIR", help="The model directory. [default: the bundled model]"
    ),
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="E", help="The encoding of the source files. [default: utf-8]")
]
WidthOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="The maximum line length. [default: from .editorconfig, else 100]"
    ),
]
SinceOption = Annotated[
    str | None,
    typer.Option(metavar="REV", help="Only declarations changed since this git revision."),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Skip the paths that match. May be repeated."),
]
VerboseOption = Annotated[bool, typer.Option("--verbose", help="Print why each file is skipped.")]


def escape_unprintable(line: str) -> str:
    """Escapes control characters and line breaks in `line`, which a file name can contain."""
    if line.isprintable():
        return line
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)


def print_message(message: str) -> None:
    """Prints `message` as one line to standard error, and ignores a write error."""
    try:
        print(escape_unprintable(message), file=sys.stderr, flush=True)
    except OSError:
        _redirect_to_devnull(sys.stderr)


@contextmanager
def exit_on_broken_pipe() -> Iterator[None]:
    """Exits with `EXIT_ERROR` and no message on a broken pipe, where Typer would exit with 1."""
    try:
        try:
            yield
        finally:
            _flush_stdout()
    except BrokenPipeError:
        raise typer.Exit(EXIT_ERROR) from None


def _flush_stdout() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        _redirect_to_devnull(sys.stdout)
        raise


def _redirect_to_devnull(stream: TextIO) -> None:
    """Discards the output of `stream`, so that Python's flush at exit prints no error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def format_count(count: int, noun: str) -> str:
    """Returns `count` with `noun` in the singular or plural: `1 file`, `2 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class ProblemReporter:
    """Prints and counts the problems of the inputs that are skipped."""

    def __init__(self) -> None:
        self.count = 0

    def report_problem(self, path: Path, problem: Problem) -> None:
        """Prints `problem`, which occurred in `path`."""
        self.count += 1
        print_message(problem.at(path))

    def print_summary(self, summary: str, noun: str) -> None:
        """Prints `summary`. After problems, adds their count in `noun`s and exits with 2."""
        print_message(
            f"{summary}; left out {format_count(self.count, noun)}."
            if self.count
            else f"{summary}."
        )
        if self.count:
            raise typer.Exit(EXIT_ERROR)


class ProgressBar:
    """A progress bar on standard error. It does nothing if `progress` is None."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._task = progress.add_task("", status="") if progress else None

    def start_stage(self, description: str, total: float | None) -> None:
        """Resets the bar for a stage of `total` steps; None means an unknown total."""
        if self._progress and self._task is not None:
            self._progress.remove_task(self._task)
            self._task = self._progress.add_task(description, total=total, status="")

    def set_status(self, status: str) -> None:
        """Shows `status` after the bar. Any thread may call it."""
        if self._progress and self._task is not None:
            self._progress.update(self._task, status=status)

    def advance(self, amount: float = 1) -> None:
        """Adds `amount` completed steps."""
        if self._progress and self._task is not None:
            self._progress.advance(self._task, amount)


@contextmanager
def show_progress_bar(enabled: bool = True) -> Iterator[ProgressBar]:
    """Yields a bar that is visible during the block, if `enabled` and stderr is a terminal."""
    if not (enabled and sys.stderr.isatty()):
        yield ProgressBar(None)
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    console = Console(stderr=True, soft_wrap=True)
    columns = *Progress.get_default_columns(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        yield ProgressBar(progress)


def report_skipped_file(path: Path | str, reason: str) -> None:
    """Prints why `path` is skipped."""
    print_message(f"{path}: skipped: {reason}")


def report_empty_selection(qualifier: str, paths: list[str], verbose: bool) -> None:
    """Prints that `paths` contain no file that matches `qualifier`, such as "to check"."""
    hint = "" if verbose else " (--verbose lists the skipped files)"
    # No full stop: after the path `.` it would read as `..`.
    print_message(f"Found no Java file {qualifier} in {', '.join(paths)}{hint}")
