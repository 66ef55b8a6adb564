"""`glossator annotate`."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from glossator.cli.calibrate import report_uncalibrated_models
from glossator.cli.console import (
    EXIT_ERROR,
    EncodingOption,
    ExcludeOption,
    ModelOption,
    ProgressBar,
    SinceOption,
    VerboseOption,
    WidthOption,
    format_count,
    print_message,
    report_empty_selection,
    report_skipped_file,
    show_progress_bar,
)
from glossator.cli.llm import (
    LlmAllowRemoteOption,
    LlmConcurrencyOption,
    LlmModelOption,
    LlmTimeoutOption,
    LlmUrlOption,
    create_llm_client,
    report_llm_usage,
    show_llm_progress,
)
from glossator.cli.output import format_diff
from glossator.errors import GlossatorError, Problem, SourceError
from glossator.java.sites import Kind, Visibility
from glossator.project.options import CommentType, resolve_mode

if TYPE_CHECKING:
    from glossator import Annotation, FileAnnotation, LlmClient
    from glossator.api import FileAnnotations

#: The file name of standard input, in a diff and for `.editorconfig` sections.
_STDIN_NAME = "stdin.java"


class Format(StrEnum):
    """The output formats of `annotate`."""

    DIFF = "diff"
    JSON = "json"
    HTML = "html"


@dataclass
class _RunSummary:
    """The counts of the summary line."""

    header_count: int = 0
    snippet_count: int = 0
    completion_count: int = 0
    constructor_count: int = 0
    remaining_count: int = 0
    file_count: int = 0
    held_back_count: int = 0
    skip_counts: Counter[str] = field(default_factory=Counter)
    problem_count: int = 0

    def add_annotation(self, path: object, annotation: Annotation) -> None:
        snippet_count = sum(comment.kind is Kind.SNIPPET for comment in annotation.comments)
        completion_count = sum(comment.is_completion for comment in annotation.comments)
        constructor_count = sum(item.action == "add-constructor" for item in annotation.comments)
        other_count = snippet_count + completion_count + constructor_count
        self.header_count += len(annotation.comments) - other_count
        self.constructor_count += constructor_count
        self.remaining_count += len(annotation.remaining)
        for finding in annotation.remaining:
            print_message(f"{path}:{finding.start.line}: {finding.message} [{finding.rule}]")
        self.completion_count += completion_count
        self.snippet_count += snippet_count
        self.file_count += bool(annotation.comments)
        self.held_back_count += annotation.held_back
        self.skip_counts["not at the start of a line"] += annotation.crowded
        if annotation.skipped:
            self.skip_counts[annotation.skipped] += 1
            report_skipped_file(str(path), annotation.skipped)
        for problem in annotation.problems:
            self.report_problem(path, problem)

    def report_problem(self, path: object, problem: Problem) -> None:
        self.problem_count += 1
        print_message(problem.at(path))

    def format_line(self, is_written: bool) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in (+self.skip_counts).items())
        comments = format_count(self.header_count + self.snippet_count, "comment")
        constructors = format_count(self.constructor_count, "constructor")
        remaining = format_count(self.remaining_count, "finding")
        return (
            f"{'Wrote' if is_written else 'Proposed'} {comments} "
            f"({self.header_count:,} Javadoc, {self.snippet_count:,} inline) "
            + f"and additions to {self.completion_count:,} more " * bool(self.completion_count)
            + (f"and {constructors} " if self.constructor_count else "")
            + f"in {format_count(self.file_count, 'file')}; "
            f"held back {self.held_back_count:,} for low confidence; "
            f"skipped {self.skip_counts.total():,}"
            + (f" ({reasons})" if reasons else "")
            + (f"; {remaining} left" if self.remaining_count else "")
            + (f"; {format_count(self.problem_count, 'error')}." if self.problem_count else ".")
        )


class FilterCommand(TyperCommand):
    """A command that echoes standard input if `--write -` comes with a malformed option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_filter = {"--write", "-"} <= set(args) and not sys.stdin.isatty()
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            if is_filter and not isinstance(error, typer.Exit):  # `--help` raises `Exit`.
                shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)
            raise


