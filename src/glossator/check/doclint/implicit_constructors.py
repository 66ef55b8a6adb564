"""Finds the classes whose only constructor is the default one, which cannot have a comment."""

import re
from collections.abc import Iterator

from glossator.analysis.type_resolver import TypeResolver
from glossator.check.findings import Rule
from glossator.check.violations import CheckContext, Declaration, Violation
from glossator.java.declarations import get_body_nodes
from glossator.java.sites import Site, Visibility

#: The annotations of Lombok that can generate a constructor. An explicit one suppresses it.
_GENERATING_ANNOTATION = re.compile(
    r"(?:No|All|Required)ArgsConstructor|Data|Value|(?:Super)?Builder|UtilityClass|StandardException"
)
_NESTING_ANNOTATIONS = frozenset({"Builder", "SuperBuilder", "FieldNameConstants"})


def has_implicit_constructor(site: Site, visibility: str) -> bool:
    """Returns whether `site` is a class within `visibility` that declares no constructor."""
    if site.visibility.rank > Visibility(visibility).rank:
        return False
    if site.member.type != "class_declaration" or site.member.has_error:
        return False
    return all(node.type != "constructor_declaration" for node in get_body_nodes(site.member))


def find_constructor_generator(site: Site, resolver: TypeResolver) -> str | None:
    """Returns the name of a Lombok annotation that can give the class `site` a constructor."""
    if b"lombok" not in site.file.data:
        return None
    outline = resolver.get_scope(site)
    names = list(filter(_GENERATING_ANNOTATION.fullmatch, sorted(outline.annotations)))
    if outer := outline.enclosing_type:  # Lombok completes a nested class that it would generate.
        for annotations in (outer.annotations, *(x.annotations for x in outer.iterate_members())):
            names += sorted(annotations & _NESTING_ANNOTATIONS)
    return names[0] if names else None


def find_implicit_constructors(
    context: CheckContext, declaration: Declaration
) -> Iterator[Violation]:
    """Reports `declaration` if javadoc lists a default constructor for it."""
    site, resolver = declaration.site, context.resolver
    if has_implicit_constructor(
        site, context.settings.visibility
    ) and not find_constructor_generator(site, resolver):
        predicate = "has an implicit constructor, which cannot have Javadoc; declare it"
        yield Violation(Rule.IMPLICIT_CONSTRUCTOR, site, predicate)
