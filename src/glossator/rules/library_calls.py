"""Identifies the calls of a body that go to the JDK, and when they run."""

from collections.abc import Iterator
from functools import lru_cache

from glossator.analysis.effects import parse_call_site
from glossator.analysis.events import Call, Event, Origin
from glossator.analysis.type_names import TypeOrigin
from glossator.analysis.values import NULL, Comparison, Value, ValueKind, iterate_comparisons
from glossator.rules.body import Body


def is_jdk_class(body: Body, name: str) -> bool:
    """Whether `name` denotes a class of the JDK in `body`."""
    return (
        name[:1].isupper() and body.resolver.resolve_type(name, body.site).origin is TypeOrigin.JDK
    )


def get_jdk_name(body: Body, call: Call) -> str:
    """Returns a name such as `Thread.sleep` or `Date.new`; empty if the class is not the JDK's.

    The class is the declared type of the receiver. `TimeUnit.SECONDS` and `System.out` count as
    classes.
    """
    if call.node.type == "object_creation_expression":
        owner = body.index.parse_type(call.node).name
    elif call.node.type != "method_invocation" or call.receiver is None:
        return ""
    elif not (owner := call.receiver.type.name) and call.receiver.kind is not ValueKind.CALL:
        owner = parse_call_site(body.index, call.node).receiver
    return f"{owner}.{call.name}" if is_jdk_class(body, owner.partition(".")[0]) else ""


@lru_cache(maxsize=4)
def list_jdk_calls(body: Body) -> list[tuple[str, Call]]:
    """Returns the name and the event of each JDK call that runs before `body` returns."""
    calls = ((get_jdk_name(body, call), call) for call in iterate_immediate_calls(body))
    return [(name, call) for name, call in calls if name]


def iterate_immediate_calls(body: Body) -> Iterator[Call]:
    """Yields the calls of `body` and its inlined callees, outside lambdas and handlers."""
    for call in body.flow.select_events(Call) if body.scan.calls else ():
        if call.origin is not Origin.DEFERRED and not is_in_handler(body, call):
            yield call


def is_in_handler(body: Body, event: Event) -> bool:
    """Whether `event` is within a `catch` clause of `body`."""
    return any(event.path[: len(item.path)] == item.path for item in body.flow.handlers)


def is_untested(event: Event) -> bool:
    """Whether no test decides that `event` happens. It can be within a `try` or a for-each loop."""
    return not _list_tests(event)


def is_null_guarded(event: Event, value: Value) -> bool:
    """Whether no test other than `value != null` decides that `event` happens."""
    return all(
        (test.operator, test.right) == ("!=", NULL)
        and (test.left == value or (value.field is not None and test.left.field is value.field))
        for test in _list_tests(event)
    )


def _list_tests(event: Event) -> list[Comparison]:
    comparisons = iterate_comparisons(*(condition.formula for condition in event.path))
    return [
        item
        for item in comparisons
        if item.left.kind is not ValueKind.UNKNOWN
        or item.left.operands
        or item.left.name
        # The `catch` clauses of a callee are not recorded, so any of its branches can be one.
        or event.origin is Origin.CALLEE
    ]