def annotate(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...", help="Java files and directories, or - for standard input."
        ),
    ],
    write: Annotated[
        bool, typer.Option("--write", help="Modify the files; with -, print the annotated source.")
    ] = False,
    only: Annotated[
        CommentType | None,
        typer.Option(help="Write only Javadoc (headers) or only inline comments (snippets)."),
    ] = None,
    visibility: Annotated[
        Visibility | None,
        typer.Option(help="The narrowest visibility that gets Javadoc. [default: protected]"),
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="The minimum confidence, from 0 to 1; 0 comments every eligible site. "
            "[default: the model's own threshold for each kind]",
        ),
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", help="The output format.")
    ] = Format.DIFF,
    complete: Annotated[
        bool | None,
        typer.Option(
            "--complete/--no-complete", help="Also add missing tags and facts to existing Javadoc."
        ),
    ] = None,
    informative: Annotated[
        bool | None,
        typer.Option(
            "--informative/--no-informative",
            help="Write only comments that say more than the name and the signature.",
        ),
    ] = None,
    doclint: Annotated[
        bool | None,
        typer.Option(
            "--doclint/--no-doclint",
            help="Write all that javadoc -Xdoclint:all asks for, and list what is left.",
        ),
    ] = None,
    add_constructors: Annotated[
        bool,
        typer.Option(
            "--add-constructors",
            help="With --doclint, also declare implicit constructors. This adds code.",
        ),
    ] = False,
    since: SinceOption = None,
    exclude: ExcludeOption = None,
    width: WidthOption = None,
    encoding: EncodingOption = None,
    model: ModelOption = None,
    llm_url: LlmUrlOption = None,
    llm_model: LlmModelOption = None,
    llm_allow_remote: LlmAllowRemoteOption = False,
    llm_concurrency: LlmConcurrencyOption = None,
    llm_timeout: LlmTimeoutOption = None,
    verbose: VerboseOption = False,
) -> None:
    """Print a diff that adds the missing comments, or apply it with --write."""
    options: dict[str, Any] = {
        "only": only,
        "visibility": visibility,
        "min_confidence": min_confidence,
        "complete": complete,
        "informative": informative,
        "doclint": doclint,
        "add_constructors": add_constructors,
        "width": width,
        "encoding": encoding,
    }
    llm_options = llm_url, llm_model, llm_allow_remote, llm_concurrency, llm_timeout
    summary, llm = _RunSummary(), None
    is_filter = "-" in paths and write and output_format is Format.DIFF and not sys.stdin.isatty()
    if not is_filter:
        _validate_arguments(paths, write, output_format, since, options)
    if "-" in paths:
        try:
            with _read_input(echo_on_failure=is_filter) as source:
                # A filter validates here, so that a usage error also echoes the input.
                _validate_arguments(paths, write, output_format, since, options)
                llm = create_llm_client(*llm_options)
                annotation = _annotate_input(source, model, llm, options)
        except SourceError as error:
            summary.report_problem("-", Problem.from_error(error))
        else:
            _print_input_annotation(annotation, write, output_format)
            summary.add_annotation("-", annotation)
    else:
        from glossator import Glossator

        llm = create_llm_client(*llm_options)
        glossator = Glossator(model, llm=llm or False)
        on_skip = report_skipped_file if verbose else None
        results = glossator.annotate_files(
            paths, exclude=exclude or (), since=since, on_skip=on_skip, **options
        )
        report_uncalibrated_models(glossator.list_uncalibrated_models())
        if not len(results):
            qualifier = f"touched since {since}" if since else "to annotate"
            report_empty_selection(qualifier, paths, verbose)
        elif not write and output_format is not Format.JSON and results.patch_base != Path.cwd():
            print_message(
                f"The patch's paths are relative to {results.patch_base}; apply it there."
            )
        _output_results(results, write, output_format, summary, llm)
    sys.stdout.flush()
    report_llm_usage(llm)
    print_message(summary.format_line(write))
    raise typer.Exit(EXIT_ERROR if summary.problem_count else 0)


