"""Runs the comment pipeline on every selected site of a source text or of many files."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from glossator.analysis.exemplars import MAX_EXEMPLAR_COUNT, ExemplarIndex
from glossator.analysis.project_index import ProjectIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.comment_builder import add_blank_lines
from glossator.annotate.pipeline import (
    CommentPipeline,
    Document,
    RequestBatch,
    SiteResult,
    add_exemplars,
    build_annotation,
    generate_comments,
)
from glossator.annotate.results import Annotation, Comment
from glossator.annotate.siblings import omit_partial_enums
from glossator.edit.file_writer import is_read_only
from glossator.edit.insertions import apply_insertions, sort_insertions
from glossator.errors import Problem, SourceError
from glossator.generation.scheduler import GenerationScheduler
from glossator.java.comments import is_generated
from glossator.java.parsing import JavaFile, parse_java
from glossator.java.sites import Site
from glossator.project.changed_lines import ALL_LINES, ChangedLines
from glossator.project.discovery import DiscoveredFile
from glossator.project.line_width import resolve_line_width
from glossator.project.options import CommentType, Options
from glossator.project.source_file import DecodedSource

if TYPE_CHECKING:
    from glossator.annotate.doclint.file_repair import FileRepair


class SelectedFile(NamedTuple):
    """A file to annotate, with the lines to consider and the scheduler of its model."""

    file: DiscoveredFile
    changed_lines: ChangedLines
    scheduler: GenerationScheduler


class _PendingFile(NamedTuple):
    """A file whose comments are being generated."""

    source: DecodedSource
    pipeline: CommentPipeline
    #: The number of targets in the whole file, changed or not.
    target_count: int
    #: The number of changed targets that do not start their line.
    crowded_count: int
    #: The number of other changed targets. Each gets a comment or is held back.
    eligible_count: int
    #: The changed sites that have no comment.
    undocumented: list[Site]


#: An `Annotation` is the final result of a file that is skipped or has a problem.
type _FileState = _PendingFile | FileRepair | Annotation


def annotate_source(
    scheduler: GenerationScheduler,
    options: Options,
    source: DecodedSource,
    path: Path | None = None,
    encoding: str = "utf-8",
    index: ProjectIndex | None = None,
) -> Annotation:
    """Annotates `source` with its own exemplars; raises `SourceError` if it cannot be parsed.

    Supertypes are looked up in the project around `path`, whose files are in `encoding`.
    """
    document = Document(TypeResolver(parse_java(source.data), path, encoding, index))
    width = resolve_line_width(options.width)
    pipeline = CommentPipeline(scheduler.generator, options, document, width)
    [(state, results)] = generate_comments(scheduler, [_build_batch(source, pipeline, ALL_LINES)])
    return _collect_results(state, results)


class ProjectAnnotator:
    """Annotates the files of one run, each with its own settings.

    All of `exemplar_files` are indexed at construction, before any of them can be written.
    """

    def __init__(
        self,
        exemplar_files: Sequence[DiscoveredFile],
        parse_source: Callable[[bytes], JavaFile] = parse_java,
    ) -> None:
        # A run on one file needs its tree twice in a row: for the exemplars, then for the sites.
        self._parse_source = lru_cache(maxsize=1)(parse_source)
        self._project_index = ProjectIndex()
        self._exemplars = ExemplarIndex()
        if any(file.settings.only != CommentType.SNIPPETS for file in exemplar_files):
            for file in exemplar_files:
                self._index_exemplars(file)

    def annotate_files(self, selected_files: Iterable[SelectedFile]) -> Iterator[Annotation]:
        """Yields the annotation of each of `selected_files` in order, with any errors in it."""
        for scheduler, group in groupby(selected_files, key=lambda selected: selected.scheduler):
            for state, results in generate_comments(scheduler, map(self._prepare_file, group)):
                try:
                    annotation = _collect_results(state, results)
                except (OSError, SourceError) as error:
                    annotation = Annotation(problems=(Problem.from_error(error),))
                yield annotation

    def _index_exemplars(self, file: DiscoveredFile) -> None:
        if file.skipped or file.problem or len(self._exemplars) >= MAX_EXEMPLAR_COUNT:
            return
        with suppress(OSError, SourceError):  # `_prepare_file` reports these errors.
            data = DecodedSource.read(file.path, file.settings.codec).data
            has_doc_comment = b"/**" in data or b"///" in data
            if has_doc_comment and not is_generated(java_file := self._parse_source(data)):
                add_exemplars(self._exemplars, java_file, str(file.path))

    def _prepare_file(self, selected: SelectedFile) -> RequestBatch[_FileState]:
        """Reads and parses a file, and builds its requests."""
        file, changed_lines, scheduler = selected
        if file.problem:
            return RequestBatch(Annotation(problems=(file.problem,)))
        if file.skipped:
            return RequestBatch(Annotation(skipped=file.skipped))
        path, settings = file.path, file.settings
        try:
            source = DecodedSource.read(path, settings.codec)
            if is_read_only(path):
                return RequestBatch(Annotation(source, skipped="read-only"), data=source.data)
            width = resolve_line_width(settings.width, path)
            java_file = self._parse_source(source.data)
            resolver = TypeResolver(java_file, path, settings.codec, self._project_index)
            document = Document(resolver, self._exemplars, str(path))
            pipeline = CommentPipeline(scheduler.generator, settings, document, width)
            return _build_batch(source, pipeline, changed_lines)
        except (OSError, SourceError) as error:
            return RequestBatch(Annotation(problems=(Problem.from_error(error),)))


def _build_batch(
    source: DecodedSource, pipeline: CommentPipeline, changed_lines: ChangedLines
) -> RequestBatch[_FileState]:
    """Builds a request for each target in `changed_lines` that can get a comment."""
    file = pipeline.document.file
    if is_generated(file):
        return RequestBatch(Annotation(source, skipped="generated"), data=source.data)
    if pipeline.options.doclint:
        from glossator.annotate.doclint.file_repair import FileRepair

        repair = FileRepair(source, pipeline, changed_lines)
        return RequestBatch(repair, repair.build_requests(), source.data)
    targets = pipeline.select_targets()
    changed = [target for target in targets if changed_lines.includes_site(target.site)]
    eligible = [
        target for target in changed if target.doc or file.starts_line(target.site.nodes[0])
    ]
    requests = [
        pipeline.build_request(target).skip_replaced_tags()
        for target in eligible
        if target.doc or math.isfinite(pipeline.get_min_confidence(target.site.kind))
    ]
    undocumented = [target.site for target in changed if not target.doc]
    state = _PendingFile(
        source, pipeline, len(targets), len(changed) - len(eligible), len(eligible), undocumented
    )
    return RequestBatch(state, requests, source.data)


def _collect_results(state: _FileState, results: Iterable[SiteResult]) -> Annotation:
    if isinstance(state, Annotation):
        return state
    if not isinstance(state, _PendingFile):
        return state.build_annotation(results)
    file = state.pipeline.document.file
    entries = [(request.target.site, comment) for request, _, comment in results if comment]
    comments = add_blank_lines(file, omit_partial_enums(entries, state.undocumented))
    annotation = build_annotation(state.source, comments, state.eligible_count - len(comments))
    if comments and file.problems:
        _assert_stable_recovery(state, comments)
    return replace(annotation, crowded=state.crowded_count, problems=file.problems)


def _assert_stable_recovery(state: _PendingFile, comments: Sequence[Comment]) -> None:
    """Raises `SourceError` if `comments` change how the parser recovers from the syntax errors.

    A second run would then find new sites.
    """
    document = state.pipeline.document
    insertions = sort_insertions(item for comment in comments for item in comment.insertions)
    with suppress(SourceError):
        annotated = parse_java(apply_insertions(state.source.data, insertions))
        pipeline = replace(
            state.pipeline, document=Document(document.resolver.replace_file(annotated))
        )
        if len(pipeline.select_targets()) <= state.target_count - len(comments):
            return
    raise SourceError("syntax error", document.file.problems[0].line)
