"""References to members, as javadoc resolves them from the comment of a declaration."""

import re

from tree_sitter import Node

from glossator.analysis.file_index import Method
from glossator.analysis.project_index import iterate_enclosing_types
from glossator.analysis.type_names import TypeOrigin
from glossator.analysis.type_outlines import MemberKind, MemberOutline, TypeOutline, TypeReference
from glossator.java.sites import Visibility
from glossator.rules.body import Body
from glossator.rules.member_names import is_api

_REFERENCE = re.compile(r"[\w.]*#\w+(?:\([\w.\[\], ]*\))?", re.ASCII)
#: A reference cannot be wrapped everywhere, and a longer one hides the sentence.
_MAX_REFERENCE_LENGTH = 120


def is_visible(body: Body, member: MemberOutline) -> bool:
    """Whether the readers of the comment of `body` can look up `member`."""
    if not is_api(body):
        return member.visibility.rank <= body.site.visibility.rank
    hierarchy = body.resolver.types.get_hierarchy(body.resolver.get_scope(body.site)).outlines
    # A protected member is for subclasses alone.
    if member.visibility is Visibility.PROTECTED and member.owner not in hierarchy:
        return False
    owners = (owner for owner in iterate_enclosing_types(member.owner) if owner.name)
    levels = (member.visibility, *(owner.visibility for owner in owners))
    return all(level.rank <= Visibility.PROTECTED.rank for level in levels)


def format_call_link(body: Body, call: Node) -> str | None:
    """Returns a link to the target of `call`, if that resolves and is visible."""
    return format_link(body, body.resolver.resolve_call(call))


def format_method_link(body: Body, method: Method) -> str | None:
    """Returns a link to a `method` of the file of `body`, if it is visible."""
    return format_link(body, body.resolver.outline.executables.get(method.node.start_byte))


def format_link(body: Body, member: MemberOutline | None) -> str | None:
    """Returns a link to a method or a constructor, such as `Pump#run(int)`, if it is visible."""
    if member is None or not is_visible(body, member):
        return None
    types, scope = body.resolver.types, body.resolver.get_scope(body.site)
    is_constructor = member.kind is MemberKind.CONSTRUCTOR
    is_own = member.owner is scope or member in types.list_members(scope, member.name)
    owner = "" if is_own else _format_owner(body, member.owner)
    namesakes = types.list_members(scope if is_own else member.owner, member.name)
    if len(namesakes) == 1 and member.parameter_types and not is_constructor:
        reference = f"{owner}#{member.name}"
    else:
        names = [_format_parameter_type(body, member, item) for item in member.parameter_types]
        if not all(names):
            return None
        if member.is_variadic:
            names[-1] = f"{names[-1].removesuffix('[]')}..."
        reference = f"{owner}#{member.name}({', '.join(names)})"
    is_plain = len(reference) <= _MAX_REFERENCE_LENGTH and _REFERENCE.fullmatch(reference)
    return f"`{reference}`" if is_plain else None


def _format_owner(body: Body, owner: TypeOutline) -> str:
    """Returns the shortest name that denotes `owner` in the comment of `body`."""
    parts = owner.qualified_name.split(".")
    names = (".".join(parts[-count:]) for count in range(1, len(parts)))
    resolving = (x for x in names if body.resolver.resolve_type(x, body.site).outline is owner)
    return next(resolving, owner.qualified_name)


def _format_parameter_type(body: Body, member: MemberOutline, reference: TypeReference) -> str:
    """Returns the erasure of `reference`; empty if the comment of `body` cannot name it."""
    suffix = "[]" * reference.dimension_count
    scopes = [owner.type_parameters for owner in iterate_enclosing_types(member.owner)]
    bounds = (scope.get(reference.name) for scope in (member.type_parameters, *scopes))
    name = (next(filter(None, bounds), None) or reference).name.removeprefix("java.lang.")
    declared = body.resolver.types.resolve_reference(TypeReference(name), member.owner, member)
    if declared.origin in (TypeOrigin.TYPE_VARIABLE, TypeOrigin.MISSING):
        return ""
    is_qualified = declared.origin is not TypeOrigin.UNKNOWN or "." in declared.name
    is_same_file = member.owner.file is body.resolver.outline
    if body.resolver.resolve_type(name, body.site) == declared and (is_qualified or is_same_file):
        return name + suffix
    return declared.name + suffix if is_qualified else ""
