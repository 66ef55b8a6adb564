"""Repairs the broken references that can mean only one member."""

import re
from collections.abc import Sequence

from glossator.analysis.type_names import TypeOrigin
from glossator.analysis.type_outlines import MemberKind, MemberOutline, TypeOutline
from glossator.check.doclint.comment_rules import BrokenReference, find_broken_references
from glossator.check.findings import Repair, Rule
from glossator.check.staleness.spelling import Vocabulary
from glossator.check.violations import CheckContext, Violation
from glossator.edit.insertions import Replacement
from glossator.java.sites import Site

_MEMBER = re.compile(rb"#(?P<name>\w++)(?:\((?P<parameters>[^()]*+)\))?\Z")


def add_link_repairs(context: CheckContext, violations: Sequence[Violation]) -> list[Violation]:
    """Returns `violations`, with a repair on each broken reference that has a certain one."""
    sites = {item.site for item in violations if item.rule is Rule.BROKEN_REFERENCE and item.site}
    repairs = {
        tuple(reference.span): _find_repair(context, site, reference)
        for site in sites
        for reference in find_broken_references(site, context.resolver)
    }
    return [
        violation._replace(repair=repairs.get(violation.span or ()))
        if violation.rule is Rule.BROKEN_REFERENCE and not violation.repair
        else violation
        for violation in violations
    ]


def _find_repair(context: CheckContext, site: Site, reference: BrokenReference) -> Repair | None:
    """Corrects a misspelled member, or the parameters of a method that has no overloads."""
    match = _MEMBER.search(context.file.data, *reference.span)
    if not (match and reference.owner):
        return None
    name = match["name"].decode()
    members = _list_members(context, reference.owner)
    if overloads := [member for member in members if member.name == name]:
        is_unique = len(overloads) == 1 and match["parameters"] is not None
        text = _format_parameters(context, site, overloads[0]) if is_unique else None
        group, title = "parameters", f"Refer to {name}({text})"
    else:
        text = Vocabulary({member.name for member in members}).find_correct_spelling(name)
        group, title = "name", f"Replace {name} with {text}"
    if text is None or text.encode() == match[group]:
        return None
    return Repair(title, (Replacement(match.start(group), text.encode(), match.end(group)),))


def _list_members(context: CheckContext, owner: TypeOutline) -> list[MemberOutline]:
    """Lists the members of `owner`, but those that could be overloads of a JDK method."""
    types = context.resolver.types
    jdk_types = types.get_hierarchy(owner).jdk_types
    return [
        member
        for member in types.list_members(owner)
        if not any(member.name in jdk_type.methods for jdk_type in jdk_types)
    ]


def _format_parameters(context: CheckContext, site: Site, method: MemberOutline) -> str | None:
    """Spells the parameter types of `method` so that they resolve at `site`, if that is certain."""
    resolver, texts = context.resolver, []
    resolved_types = resolver.types.resolve_parameter_types(method)
    for reference, resolved in zip(method.parameter_types, resolved_types, strict=True):
        name = reference.name
        if resolved.origin in (TypeOrigin.PROJECT, TypeOrigin.JDK):
            is_in_scope = resolver.resolve_type(name, site).name == resolved.name
            name = name if is_in_scope else resolved.name
        elif resolved.origin is TypeOrigin.TYPE_VARIABLE or (
            resolved.origin is not TypeOrigin.PRIMITIVE
            and method.owner.file is not resolver.outline
        ):
            return None
        texts.append(name + "[]" * reference.dimension_count)
    return ", ".join(texts) if method.kind is MemberKind.METHOD else None
