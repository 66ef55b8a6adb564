"""Plans the repair of one file, and lists the findings that it leaves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from glossator.annotate.comment_builder import add_blank_lines
from glossator.annotate.doclint.constructors import build_constructor, find_obstacle
from glossator.annotate.doclint.layout import FileLayout
from glossator.annotate.doclint.omissions import (
    find_package_omission,
    select_implicit_constructors,
    select_omissions,
)
from glossator.annotate.doclint.writing import (
    build_plain_comment,
    build_repair,
    list_requested_tags,
)
from glossator.annotate.pipeline import CommentPipeline, SiteRequest, SiteResult, build_annotation
from glossator.annotate.results import Annotation, Comment
from glossator.annotate.site_selection import Target
from glossator.check.doclint.comment_rules import COMMENT_RULES
from glossator.check.findings import FILE_KIND, Finding, Rule
from glossator.check.omissions import OMISSION_RULES
from glossator.check.reporting import build_findings
from glossator.check.rules import check_file
from glossator.check.violations import CheckContext, Violation
from glossator.edit.insertions import apply_insertions, sort_insertions
from glossator.errors import SourceError
from glossator.java.parsing import parse_java
from glossator.java.sites import Site
from glossator.project.changed_lines import ALL_LINES, ChangedLines
from glossator.project.settings import Settings
from glossator.project.source_file import DecodedSource

#: The rules that javadoc has too, but for the one on constructors.
_JAVADOC_RULES = frozenset({*OMISSION_RULES, *COMMENT_RULES, Rule.STALE_TAG, Rule.DUPLICATE_TAG})


class FileRepair:
    """The omissions in `changed_lines` of the file of `pipeline`, whose bytes are `source`."""

    def __init__(
        self, source: DecodedSource, pipeline: CommentPipeline, changed_lines: ChangedLines
    ) -> None:
        self._source, self._pipeline, self._changed_lines = source, pipeline, changed_lines
        options, resolver = pipeline.options, pipeline.document.resolver
        settings = Settings(
            visibility=options.visibility,
            select=tuple(sorted(_JAVADOC_RULES)),
            custom_tags=options.custom_tags if isinstance(options, Settings) else (),
        )
        self._context = context = CheckContext(resolver.file, resolver, settings, frozenset(Rule))
        self._layout = FileLayout(resolver.file)
        self._package_omission = find_package_omission(context)
        self._omissions = [
            item for item in select_omissions(context) if changed_lines.includes_site(item.site)
        ]

    def build_requests(self) -> list[SiteRequest]:
        """Builds a request for each omission that needs a summary or a tag's text."""
        requests = []
        for omission in self._omissions:
            if (tags := list_requested_tags(omission)) or omission.needs_summary:
                request = self._pipeline.build_request(Target(omission.site))
                requests.append(
                    request._replace(
                        generation_request=replace(request.generation_request, tags=tags),
                        min_confidence=request.min_confidence if omission.needs_summary else 0.0,
                        must_be_informative=False,
                    )
                )
        return requests

    def build_annotation(self, results: Iterable[SiteResult]) -> Annotation:
        """Returns the verified comments for the `results` of the requests, and what remains."""
        file = self._context.file
        entries = [*self._build_constructors(), *self._build_comments(results)]
        # A constructor follows its class's comment, and precedes those of the class's members.
        entries.sort(key=lambda entry: (entry[0].member.start_byte, entry[1].kind != entry[0].kind))
        comments = add_blank_lines(file, entries)
        annotation = build_annotation(self._source, comments, held_back=0)
        return replace(annotation, problems=file.problems, remaining=self._find_remaining(comments))

    def _build_comments(self, results: Iterable[SiteResult]) -> Iterator[tuple[Site, Comment]]:
        generated = {result.request.target.site: result.generated for result in results}
        for omission in (*self._omissions, *filter(None, [self._package_omission])):
            content = self._pipeline.document.contents.get_content(omission.site)
            texts = generated.get(omission.site) or build_plain_comment(omission, content)
            comment = build_repair(omission, content, texts, self._layout, self._pipeline.width)
            if comment:
                yield omission.site, comment

    def _build_constructors(self) -> Iterator[tuple[Site, Comment]]:
        resolver, width = self._context.resolver, self._pipeline.width
        if not self._pipeline.options.add_constructors or resolver.file.problems:
            return
        for site in select_implicit_constructors(self._context):
            if self._changed_lines.includes_site(site) and not find_obstacle(site, resolver):
                yield site, build_constructor(site, resolver, self._layout, width)

    def _find_remaining(self, comments: Sequence[Comment]) -> tuple[Finding, ...]:
        """Checks the file with `comments` written."""
        context, old_file = self._context, self._context.file
        if comments:
            splices = sort_insertions(item for comment in comments for item in comment.insertions)
            file = parse_java(apply_insertions(old_file.data, splices))
            context = replace(context, file=file, resolver=context.resolver.replace_file(file))
            if old_file.problems and len(context.members) != len(self._context.members):
                # The parser now recovers differently, so a second run would find other sites.
                raise SourceError("syntax error", old_file.problems[0].line)
        violations = [
            Violation(Rule.IMPLICIT_CONSTRUCTOR, site, _describe_constructor(site, context))
            for site in select_implicit_constructors(context)
        ]
        findings = [
            *check_file(context.file, context.settings, resolver=context.resolver).findings,
            *build_findings(context, violations),
        ]
        if self._changed_lines != ALL_LINES:
            sites = filter(self._changed_lines.includes_site, self._context.members)
            changed = {(site.kind.value, site.name) for site in sites}
            findings = [x for x in findings if x.kind == FILE_KIND or (x.kind, x.name) in changed]
        return tuple(sorted(findings, key=lambda finding: finding.start))


def _describe_constructor(site: Site, context: CheckContext) -> str:
    if obstacle := find_obstacle(site, context.resolver):
        return f"has an implicit constructor, which stays because {obstacle}"
    return "has an implicit constructor; --add-constructors declares it"
