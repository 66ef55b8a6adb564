"""Collects the notes on each parameter, and describes what a body does to its arguments."""

import re
from collections.abc import Iterator

from glossator.analysis.events import Call, FieldWrite, Mutation, Origin, Use, UseKind
from glossator.analysis.file_index import Parameter
from glossator.analysis.flow import MAX_PARAMETERS, get_argument_value
from glossator.analysis.values import Value, ValueKind
from glossator.java.parsing import get_code_children
from glossator.rules import parameter_ranges, parameter_uses
from glossator.rules.body import PLAIN_NAME, Body, format_list, is_as_written
from glossator.rules.library_calls import (
    is_jdk_class,
    is_null_guarded,
    is_untested,
    iterate_immediate_calls,
    list_jdk_calls,
)
from glossator.rules.nullness import accepts_null, requires_non_null
from glossator.rules.templates import Template
from glossator.rules.units import describe_parameter_unit

#: The index of the argument that a method of the JDK changes.
_MUTATED_POSITIONS = {
    **{
        f"Collections.{name}": 0
        for name in ("addAll", "fill", "reverse", "shuffle", "sort", "swap")
    },
    **{"Arrays.fill": 0, "Arrays.sort": 0, "System.arraycopy": 2},
}
_MODIFYING_NAME = re.compile(r"(?:set|add|put|remove|clear)(?:[A-Z]\w*)?", re.ASCII)
_STREAM_CLASS = re.compile(r"\w*(?:(?:In|Out)putStream|Reader|Writer)|PrintStream")
#: Without further arguments, each of these truncates the file.
_FILE_OPENER = re.compile(
    r"(?:FileOutputStream|FileWriter)\.new|Files\.new(?:OutputStream|BufferedWriter)"
)
_EXISTENCE_TEST = re.compile("[eE]xists|isFile|createNewFile")
_MAX_CALL_COUNT = 2


def find_parameter_notes(body: Body) -> Iterator[tuple[str, str]]:
    """Yields the name of a parameter with each of its notes, best first."""
    # A compact constructor stores its parameters implicitly.
    parameters = body.method.parameters
    is_compact = body.site.member.type == "compact_constructor_declaration"
    if is_compact or not 0 < len(parameters) <= MAX_PARAMETERS or not body.flow.is_complete:
        return
    ranges = parameter_ranges.describe_ranges(body)
    for parameter in parameters:
        if PLAIN_NAME.fullmatch(parameter.name):
            notes = _iterate_notes(body, parameter, ranges.get(parameter.name))
            yield from ((parameter.name, note) for note in notes if note)


def _iterate_notes(body: Body, parameter: Parameter, bounds: str | None) -> Iterator[str | None]:
    if body.site.name == "main":
        return
    if parameter.name not in body.scan.variables:
        yield Template.IGNORED.form if is_as_written(body.site) else None
        return
    argument = get_argument_value(parameter)
    yield describe_parameter_unit(body, parameter)
    yield parameter_ranges.describe_replacement(body, parameter)
    yield bounds
    if not parameter.type.is_primitive:
        yield Template.NULLABLE_ARGUMENT.form if accepts_null(body, parameter) else None
        yield _describe_closing(body, argument)
        yield _describe_overwriting(body, argument)
        yield _describe_mutation(body, argument)
    if parameter.type.is_container:
        yield _describe_storage(body, argument)
    yield from parameter_uses.describe_uses(body, parameter)
    yield Template.NON_NULL_ARGUMENT.form if requires_non_null(body, parameter) else None


