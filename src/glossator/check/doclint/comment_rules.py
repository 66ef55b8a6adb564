"""Reports the faults in the text of Javadoc: references, HTML, and unknown or malformed tags."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from glossator.analysis.type_outlines import TypeOutline
from glossator.analysis.type_resolver import TypeResolver
from glossator.check.doclint.custom_tags import find_registered_tags
from glossator.check.doclint.html_validation import Span
from glossator.check.doclint.markup import STANDARD_TAGS, Fault, Markup, TagUse, scan_markup
from glossator.check.doclint.package_comments import (
    find_package_site,
    get_package_noun,
    parse_package_doc,
)
from glossator.check.doclint.reference_resolution import ReferenceResolver, may_be_constant
from glossator.check.doclint.reference_syntax import Reference
from glossator.check.findings import Rule
from glossator.check.violations import CheckContext, Violation
from glossator.java.doc_tags import (
    DocComment,
    compute_byte_offsets,
    parse_attached_doc,
    parse_doc_comment,
)
from glossator.java.jdk_api import find_jdk_type
from glossator.java.sites import Kind, Site

COMMENT_RULES = (
    Rule.BROKEN_REFERENCE,
    Rule.MALFORMED_HTML,
    Rule.MALFORMED_TAG,
    Rule.UNKNOWN_TAG,
    Rule.EMPTY_TAG,
    Rule.MISPLACED_TAG,
)
PACKAGE_RULES = (*COMMENT_RULES, Rule.MISSING_COMMENT, Rule.MISSING_DESCRIPTION)
#: Most comments have nothing but simple `{@code}`, `@param` and `@return`, and need no scan.
_NEEDS_SCAN = re.compile(rb"[<&]|@(?!code [^{}]*+\}|param |return )")
#: The declarations on which a tag is allowed, for each tag that is not allowed on all.
_TAG_LOCATIONS = {
    "deprecated": ("module", "type", "constructor", "method", "field"),
    "hidden": ("type", "method", "field"),
    "inheritDoc": ("method",),
    "provides": ("module",),
    "serial": ("package", "type", "field"),
    "serialField": ("field",),
    "uses": ("module",),
}


class BrokenReference(NamedTuple):
    """A reference that javadoc cannot resolve."""

    #: The byte offsets of `text` in the file.
    span: Span
    text: str
    #: The project's type that lacks the member, if that is the fault.
    owner: TypeOutline | None


def find_comment_violations(context: CheckContext) -> Iterator[Violation]:
    """Finds the faults in the Javadoc of `context.declarations`."""
    checker = CommentChecker(context.resolver, context.settings.custom_tags)
    resolves_references = Rule.BROKEN_REFERENCE in context.rules
    for site, doc, _ in context.declarations:
        for rule, phrase, span in (
            checker.find_faults(site, doc, resolves_references) if doc else ()
        ):
            yield Violation(rule, site, f"has {phrase}", span)


def find_package_violations(context: CheckContext) -> Iterator[Violation]:
    """Checks the comment of `package-info.java` or `module-info.java`."""
    if context.members or not (package := find_package_site(context.resolver)):
        return
    subject = f"{get_package_noun(package)} {package.name}"
    name = package.member.child_by_field_name("name") or package.member.named_children[-1]
    if not (doc := parse_package_doc(package)):
        message = f"{subject} has no Javadoc"
        yield Violation(Rule.MISSING_COMMENT, None, message, (name.start_byte, name.end_byte))
        return
    if doc.lacks_description:
        span = (doc.tags[0].start, doc.tags[0].head_end) if doc.tags else name.byte_range
        yield Violation(Rule.MISSING_DESCRIPTION, None, f"{subject} has no description", span)
    checker = CommentChecker(context.resolver, context.settings.custom_tags)
    for rule, phrase, span in checker.find_faults(package, doc, True):
        yield Violation(rule, None, f"{subject} has {phrase}", span)


def find_broken_references(site: Site, resolver: TypeResolver) -> Iterator[BrokenReference]:
    """Yields the references in the Javadoc of `site` that certainly do not resolve."""
    if not (doc := parse_attached_doc(site)):
        return
    source = _decode_comment(site.file.data[doc.start : doc.end])
    text = doc.masked_text
    reference_resolver = ReferenceResolver(resolver, site)
    for name, (start, end), reference in scan_markup(text, doc.markdown, 0, set()).tag_uses:
        if reference and (failure := reference_resolver.find_failure(name, reference)):
            offsets = compute_byte_offsets(source, (start, end), doc.start)
            reference_text = " ".join(text[start:end].split())
            yield BrokenReference((offsets[start], offsets[end]), reference_text, failure.owner)


class CommentChecker:
    """Checks the comments of the file of `resolver`, in which `custom_tags` are allowed."""

    def __init__(self, resolver: TypeResolver, custom_tags: tuple[str, ...] = ()) -> None:
        self._resolver = resolver
        self._custom_tags = {name.removeprefix("@") for name in custom_tags}
        self._has_file = cache(lambda directory, name: Path(directory, f"{name}.java").is_file())
        self._anchors: defaultdict[str, set[str]] = defaultdict(set)

    def find_faults(self, site: Site, doc: DocComment, resolves_references: bool) -> list[Fault]:
        """Returns the faults of `doc`, the Javadoc of `site`, with offsets into the file."""
        return self._find_faults(
            site, doc, site.file.data[doc.start : doc.end], resolves_references
        )

    def is_valid_comment(self, site: Site, comment: bytes) -> bool:
        """Returns whether `comment` would have no fault as the Javadoc of `site`."""
        return not self._find_faults(site, parse_doc_comment(comment), comment, True)

    def _find_faults(
        self, site: Site, doc: DocComment, comment: bytes, resolves_references: bool
    ) -> list[Fault]:
        text = doc.masked_text
        if not (doc.markdown or _NEEDS_SCAN.search(comment)):
            return []
        is_type = site.kind is Kind.TYPE
        anchors = self._anchors[site.name if is_type else site.owner]
        markup = scan_markup(text, doc.markdown, 1 if is_type else 3, anchors)
        faults = markup.faults + [
            fault
            for use in markup.tag_uses
            if not use.reference and (fault := self._check_tag_use(site, use))
        ]
        if resolves_references:
            faults += self._find_reference_faults(site, markup, text)
        if not faults:
            return []
        bounds = (offset for fault in faults for offset in fault.span)
        offsets = compute_byte_offsets(_decode_comment(comment), bounds, doc.start)
        return [
            Fault(rule, " ".join(phrase.split()), (offsets[first], offsets[last]))
            for rule, phrase, (first, last) in faults
        ]

    def _find_reference_faults(self, site: Site, markup: Markup, text: str) -> Iterator[Fault]:
        resolver = None
        for name, (start, end), reference in markup.tag_uses:
            if reference and not self._is_known_type(name, reference):
                resolver = resolver or ReferenceResolver(self._resolver, site)
                if failure := resolver.find_failure(name, reference):
                    phrase = f"a reference to {text[start:end]}, but {failure.reason}"
                    yield Fault(Rule.BROKEN_REFERENCE, phrase, (start, end))

    def _is_known_type(self, tag_name: str, reference: Reference) -> bool:
        """A fast path that parses no other file: the name alone shows that `reference` resolves."""
        name = reference.qualifier
        if reference.member or tag_name == "value":
            return False
        if tag_name in ("throws", "exception") and not name.endswith(("Exception", "Error")):
            return False
        if find_jdk_type(name if "." in name else f"java.lang.{name}"):
            return True
        outline = self._resolver.outline
        is_imported = name in outline.single_imports
        return is_imported or bool(outline.directory and self._has_file(outline.directory, name))

    def _check_tag_use(self, site: Site, use: TagUse) -> Fault | None:
        name, span, _ = use
        if name not in STANDARD_TAGS:
            if not name or name in self._custom_tags or name in self._registered_tags:
                return None
            return Fault(Rule.UNKNOWN_TAG, f"the unknown tag @{name}", span)
        if name == "value" and not self._may_have_value(site):
            return Fault(Rule.BROKEN_REFERENCE, "{@value}, but is no constant", span)
        if name not in _TAG_LOCATIONS:
            return None
        is_package = site.member.type in ("package_declaration", "module_declaration")
        location = get_package_noun(site) if is_package else site.kind
        if location not in _TAG_LOCATIONS[name]:
            return Fault(Rule.MISPLACED_TAG, f"@{name}, which a {location} cannot have", span)
        if name == "inheritDoc" and not self._may_override(site):
            return Fault(Rule.MISPLACED_TAG, "{@inheritDoc}, but overrides no method", span)
        return None

    def _may_have_value(self, site: Site) -> bool:
        field = self._resolver.get_scope(site).fields.get(site.name.partition(",")[0])
        return site.kind is Kind.FIELD and field is not None and may_be_constant(field)

    def _may_override(self, site: Site) -> bool:
        resolver = self._resolver
        return (
            resolver.inherits_javadoc(site)
            or not resolver.types.get_hierarchy(resolver.get_scope(site)).is_complete
        )

    @cached_property
    def _registered_tags(self) -> set[str]:
        directory = self._resolver.outline.directory
        return find_registered_tags(directory) if directory else set()


def _decode_comment(comment: bytes) -> str:
    return comment.decode("utf-8", "surrogateescape")
