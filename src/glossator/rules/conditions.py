"""The conditions on a call's arguments and fields that lead to an exit, in words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, takewhile
from typing import NamedTuple

from glossator.analysis.call_contracts import FLAG_PREFIX, ForeignField
from glossator.analysis.events import Call, Exit, Origin, Throw, Use, UseKind
from glossator.analysis.flow import evaluate_initializer
from glossator.analysis.solver import align_comparison, decide_formula, get_conjuncts
from glossator.analysis.types import BOOLEAN
from glossator.analysis.values import (
    NULL,
    TRUE,
    Comparison,
    Formula,
    History,
    Value,
    ValueKind,
    iterate_comparisons,
    join_formulas,
    split_formula,
)
from glossator.java.sites import Kind
from glossator.rules.body import PLAIN_NAME, Body, format_list
from glossator.rules.member_names import can_name_field, format_words
from glossator.rules.phrases import CLASS_NAME, Phraser, is_query_name
from glossator.rules.required_state import describe_required_state

#: The words of a boolean field that describe its object.
_STATE_WORDS = re.compile(
    r"(?:is )?([a-z]+(?:ed|ing)(?: down| up)?|shutdown|open|active|alive|read only)"
)
_FLAG_CONJUNCTION = re.compile(r"(`\w+`) is (true|false) and (`\w+`) is ((?:(?! and ).)+)")
#: The getters of such a type consume their input.
_STREAM_TYPE = re.compile(r"\w*(?:Buffer|Stream|Reader|Input|Tokenizer|Supplier)")
_FIXED_KINDS = (ValueKind.LITERAL, ValueKind.CONSTANT)
#: Further clauses are counted as "other cases".
_MAX_CLAUSE_COUNT, _MAX_TEXT_LENGTH = 4, 160
_MAX_CONJUNCT_COUNT, _MAX_VALUE_DEPTH = 3, 3


class Case(NamedTuple):
    """One way to reach an exit: on entry, `subject` is `state`.

    If `state` is empty, `subject` is a whole clause.
    """

    subject: str
    state: str


#: Represents the cases that have no wording, or that are not proven.
OTHER = Case("", "")
#: Represents NaN, which fails both `x > 0` and `x <= 0`.
NOT_A_NUMBER = Case("", "NaN")
PARTIAL_SUFFIX = ", among other cases"


def find_cases(
    body: Body, target: Exit, rivals: Sequence[Throw] = (), is_effect_free: bool = False
) -> list[Case]:
    """The cases in which a call reaches `target`.

    `rivals` are the earlier exceptions that a case must not lead to. With `is_effect_free`, a
    case counts only if the call has no side effect in it.
    """
    if not (target.path and target.is_certain):
        return [OTHER]
    *earlier, last = target.path
    required = join_formulas(True, (condition.formula for condition in earlier))
    has_late_effect = last.effect_count != target.history.effect_count

    def is_proven(comparison: Comparison) -> bool:
        return (
            not (is_effect_free and (has_late_effect or comparison.history.effect_count))
            and not _compares_constants(comparison, target)
            and _is_evaluated_first(body, comparison)
            and decide_formula(comparison, target.known) is not False
            and not any(_can_intercept(throw, comparison) for throw in rivals)
            and not _can_dereference_null(body, target, comparison)
        )

    cases = []
    for comparisons in _find_sufficient_comparisons(required, last.formula, target):
        if not (comparisons and all(map(is_proven, comparisons))) or _is_invariant_check(
            body, target, comparisons
        ):
            cases.append(OTHER)
        elif len(comparisons) == 1:
            cases += _describe_comparison(body, comparisons[0])
        elif not _can_conjoin(comparisons, rivals):
            cases.append(OTHER)
        else:
            text = _create_phraser(body, comparisons).format_condition(
                join_formulas(True, comparisons)
            )
            cases.append(Case(text or "", ""))
    return cases


def format_cases(cases: Sequence[Case]) -> str | None:
    """`if a or b is null`; `if a is null or empty, or b is negative`."""
    states: dict[str, list[str]] = defaultdict(list)
    for subject, state in dict.fromkeys(
        _drop_irrelevant_flag(case, cases) for case in cases if case.subject
    ):
        states[subject].append(state)
    subjects: dict[str, list[str]] = defaultdict(list)
    for subject, subject_states in states.items():
        # "Not a or b" could be read as "neither".
        ordered = sorted(subject_states, key=lambda state: state.startswith("not "))
        if len(ordered) > 1:
            ordered = [state.replace("zero or negative", "at most 0") for state in ordered]
        subjects[format_list(ordered, "or") or subject].append(subject)
    clauses = [
        state if [state] == names else f"{format_list(names, 'or')} is {state}"
        for state, names in subjects.items()
    ]
    count = min(len(clauses), _MAX_CLAUSE_COUNT)
    while count > 1 and sum(map(len, clauses[:count])) > _MAX_TEXT_LENGTH:
        count -= 1
    is_partial = count < len(clauses) or not all(case.subject for case in cases)
    text = ", or ".join(clauses[:count]).replace(", or called ", ", or if called ")
    return f"if {text}{PARTIAL_SUFFIX * is_partial}" if text else None


def _drop_irrelevant_flag(case: Case, cases: Sequence[Case]) -> Case:
    """Reduces "`f` is true and `n` is 0" to its second clause, if it holds for a false `f` too."""
    if not (match := _FLAG_CONJUNCTION.fullmatch(case.subject)):
        return case
    flag, value, subject, state = match.groups()
    opposite = f"{flag} is {'false' if value == 'true' else 'true'} and {subject} is {state}"
    return Case(subject, state) if Case(opposite, "") in cases else case


def _find_sufficient_comparisons(
    required: Formula, last: Formula, target: Exit
) -> Iterator[list[Comparison]]:
    """For each disjunct of `last`, comparisons that together imply it and `required`; else none."""
    for disjunct in split_formula(False, last):
        whole = join_formulas(True, [required, disjunct])
        conjuncts = get_conjuncts([whole])
        # A constant argument is assumed to pass the check of its callee.
        if any(map(_is_constant_check, get_conjuncts([disjunct]))):
            continue
        if target.origin is Origin.CALLEE and all(
            _compares_constants(comparison, target) for comparison in iterate_comparisons(whole)
        ):
            continue
        candidates = [[comparison] for comparison in reversed(get_conjuncts([disjunct]))]
        candidates += [conjuncts] if len(conjuncts) <= _MAX_CONJUNCT_COUNT else []
        yield next((item for item in candidates if decide_formula(whole, item)), [])


def _can_dereference_null(body: Body, target: Exit, case: Comparison) -> bool:
    """Whether a call in `case` can fail on a null before it reaches `target`."""
    if receiver := case.left.receiver:
        return decide_formula(Comparison(receiver, "==", NULL), target.known) is True
    if isinstance(target, Throw) or (case.operator, case.right) != ("==", NULL):
        return False
    return any(
        isinstance(use, Use)
        and use.kind is UseKind.DEREFERENCE
        and not use.is_null_excluded
        and case.left in use.value.alternatives
        for use in takewhile(lambda event: event is not target, body.flow.events)
    )


def _is_invariant_check(body: Body, target: Exit, comparisons: Sequence[Comparison]) -> bool:
    """Whether a callee checks a field that is passed to it, which no caller can make invalid."""
    calls = body.flow.select_events(Call) if target.origin is Origin.CALLEE else []
    arguments = [value for call in calls if call.node == target.node for value in call.arguments]
    tested = (comparison.left.receiver or comparison.left for comparison in comparisons)
    return any(
        value.kind is ValueKind.FIELD and value.type != BOOLEAN and value in arguments
        for value in tested
    )


def _can_conjoin(comparisons: Sequence[Comparison], rivals: Sequence[Throw]) -> bool:
    """Whether a conjunction has a wording, and no contradiction that the solver cannot see."""
    related = {x for item in comparisons if item.right.inputs for x in item.inputs}
    earlier = iterate_comparisons(*(formula for rival in rivals for formula, _ in rival.path))
    if any(item.right != NULL and item.inputs & related for item in earlier):
        return False
    for one, other in permutations(comparisons, 2):
        if one.left.kind is ValueKind.OPERATION and one.left.inputs == other.left.inputs:
            return False
    names = [item.left.name for item in comparisons if item.left.kind is ValueKind.CALL]
    has_flag = any(item.left.name.startswith(FLAG_PREFIX) for item in comparisons)
    return not has_flag and len(set(names)) == len(names)


def _is_constant_check(comparison: Comparison) -> bool:
    left, right = comparison.left, comparison.right
    is_range_check = right.number is not None or right.kind is ValueKind.CONSTANT
    return left.kind in _FIXED_KINDS and (
        (comparison.operator, right) == ("==", NULL)
        or (is_range_check and comparison.operator in ("<", ">"))
    )


def _compares_constants(comparison: Comparison, target: Exit) -> bool:
    """Whether no operand depends on a parameter or on state.

    A flag such as `IS_WINDOWS` that the member itself tests describes the environment.
    """
    if comparison.right == TRUE and target.origin is Origin.MEMBER:
        return False
    return _is_constant(comparison.left) and _is_constant(comparison.right)


def _is_constant(value: Value, depth: int = _MAX_VALUE_DEPTH) -> bool:
    if value.kind is ValueKind.OPERATION and value.operands and depth:
        return all(_is_constant(operand, depth - 1) for operand in value.operands)
    return value.kind in _FIXED_KINDS


def _is_evaluated_first(body: Body, comparison: Comparison) -> bool:
    """Whether it tests the values on entry, before anything that could reject them has run."""
    histories = [comparison.history]
    if not all(_is_input(body, side, histories) for side in (comparison.left, comparison.right)):
        return False
    # A query is a part of the condition, so only what ran before it counts.
    history = min(histories, key=lambda item: len(item.constrained_inputs))
    is_unconstrained = comparison.inputs.isdisjoint(history.constrained_inputs)
    return is_unconstrained and not comparison.history.has_unanalyzed_statement


def _is_input(body: Body, value: Value, histories: list[History], depth: int = 0) -> bool:
    """Whether the caller can compute `value`. Appends the history of each call to `histories`."""
    operands = value.operands
    match value.kind:
        case ValueKind.LITERAL | ValueKind.CONSTANT | ValueKind.THIS:
            return True
        case ValueKind.PARAMETER:
            return PLAIN_NAME.fullmatch(value.name) is not None
        case ValueKind.FIELD if value.field and not value.version:
            is_unset = body.site.kind is Kind.CONSTRUCTOR and "static" not in value.field.modifiers
            is_visible = body.scope.find_field(value.name) is value.field
            return (is_visible or isinstance(value.field, ForeignField)) and not is_unset
        case ValueKind.SIZE | ValueKind.PREDICATE if value.receiver and not value.version:
            if value.receiver.kind is ValueKind.LITERAL:
                return False
            operands = (value.receiver,)
        case ValueKind.CALL if is_query_name(value.name, operands[0]):
            call = next((x for x in body.flow.select_events(Call) if x.node == value.node), None)
            if call is None or call.history.effect_count or call.assigned_fields != frozenset():
                return False
            if _can_change_receiver(body, call):
                return False
            histories.append(call.history)
        case ValueKind.UNKNOWN if value.name != "instanceof":
            return CLASS_NAME.fullmatch(value.name) is not None
        case ValueKind.OPERATION | ValueKind.UNKNOWN:
            pass
        case _:
            return False
    return depth < _MAX_VALUE_DEPTH and all(
        _is_input(body, operand, histories, depth + 1) for operand in operands
    )


def _can_change_receiver(body: Body, call: Call) -> bool:
    """Whether `call`, though named like a query, can return another value when it is repeated."""
    if declaration := body.resolver.find_declaration(body.resolver.resolve_call(call.node)):
        return Body(*declaration).summary.assigned_fields != frozenset()
    is_stream = call.receiver and _STREAM_TYPE.fullmatch(call.receiver.type.name)
    return bool(is_stream) and call.name.startswith("get")


def _can_intercept(rival: Throw, case: Comparison) -> bool:
    """Whether `rival` can be thrown first because of the very operands that `case` tests.

    A rival about other operands is another precondition, and a call that violates two of them
    may get either exception.
    """
    formulas = [condition.formula for condition in rival.path]
    if (
        decide_formula(join_formulas(True, formulas), [case]) is False
        or decide_formula(case, rival.known) is False
    ):
        return False
    return any(_overlaps(comparison, case) for comparison in iterate_comparisons(*formulas))


def _overlaps(comparison: Comparison, case: Comparison) -> bool:
    if case.left.kind is ValueKind.CALL and comparison.left.name == case.left.name:
        return comparison.left != case.left or decide_formula(comparison, [case]) is not False
    if comparison.inputs.isdisjoint(case.inputs) or decide_formula(comparison, [case]) is False:
        return False
    if align_comparison(comparison, case):
        return True
    return not all(map(_is_entry_value, (comparison.left, comparison.right)))


def _is_entry_value(value: Value) -> bool:
    return value.kind is ValueKind.LITERAL or (
        not value.version and value.kind is not ValueKind.PREDICATE
    )


def _describe_comparison(body: Body, comparison: Comparison) -> list[Case]:
    left, operator = comparison.left, comparison.operator
    phraser = _create_phraser(body, [comparison])
    if left.kind is ValueKind.FIELD and (state := describe_required_state(body, comparison)):
        return [Case(f"called {state.text}", ""), *[OTHER] * state.is_partial]
    if left.name.startswith(FLAG_PREFIX) and left.receiver:
        return [_describe_flag(phraser, left.receiver, left.name, operator == "==")]
    if left.kind is ValueKind.CALL and left.name == "get" and left.operands[0].type.is_map:
        key = phraser.format_value(left.operands[-1]) if comparison.right == NULL else None
        container = phraser.format_container(left.operands[0])
        quantifier = "no" if operator == "==" else "an"
        if key and container:
            return [Case(f"there is {quantifier} entry for {key} in {container}", "")]
    other_cases = [NOT_A_NUMBER] * (comparison.holds_for_nan and operator != "!=")
    match phraser.build_clause(replace(comparison, holds_for_nan=False)):
        case (subject, verb, complement) if verb.partition(" ")[0] == "is":
            return [Case(subject, f"{verb[2:]} {complement}".strip()), *other_cases]
        case (subject, verb, complement):
            return [Case(f"{subject} {verb} {complement}".rstrip(), "")]
    if left.kind is ValueKind.PREDICATE and left.receiver and left.receiver.field:
        return [_describe_flag(phraser, left.receiver, left.name, operator == "==")]
    return [OTHER]


def _describe_flag(phraser: Phraser, receiver: Value, name: str, is_true: bool) -> Case:
    """Describes a boolean field or a predicate of another object, as in "`pump` is closed"."""
    match = _STATE_WORDS.fullmatch(format_words(name.removeprefix(FLAG_PREFIX)) or "")
    subject = phraser.format_value(receiver)
    if receiver.field and subject and not subject.startswith("`"):
        subject = f"the underlying {words}" if (words := format_words(receiver.type.name)) else None
    return Case(subject, "not " * (not is_true) + match[1]) if subject and match else OTHER


def _create_phraser(body: Body, comparisons: Sequence[Comparison]) -> Phraser:
    """Returns a phraser that also names a bound such as `0xFFFF`, which cannot be a secret."""
    numbers = {
        item.right: int(_resolve_bound(body, item.right).number or 0) for item in comparisons
    }
    names = {
        value: f"0x{number:X}{'L' * (number >= 2**31)}"
        for value, number in numbers.items()
        if number > 999 and (number + 1).bit_count() == 1
    }
    return Phraser(body, names)


def _resolve_bound(body: Body, bound: Value) -> Value:
    """Replaces a constant that readers cannot look up by its initial value."""
    field = bound.field if bound.kind is ValueKind.CONSTANT else None
    if field is None or can_name_field(body, field):
        return bound
    return evaluate_initializer(body.site.file, field)