def _describe_mutation(body: Body, argument: Value) -> str | None:
    mutated = [event.container for event in body.flow.select_events(Mutation)]
    for name, call in list_jdk_calls(body):
        position = _MUTATED_POSITIONS.get(name, len(call.arguments))
        mutated += call.arguments[position : position + 1]
        if call.receiver == argument and call.name == "append":
            return Template.APPENDED_ARGUMENT.form
    if argument in mutated:
        return Template.MUTATED_ARGUMENT.form
    calls = [
        call
        for call in iterate_immediate_calls(body)
        if call.receiver == argument and call.is_statement and _MODIFYING_NAME.fullmatch(call.name)
    ]
    # To change a graphics context is the way to draw with it.
    if argument.type.name.startswith("Graphics"):
        return None
    names = list(dict.fromkeys(f"`{call.name}`" for call in calls))
    if 0 < len(names) <= _MAX_CALL_COUNT and all(map(is_untested, calls)):
        return Template.MODIFIED_ARGUMENT.format(calls=format_list(names, "and"))
    return Template.MUTATED_ARGUMENT.form if calls else None


def _describe_closing(body: Body, argument: Value) -> str | None:
    """Whether every call closes `argument`, or none can close the stream `argument`."""
    closed = [
        call.receiver
        for call in iterate_immediate_calls(body)
        if call.name == "close" and call.receiver and is_null_guarded(call, call.receiver)
    ]
    for statement in body.statements:
        if body.first_return and body.first_return.start_byte < statement.start_byte:
            break
        for resource in get_code_children(statement.child_by_field_name("resources")):
            closed.append(body.flow.get_evaluation(get_code_children(resource)[-1]).value)
    is_stream = _STREAM_CLASS.fullmatch(argument.type.name) and is_jdk_class(
        body, argument.type.name
    )
    if argument in closed or (is_stream and any(_wraps(body, value, argument) for value in closed)):
        return Template.CLOSED_ARGUMENT.form
    if not is_stream:
        return None
    is_used = any(call.receiver == argument for call in body.calls)
    is_open = (
        is_used
        and not _is_shared(body, argument)
        and not any(call.name == "close" for call in body.flow.select_events(Call))
    )
    return Template.OPEN_ARGUMENT.form if is_open else None


def _wraps(body: Body, value: Value, stream: Value) -> bool:
    """Whether `value` is a chain of the JDK's streams around `stream`."""
    while value.kind is ValueKind.NEW and value.operands and _STREAM_CLASS.fullmatch(value.name):
        if not is_jdk_class(body, value.name):
            return False
        value = value.operands[0]
    return value == stream


def _describe_overwriting(body: Body, argument: Value) -> str | None:
    if body.has_call_named(_EXISTENCE_TEST):
        return None
    is_opened = any(
        _FILE_OPENER.fullmatch(name) and call.arguments == (argument,) and is_untested(call)
        for name, call in list_jdk_calls(body)
    )
    is_file = argument.type.name in ("String", "File", "Path")
    return Template.OVERWRITTEN_FILE.form if is_opened and is_file else None


def _describe_storage(body: Body, argument: Value) -> str | None:
    """Whether every call that returns leaves `argument` itself, or only a copy, in a field."""
    stored = [write.value for write in find_final_writes(body)]
    if argument in stored:
        return Template.SHARED_ARGUMENT.form
    if not any(value.kind is ValueKind.COPY and value.operands[0] == argument for value in stored):
        return None
    return None if _is_shared(body, argument) else Template.COPIED_ARGUMENT.form


def _is_shared(body: Body, argument: Value) -> bool:
    """Whether other code can get a reference to `argument`."""
    shared = [
        *(use.value for use in body.flow.select_events(Use) if use.kind is UseKind.ESCAPE),
        *(use.value for use in body.flow.select_events(Use, Origin.DEFERRED)),
        *(write.value for write in body.flow.select_events(FieldWrite)),
        *(returned.value for returned in body.returns if returned.value),
    ]
    return any(argument in value.alternatives for value in shared)


def find_final_writes(body: Body) -> Iterator[FieldWrite]:
    """The assignments whose value the field holds whenever the body returns."""
    overwritten = {
        write.field.name for write in body.flow.select_events(FieldWrite, Origin.DEFERRED)
    }
    for event in reversed(body.flow.events if body.returns else ()):
        if isinstance(event, Call):
            if event.assigned_fields is None:
                return
            overwritten |= event.assigned_fields
        elif isinstance(event, FieldWrite):
            if not event.path and event.field.name not in overwritten:
                yield event
            overwritten.add(event.field.name)
