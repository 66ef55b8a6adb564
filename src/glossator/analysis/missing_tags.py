"""The tags that an existing doc comment lacks, by doclint's rules."""

from glossator.analysis.renamed_parameters import match_stale_parameters
from glossator.analysis.type_outlines import read_parameter_types
from glossator.analysis.type_resolver import TypeResolver
from glossator.java.declarations import get_expected_tags
from glossator.java.doc_tags import DocComment
from glossator.java.javadoc import unqualify_tag
from glossator.java.sites import Kind, Site, Tag


def find_missing_tags(site: Site, doc: DocComment, resolver: TypeResolver) -> tuple[Tag, ...]:
    """Finds them in signature order. An empty `doc`, or one with `{@inheritDoc}`, lacks none."""
    if doc.inherits or not (doc.has_description or doc.tags):
        return ()
    expected = {unqualify_tag(tag): tag for tag in get_expected_tags(site)}
    written = {unqualify_tag(entry.tag): entry.tag for entry in (*doc.tags, *doc.inline_returns)}
    missing = [tag for key, tag in expected.items() if key not in written]
    if any(tag.name == "throws" for tag in missing):
        missing = _remove_covered_exceptions(site, missing, expected, written, resolver)
    if missing and _is_canonical_constructor(site):
        return ()
    return tuple(tag for tag in missing if tag.name != "return" or not _returns_boxed_void(site))


def find_completable_tags(site: Site, doc: DocComment, resolver: TypeResolver) -> tuple[Tag, ...]:
    """Finds the missing tags, except for a parameter that `doc` may describe by its old name."""
    tags = find_missing_tags(site, doc, resolver)
    matches = match_stale_parameters(site, doc).values() if tags else ()
    renamed = {Tag("param", name) for match in matches for name in match.candidates}
    return tuple(tag for tag in tags if tag not in renamed)


def _remove_covered_exceptions(
    site: Site,
    missing: list[Tag],
    expected: dict[Tag, Tag],
    written: dict[Tag, Tag],
    resolver: TypeResolver,
) -> list[Tag]:
    """Removes each `@throws` for an unchecked exception, or for one with a documented subclass."""
    covered_names: set[str] = set()
    for key, tag in written.items():
        if tag.name != "throws" or not tag.subject:
            continue
        exception = resolver.resolve_exception(tag.subject, site)
        if exception.is_unchecked:
            continue
        if not exception.is_resolved and key not in expected:
            # It may be a subclass of any declared exception.
            return [tag for tag in missing if tag.name != "throws"]
        covered_names.update(exception.class_names)
        if not exception.is_resolved:
            covered_names.update(("Exception", "Throwable"))

    def is_covered(tag: Tag) -> bool:
        exception = resolver.resolve_exception(tag.subject, site)
        return exception.is_unchecked or exception.class_names[0] in covered_names

    return [tag for tag in missing if tag.name != "throws" or not is_covered(tag)]


def _is_canonical_constructor(site: Site) -> bool:
    """Whether `site` takes the components of its record, which the record's comment documents."""
    body = site.member.parent if site.kind is Kind.CONSTRUCTOR else None
    if not (body and body.parent and body.parent.type == "record_declaration"):
        return False
    if site.member.type == "compact_constructor_declaration":
        return True
    parameter_types, component_types = (
        [
            (name.rpartition(".")[2], count)
            for name, count, _ in read_parameter_types(site.file, node)
        ]
        for node in (site.member, body.parent)
    )
    return parameter_types == component_types


def _returns_boxed_void(site: Site) -> bool:
    result = site.member.child_by_field_name("type")
    return result is not None and site.file.get_text(result) in ("Void", "java.lang.Void")
