"""Selects the overload that a call invokes (JLS 15.12.2), if the known types determine it."""

from collections.abc import Sequence

from glossator.analysis.type_names import ResolvedType, TypeOrigin, TypeSystem, get_jdk_type
from glossator.analysis.type_outlines import OBJECT, MemberOutline

#: The type of the literal `null`.
NULL_TYPE = ResolvedType(TypeOrigin.UNKNOWN, "null")
#: The type of a lambda or a method reference.
FUNCTION_TYPE = ResolvedType(TypeOrigin.UNKNOWN, "->")
#: Each type widens to those after it; `char` widens as `short` does, and nothing widens to it.
NUMERIC_TYPES = ("byte", "short", "int", "long", "float", "double")
_BOXES = {name: f"java.lang.{name.title()}" for name in (*NUMERIC_TYPES, "boolean")} | {
    "int": "java.lang.Integer",
    "char": "java.lang.Character",
}
_PRIMITIVES = {box: name for name, box in _BOXES.items()}
_ARRAY_SUPERTYPES = (OBJECT.name, "java.lang.Cloneable", "java.io.Serializable")


def accepts_argument_count(member: MemberOutline, argument_count: int) -> bool:
    """Whether a call of `member` can have `argument_count` arguments."""
    parameter_count = len(member.parameter_types)
    is_variadic_call = member.is_variadic and argument_count >= parameter_count - 1
    return argument_count == parameter_count or is_variadic_call


def select_overload(
    types: TypeSystem,
    overloads: Sequence[MemberOutline],
    arguments: Sequence[ResolvedType],
    has_other_overloads: bool,
) -> MemberOutline | None:
    """Selects one of `overloads`, which all accept that number of `arguments`.

    With `has_other_overloads`, a type outside the project may declare more of them.
    """
    signatures = {member: types.resolve_parameter_types(member) for member in overloads}
    # The three phases: subtyping, then boxing, then variable arity.
    phases = [
        {
            member: _check_arguments(types, arguments, parameters, allows_boxing)
            for member, parameters in signatures.items()
            if len(parameters) == len(arguments)
        }
        for allows_boxing in (False, True)
    ]
    phases.append(
        {
            member: _check_arguments(
                types, arguments, _expand_arity(parameters, len(arguments)), True
            )
            for member, parameters in signatures.items()
            if member.is_variadic
        }
    )
    possible: dict[MemberOutline, None] = {}
    for results in phases:
        rivals = [member for member, result in results.items() if result is not False]
        applicable = [member for member in rivals if results[member]]
        for member in applicable if set(possible) <= set(applicable) else ():
            is_exact = list(arguments) == signatures[member]
            if is_exact or all(
                rival is member or _is_more_specific(types, signatures[member], signatures[rival])
                for rival in (*rivals, *possible)
            ):
                return member
        possible |= dict.fromkeys(rivals)
        if applicable:
            return None
    return next(iter(possible)) if len(possible) == 1 and not has_other_overloads else None


def unbox_type(resolved: ResolvedType) -> str:
    """Returns the name of the primitive type that `resolved` is or wraps; empty for any other."""
    if resolved.dimension_count:
        return ""
    return resolved.name if _is_primitive(resolved) else _PRIMITIVES.get(resolved.name, "")


def _expand_arity(parameters: list[ResolvedType], argument_count: int) -> list[ResolvedType]:
    *fixed, array = parameters
    element = array._replace(dimension_count=array.dimension_count - 1)
    return [*fixed, *[element] * (argument_count - len(fixed))]


def _is_more_specific(
    types: TypeSystem, parameters: list[ResolvedType], others: list[ResolvedType]
) -> bool:
    return len(parameters) == len(others) and bool(
        _check_arguments(types, parameters, others, False)
    )


def _check_arguments(
    types: TypeSystem,
    arguments: Sequence[ResolvedType],
    parameters: Sequence[ResolvedType],
    allows_boxing: bool,
) -> bool | None:
    results = {
        _is_convertible(types, argument, parameter, allows_boxing)
        for argument, parameter in zip(arguments, parameters, strict=True)
    }
    return False if False in results else None if None in results else True


def _is_primitive(resolved: ResolvedType) -> bool:
    return resolved.origin is TypeOrigin.PRIMITIVE and not resolved.dimension_count


def _is_convertible(
    types: TypeSystem, source: ResolvedType, target: ResolvedType, allows_boxing: bool
) -> bool | None:
    if source == NULL_TYPE:
        return not _is_primitive(target)
    if source == FUNCTION_TYPE:
        declaration = target.outline or target.jdk_type
        is_class = _is_primitive(target) or (declaration and not declaration.is_interface)
        return False if is_class or target.dimension_count else None
    if not source.name:
        return None
    if _is_primitive(source) != _is_primitive(target) and not allows_boxing:
        return False
    if _is_primitive(target):
        if source.origin is TypeOrigin.TYPE_VARIABLE:
            return None
        return _is_widening(unbox_type(source), target.name)
    if _is_primitive(source):
        source = get_jdk_type(_BOXES[source.name])
    return _is_reference_convertible(types, source, target)


def _is_widening(source: str, target: str) -> bool:
    narrower = "short" if source == "char" and target != "short" else source
    if narrower in NUMERIC_TYPES and target in NUMERIC_TYPES:
        return NUMERIC_TYPES.index(narrower) <= NUMERIC_TYPES.index(target)
    return source == target


def _is_reference_convertible(
    types: TypeSystem, source: ResolvedType, target: ResolvedType
) -> bool | None:
    if target.origin is TypeOrigin.TYPE_VARIABLE:
        return None
    if source.dimension_count > target.dimension_count:
        return target.name in _ARRAY_SUPERTYPES
    if source.dimension_count < target.dimension_count:
        return None if source.origin is TypeOrigin.TYPE_VARIABLE else False
    if TypeOrigin.PRIMITIVE in (source.origin, target.origin):
        return source.name == target.name
    return types.is_subtype(source, target)
