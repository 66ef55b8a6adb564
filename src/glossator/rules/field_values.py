"""Where the value of a getter comes from: its default, a constructor or another method."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from glossator.analysis.events import FieldWrite, Flow, Origin
from glossator.analysis.file_index import Field, Method
from glossator.analysis.flow import analyze_member, evaluate_initializer, get_argument_value
from glossator.analysis.types import BOOLEAN
from glossator.analysis.values import Value, ValueKind, create_value
from glossator.java.declarations import get_modifier_nodes
from glossator.java.parsing import get_code_children
from glossator.rules.body import Body, format_constant, format_list, format_literal, is_as_written
from glossator.rules.class_members import get_class_members
from glossator.rules.links import format_method_link
from glossator.rules.member_names import can_name_field
from glossator.rules.phrases import format_decimal, format_empty_value
from glossator.rules.properties import find_returned_field, starts_as_null
from glossator.rules.templates import Template

#: Lombok generates a constructor or a setter that assigns every field.
_GENERATED_WRITER = re.compile(r"(?:lombok\.)?(?:AllArgsConstructor|(?:Super)?Builder|Data|Setter)")
_MAX_WRITER_COUNT, _MAX_LINK_COUNT = 8, 2


def describe_default(body: Body) -> str | None:
    """The initial value of a field that has a setter."""
    field = find_returned_field(body) or _find_set_field(body)
    if not (field and (setter := _find_setter(body, field))):
        return None
    initializer = _find_initializer(body, field)
    if not _has_fixed_default(body, field, is_constructed=initializer != field.initializer):
        return None
    text = _format_initial_value(body, replace(field, initializer=initializer))
    # A value that the setter can reject only marks the field as unset.
    if text == "-1" and body.effects.summarize_method(setter).exceptions:
        return None
    return text and Template.DEFAULT.format(value=text)


def describe_field_source(body: Body, field: Field) -> Iterator[str | None]:
    """Yields notes on what assigns the `field` that `body` returns, and whether it can be null."""
    writers = _list_writers(body, field)
    constructors = [method for method in writers if method.is_constructor]
    values = [value for method in constructors for value in _list_values(body, method, field)]
    if field.is_final and not field.type.is_primitive:
        initial = [evaluate_initializer(body.site.file, field)] if field.initializer else values
        if initial and all(value.is_never_null for value in initial):
            yield Template.NON_NULL_RESULT.form
    if not (field.is_final or ("private" in field.modifiers and _has_known_writers(body, field))):
        return
    is_passed = all(value.kind is ValueKind.PARAMETER for value in values) and all(
        format_method_link(body, method) for method in constructors
    )
    methods = [method for method in writers if not method.is_constructor]
    if field.is_final or not methods:
        yield Template.CONSTRUCTOR_RESULT.form if values and is_passed else None
    elif methods == [_find_setter(body, field)] or (
        len(methods) == 1 and methods[0].name.startswith("set")
    ):
        yield _describe_setter(body, field, methods[0], bool(values)) if is_passed else None
    else:
        yield _describe_writers(body, field, methods)


def _describe_setter(body: Body, field: Field, setter: Method, is_passed: bool) -> str | None:
    if not (link := format_method_link(body, setter)):
        return None
    if body.effects.call_counts[setter.name] or not _list_values(body, setter, field):
        return None
    if _is_null_before(body, field, setter):
        return Template.UNSET_RESULT.format(setter=link)
    return Template.SETTER_RESULT.format(setters="the constructor or " * is_passed + link)


def _describe_writers(body: Body, field: Field, methods: list[Method]) -> str | None:
    """Names the few methods that change a field which is more than a property."""
    links = [format_method_link(body, method) for method in methods[: _MAX_LINK_COUNT + 1]]
    # A protected method is a hook for subclasses, and not a way to change the value.
    if (
        len(links) > _MAX_LINK_COUNT
        or not all(links)
        or any("protected" in x.modifiers for x in methods)
    ):
        return None
    if not all(_list_values(body, method, field) for method in methods):
        return None
    names = format_list(list(map(str, links)), "and")
    if len(links) == 1 and _is_null_before(body, field, methods[0]):
        return Template.UNSET_RESULT.format(setter=names)
    return Template.CHANGED_RESULT.format(writers=names)


def _is_null_before(body: Body, field: Field, writer: Method) -> bool:
    """Whether `field` stays null until a caller itself calls its only `writer`."""
    is_unset = not field.type.is_primitive and starts_as_null(field)
    return (
        is_unset and not body.effects.call_counts[writer.name] and _has_fixed_default(body, field)
    )


def _find_set_field(body: Body) -> Field | None:
    """The one field in which a method with one parameter stores that."""
    if len(body.method.parameters) != 1 or not body.scan.assignments or body.method.is_constructor:
        return None
    return _find_stored_field(body.flow)


def _find_stored_field(flow: Flow) -> Field | None:
    argument = get_argument_value(flow.parameters[0])
    writes = flow.select_events(FieldWrite, Origin.MEMBER)
    fields = {write.field for write in writes if write.value == argument}
    return fields.pop() if len(fields) == 1 else None


def _find_setter(body: Body, field: Field) -> Method | None:
    """The first method of the class that stores its only argument in `field`."""
    setters = (
        method
        for method in _list_writers(body, field)
        if len(method.parameters) == 1 and not method.is_constructor
        if _find_stored_field(analyze_member(body.site.file, method.node)) is field
    )
    return next(setters, None)


def _list_writers(body: Body, field: Field) -> list[Method]:
    """The members that assign a variable named like `field`; none if there are many."""
    writers = get_class_members(body.scope).find_writers(field)
    return writers if len(writers) <= _MAX_WRITER_COUNT else []


def _list_values(body: Body, method: Method, field: Field) -> list[Value]:
    """The values that `method` assigns to `field`."""
    flow = analyze_member(body.site.file, method.node)
    writes = flow.select_events(FieldWrite, Origin.MEMBER)
    values = [write.value for write in writes if write.field is field]
    return values if flow.is_complete else [create_value()]


def _find_initializer(body: Body, field: Field) -> Node | None:
    """The expression that the one constructor without `this(...)` assigns, or the initializer."""
    constructors = body.scope.methods.get(body.scope.name, [])
    writers = [method for method in _list_writers(body, field) if method.is_constructor]
    delegating = [
        method
        for method in constructors[:_MAX_WRITER_COUNT]
        for statement in get_code_children(method.node.child_by_field_name("body"))[:1]
        if body.index.get_text(statement, "constructor") == "this"
    ]
    if len(writers) != 1 or writers[0] in delegating or len(constructors) != len(delegating) + 1:
        return field.initializer
    flow = analyze_member(body.site.file, writers[0].node)
    match [write for write in flow.select_events(FieldWrite) if write.field is field]:
        case [write] if flow.is_complete and not write.path and format_constant(write.value):
            return write.value.node if "static" not in field.modifiers else field.initializer
    return field.initializer


def _has_known_writers(body: Body, field: Field) -> bool:
    """Whether the file assigns `field` only in the members of its class, as no subclass can."""
    # An annotation could have a framework set the field.
    if field.modifiers & {"annotation", "marker_annotation", "final"}:
        return False
    if "private" not in field.modifiers:
        scan = body.resolver.project_scan
        if not scan or "static" in field.modifiers or scan.list_subtype_files(body.scope.name):
            return False
    scans = (body.effects.scan_node(method.node) for method in _list_writers(body, field))
    count = sum(
        item.name == field.name and item.receiver in ("", "this")
        for scan in scans
        for item in scan.assignments
    )
    names = (body.index.get_text(item, "name") for item in get_modifier_nodes(body.scope.node))
    is_generated = any(map(_GENERATED_WRITER.fullmatch, names))
    return count == len(body.effects.find_assignments(field)) and not is_generated


def _has_fixed_default(body: Body, field: Field, is_constructed: bool = False) -> bool:
    """Whether `field` still has its initial value when a caller gets hold of the object.

    With `is_constructed`, that is the value which a constructor assigns.
    """
    if not _has_known_writers(body, field):
        return False
    members, is_static = get_class_members(body.scope), "static" in field.modifiers
    return all(
        not method.is_constructor
        and ("static" in method.modifiers) == is_static
        and is_as_written(replace(body.site, member=method.node))
        and not members.can_run_at_creation(method)
        for method in _list_writers(body, field)
        if not (is_constructed and method.is_constructor)
    )


def _format_initial_value(body: Body, field: Field) -> str | None:
    """Of the implicit values, only false is a choice that readers look for."""
    if field.initializer is None or starts_as_null(field):
        return "false" if field.type == BOOLEAN else None
    if decimal := format_decimal(body, field.initializer):
        return decimal
    value = evaluate_initializer(body.site.file, field)
    constant = value.field
    if constant and ("private" in constant.modifiers or not can_name_field(body, constant)):
        initial = evaluate_initializer(body.site.file, constant) if constant.is_final else None
        return format_literal(initial)
    return format_constant(value) or format_empty_value(body, field.initializer)
