"""Words a test of a private field by the methods that change it, as in "before `start()`"."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from glossator.analysis.call_contracts import ForeignField
from glossator.analysis.events import FieldWrite, Origin
from glossator.analysis.file_index import ClassScope, Field, Method, get_index
from glossator.analysis.flow import analyze_member
from glossator.analysis.type_resolver import TypeResolver
from glossator.analysis.types import BOOLEAN
from glossator.analysis.values import NULL, TRUE, Comparison, iterate_comparisons
from glossator.rules.body import Body, format_list
from glossator.rules.class_members import get_class_members
from glossator.rules.links import format_link

_MAX_NAME_COUNT, _MAX_WRITE_COUNT = 2, 16
_UNSET_LITERALS = ("false", "null")


class RequiredState(NamedTuple):
    """When a call finds the field in the tested state."""

    #: The words after "called".
    text: str
    #: Whether the field has that state at other times too.
    is_partial: bool = False


class _Lifecycle(NamedTuple):
    """The methods that change a field. It is set if it is true, or not null."""

    resolver: TypeResolver
    field: Field
    #: None if a constructor can leave the field in either state.
    is_initially_set: bool | None
    #: The methods that are not private, by the state that they can give the field.
    writers: dict[bool, list[Method]]


def describe_required_state(body: Body, comparison: Comparison) -> RequiredState | None:
    """Describes `flag`, `!flag`, `field == null` or `field != null` on entry to `body`."""
    field = comparison.left.field
    if not field or comparison.right not in (TRUE, NULL) or "private" not in field.modifiers:
        return None
    if field.modifiers & {"static", "final"} or (comparison.right == TRUE) != (
        field.type == BOOLEAN
    ):
        return None
    if not (lifecycle := _find_lifecycle(body, field)):
        return None
    is_set = (comparison.operator == "==") == (comparison.right == TRUE)
    entering, leaving = lifecycle.writers[is_set], lifecycle.writers[not is_set]
    certain = [method for method in entering if _always_writes(lifecycle, method, is_set)]
    start, end = (_format_methods(body, lifecycle, methods) for methods in (certain, leaving))
    is_partial = len(certain) < len(entering)
    if lifecycle.is_initially_set is is_set:
        if not end or body.method in leaving:
            return None
        if start and body.method not in certain:
            return RequiredState(f"before {end} or after {start}", is_partial)
        return RequiredState(f"before {end}", bool(entering))
    is_partial |= lifecycle.is_initially_set is None and is_set
    if not start or (leaving and not end) or body.method in leaving:
        return None
    if certain == [body.method]:
        return RequiredState(f"again before {end}" if end else "more than once", is_partial)
    return RequiredState(f"between {start} and {end}" if end else f"after {start}", is_partial)


def _find_lifecycle(body: Body, field: Field) -> _Lifecycle | None:
    if not isinstance(field, ForeignField):
        return _build_lifecycle(body.resolver, field)
    if not (declaration := body.resolver.find_declaration(field.outline)):
        return None
    site, resolver = declaration
    declared = get_index(site.file).get_scope(site.member).fields.get(field.name)
    return _build_lifecycle(resolver, declared) if declared else None


@lru_cache(maxsize=8)
def _build_lifecycle(resolver: TypeResolver, field: Field) -> _Lifecycle | None:
    index = get_index(resolver.file)
    scope, assignments = (
        index.get_scope(field.declaration),
        resolver.effects.find_assignments(field),
    )
    # A framework or a processor can write an annotated field.
    is_annotated = not field.modifiers.isdisjoint({"annotation", "marker_annotation"})
    if is_annotated or resolver.outline.is_partial or len(assignments) > _MAX_WRITE_COUNT:
        return None
    initial_value = index.file.get_text(field.initializer) if field.initializer else "null"
    initial_states = _list_states(field, initial_value)
    writers: dict[bool, list[Method]] = {False: [], True: []}
    for _, receiver, value in assignments:
        if value is None or receiver not in ("", "this"):
            return None
        writer = index.get_method(resolver.locate_node(value)[1])
        callers = _find_entry_methods(resolver, scope, writer) if writer.scope is scope else None
        if callers is None:
            return None
        for state in _list_states(field, index.file.get_text(value)):
            if any(caller.is_constructor for caller in callers):
                initial_states.add(state)
            writers[state] += (
                x for x in callers if not x.is_constructor and x not in writers[state]
            )
    is_initially_set = initial_states.pop() if len(initial_states) == 1 else None
    return _Lifecycle(resolver, field, is_initially_set, writers)


def _list_states(field: Field, value: str) -> set[bool]:
    """Returns the states that the expression `value` can give `field`."""
    if value in _UNSET_LITERALS:
        return {False}
    return {False, True} if field.type == BOOLEAN and value != "true" else {True}


def _find_entry_methods(
    resolver: TypeResolver, scope: ClassScope, writer: Method
) -> list[Method] | None:
    """Finds the constructors and non-private methods that reach `writer`; None if unknown."""
    reached = [writer]
    for method in reached:
        if len(reached) > _MAX_WRITE_COUNT:
            return None
        if method.is_constructor:
            continue
        callers = [
            caller
            for caller in get_class_members(scope).methods
            if any(
                call.name == method.name for call in resolver.effects.scan_node(caller.node).calls
            )
        ]
        if "private" not in method.modifiers:
            callers = [caller for caller in callers if caller.is_constructor]
        elif not callers or len(callers) < resolver.effects.call_counts[method.name]:
            return None
        reached += (caller for caller in callers if caller not in reached)
    return [item for item in reached if item.is_constructor or "private" not in item.modifiers]


def _always_writes(lifecycle: _Lifecycle, method: Method, is_set: bool) -> bool:
    """Whether the field has the state `is_set` whenever `method` has returned."""
    field, flow = lifecycle.field, analyze_member(lifecycle.resolver.file, method.node)
    writes = [write for write in flow.select_events(FieldWrite) if write.field is field]
    if not (writes and flow.is_complete) or method in lifecycle.writers[not is_set]:
        return False
    write = writes[-1]
    tests = iterate_comparisons(*(condition.formula for condition in write.path))
    return (
        write.origin is not Origin.DEFERRED
        and (not is_set or write.value.is_never_null)
        and all(test.left.field is field for test in tests)
    )


def _format_methods(body: Body, lifecycle: _Lifecycle, methods: Iterable[Method]) -> str | None:
    """Returns a link for each name among `methods`; None if there is none, or one is hidden."""
    signatures = lifecycle.resolver.outline.executables
    by_name = {method.name: signatures.get(method.node.start_byte) for method in methods}
    links = [format_link(body, member) for member in by_name.values()]
    is_short = 0 < len(links) <= _MAX_NAME_COUNT and all(links)
    return format_list(list(map(str, links)), "or") if is_short else None
