"""Decides whether a method overrides one that its class inherits from the JDK."""

from glossator.analysis.type_names import ResolvedType, TypeOrigin, TypeSystem
from glossator.analysis.type_outlines import MemberOutline
from glossator.java.jdk_api import TYPE_VARIABLE_PREFIX
from glossator.java.sites import Visibility


def overrides_jdk_method(method: MemberOutline, types: TypeSystem) -> bool:
    """Returns whether `method` overrides a method of a JDK type other than `Object`."""
    if method.is_static or method.visibility.rank > Visibility.PROTECTED.rank:
        return False
    signatures = [
        inherited.parameter_types
        for jdk_type in types.get_hierarchy(method.owner).jdk_types
        if jdk_type.qualified_name != "java.lang.Object"
        for inherited in jdk_type.methods.get(method.name, ())
        if not inherited.is_static and len(inherited.parameter_types) == len(method.parameter_types)
    ]
    own_types = types.resolve_parameter_types(method) if signatures else []
    if any(all(map(_is_same_type, own_types, item, strict=True)) for item in signatures):
        return True
    # The table has no type arguments. Beside another overload, the match could be the wrong one.
    candidates = [
        overload
        for overload in (method.owner.methods[method.name] if signatures else ())
        if overload is method or "Override" in overload.annotations
        if any(_may_instantiate(types.resolve_parameter_types(overload), x) for x in signatures)
    ]
    return candidates == [method]


def _is_same_type(own_type: ResolvedType, inherited_type: str) -> bool:
    own_name = own_type.name + "[]" * own_type.dimension_count
    return own_name == inherited_type.removeprefix(TYPE_VARIABLE_PREFIX)


def _may_instantiate(own_types: list[ResolvedType], signature: tuple[str, ...]) -> bool:
    """Whether `signature` equals `own_types` for some arguments of its type variables."""
    return len(own_types) == len(signature) and all(
        _is_same_type(own_type, inherited_type)
        or (
            inherited_type.startswith(TYPE_VARIABLE_PREFIX)
            and own_type.dimension_count >= inherited_type.count("[")
            and (
                own_type.origin is not TypeOrigin.PRIMITIVE
                or own_type.dimension_count > inherited_type.count("[")
            )
        )
        for own_type, inherited_type in zip(own_types, signature, strict=True)
    )
