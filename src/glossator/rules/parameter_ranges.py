"""The values that a parameter must have, and those that the body replaces."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.events import Throw
from glossator.analysis.file_index import Parameter
from glossator.analysis.flow import get_argument_value
from glossator.analysis.values import NULL, Comparison, Value, ValueKind, negate_formula
from glossator.java.parsing import get_code_children
from glossator.rules.body import Body, format_list
from glossator.rules.conditions import find_cases
from glossator.rules.library_calls import list_jdk_calls
from glossator.rules.outcomes import build_formula
from glossator.rules.parameter_uses import count_occurrences
from glossator.rules.phrases import Phraser, format_empty_value
from glossator.rules.templates import Template

#: For each state that is rejected, the requirement.
_REQUIREMENTS = {
    "less than ": "at least ",
    "at most ": "greater than ",
    "greater than ": "at most ",
    "at least ": "less than ",
}
_SIGN_REQUIREMENTS = {"negative": "at least 0", "zero or negative": "positive"}
_EXCLUDED_STATES = ("null", "empty", "blank", "0")
_MAX_GUARD_COUNT, _MAX_STATEMENT_COUNT = 12, 12


def describe_ranges(body: Body) -> dict[str, str]:
    """For each parameter, what its guards require."""
    throws = body.flow.select_events(Throw)[:_MAX_GUARD_COUNT]
    states = defaultdict[str, list[str]](list)
    for case in (case for throw in throws for case in find_cases(body, throw)):
        states[case.subject].append(case.state)
    texts = {
        parameter.name: _format_requirements(list(dict.fromkeys(states[f"`{parameter.name}`"])))
        for parameter in body.method.parameters
    }
    return {name: text for name, text in texts.items() if text}


def _format_requirements(states: list[str]) -> str | None:
    bounds = [
        _SIGN_REQUIREMENTS.get(state) or _REQUIREMENTS[prefix] + state.removeprefix(prefix)
        for state in states
        for prefix in _REQUIREMENTS
        if state.startswith(prefix) or (state in _SIGN_REQUIREMENTS and prefix == "at most ")
    ]
    if bounds == ["at least 0"]:
        return Template.EXCLUDED_VALUES.format(states="negative")
    if 0 < len(bounds) <= 2:
        return Template.RANGE.format(bounds=_format_bounds(bounds))
    excluded = [state for state in _EXCLUDED_STATES if state in states]
    return Template.EXCLUDED_VALUES.format(states=format_list(excluded, "or")) if excluded else None


def _format_bounds(bounds: list[str]) -> str:
    ordered = sorted(bounds, key=lambda bound: bound.startswith(("at most", "less")))
    return re.sub(r"^at least (.+) and at most (.+)", r"from \1 to \2", " and ".join(ordered))


def describe_replacement(body: Body, parameter: Parameter) -> str | None:
    """Describes the clamping of `parameter`, or the default that replaces one of its values."""
    if body.forbids_null(parameter.declaration):
        return None
    argument = get_argument_value(parameter)
    replacements = list(_find_replacements(body, parameter))
    bounds = list(_find_clamping_calls(body, parameter))
    phraser = Phraser(body)
    for test, node in replacements:
        value = body.flow.get_evaluation(node).value
        substitute = format_empty_value(body, node) or phraser.format_value(value)
        if not substitute or argument.name in value.inputs:
            return None
        if test.operator == "==" and (special := phraser.format_value(test.right)):
            is_sole = len(replacements) == 1 and test.right.kind is not ValueKind.FIELD
            text = Template.SUBSTITUTED_ARGUMENT.format(value=special, substitute=substitute)
            return text if is_sole and value != NULL else None
        if test.operator == "!=" or test.right != value:
            return None
        bounds.append(f"at {'least' if '<' in test.operator else 'most'} {substitute}")
    if not 0 < len(bounds) <= 2:
        return None
    text = _format_bounds(bounds)
    return Template.CLAMPED_ARGUMENT.format(bounds="the range " * text.startswith("from") + text)


def _find_replacements(body: Body, parameter: Parameter) -> Iterator[tuple[Comparison, Node]]:
    """Yields the test and the new value of each `if (test) p = value;` before any other use.

    If the body has no such statement, its only use can be `test ? value : p`.
    """
    name = parameter.name
    statements = body.statements[:_MAX_STATEMENT_COUNT]
    if not any(item.name == name and not item.receiver for item in body.scan.assignments):
        if b"?" in body.site.file.data[body.block.start_byte : body.block.end_byte]:
            yield from _find_conditional_replacement(body, parameter)
        return
    for statement in statements:
        if name not in body.effects.scan_node(statement).variables:
            continue
        branch: Node | None = statement
        replacements = []
        while branch:
            if not (replacement := _parse_replacement(body, branch, name)):
                return
            replacements.append(replacement)
            branch = branch.child_by_field_name("alternative")
        yield from replacements


def _parse_replacement(body: Body, node: Node, name: str) -> tuple[Comparison, Node] | None:
    if node.type != "if_statement":
        return None
    condition, branch, *_ = get_code_children(node)
    statements = get_code_children(branch) if branch.type == "block" else [branch]
    if [statement.type for statement in statements] != ["expression_statement"]:
        return None
    match body.effects.scan_node(statements[0]).assignments, build_formula(body, condition):
        case [(target, "", Node() as value)], Comparison() as test if target == name:
            is_argument = any(
                item.kind is ValueKind.PARAMETER and item.name == name
                for item in test.left.alternatives
            )
            return (test, value) if is_argument else None
    return None


def _find_conditional_replacement(
    body: Body, parameter: Parameter
) -> Iterator[tuple[Comparison, Node]]:
    argument = get_argument_value(parameter)
    if count_occurrences(body, parameter.name) != 2:
        return
    candidates = [item.value for item in body.scan.assignments if item.value]
    for node in map(strip_parentheses, candidates):
        if node.type != "ternary_expression":
            continue
        condition, first, second = get_code_children(node)
        formula = build_formula(body, condition)
        cases = (formula, first, second), (negate_formula(formula), second, first)
        for test, replaced, kept in cases:
            is_kept = body.flow.get_evaluation(kept).value == argument
            if is_kept and isinstance(test, Comparison) and test.left == argument:
                yield test, replaced


def _find_clamping_calls(body: Body, parameter: Parameter) -> Iterator[str]:
    """Yields the bounds of `field = Math.max(low, Math.min(high, p))`, the only use of `p`."""
    calls = [call for name, call in list_jdk_calls(body) if name in ("Math.min", "Math.max")]
    if not calls or count_occurrences(body, parameter.name) != 1:
        return
    current: Value = get_argument_value(parameter)
    bounds, phraser = [], Phraser(body)
    for call in calls:
        others = [value for value in call.arguments if value != current]
        if len(others) == 1 and len(call.arguments) == 2:
            is_fixed = others[0].kind in (ValueKind.LITERAL, ValueKind.CONSTANT)
            bound = phraser.format_value(others[0]) if is_fixed else None
            bounds.append(bound and f"at {'least' if call.name == 'max' else 'most'} {bound}")
            current = body.flow.get_evaluation(call.node).value
    if all(bounds):
        yield from filter(None, bounds)
