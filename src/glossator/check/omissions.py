"""Finds missing Javadoc, descriptions and tags. The rules follow doclint's."""

from collections.abc import Iterator

from glossator.analysis.missing_tags import find_missing_tags
from glossator.check.doclint.exposure import is_only_serialized
from glossator.check.findings import Rule
from glossator.check.violations import CheckContext, Declaration, Violation
from glossator.java.comments import is_doc_comment, is_documented
from glossator.java.javadoc import format_tag
from glossator.java.markdown import is_javadoc_hidden
from glossator.java.sites import Site, Visibility

OMISSION_RULES = (
    Rule.MISSING_COMMENT,
    Rule.MISSING_SERIAL_COMMENT,
    Rule.NOT_JAVADOC,
    Rule.MISSING_DESCRIPTION,
    Rule.MISSING_TAG,
)


def find_omissions(context: CheckContext, declaration: Declaration) -> Iterator[Violation]:
    """Finds what the Javadoc of `declaration` lacks, unless it is inherited."""
    site, doc, inherits_javadoc = declaration
    if inherits_javadoc:
        return
    if not doc and is_only_serialized(site, Visibility(context.settings.visibility).rank):
        predicate = "has no Javadoc for the serialized form page"
        yield Violation(Rule.MISSING_SERIAL_COMMENT, site, predicate)
        return
    if not doc:
        yield _describe_missing_javadoc(site)
        return
    if not doc.has_description and not doc.tags:
        yield Violation(Rule.MISSING_DESCRIPTION, site, "has empty Javadoc")
        return
    if doc.lacks_description:
        span = doc.tags[0].start, doc.tags[0].head_end
        yield Violation(
            Rule.MISSING_DESCRIPTION, site, "has no description before its tags", span, subject=""
        )
    for tag in find_missing_tags(site, doc, context.resolver):
        yield Violation(
            Rule.MISSING_TAG, site, f"has no {format_tag(tag)}", subject=format_tag(tag)
        )


def _describe_missing_javadoc(site: Site) -> Violation:
    if not is_documented(site):
        return Violation(Rule.MISSING_COMMENT, site, "has no Javadoc")
    start = site.nodes[0].start_byte
    if any(
        comment.start_byte > start and is_doc_comment(site.file, comment)
        for comment in site.comments
    ):
        return Violation(
            Rule.NOT_JAVADOC, site, "has Javadoc after an annotation or modifier; move it up"
        )
    if is_javadoc_hidden(site):
        return Violation(
            Rule.NOT_JAVADOC, site, "has Javadoc, but javadoc reads the /// line below it instead"
        )
    return Violation(Rule.NOT_JAVADOC, site, "has a plain comment, but no Javadoc")