def _validate_arguments(
    paths: list[str], write: bool, output_format: Format, since: str | None, options: dict[str, Any]
) -> None:
    from glossator.project.settings import validate_flags

    if "-" in paths and len(paths) > 1:
        raise GlossatorError(f"PATH must be either - or file paths, got {' '.join(paths)}")
    if "-" in paths and since is not None:
        raise GlossatorError("--since needs files in a git repository, not standard input")
    if "" in paths:
        raise GlossatorError("PATH must not be empty")
    if output_format is Format.HTML and (write or sys.stdout.isatty()):
        raise GlossatorError("--format html prints a page: omit --write, and add > review.html")
    validate_flags(**options)
    resolve_mode(options)


@contextmanager
def _read_input(echo_on_failure: bool) -> Iterator[bytes]:
    """Yields standard input, up to one byte past the size limit.

    With `echo_on_failure`, all of the input is copied to standard output if the block raises,
    since an editor replaces its buffer with that output.
    """
    from glossator.java.parsing import MAX_BYTES

    source = sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        yield source
    except BaseException:
        if echo_on_failure:
            sys.stdout.buffer.write(source)
            if len(source) > MAX_BYTES:
                shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)
        raise


def _annotate_input(
    source: bytes, model: Path | None, llm: LlmClient | None, options: dict[str, Any]
) -> Annotation:
    from glossator import Glossator
    from glossator.project.line_width import resolve_line_width
    from glossator.project.settings import load_settings

    settings = load_settings().apply_overrides(model=model, **resolve_mode(options))
    resolved = {name: getattr(settings, name) for name in options}
    if settings.doclint:
        resolved |= dict.fromkeys(("only", "complete", "informative"))
    resolved |= {
        "encoding": settings.codec,
        "width": resolve_line_width(settings.width, Path(_STDIN_NAME)),
    }
    glossator = Glossator(settings.model, llm=llm or False)
    report_uncalibrated_models(glossator.list_uncalibrated_models())
    return glossator.annotate(source, **resolved)


def _print_input_annotation(annotation: Annotation, write: bool, output_format: Format) -> None:
    if output_format is Format.JSON:
        _print_records("-", annotation)
    elif output_format is Format.HTML:
        _print_page([(_STDIN_NAME, annotation)])
    elif write:
        sys.stdout.buffer.write(annotation.content)
    else:
        _print_diff(_STDIN_NAME, annotation)


def _output_results(
    results: FileAnnotations,
    write: bool,
    output_format: Format,
    summary: _RunSummary,
    llm: LlmClient | None,
) -> None:
    # A progress bar would corrupt results that are printed to the same terminal.
    prints_results = not write or output_format is not Format.DIFF
    with show_progress_bar(enabled=not (prints_results and sys.stdout.isatty())) as bar:
        bar.start_stage("Annotating", len(results))
        show_llm_progress(llm, bar)
        if output_format is Format.HTML:
            _print_page(_iterate_named_annotations(results, summary, bar))
        else:
            for result in results:
                _output_result(result, write, output_format, summary)
                bar.advance()


def _output_result(
    result: FileAnnotation, write: bool, output_format: Format, summary: _RunSummary
) -> None:
    if write:
        try:
            result.write()
        except (OSError, SourceError) as error:
            summary.report_problem(result.path, Problem.from_error(error))
            return
    if output_format is Format.JSON:
        _print_records(result.path, result.annotation)
    elif not write:
        _print_diff(result.name, result.annotation)
    sys.stdout.flush()
    summary.add_annotation(result.path, result.annotation)


def _iterate_named_annotations(
    results: Iterable[FileAnnotation], summary: _RunSummary, bar: ProgressBar
) -> Iterator[tuple[str, Annotation]]:
    for result in results:
        yield result.name, result.annotation
        summary.add_annotation(result.path, result.annotation)
        bar.advance()


def _print_page(named_annotations: Iterable[tuple[str, Annotation]]) -> None:
    from glossator.review.page import review_page

    sys.stdout.buffer.writelines(review_page(named_annotations))


def _print_diff(name: str, annotation: Annotation) -> None:
    diff = annotation.diff(name)
    sys.stdout.buffer.write(format_diff(diff, annotation.source.encoding, sys.stdout))


def _print_records(path: object, annotation: Annotation) -> None:
    for comment in annotation.comments:
        print(json.dumps(comment.to_record(path)))
