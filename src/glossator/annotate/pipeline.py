"""The steps from a parsed file to its comments, shared by `annotate`, `explain` and the LSP server.

    select sites -> build requests -> generate -> render -> verify

`CommentPipeline` selects sites and builds their requests. `generate_comments` runs the requests
and renders the results. `build_annotation` verifies the comments that the caller accepts.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from glossator.analysis.exemplars import ExemplarIndex
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.author_phrases import read_clean_summary
from glossator.annotate.comment_builder import build_comment, build_completed_comment
from glossator.annotate.completion import build_completion
from glossator.annotate.content import ContentCache, SiteContent
from glossator.annotate.llm_queries import LlmQueryBuilder
from glossator.annotate.placement import PlacementStrategy
from glossator.annotate.results import Action, Annotation, Comment
from glossator.annotate.site_selection import (
    Target,
    find_undocumented_sites,
    select_added_tags,
    select_targets,
)
from glossator.backends.llm.prompts import LlmQuery
from glossator.edit.verification import Edit, verify_edits
from glossator.encoding.encoder_inputs import Exemplar
from glossator.generation.generator import CommentGenerator, GeneratedComment, GenerationRequest
from glossator.generation.scheduler import GenerationScheduler, Task
from glossator.java.declarations import find_declarations, get_expected_tags
from glossator.java.excerpts import Excerpt, extract_code_excerpt, extract_excerpt
from glossator.java.parsing import JavaFile
from glossator.java.sites import Kind, Site
from glossator.project.options import CommentType, Options
from glossator.project.source_file import DecodedSource


def add_exemplars(index: ExemplarIndex, file: JavaFile, path: str) -> None:
    """Adds the documented declarations of `file` to `index`, cleaned as corpus summaries are."""
    for site in find_declarations(file):
        if summary := read_clean_summary(site):
            index.add(extract_code_excerpt(site), path, site.line, summary)


@dataclass(frozen=True)
class Document:
    """A parsed file, with the types and exemplars that its requests draw on."""

    resolver: TypeResolver
    #: The exemplars of all the files of a run. If it is None, the file's own are used.
    shared_exemplars: ExemplarIndex | None = None
    #: The path under which `shared_exemplars` holds this file's exemplars.
    exemplar_path: str = ""

    @property
    def file(self) -> JavaFile:
        """The syntax tree and its source."""
        return self.resolver.file

    @cached_property
    def contents(self) -> ContentCache:
        """What the comments of the file can say without a model."""
        return ContentCache(self.resolver)

    def find_exemplar(self, site: Site, excerpt: Excerpt) -> Exemplar | None:
        """Returns the documented declaration most similar to `site`; None for a snippet."""
        if site.kind is Kind.SNIPPET:
            return None
        return self._exemplars.find_nearest(excerpt, self.exemplar_path, site.line)

    @cached_property
    def _exemplars(self) -> ExemplarIndex:
        if self.shared_exemplars is not None:
            return self.shared_exemplars
        index = ExemplarIndex()
        add_exemplars(index, self.file, self.exemplar_path)
        return index


class SiteRequest(NamedTuple):
    """A generation request for one target, and the settings that apply to its result."""

    target: Target
    generation_request: GenerationRequest
    #: The minimum confidence of the summary.
    min_confidence: float
    #: The minimum confidence of each tag that is added to `target.doc`.
    min_tag_confidence: float
    width: int
    content: SiteContent
    #: Whether a comment that is not `informative` is discarded.
    must_be_informative: bool = False

    def skip_replaced_tags(self) -> SiteRequest:
        """Returns a request for the same comment that decodes no tag text which is discarded."""
        request = self.generation_request
        if self.target.doc or not request.tags:
            return self
        replaced_tags = self.content.find_replaced_tags(request.tags)
        return self._replace(generation_request=replace(request, replaced_tags=replaced_tags))


class SiteResult(NamedTuple):
    """The outcome of a `SiteRequest`."""

    request: SiteRequest
    #: None if no text reaches the minimum confidence.
    generated: GeneratedComment | None
    #: None if `generated` is None, or if the comment cannot be written at the site.
    comment: Comment | None


class RequestBatch[Subject](NamedTuple):
    """A subject, such as a file or a location, and the requests for its sites."""

    subject: Subject
    requests: Sequence[SiteRequest] = ()
    #: The source that `subject` keeps in memory. Its size limits the scheduler's read-ahead.
    data: bytes = b""


@dataclass(frozen=True)
class CommentPipeline:
    """Selects the sites of `document` and builds their requests for `generator`."""

    generator: CommentGenerator
    options: Options
    document: Document
    #: The maximum line length of a comment.
    width: int

    def get_min_confidence(self, kind: Kind) -> float:
        """Returns the confidence that a summary of `kind` needs; infinite if `kind` is disabled."""
        configured = self.options.min_confidence
        return self.generator.get_threshold(kind) if configured is None else configured

    def select_targets(self) -> list[Target]:
        """Returns the sites that lack a comment or tags, in source order."""
        options, min_confidence = self.options, self.get_min_confidence(Kind.SNIPPET)
        strategy = PlacementStrategy.LIKELY
        if options.min_confidence == 0:
            strategy = PlacementStrategy.PARAGRAPHS
        # Snippet placement costs more than all the rest of parsing. It runs only if the model can
        # reach `min_confidence`, or if snippets were requested and so count as held back.
        if options.only is None and math.isinf(min_confidence):
            options = replace(options, only=CommentType.HEADERS)
        elif options.informative or (
            options.only is None and min_confidence > self.generator.max_snippet_confidence
        ):
            strategy = PlacementStrategy.RULES
        targets = select_targets(self.document.contents, options, strategy)
        return self._add_llm_targets(targets) if self.generator.llm else targets

    def build_request(self, target: Target, best_effort: bool = False) -> SiteRequest:
        """Builds the request for a new comment at `target`, or for the tags that its `doc` lacks.

        With `best_effort`, the best summary is returned even below the minimum confidence.
        """
        site, doc = target.site, target.doc
        content = self.document.contents.get_content(site)
        excerpt = extract_excerpt(site) if self.generator.preset.class_context else content.excerpt
        if doc:
            tags = select_added_tags(content, doc, self.options)
            # Only the confidence of this summary is used, which is that of the added facts.
            is_preferred = self.options.informative or not tags
            rule_summary = content.summary if is_preferred else None
        else:
            tags, is_preferred = get_expected_tags(site), content.prefers_summary
            rule_summary = content.summary if target.allows_rule_summary else None
        keeps_summary = doc or (rule_summary and content.has_informative_summary)
        exemplar = None if keeps_summary else self.document.find_exemplar(site, excerpt)
        request = GenerationRequest(
            excerpt, tags, exemplar, rule_summary, best_effort, is_preferred
        )
        return SiteRequest(
            target,
            replace(request, llm_query=self._find_llm_query(target, request)),
            # `doc` keeps its summary, so the confidence of the generated one is irrelevant.
            min_confidence=0.0 if doc else self.get_min_confidence(site.kind),
            min_tag_confidence=self.options.min_confidence or 0.0,
            width=self.width,
            content=content,
            must_be_informative=self.options.informative and not best_effort,
        )

    def _add_llm_targets(self, targets: list[Target]) -> list[Target]:
        """Adds the sites that only an LLM can comment, or that only it can make informative."""
        options, queries = self.options, self._llm_queries
        sites = list(queries.find_uncommented_steps())
        if options.informative and options.only != CommentType.SNIPPETS:
            file, resolver = self.document.file, self.document.resolver
            headers = find_undocumented_sites(file, options.visibility, resolver)
            sites += filter(queries.find_query, headers)
        known = {target.site.nodes for target in targets}
        added = (
            Target(site, allows_rule_summary=site.kind is not Kind.SNIPPET)
            for site in sites
            if site.nodes not in known
        )
        return sorted([*targets, *added], key=lambda target: target.site.nodes[0].start_byte)

    def _find_llm_query(self, target: Target, request: GenerationRequest) -> LlmQuery | None:
        site = target.site
        if not self.generator.llm or (site.kind is Kind.SNIPPET and request.rule_summary):
            return None
        query = self._llm_queries.find_query(site)
        if query is None and site.kind is Kind.SNIPPET and request.best_effort:
            query = self._llm_queries.build_step_query([site])
        if query is None or (target.doc and set(request.tags).isdisjoint(query.tags)):
            return None
        return self._llm_queries.add_examples(query, request.exemplar)

    @cached_property
    def _llm_queries(self) -> LlmQueryBuilder:
        return LlmQueryBuilder(self.document.contents, self.options.only != CommentType.HEADERS)


def generate_comments[Subject](
    scheduler: GenerationScheduler, batches: Iterable[RequestBatch[Subject]]
) -> Iterator[tuple[Subject, Iterator[SiteResult]]]:
    """Yields the subject of each of `batches` with the results of its requests, in order.

    Later batches are built while the model runs on earlier ones. A result is rendered when the
    caller reads it.
    """
    tasks = (
        Task(
            batch,
            [(request.generation_request, request.min_confidence) for request in batch.requests],
            batch.data,
        )
        for batch in batches
    )
    for batch, generated in scheduler.generate_in_order(tasks):
        yield batch.subject, map(_render_result, batch.requests, generated, strict=True)


def _render_result(request: SiteRequest, generated: GeneratedComment | None) -> SiteResult:
    target, content, width = request.target, request.content, request.width
    if generated and generated.source == "llm":
        generated = content.demote_source_tags(generated)
    if not (generated and target.doc):
        comment = build_comment(content, generated, width) if generated else None
        is_discarded = comment and request.must_be_informative and not comment.informative
        return SiteResult(request, generated, None if is_discarded else comment)
    completion = build_completion(
        content, target.doc, generated, target.missing_facts, request.min_tag_confidence
    )
    comment = completion and build_completed_comment(target.site, target.doc, completion, width)
    # The alternatives are those of the generated summary, which is not written.
    return SiteResult(request, completion and replace(generated, alternatives=()), comment)


def build_annotation(
    source: DecodedSource, comments: Sequence[Comment], held_back: int
) -> Annotation:
    """Runs the safety check on `comments`, whose insertions are into `source.data`.

    The insertions of the result are into `source.raw`. Raises `SourceError` if the check fails.
    """
    edits = [
        Edit(item.insertions, item.is_completion, item.action not in (Action.ADD, Action.COMPLETE))
        for item in comments
    ]
    verified = (
        replace(comment, insertions=insertions)
        for comment, insertions in zip(comments, verify_edits(source, edits), strict=True)
    )
    return Annotation(source, tuple(verified), held_back)
