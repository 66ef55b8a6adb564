"""What a body does with the exceptions that it catches."""

import re
from collections import defaultdict
from collections.abc import Iterator

from glossator.analysis.events import Call, Exit, Handler, Origin, Return, Throw
from glossator.analysis.values import ValueKind
from glossator.rules.body import PLAIN_NAME, Body, format_list, format_literal
from glossator.rules.conditions import PARTIAL_SUFFIX
from glossator.rules.guards import has_other_source, is_documentable

_LOGGING_NAME = re.compile(
    r"(?:log|print)\w*|trace|debug|info|warn(?:ing)?|error|severe|fatal|fine(?:r|st)?|[vdiwe]"
    r"|initCause|addSuppressed"
)
_MAX_NAMES = 3


def find_wrapped_exceptions(body: Body) -> dict[str, str]:
    """For each unchecked exception that replaces caught ones, their names."""
    if not (body.scan.has_catch and body.summary.exceptions):
        return {}
    throws_by_exception: dict[str, dict[Handler, Throw]] = defaultdict(dict)
    for handler, event in _find_handler_exits(body):
        if isinstance(event, Throw) and is_documentable(body, event.exception):
            throws_by_exception[event.exception][handler] = event
    texts = {}
    for exception, throws in throws_by_exception.items():
        if caught := _format_caught(body, list(throws), exception):
            is_partial = has_other_source(body, exception, list(throws.values()))
            texts[exception] = f"in place of a caught {caught}{PARTIAL_SUFFIX * is_partial}"
    return texts


def describe_recovery(body: Body) -> str | None:
    """The plain value that a method returns after an exception."""
    if not (body.scan.has_catch and body.scan.return_count):
        return None
    # Another `try` could handle the same exception differently.
    if len({handler.statement for handler in body.flow.handlers}) != 1:
        return None
    for handler, event in _find_handler_exits(body):
        literal = format_literal(event.value) if isinstance(event, Return) else None
        # A call before the `return` could throw, with the `return` only there for javac.
        is_immediate = event.history.effect_count == handler.history.effect_count
        if literal and is_immediate and (caught := _format_caught(body, [handler])):
            return f"returns {literal} if it catches {caught}"
    return None


def _find_handler_exits(body: Body) -> Iterator[tuple[Handler, Exit]]:
    """Each top-level `catch` clause that always ends at one exit, with that exit."""
    exits: dict[Handler | None, list[Exit]] = defaultdict(list)
    for event in body.flow.select_events(Exit):
        if event.origin is not Origin.DEFERRED:
            exits[event.handler].append(event)
    top_level = {statement.id for statement in body.statements}
    for handler in body.flow.handlers if body.flow.is_complete else ():
        handler_exits = exits[handler]
        is_unconditional = (
            len(handler_exits) == 1
            and handler_exits[0].is_certain
            and handler_exits[0].path == handler.path
        )
        is_top_level = handler.statement.id in top_level
        if is_unconditional and is_top_level and not _can_rethrow(body, handler):
            yield handler, handler_exits[0]


def _can_rethrow(body: Body, handler: Handler) -> bool:
    """Whether a statement passes the caught exception to unknown code other than a logger."""
    return any(
        (argument.kind, argument.name) == (ValueKind.UNKNOWN, "catch")
        for call in body.flow.select_events(Call)
        if call.is_statement and call.is_unresolved and not _LOGGING_NAME.fullmatch(call.name)
        if call.path[: len(handler.path)] == handler.path
        for argument in call.arguments
    )


def _format_caught(body: Body, handlers: list[Handler], thrown: str = "") -> str | None:
    """The exceptions of `handlers`, less those that another clause catches first."""
    names = [name for handler in handlers for name in handler.exceptions if name != thrown]
    excluded = [
        earlier_name
        for handler in handlers
        for earlier in handler.preceding
        if earlier not in handlers
        for earlier_name in earlier.exceptions
        if any(body.is_subclass(earlier_name, name) is not False for name in handler.exceptions)
    ]
    names, excluded = list(dict.fromkeys(names)), list(dict.fromkeys(excluded))
    is_short = 0 < len(names) <= _MAX_NAMES and len(excluded) <= _MAX_NAMES
    if not (is_short and all(map(PLAIN_NAME.fullmatch, names + excluded))):
        return None
    if any(body.is_subclass(name, exception) for name in names for exception in excluded):
        return None  # A nested `try` can keep all of them from these clauses.
    text = format_list([f"`{name}`" for name in names], "or")
    others = excluded and format_list([f"`{name}`" for name in excluded], "or")
    return f"{text} other than {others}" if others else text
