"""Loops that look for an element, or test whether there is one."""

import re
from collections.abc import Sequence
from contextlib import suppress

from glossator.rules.actions.steps import Jump, Step
from glossator.rules.actions.subjects import Subject
from glossator.rules.actions.terms import (
    FALSE,
    NULL,
    THIS,
    TRUE,
    Assignment,
    Call,
    Literal,
    Operation,
    Subscript,
    Term,
    Text,
    contains_term,
    get_null_checked,
    negate_term,
)
from glossator.rules.actions.wording import UnprintableError, format_code, format_name

_PLAIN_GETTER = re.compile(r"get(?:Int|Long|Short|Float|Double|String|Byte)?|charAt")
_NEGATIVE_CONSTANT = re.compile(r"FALSE|NO|FAIL\w*|INVALID")


def describe_search(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that does nothing until an element meets its conditions, and then exits."""
    *actions, (jump, conditions, loops) = steps
    if not isinstance(jump, Jump) or jump.name == "continue" or not conditions:
        return None
    if jump.name == "break" and (jump.operands or len(loops) > 1):
        return None
    if text := _describe_first_result(subject, steps):
        return text
    if all(step.is_throw for step in steps):
        return _describe_validation(subject, steps)
    if any(step.conditions[: len(conditions)] != conditions for step in actions):
        return None
    earlier_jumps = [step for step in actions if isinstance(step.effect, Jump)]
    if any(
        step.effect.name == "continue" or step.conditions == conditions for step in earlier_jumps
    ):
        return None
    if any(step.conditions != conditions or step.loops != loops for step in actions):
        return f"find the {subject.first_ordinal} {subject.format_one(conditions)}"
    effects = [step.effect for step in actions]
    results = [effect.operands[1] for effect in effects if isinstance(effect, Assignment)]
    results += jump.operands if jump.name == "return" else ()
    is_test = len(results) == 1 and all(
        isinstance(effect, Assignment) and effect.name == "=" for effect in effects
    )
    if len(loops) == 1 and (text := _describe_comparison(subject, conditions, results)):
        return text
    if is_test and (results[0] == FALSE or _NEGATIVE_CONSTANT.fullmatch(results[0].name)):
        if jump.name == "return":
            return f"check that {subject.format_absence(conditions)}"
        return format_test(subject, conditions, FALSE)
    is_bare_return = jump.name == "return" and not (effects or results)
    if is_bare_return or (is_test and subject.is_invariant(results[0])):
        return format_test(subject, conditions, TRUE)
    match_text = f"the {subject.first_ordinal} {subject.format_one(conditions)}"
    if len(effects) == 1 and _is_removal(subject, effects[0]):
        return f"remove {match_text}"
    return f"find {_format_result(subject, results) if is_test else ''}{match_text}"


def format_test(subject: Subject, conditions: Sequence[Term], result: Term) -> str:
    """Describes a test that has the outcome `result` if an element meets `conditions`."""
    universal = subject.format_universal(conditions) if result == FALSE else None
    return f"check whether {universal or subject.format_existence(conditions)}"


def describe_last_match(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that assigns one variable at each match, and never exits early."""
    match steps:
        case [Step(Assignment("=", (target, value)), conditions, loops)] if conditions:
            if not subject.is_invariant(target):
                return None
            # A `throw` can reject a second match, or end the loop before the last one.
            if any(step.is_throw for step in subject.fragment.steps):
                return None
            if value in (TRUE, FALSE):
                return format_test(subject, conditions, value)
            if result := len(loops) == 1 and _format_result(subject, [value]):
                return f"find {result}{_format_last(subject, conditions)}"
            if subject.is_element(value) and len(loops) == 1:
                return f"find {_format_last(subject, conditions)}"
    return None


def _format_last(subject: Subject, conditions: Sequence[Term]) -> str:
    ordinal = "first" if subject.iteration.is_descending else "last"
    return f"the {ordinal} {subject.format_one(conditions)}"


def _format_result(subject: Subject, results: Sequence[Term]) -> str:
    """Returns `the name of ` if the result is a property of the match, and else an empty text."""
    if results[0] == subject.iteration.cursor and not subject.is_index:
        return "the index of "
    name = subject.get_property(results[0])
    return f"the {name} of " if name else ""


def _is_removal(subject: Subject, effect: Term) -> bool:
    iteration = subject.iteration
    if not (isinstance(effect, Call) and effect.name == "remove"):
        return False
    removals = [(iteration.source, term) for term in (iteration.cursor, *iteration.elements)]
    return effect.operands in [(iteration.cursor,), *removals]


def _describe_first_result(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes `result = f(element); if (result != null) break;`, or the same with `return`."""
    *actions, (jump, conditions, _) = steps
    result = get_null_checked(conditions[-1])
    match actions:
        case []:
            attempt = subject.fragment.definitions.get(result or NULL)
            is_kept = jump.name == "return" and jump.operands == (result,)
        case [Step(Assignment("=", (target, attempt)), outer_conditions)]:
            is_kept = target == result and outer_conditions == conditions[:-1]
            is_kept &= jump.name != "throw" and jump.operands in ((), (result,))
        case _:
            return None
    if not (is_kept and isinstance(attempt, Call) and subject.depends_on_element(attempt)):
        return None
    if subject.is_element(attempt) or subject.is_index:
        return None
    elements = subject.format_all(conditions[:-1])
    order = "from last to first" if subject.iteration.is_descending else "in turn"
    return f"try {elements} {order}, until {format_name(attempt.name)} gives a non-null result"


def _describe_validation(subject: Subject, steps: Sequence[Step]) -> str | None:
    with suppress(UnprintableError):
        text = subject.format_absence(steps[0].conditions)
        if len(steps) == 1 and "matching" not in text:
            return f"require that {text}"
    is_per_element = all(any(map(subject.depends_on_element, step.conditions)) for step in steps)
    is_named = not subject.is_index and subject.format_one() != "element"
    is_validation = all(
        _is_element_test(subject, condition) for step in steps for condition in step.conditions
    )
    if not (is_per_element and is_named and is_validation):
        return None
    return f"validate {subject.format_all()}"


def _is_element_test(subject: Subject, condition: Term) -> bool:
    """Returns whether `condition` tests the element, not an operation or a parallel sequence."""
    for term in subject.fragment.find_inputs(condition):
        if subject.iteration.cursor in term.operands[1:] and not subject.is_element(term):
            return False
        if term.name in ("==", "!=", "<", "<=", ">", ">=", "equals"):
            results = [
                side
                for side in map(subject.fragment.resolve_term, term.operands)
                if isinstance(side, Call) and subject.get_property(side) is None
            ]
            if sum(map(subject.depends_on_element, results)) > 1:
                return False
    return subject.is_pure_test(condition)


def _describe_comparison(
    subject: Subject, conditions: Sequence[Term], results: Sequence[Term]
) -> str | None:
    """Describes a search for an index at which two sequences differ."""
    match conditions:
        case [Operation("!=", (left, right)) | Operation("!", (Call("equals", (left, right)),))]:
            sides = [subject.fragment.resolve_term(side) for side in (left, right)]
        case _:
            return None
    if not (sequences := _find_parallel_sequences(subject, sides)):
        return None
    first, second = sequences
    range_text = subject.iteration.range_text
    if all(isinstance(result, Literal) for result in results):
        return f"compare {first} with {second}{range_text}, element by element"
    position = f"the {subject.first_ordinal} position{range_text}"
    return f"find {position} at which {first} and {second} differ"


def describe_assertion(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that asserts one condition of each element, or that two sequences agree."""
    match steps:
        case [Step(Call("assertEquals" | "assertSame", (_, *arguments)), (), (_,))]:
            sides = [subject.fragment.resolve_term(term) for term in arguments]
            is_aligned = all(side.operands[1:] == (subject.iteration.cursor,) for side in sides[:2])
            if is_aligned and (sequences := _find_parallel_sequences(subject, sides[:2])):
                suffix = subject.iteration.range_text or ", element by element"
                return f"check that {' and '.join(sequences)} agree{suffix}"
    if len(steps) != 1 or steps[0].conditions or subject.is_index:
        return None
    if not (violation := _parse_violation(steps[0].effect)):
        return None
    text = subject.format_absence([violation])
    # The other forms quote the condition, which the assertion already shows.
    return None if re.search("matching| for (?:every|which) ", text) else f"check that {text}"


def _parse_violation(assertion: Term) -> Term | None:
    """Returns the condition under which `assertion` fails."""
    if not isinstance(assertion, Call):
        return None
    match assertion.name, [term for term in assertion.operands[1:] if not isinstance(term, Text)]:
        case "assertTrue", [condition]:
            return negate_term(condition)
        case "assertFalse", [condition]:
            return condition
        case "assertEquals", [left, right] if len(assertion.operands) == 3:
            return Operation("!=", (left, right))
    return None


def _find_parallel_sequences(subject: Subject, sides: Sequence[Term]) -> list[str] | None:
    """Returns the sources of two sequences, if `sides` read them at the loop's index."""
    for side in sides:
        is_access = isinstance(side, Subscript) or _PLAIN_GETTER.fullmatch(side.name)
        if not (is_access and len(side.operands) == 2):
            return None
        sequence, index = side.operands
        if subject.depends_on_element(sequence) or subject.iteration.cursor is None:
            return None
        if not contains_term(index, subject.iteration.cursor) or sequence == THIS:
            return None
    names = [format_code(side.operands[0]) for side in sides]
    if len(set(names)) != 2:
        return None
    is_offset = (side.operands[1] != subject.iteration.cursor for side in sides)
    return ["a part of " * flag + name for flag, name in zip(is_offset, names, strict=True)]
