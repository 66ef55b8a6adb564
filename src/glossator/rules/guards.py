"""The conditions under which a body throws, or returns early."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from glossator.analysis.effects import ANY_EXCEPTION
from glossator.analysis.events import Call, Halt, Origin, Return, Throw
from glossator.analysis.flow import find_contract
from glossator.analysis.library import NUMBER_PARSER
from glossator.java.declarations import get_expected_tags
from glossator.rules.body import Body, format_literal
from glossator.rules.conditions import OTHER, Case, find_cases, format_cases

_CLASS_NAME = re.compile(r"[\w.]+", re.ASCII)
#: Later exceptions are counted as "other cases".
_MAX_GUARDS = 24


def find_throw_conditions(body: Body) -> dict[str, str]:
    """For each unchecked or declared exception that a guard throws, the condition in words."""
    if not (body.scan.calls or body.scan.exceptions or body.method.parameters):
        return {}
    declared = [tag.subject for tag in get_expected_tags(body.site) if tag.name == "throws"]
    throws = body.flow.select_events(Throw)
    cases_by_exception: dict[str, list[Case]] = defaultdict(list)
    for position, throw in enumerate(throws[:_MAX_GUARDS]):
        if is_documentable(body, throw.exception, declared):
            rivals = [
                other_throw
                for other_throw in throws[:position]
                if other_throw.exception != throw.exception
            ]
            cases_by_exception[throw.exception] += find_cases(body, throw, rivals)
    texts = {}
    for name, cases in cases_by_exception.items():
        listed = [throw for throw in throws[:_MAX_GUARDS] if throw.exception == name]
        if text := format_cases([*cases, *[OTHER] * has_other_source(body, name, listed)]):
            texts[name] = text
    return texts


def has_other_source(body: Body, exception: str, listed: list[Throw]) -> bool:
    """Whether the body can throw `exception`, or a subclass of it, other than at `listed`."""
    if not body.flow.is_complete or any(
        throw.exception == ANY_EXCEPTION or body.is_subclass(throw.exception, exception)
        for throw in body.flow.select_events(Throw)
        if throw not in listed
    ):
        return True
    calls = body.flow.select_events(Call)
    is_checked = not body.resolver.resolve_exception(exception, body.site).is_unchecked
    if is_checked and any(call.may_throw_checked for call in calls):
        return True
    raised = (name for call in calls for name in _iterate_unlisted_exceptions(body, call))
    return any(body.is_subclass(name, exception) for name in raised)


def _iterate_unlisted_exceptions(body: Body, call: Call) -> Iterator[str]:
    """Yields the exceptions that `call` is known to throw, and that have no `Throw` event."""
    if name := _find_library_exception(body, call):
        yield name
    elif not call.is_followed and call.is_unresolved and not body.scan.has_catch:
        contract = find_contract(body.resolver, call.node)
        yield from (throw.exception.name for throw in contract.throws) if contract else ()


def _find_library_exception(body: Body, call: Call) -> str | None:
    """The class that `call` makes a library throw, as the supplier of `orElseThrow` does."""
    if call.name == "new" and call.node.type == "method_reference":
        return body.site.file.get_text(call.node.children[0])
    if call.name == "new" and call.origin is Origin.DEFERRED:
        return body.index.parse_type(call.node).name
    if call.name == "orElseThrow" and not call.arguments:
        return "NoSuchElementException"
    is_parser = NUMBER_PARSER.fullmatch(call.name) and not body.scan.has_catch
    return "NumberFormatException" if is_parser else None


def is_documentable(body: Body, exception: str, declared: Collection[str] = ()) -> bool:
    """Whether `@throws exception` is valid with the `throws` clause that lists `declared`."""
    return _CLASS_NAME.fullmatch(exception) is not None and (
        body.resolver.resolve_exception(exception, body.site).is_unchecked
        or any(body.is_subclass(exception, name) for name in declared)
    )


def find_unconditional_exception(body: Body) -> str | None:
    """The unchecked exception that a body throws before it does anything else."""
    if len(body.statements) != 1 or not (body.scan.calls or body.scan.exceptions):
        return None
    exits = [event for event in body.flow.events if isinstance(event, Return | Throw | Halt)]
    if len(exits) != 1 or not body.flow.is_complete:
        return None
    [throw] = exits
    if not isinstance(throw, Throw) or throw.path or not throw.is_certain:
        return None
    return throw.exception if is_documentable(body, throw.exception) else None


def describe_early_return(body: Body) -> str | None:
    """What a method returns at its first exit, and when."""
    if body.first_return in body.statements or not body.can_return_known_value():
        return None
    exits = (event for event in body.flow.events if isinstance(event, Return | Throw | Halt))
    first = next((event for event in exits if event.origin is not Origin.DEFERRED), None)
    if not isinstance(first, Return) or first.node == body.block:
        return None
    literal = format_literal(first.value)
    if first.value and not literal:
        return None
    cases = find_cases(body, first, is_effect_free=not literal)
    condition = format_cases(cases)
    # The remark on a setter's effects covers a value that has not changed.
    if condition and not literal and " equals " in condition and body.site.name.startswith("set"):
        return None
    return condition and f"{f'returns {literal}' if literal else 'does nothing'} {condition}"


def describe_noop_guard(body: Body) -> str | None:
    """When a method that is one `if` without `else` does nothing."""
    guard = body.statements[0]
    is_guard = guard.type == "if_statement" and not guard.child_by_field_name("alternative")
    if len(body.statements) > 1 or not is_guard or not body.returns:
        return None
    rivals = body.flow.select_events(Throw)
    cases = find_cases(body, body.returns[-1], rivals, is_effect_free=True)
    condition = (
        None if OTHER in cases or body.returns[-1].node != body.block else format_cases(cases)
    )
    return condition and f"does nothing {condition}"
