"""The proven properties of a method's result."""

import re
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from glossator.analysis.effects import get_effects, strip_parentheses
from glossator.analysis.events import Origin, Return, Throw
from glossator.analysis.file_index import Field, FileIndex, get_arguments
from glossator.analysis.values import NULL, THIS, Value, ValueKind, iterate_comparisons
from glossator.java.parsing import get_code_children
from glossator.rules.allocations import describe_allocation
from glossator.rules.body import Body, format_literal, is_as_written, is_within
from glossator.rules.class_members import get_class_members
from glossator.rules.field_values import describe_field_source
from glossator.rules.library_calls import is_untested
from glossator.rules.nullness import is_nullable
from glossator.rules.outcomes import THROWING_NAME
from glossator.rules.parameter_uses import count_occurrences
from glossator.rules.phrases import Phraser, format_empty_value
from glossator.rules.properties import find_returned_field
from glossator.rules.templates import Template

_UNMODIFIABLE = re.compile(r"Collections\.unmodifiable\w+|(?:Immutable)?(?:List|Set|Map)\.copyOf")
_MAP_FACTORY = re.compile(r"Maps\.new\w*Map|(?:Immutable)?Map\.(?:of|copyOf)|Collections\.emptyMap")
_MAP_WRAPPER = re.compile(r"Collections\.(?:synchronized|unmodifiable)\w*Map")
_QUERY_NAME = re.compile(r"(?:get|as|to|find|build|clone|copy|resolve|unwrap)(?![a-z])")

_VIEW_FACTORY = re.compile(r"Collections\.unmodifiable\w+")
_READ_ONLY = re.compile(r"Collections\.(?:unmodifiable|empty|singleton)\w*|\w+\.(?:of|copyOf)")
_VIEWS = ("keySet", "values", "entrySet")


def describe_returned_this(body: Body) -> str | None:
    """The text of `@return`, where every result is `this`."""
    if not (_returns_reference(body) and body.can_return_known_value()):
        return None
    if not body.returns or any(returned.value != THIS for returned in body.returns):
        return None
    has_effect = any(returned.history.effect_count for returned in body.returns)
    variables = body.scan.variables
    is_command = has_effect or any(
        parameter.name in variables for parameter in body.method.parameters
    )
    # `iterator()` returns `this` in another role, and not for a further call of the same class.
    is_query = _QUERY_NAME.match(body.site.name) or (
        body.site.name.lower() == body.return_type.name.lower()
    )
    return (Template.CHAINED_THIS if is_command and not is_query else Template.THIS).form


def describe_trivial_body(body: Body) -> str | None:
    """Describes a method that is empty, or only returns a literal."""
    if not body.statements:
        return Template.EMPTY_BODY.form
    if len(body.statements) == 1 and body.first_return == body.statements[0]:
        for node in get_code_children(body.first_return):
            if empty := format_empty_value(body, node):
                noun = "an empty result" if empty == "empty" else empty
                return Template.CONSTANT_RESULT.format(value=noun)
    is_candidate = len(body.statements) == 1 and not body.scan.calls
    literal = format_literal(body.sole_result) if is_candidate else None
    if not literal or len(body.flow.events) != 1:
        return None
    return Template.CONSTANT_RESULT.format(value=literal)


def describe_result_sharing(body: Body) -> str | None:
    """Whether a method that only returns a collection or a copy shares it with its caller."""
    result = body.sole_result if _returns_reference(body) else None
    if not (result and result.node):
        return None
    if _UNMODIFIABLE.fullmatch(_get_callee_name(body.index, result.node)):
        return Template.UNMODIFIABLE_RESULT.form
    if result.kind is not ValueKind.COPY:
        return None
    # A collection's one argument could also be a comparator; a getter's own field is not.
    source = result.operands[0]
    if source.kind is ValueKind.UNKNOWN:
        is_container = body.site.name.lower() == f"get{source.name.lower()}" and bool(source.name)
    else:
        is_container = source.field is not None and source.type.is_container
    if result.type.is_set and not source.type.is_set:
        return None  # It drops duplicates.
    is_clone = result.name == "clone" and source.kind is not ValueKind.CALL
    return Template.COPIED_RESULT.form if is_container or is_clone else None


def describe_result(body: Body) -> Iterator[str | None]:
    """Yields the texts of `@return` and the notes after it, best first."""
    if field := find_returned_field(body):
        yield from _describe_returned_field(body, field)
    elif _returns_reference(body) and body.returns:
        if len(body.returns) == 1 and (value := body.returns[0].value):
            yield _describe_map_access(body, value)
            yield _describe_view(body, value)
        yield None if describe_result_sharing(body) else describe_allocation(body)
        yield _describe_nullness(body)


def _describe_returned_field(body: Body, field: Field) -> Iterator[str | None]:
    if is_nullable(body.index, field.declaration):
        yield Template.NULLABLE_RESULT.form
    is_wrapped = field.initializer and _is_read_only(body.index, field.initializer)
    if field.type.is_container and not is_wrapped:
        yield Template.SHARED_RESULT.form
    elif field.modifiers >= {"static", "final"} and not field.type.is_immutable:
        yield Template.SINGLE_INSTANCE.form
    yield from describe_field_source(body, field)
    if field.is_final and field.type.is_immutable:
        yield Template.FIXED_RESULT.form


def _is_read_only(index: FileIndex, node: Node) -> bool:
    return _READ_ONLY.fullmatch(_get_callee_name(index, node)) is not None


