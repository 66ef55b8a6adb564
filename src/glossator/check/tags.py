"""Finds the `@param`, `@return` and `@throws` tags that disagree with a signature."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from glossator.analysis.renamed_parameters import list_parameter_names
from glossator.analysis.type_resolver import TypeResolver
from glossator.check.findings import Repair, Rule
from glossator.check.tag_repairs import TagRepairer
from glossator.check.violations import CheckContext, Declaration, Violation
from glossator.edit.tag_editing import has_several_paragraphs, replace_tag
from glossator.java.declarations import get_annotation_names, get_expected_tags
from glossator.java.doc_tags import DocComment
from glossator.java.javadoc import format_tag, unqualify_tag
from glossator.java.sites import Kind, Site, Tag

TAG_RULES = (Rule.STALE_TAG, Rule.DUPLICATE_TAG, Rule.EMPTY_TAG, Rule.MISPLACED_TAG)
_CHECKED_TAG_NAMES = ("param", "return", "throws")
_LOMBOK_ANNOTATIONS = frozenset(
    {"Getter", "Setter", "With", "Data", "Value", "Builder", "SuperBuilder"}
)


def find_tag_violations(context: CheckContext, declaration: Declaration) -> Iterator[Violation]:
    """Finds the stale, duplicate, empty and misplaced tags in the Javadoc of `declaration`."""
    site, doc, _ = declaration
    if not doc:
        return
    for entry in doc.inline_returns[doc.starts_with_return :]:
        predicate = "has {@return}, but not at the start of its description"
        yield Violation(Rule.MISPLACED_TAG, site, predicate, (entry.start, entry.head_end))
    checked_names = ("throws",) if _has_lombok_accessors(site, doc) else _CHECKED_TAG_NAMES
    entries = [
        entry for entry in (*doc.inline_returns, *doc.tags) if entry.tag.name in checked_names
    ]
    entries.sort(key=lambda entry: entry.start)
    signature = _Signature(site, context.resolver)
    stale_reasons = {entry: signature.get_stale_reason(entry.tag) for entry in entries}
    stale_entries = [entry for entry, reason in stale_reasons.items() if reason]
    repairer = TagRepairer(context, site, doc, stale_entries)
    seen_tags: set[Tag] = set()
    for entry, reason in stale_reasons.items():
        tag, span = entry.tag, (entry.start, entry.head_end)
        if reason:
            predicate = f"has {format_tag(tag)}, but {reason}"
            yield Violation(Rule.STALE_TAG, site, predicate, span, repairer.repair_tag(entry))
        elif tag in seen_tags and tag.name != "throws":
            yield Violation(Rule.DUPLICATE_TAG, site, f"has {format_tag(tag)} twice", span)
        elif not entry.has_text:
            yield Violation(Rule.EMPTY_TAG, site, f"has no text for {format_tag(tag)}", span)
        seen_tags.add(tag)


def find_misordered_tags(context: CheckContext, declaration: Declaration) -> Iterator[Violation]:
    """Finds `@param` tags that are not in the order of the parameters.

    Conventions differ on whether type parameters come first, so each kind is compared by itself.
    """
    site, doc, _ = declaration
    written = [entry for entry in doc.tags if entry.tag.name == "param"] if doc else []
    if len(written) < 2:
        return
    indexes = {name: index for index, name in enumerate(list_parameter_names(site))}
    if len({entry.tag for entry in written if entry.tag.subject in indexes}) < len(written):
        return  # The order depends on how the stale or duplicate tag is repaired.
    for is_type_parameter in (True, False):
        entries = [
            item for item in written if item.tag.subject.startswith("<") == is_type_parameter
        ]
        ordered = sorted(entries, key=lambda entry: indexes[entry.tag.subject])
        moves = [(old, new) for old, new in zip(entries, ordered, strict=True) if old != new]
        if not moves:
            continue
        data, (first, expected) = context.file.data, moves[0]
        repair = None
        if not any(has_several_paragraphs(data, entry) for entry, _ in moves):
            replacements = tuple(replace_tag(data, old, new) for old, new in moves)
            repair = Repair("Sort the @param tags as in the signature", replacements)
        predicate = (
            f"has {format_tag(first.tag)} before {format_tag(expected.tag)}, unlike its signature"
        )
        yield Violation(
            Rule.MISORDERED_TAG, site, predicate, (first.start, first.head_end), repair, subject=""
        )


def _has_lombok_accessors(site: Site, doc: DocComment) -> bool:
    """Whether `site` is a field whose `@param` and `@return` Lombok moves to generated methods."""
    body = site.member.parent if doc.tags and site.member.type == "field_declaration" else None
    if body and body.type == "enum_body_declarations":
        body = body.parent
    if not (body and body.parent):
        return False
    names = get_annotation_names(site) | get_annotation_names(replace(site, member=body.parent))
    return not _LOMBOK_ANNOTATIONS.isdisjoint(names)


class _Signature:
    """The tags that a declaration allows."""

    def __init__(self, site: Site, resolver: TypeResolver) -> None:
        self._site, self._resolver = site, resolver

    def get_stale_reason(self, tag: Tag) -> str | None:
        """Returns why the declaration contradicts `tag`, if that is certain."""
        if unqualify_tag(tag) in self._expected_tags:
            return None
        if tag.name == "param" and " " in tag.subject:
            return "javadoc allows no space in that name"
        if tag.name == "param":
            return f"no such {'type ' * tag.subject.startswith('<')}parameter"
        if tag.name == "return":
            return "returns void" if self._site.kind is Kind.METHOD else "is not a method"
        if self._site.kind in (Kind.TYPE, Kind.FIELD):
            return "is not a method"
        exception = self._resolver.resolve_exception(tag.subject, self._site)
        if exception.is_unchecked or not exception.is_resolved:
            return None
        is_thrown = any(
            Tag("throws", name) in self._expected_tags for name in exception.class_names
        )
        return None if is_thrown else "does not throw it"

    @cached_property
    def _expected_tags(self) -> set[Tag]:
        return set(map(unqualify_tag, get_expected_tags(self._site)))
