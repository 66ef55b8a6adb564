"""Selects the sites of a file that lack a comment, tags or facts."""

from collections.abc import Iterator
from typing import NamedTuple

from glossator.analysis.missing_tags import find_completable_tags
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.completion import find_informative_tags, find_missing_facts
from glossator.annotate.content import ContentCache, SiteContent
from glossator.annotate.placement import PlacementStrategy, select_snippets
from glossator.java.comments import is_documented
from glossator.java.declarations import exclude_generated_sites, find_handwritten_declarations
from glossator.java.doc_tags import DocComment, parse_attached_doc
from glossator.java.javadoc import unqualify_tag
from glossator.java.markdown import has_markdown_doc
from glossator.java.parsing import JavaFile
from glossator.java.sites import Site, Tag, Visibility
from glossator.project.options import CommentType, Options
from glossator.rules.templates import Fact


class Target(NamedTuple):
    """A site to write at."""

    site: Site
    #: The existing comment to complete; None if the site gets a new comment.
    doc: DocComment | None = None
    #: False for a snippet that only the placement model selects, where no rule's text belongs.
    allows_rule_summary: bool = True
    #: The facts to add to `doc`.
    missing_facts: tuple[Fact, ...] = ()


def find_undocumented_sites(
    file: JavaFile, visibility: str, resolver: TypeResolver | None = None
) -> Iterator[Site]:
    """Yields the declarations down to `visibility` that neither have nor inherit a comment."""
    resolver = resolver or TypeResolver(file)
    for site in _find_visible_sites(file, visibility):
        if not is_documented(site) and not resolver.inherits_javadoc(site):
            yield site


def find_incomplete_sites(
    file: JavaFile, visibility: str, resolver: TypeResolver | None = None
) -> Iterator[Site]:
    """Yields the declarations down to `visibility` whose Javadoc lacks tags."""
    resolver = resolver or TypeResolver(file)
    for site, doc in _find_documented_sites(file, visibility):
        if find_completable_tags(site, doc, resolver) and not resolver.inherits_javadoc(site):
            yield site


def select_targets(
    contents: ContentCache, options: Options, strategy: PlacementStrategy
) -> list[Target]:
    """Returns the targets in the file of `contents` that `options` asks for, in source order."""
    resolver = contents.resolver
    file = resolver.file
    targets: list[Target] = []
    if options.only != CommentType.SNIPPETS:
        targets += map(Target, find_undocumented_sites(file, options.visibility, resolver))
    if options.only != CommentType.HEADERS:
        targets += (
            Target(site, allows_rule_summary=is_rule_run)
            for site, is_rule_run in _select_handwritten_snippets(file, strategy)
        )
    if options.informative:
        targets = [
            target
            for target in targets
            if target.allows_rule_summary and contents.get_content(target.site).is_informative
        ]
    if options.only != CommentType.SNIPPETS and options.complete:
        targets += _select_completions(contents, options)
    return sorted(targets, key=lambda target: target.site.nodes[0].start_byte)


def select_added_tags(content: SiteContent, doc: DocComment, options: Options) -> tuple[Tag, ...]:
    """Returns those of the tags that `doc` lacks that `options` asks for."""
    tags = find_completable_tags(content.site, doc, content.resolver)
    if not (tags and options.informative):
        return tags
    informative_tags = find_informative_tags(content, doc)
    return tuple(tag for tag in tags if unqualify_tag(tag) in informative_tags)


def _select_completions(contents: ContentCache, options: Options) -> Iterator[Target]:
    for site, doc in _find_documented_sites(contents.resolver.file, options.visibility):
        if contents.resolver.inherits_javadoc(site):
            continue
        content = contents.get_content(site)
        facts = tuple(find_missing_facts(content, doc))
        if facts or select_added_tags(content, doc, options):
            yield Target(site, doc, missing_facts=facts)


def _find_documented_sites(file: JavaFile, visibility: str) -> Iterator[tuple[Site, DocComment]]:
    for site in _find_visible_sites(file, visibility):
        doc = parse_attached_doc(site)
        if doc and (has_markdown_doc(site) or not doc.markdown):
            yield site, doc


def _select_handwritten_snippets(
    file: JavaFile, strategy: PlacementStrategy
) -> Iterator[tuple[Site, bool]]:
    snippets = list(select_snippets(file, strategy))
    rule_runs = {site.nodes for site, is_rule_run in snippets if is_rule_run}
    for site in exclude_generated_sites(file, (site for site, _ in snippets)):
        yield site, site.nodes in rule_runs


def _find_visible_sites(file: JavaFile, visibility: str) -> Iterator[Site]:
    max_rank = Visibility(visibility).rank
    sites = find_handwritten_declarations(file)
    return (site for site in sites if site.visibility.rank <= max_rank)