def _describe_view(body: Body, call: Value) -> str | None:
    """Describes `Collections.unmodifiableList(field)`, if only the contents of `field` change."""
    if not (call.node and _VIEW_FACTORY.fullmatch(_get_callee_name(body.index, call.node))):
        return None
    source = call.operands[-1]
    if source.kind is ValueKind.CALL and source.name in _VIEWS:
        source = source.operands[0]
    field = source.field
    is_live = field and field.is_final and get_class_members(body.scope).is_mutated(field)
    return Template.UNMODIFIABLE_VIEW.form if is_live else None


def _describe_nullness(body: Body) -> str | None:
    if body.forbids_null(body.site.member):
        return None
    results = _list_explicit_results(body)
    if NULL in results and any(value != NULL for value in results):
        # After a call that always throws, javac still requires a `return`.
        is_doubtful = body.has_call_named(THROWING_NAME) or _can_preempt_null(body)
        return None if is_doubtful else Template.NULLABLE_RESULT.form
    values = [event.value for event in body.returns]
    is_non_null = all(value and value != THIS and value.is_never_null for value in values)
    return Template.NON_NULL_RESULT.form if is_non_null and is_as_written(body.site) else None


def _list_explicit_results(body: Body) -> list[Value | None]:
    """None stands for a value that earlier tests may exclude, as `return` does not spell it."""
    return [
        value
        if is_within(value.node, event.node) or _is_untested_null(body, event, value)
        else None
        for event in body.returns
        if event.value
        for value in event.value.alternatives
    ]


def _is_untested_null(body: Body, event: Return, value: Value) -> bool:
    """Whether `value` is the initial null of a returned variable that is never read before."""
    result = get_code_children(event.node)[0]
    if value != NULL or result.type != "identifier" or not is_within(value.node, body.block):
        return False
    name = body.site.file.get_text(result)
    assignment_count = sum(item.name == name for item in body.scan.assignments)
    # Another local could record that the variable is set, and a loop could run until it is.
    is_plain = not event.path and len(body.scan.assignments) - assignment_count <= 1
    is_local = not body.scope.find_field(name) and not body.scan.has_catch
    has_throw = any(throw.origin is Origin.MEMBER for throw in body.flow.select_events(Throw))
    return (
        is_plain
        and is_local
        and not has_throw
        and count_occurrences(body, name) == assignment_count + 2
    )


def _can_preempt_null(body: Body) -> bool:
    """Whether each `return null` depends on a field that an unanalyzed callee can reject first."""
    events = body.flow.events
    throws = (
        throw for throw in body.flow.select_events(Throw, Origin.CALLEE) if not throw.is_certain
    )
    if (first := next(throws, None)) is None:
        return False
    preceding = events[: events.index(first)]
    return all(
        event not in preceding
        and (
            event.value != NULL
            or any(
                comparison.left.field
                for comparison in iterate_comparisons(*(x.formula for x in event.path))
            )
        )
        for event in body.returns
        if event.value and NULL in event.value.alternatives
    )


def _returns_reference(body: Body) -> bool:
    return (
        body.scan.return_count > 0
        and not body.return_type.is_primitive
        and body.return_type.name != "void"
    )


def _describe_map_access(body: Body, call: Value) -> str | None:
    field = call.operands[0].field if call.kind is ValueKind.CALL else None
    if not (field and field.type.is_map and _holds_standard_map(body.index, field)):
        return None
    if call.name in _VIEWS:
        return Template.VIEW.form
    phraser, arguments = Phraser(body), call.operands[1:]
    if (
        call.name == "getOrDefault"
        and arguments
        and (default := phraser.format_value(arguments[-1]))
    ):
        return Template.ABSENT_RESULT.format(value=default)
    if call.name == "put" and arguments and (key := phraser.format_value(arguments[0])):
        return Template.PREVIOUS_VALUE.format(key=key)
    is_lookup = call.name in ("get", "remove") and len(arguments) == 1
    # An earlier test or a `put` can ensure that there is an entry.
    is_plain = (
        not body.forbids_null(body.site.member)
        and not any(
            other.receiver == call.operands[0] and other.node != call.node for other in body.calls
        )
        and (
            body.sole_result
            or (
                all(map(is_untested, body.flow.events))
                and not any(other.is_statement for other in body.calls)
            )
        )
    )
    return Template.ABSENT_RESULT.format(value="null") if is_lookup and is_plain else None


@lru_cache(maxsize=256)
def _holds_standard_map(index: FileIndex, field: Field) -> bool:
    """Whether the file gives `field` no map that could override the JDK's methods."""
    sources = [assignment.value for assignment in get_effects(index).find_assignments(field)]
    return all(
        _is_standard_map(index, source) for source in (field.initializer, *sources) if source
    )


def _is_standard_map(index: FileIndex, expression: Node) -> bool:
    node = strip_parentheses(expression)
    while _MAP_WRAPPER.fullmatch(_get_callee_name(index, node)) and get_arguments(node):
        node = get_arguments(node)[0]
    if node.type == "object_creation_expression":
        return index.parse_type(node).is_map and not _overrides_access(index, node.children[-1])
    if node.type == "method_invocation":
        return _MAP_FACTORY.fullmatch(_get_callee_name(index, node)) is not None
    # A map that a caller passes is assumed to keep the contract of `Map`.
    has_custom_map = get_effects(index).declares_map_class
    return node.type == "null_literal" or (node.type == "identifier" and not has_custom_map)


def _overrides_access(index: FileIndex, class_body: Node) -> bool:
    return any(
        index.get_text(child, "name") in ("get", *_VIEWS) for child in get_code_children(class_body)
    )


def _get_callee_name(index: FileIndex, call: Node) -> str:
    """Such as `List.copyOf`; empty if `call` is not a call on a simple name."""
    is_simple = call.type == "method_invocation" and call.children[0].type == "identifier"
    return f"{index.get_text(call, 'object')}.{index.get_text(call, 'name')}" if is_simple else ""
