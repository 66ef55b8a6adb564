"""What a boolean result means, and when a method returns a special value such as null."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.events import Call, Event, FieldWrite, Mutation, Origin, Return, Throw
from glossator.analysis.file_index import get_arguments
from glossator.analysis.solver import decide_formula, get_conjuncts
from glossator.analysis.types import BOOLEAN
from glossator.analysis.values import (
    ALWAYS,
    FALSE,
    NEVER,
    NULL,
    THIS,
    TRUE,
    Comparison,
    Formula,
    Value,
    ValueKind,
    create_unknown_test,
    iterate_comparisons,
    join_formulas,
    negate_formula,
    split_formula,
)
from glossator.java.parsing import get_code_children
from glossator.rules.body import Body, format_literal, is_within
from glossator.rules.conditions import PARTIAL_SUFFIX
from glossator.rules.links import format_link
from glossator.rules.phrases import Phraser, format_empty_value, is_noun_name, is_query_name
from glossator.rules.templates import Template

THROWING_NAME = re.compile("[Tt]hrow|^fail")
_LOOPS = ("for_statement", "enhanced_for_statement", "while_statement")
_MAX_RETURN_COUNT, _MAX_CASE_COUNT = 12, 3


class _Outcome(NamedTuple):
    """One result of a `return` statement, and the condition for it."""

    condition: Formula
    value: Value
    node: Node
    event: Return


def describe_boolean(body: Body) -> str | None:
    """Returns the text of `@return` for a boolean method."""
    condition = describe_true_condition(body)
    return condition and Template.TRUE_CONDITION.format(condition=condition)


def describe_true_condition(body: Body) -> str | None:
    """Says exactly when a boolean method returns true."""
    if body.return_type != BOOLEAN or not (outcomes := _list_outcomes(body)):
        return None
    condition = _describe_container_change(body) or _describe_quantifier(body, outcomes)
    if condition is None and not any(map(_is_command, body.flow.events)):
        formula = _join_cases(
            [join_formulas(True, [item.condition, _build_test(item.value)]) for item in outcomes]
        )
        condition = Phraser(body).format_condition(formula)
        # `return pump.isOn()` has no more meaning than its name.
        if isinstance(formula, Comparison) and condition and condition.endswith(" is true"):
            return None
    return condition


def describe_special_result(body: Body) -> str | None:
    """Returns a note on when the result is null, empty, a constant or a default."""
    if body.return_type == BOOLEAN or len(outcomes := _list_outcomes(body)) < 2:
        return None
    groups: dict[str | None, list[_Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(_format_special_value(body, outcome), []).append(outcome)
    if None not in groups and (text := _describe_all_cases(body, groups)):
        return text
    # Without an ordinary result, the last one is taken as that.
    if None not in groups:
        if len(groups) > 2:
            return None
        groups.popitem()
    for value in sorted(filter(None, groups), key=lambda value: value != "null"):
        results = (part for item in groups.get(None, ()) for part in item.value.alternatives)
        if text := _describe_group(
            body, value, groups[value], value in map(format_literal, results)
        ):
            return text
    return None


def _describe_all_cases(body: Body, groups: dict[str | None, list[_Outcome]]) -> str | None:
    """Lists two or three fixed results, each with its condition unless an earlier one holds."""
    outcomes = [group[0] for group in groups.values() if len(group) == 1]
    # "Otherwise" would include the cases that throw.
    if not 1 < len(outcomes) == len(groups) <= _MAX_CASE_COUNT or body.flow.select_events(Throw):
        return None
    earlier, cases = list[Formula](), []
    for value, outcome in zip(groups, outcomes[:-1], strict=False):
        own = _drop_exclusions(outcome.condition, earlier)
        condition = Phraser(body).format_condition(own)
        if not (condition and _is_decided_on_entry(body, outcome)) or ", or if " in condition:
            return None
        earlier += split_formula(False, own)
        cases.append(f"{value} if {condition}")
    return ", otherwise ".join([*cases, str(list(groups)[-1])])


def _describe_group(
    body: Body, value: str, outcomes: list[_Outcome], is_partial: bool
) -> str | None:
    phraser, described = Phraser(body), list[Formula]()
    is_absent = _follows_search(body, outcomes[-1])
    for outcome in outcomes[: -1 if is_absent else None]:
        if _is_decided_on_entry(body, outcome) and phraser.format_condition(
            _join_cases([*described, outcome.condition])
        ):
            described.append(outcome.condition)
    if is_absent and not described:
        return Template.ABSENT_RESULT.format(value=value)
    condition = phraser.format_condition(_join_cases(described)) if described else None
    if condition is None:
        return None
    if is_absent:
        condition += ", or if there is none"
    is_partial = is_partial or len(described) + is_absent < len(outcomes)
    return Template.SPECIAL_RESULT.format(
        value=value, condition=condition + PARTIAL_SUFFIX * is_partial
    )


def _list_outcomes(body: Body) -> list[_Outcome]:
    """Returns every result, with each branch of a conditional expression apart."""
    if not 0 < body.scan.return_count <= _MAX_RETURN_COUNT:
        return []
    outcomes = []
    for event in body.returns:
        if event.value is None:
            return []
        path = join_formulas(True, (condition.formula for condition in event.path))
        for condition, node in _split_branches(body, get_code_children(event.node)[0], 3):
            value = body.flow.get_evaluation(node).value
            outcomes.append(_Outcome(join_formulas(True, [path, condition]), value, node, event))
    return [outcome for outcome in outcomes if outcome.condition != NEVER]


def _split_branches(body: Body, node: Node, depth: int) -> Iterator[tuple[Formula, Node]]:
    if (inner := strip_parentheses(node)).type != "ternary_expression" or not depth:
        yield ALWAYS, node
        return
    test, *branches = get_code_children(inner)
    formula = build_formula(body, test)
    for taken, branch in zip((formula, negate_formula(formula)), branches, strict=False):
        for condition, result in _split_branches(body, branch, depth - 1):
            yield join_formulas(True, [taken, condition]), result


def build_formula(body: Body, node: Node, depth: int = 4) -> Formula:
    """Returns the formula of the condition `node`, from the values of its operands."""
    node = strip_parentheses(node)
    operator = body.index.get_text(node, "operator")
    if operator not in ("!", "&&", "||"):
        return _build_test(body.flow.get_evaluation(node).value)
    if not depth:
        return create_unknown_test()
    parts = [build_formula(body, child, depth - 1) for child in get_code_children(node)]
    return negate_formula(parts[0]) if operator == "!" else join_formulas(operator == "&&", parts)


def _build_test(value: Value) -> Formula:
    if value in (TRUE, FALSE):
        return ALWAYS if value == TRUE else NEVER
    return value.formula or Comparison(value, "==", TRUE)


def _join_cases(cases: Sequence[Formula]) -> Formula:
    """Returns the disjunction of `cases`, without the conjuncts that only exclude earlier ones."""
    disjuncts: list[Formula] = []
    for case in split_formula(False, join_formulas(False, cases)):
        disjuncts += split_formula(False, _drop_exclusions(case, disjuncts))
    return join_formulas(False, disjuncts)


def _drop_exclusions(case: Formula, earlier: Sequence[Formula]) -> Formula:
    """Returns `case` without the conjuncts that hold wherever none of `earlier` does."""
    excluded = list(map(negate_formula, earlier))
    known, conjuncts = get_conjuncts(excluded), split_formula(True, case)
    kept = (part for part in conjuncts if part not in excluded and not decide_formula(part, known))
    return join_formulas(True, kept)


def _format_special_value(body: Body, outcome: _Outcome) -> str | None:
    value = outcome.value
    if empty := format_empty_value(body, outcome.node):
        return empty
    if decide_formula(Comparison(value, "==", NULL), get_conjuncts([outcome.condition])):
        return "null"
    is_default = value.kind is ValueKind.PARAMETER and "default" in value.name.lower()
    is_fixed = value == THIS or value.kind is ValueKind.CONSTANT or format_literal(value)
    if text := Phraser(body).format_value(value) if is_default or is_fixed else None:
        return text
    # A static method without parameters stands for a constant.
    node = outcome.node
    is_call = node.type == "method_invocation" and not get_arguments(node)
    target = body.resolver.resolve_call(node) if is_call else None
    return format_link(body, target) if target and target.is_static else None


def _is_command(event: Event) -> bool:
    """Whether `event` can change a value that a later condition reads."""
    if event.origin is Origin.DEFERRED:
        return False
    if not isinstance(event, Call):
        return isinstance(event, FieldWrite | Mutation)
    if event.assigned_fields != frozenset():
        return True
    is_property = not (event.is_statement or event.arguments) and is_noun_name(event.name)
    return event.is_unresolved and not (is_property or is_query_name(event.name, event.receiver))


def _is_decided_on_entry(body: Body, outcome: _Outcome) -> bool:
    """Whether the condition of `outcome` has the same value before the call, and no call throws."""
    events = body.flow.events
    preceding = events[: events.index(outcome.event)]
    # After a call that always throws, javac still requires a `return`.
    if any(isinstance(event, Call) and THROWING_NAME.search(event.name) for event in preceding):
        return False
    tested = [part.left for part in iterate_comparisons(outcome.condition)]
    calls = (value for value in tested if value.kind is ValueKind.CALL)
    if not all(
        is_noun_name(call.name) or is_query_name(call.name, call.operands[0]) for call in calls
    ):
        return False
    # A callee that is not interpreted can reject the very state that the condition describes.
    reads_field = any(value.field for value in tested)
    if reads_field and any(isinstance(x, Throw) and not x.is_certain for x in preceding):
        return False
    is_first = not any(part.history.effect_count for part in iterate_comparisons(outcome.condition))
    test_end = outcome.node.start_byte
    return is_first or not any(
        _is_command(event)
        for event in preceding
        if not (event.origin is Origin.MEMBER and event.node.start_byte >= test_end)
    )


def _follows_search(body: Body, outcome: _Outcome) -> bool:
    """Whether `outcome` ends the body, after a loop that returns another value once it matches."""
    *earlier, last = body.statements
    if not earlier or outcome.event.node != last or earlier[-1].type not in _LOOPS:
        return False
    inner = [event for event in body.returns if is_within(event.node, earlier[-1])]
    is_sentinel = format_literal(outcome.value) in ("null", "-1") or outcome.value.name == "empty"
    return (
        is_sentinel
        and bool(inner)
        and not body.scan.has_catch
        and all(event.value != outcome.value and not format_literal(event.value) for event in inner)
    )


def _describe_container_change(body: Body) -> str | None:
    """Describes the result of `remove` or `add` on a JDK collection or map."""
    if len(body.returns) != 1 or (value := body.returns[0].value) is None:
        return None
    match _build_test(value):
        case (
            Comparison(left=Value(kind=ValueKind.CALL, operands=(container, item)) as call) as test
        ):
            phraser = Phraser(body)
            name = phraser.format_value(item) if container.type.is_container else None
        case _:
            return None
    is_null_test = (test.operator, test.right) == ("!=", NULL)
    if not name or not (is_null_test or (test.operator, test.right) == ("==", TRUE)):
        return None
    if call.name == "remove" and container.type.is_map == is_null_test:
        return f"there was an entry for {name}" if is_null_test else f"{name} was present"
    return (
        f"{name} was not already present" if call.name == "add" and container.type.is_set else None
    )


def _describe_quantifier(body: Body, outcomes: list[_Outcome]) -> str | None:
    """Describes `for (T x : xs) if (...) return true; return false;`, and its negation."""
    loop = body.statements[0]
    if loop.type != "enhanced_for_statement" or len(body.statements) != 2 or len(outcomes) != 2:
        return None
    inner, source = outcomes[0], loop.child_by_field_name("value")
    if {outcome.value for outcome in outcomes} != {TRUE, FALSE} or source is None:
        return None
    data = body.site.file.data[loop.start_byte : loop.end_byte]
    if body.scan.assignments or b"break" in data or any(map(_is_command, body.flow.events)):
        return None
    iterated = body.flow.get_evaluation(source).value
    name = body.index.get_text(loop, "name")
    elements = {
        value: name
        for value, _ in body.flow.evaluations.values()
        if value.kind is ValueKind.UNKNOWN and value.operands == (iterated,)
    }
    # The first two conditions are those of the loop.
    test = join_formulas(True, (condition.formula for condition in inner.event.path[2:]))
    is_any, phraser = inner.value == TRUE, Phraser(body, elements)
    condition = phraser.format_condition(test if is_any else negate_formula(test))
    container = phraser.format_container(iterated)
    if not (condition and container and len(elements) == 1):
        return None
    return f"{condition} for {'any' if is_any else 'every'} `{name}` in {container}"
