"""Selects the declarations whose Javadoc doclint finds lacking, and what each one needs."""

from collections.abc import Iterator
from typing import NamedTuple

from glossator.analysis.missing_tags import find_completable_tags
from glossator.annotate.doclint.promotion import Promotion, find_promotion
from glossator.check.doclint.comment_rules import CommentChecker
from glossator.check.doclint.implicit_constructors import has_implicit_constructor
from glossator.check.doclint.package_comments import find_package_site, parse_package_doc
from glossator.check.findings import Rule
from glossator.check.omissions import find_omissions
from glossator.check.suppression import remove_suppressed_violations
from glossator.check.tags import find_tag_violations
from glossator.check.violations import CheckContext, Violation
from glossator.java.declarations import get_expected_tags
from glossator.java.doc_tags import DocComment, DocTag, find_doc_nodes
from glossator.java.markdown import has_markdown_doc
from glossator.java.sites import Site, Tag


class Omission(NamedTuple):
    """What the Javadoc of `site` lacks."""

    site: Site
    needs_summary: bool
    #: The tags to add.
    tags: tuple[Tag, ...] = ()
    #: The Javadoc to complete; None if `site` gets a new or a promoted comment.
    doc: DocComment | None = None
    #: The tags of `doc` that have no text.
    empty_tags: tuple[DocTag, ...] = ()
    promotion: Promotion | None = None


def select_omissions(context: CheckContext) -> Iterator[Omission]:
    """Yields the omissions of the declarations in `context`, in source order."""
    violations = [
        violation
        for declaration in context.declarations
        for find_violations in (find_omissions, find_tag_violations)
        for violation in find_violations(context, declaration)
        if violation.rule not in (Rule.STALE_TAG, Rule.DUPLICATE_TAG, Rule.MISPLACED_TAG)
    ]
    reported = remove_suppressed_violations(context, violations)
    sites = {violation.site for violation in reported}
    empty_offsets = {item.span[0] for item in reported if item.rule is Rule.EMPTY_TAG and item.span}
    checker = CommentChecker(context.resolver, context.settings.custom_tags)
    for site, doc, inherits_javadoc in context.declarations:
        if site not in sites or (not doc and _is_record_field(site)):
            continue
        if _is_completable(site, doc):
            assert doc
            tags = () if inherits_javadoc else find_completable_tags(site, doc, context.resolver)
            empty_tags = tuple(entry for entry in doc.tags if entry.start in empty_offsets)
            needs_summary = doc.lacks_description and not inherits_javadoc
            if needs_summary or tags or empty_tags:
                yield Omission(site, needs_summary, tags, doc, empty_tags)
        else:
            promotion = find_promotion(site, checker)
            written = promotion.tags if promotion else ()
            tags = tuple(tag for tag in get_expected_tags(site) if tag not in written)
            yield Omission(site, not promotion, tags, promotion=promotion)


def find_package_omission(context: CheckContext) -> Omission | None:
    """Returns what the comment of `package-info.java` or `module-info.java` lacks."""
    if context.members or not (site := find_package_site(context.resolver)):
        return None
    doc = parse_package_doc(site)
    if doc and not doc.lacks_description:
        return None
    if find_doc_nodes(site) and _is_completable(site, doc):
        return Omission(site, True, doc=doc)
    promotion = find_promotion(site, CommentChecker(context.resolver, context.settings.custom_tags))
    return Omission(site, not promotion, promotion=promotion)


def select_implicit_constructors(context: CheckContext) -> list[Site]:
    """Returns the classes in `context` for whose default constructor javadoc warns."""
    violations = [
        Violation(Rule.IMPLICIT_CONSTRUCTOR, site, "")
        for site, _, _ in context.declarations
        if has_implicit_constructor(site, context.settings.visibility)
    ]
    return [item.site for item in remove_suppressed_violations(context, violations) if item.site]


def _is_completable(site: Site, doc: DocComment | None) -> bool:
    """An empty comment, and `///` lines that are a divider or code, are not worth completing."""
    if not doc or not (doc.has_description or doc.tags):
        return False
    return not doc.markdown or bool(doc.tags) or has_markdown_doc(site)


def _is_record_field(site: Site) -> bool:
    """Doclint asks for no comment on any field of a record, even a static one."""
    body = site.member.parent if site.member.type == "field_declaration" else None
    return bool(body and body.parent and body.parent.type == "record_declaration")
