"""Loops that reduce their elements to one value: a count, a sum, an extremum or a string."""

from collections.abc import Sequence
from typing import NamedTuple

from glossator.rules.actions.steps import Step
from glossator.rules.actions.subjects import Subject
from glossator.rules.actions.terms import (
    FALSE,
    NULL,
    ONE,
    TRUE,
    ZERO,
    Assignment,
    Call,
    Literal,
    Member,
    Operation,
    Term,
    Text,
    Variable,
    contains_term,
    iterate_subterms,
    negate_term,
    orient_comparison,
    split_term,
)
from glossator.rules.actions.wording import (
    UnprintableError,
    format_code,
    format_names,
    pluralize_noun,
)

_SUPERLATIVES = {"min": "smallest", "max": "largest"}
#: The constants that every element beats, as candidates for each superlative.
_NEUTRAL_NAMES = {
    "largest": ("MIN_VALUE", "NEGATIVE_INFINITY"),
    "smallest": ("MAX_VALUE", "POSITIVE_INFINITY"),
}
_HASH_MULTIPLIERS = (Literal("31"), Literal("37"))


class _Extremum(NamedTuple):
    superlative: str
    value: Term
    #: The conditions other than the comparison with the best value so far.
    filters: tuple[Term, ...]


def describe_accumulation(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that updates one variable with one compound assignment."""
    match steps:
        case [Step(Assignment(_, (target, _))) as step] if _is_accumulator(subject, target):
            return _describe_update(subject, step)
    return None


def _is_accumulator(subject: Subject, target: Term) -> bool:
    return subject.fragment.write_counts[target] == 1 and subject.is_invariant(target)


def _describe_update(subject: Subject, step: Step) -> str | None:
    context, conditions = subject.context, step.conditions
    operator, (target, value) = step.effect.name, step.effect.operands
    initial_value = context.find_initial_value(target)
    if operator == "=":
        return _describe_fold(subject, step)
    if not subject.fragment.find_inputs(value).isdisjoint(
        subject.fragment.write_counts.keys()
        - {subject.iteration.cursor, *subject.iteration.elements}
    ):
        return None
    if operator in ("+=", "-=") and value == ONE and conditions and context.is_numeric(target):
        if subject.is_index and subject.iteration.range_text:
            return None
        elements = subject.format_all(conditions)
        if operator == "+=" and initial_value == ZERO:
            return f"count {elements}"
        verb = "increase" if operator == "+=" else "decrease"
        return f"{verb} {format_code(target)} by the number of {elements.removeprefix('the ')}"
    if not subject.depends_on_element(value):
        return None
    if operator in ("&=", "|=") and initial_value in (TRUE, FALSE) and not conditions:
        if (operator, initial_value) == ("&=", TRUE):
            return f"check whether {subject.format_absence([negate_term(value)])}"
        if operator == "|=" and initial_value == FALSE:
            return f"check whether {subject.format_existence(split_term('&&', value))}"
    if not context.is_numeric(target):
        return None
    if operator == "|=" and initial_value == ZERO and not subject.is_index:
        return f"compute the bitwise OR of {subject.format_values(value, conditions)}"
    if operator not in ("+=", "*="):
        return None
    values = _format_terms(subject, value, conditions)
    if initial_value == (ZERO if operator == "+=" else ONE):
        return f"sum {values}" if operator == "+=" else f"compute the product of {values}"
    return f"add to {format_code(target)} the sum of {values}" if operator == "+=" else None


def _format_terms(subject: Subject, value: Term, conditions: Sequence[Term]) -> str:
    """Returns a phrase for the terms `value` of a sum or a product."""
    match subject.fragment.resolve_term(value):
        case Operation("*", (left, right)) if left == right:
            return f"the squares of {subject.format_values(left, conditions)}"
    try:
        return subject.format_values(value, conditions)
    except UnprintableError:
        if subject.is_index:
            raise
        return f"{format_code(value)} over {subject.format_all(conditions)}"


def _describe_fold(subject: Subject, step: Step) -> str | None:
    """Describes `hash = 31 * hash + x`, `number = number << 8 | x` and `total = total.add(x)`."""
    target, value = step.effect.operands
    match value:
        case Operation("+" | "|", (Operation(operator, operands), term)) if target in operands:
            factor = operands[operands[0] == target]
            if contains_term(term, target) or not subject.depends_on_element(term):
                return None
            if operator == "*" and factor in _HASH_MULTIPLIERS:
                return f"combine {subject.format_all(step.conditions)} into a hash code"
            if (operator, *operands) == ("<<", target, Literal("8")) and not step.conditions:
                order = "least" if subject.iteration.is_descending else "most"
                return f"assemble {format_code(target)} from bytes, {order} significant first"
        case Call("add", (receiver, term)) if receiver == target:
            if subject.context.find_type(target) in ("BigDecimal", "BigInteger"):
                values = _format_terms(subject, term, step.conditions)
                return f"add to {format_code(target)} the sum of {values}"
    return None


def describe_extremum(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that keeps the smallest or largest value, or the element that has it."""
    if not all(isinstance(step.effect, Assignment) and step.effect.name == "=" for step in steps):
        return None
    if not all(_is_accumulator(subject, step.effect.operands[0]) for step in steps):
        return None
    parsed = {step: _parse_extremum(subject, step) for step in steps}
    extrema = [extremum for extremum in parsed.values() if extremum]
    others = [step for step in steps if not parsed[step]]
    if not 0 < len(extrema) <= 2 or len({extremum.filters for extremum in extrema}) > 1:
        return None
    if subject.is_index:
        return None
    if others:
        is_together = len(extrema) == 1 and len({step.conditions for step in steps}) == 1
        values = [step.effect.operands[1] for step in others]
        is_selective = is_together and steps[0].conditions != extrema[0].filters
        return _describe_best_element(subject, extrema[0], values) if is_selective else None
    names = [subject.get_measure(extremum.value) for extremum in extrema]
    superlatives = [extremum.superlative for extremum in extrema]
    if len(set(names)) == 1:
        measure = f"{' and the '.join(dict.fromkeys(superlatives))} {names[0]}".rstrip()
    elif all(names):
        measure = " and the ".join(map(" ".join, zip(superlatives, names, strict=True)))
    else:
        return None
    targets = [step.effect.operands[0] for step in steps]
    starts = [subject.context.find_initial_value(target) or Term() for target in targets]
    elements = subject.format_all(extrema[0].filters)
    result = f"the {measure} {'among' if any(names) else 'of'} {elements}"
    if all(_reads_first_element(subject, start) for start in starts):
        result = result.replace(" from index 1 on", "")  # The start is the element at 0.
    elif not all(map(_is_neutral_start, starts, superlatives, strict=True)):
        return f"update {format_names(targets)} with {result}"
    return f"find {result}"


def _is_neutral_start(start: Term, superlative: str) -> bool:
    """Returns whether the initial value `start` of an extremum means "no element yet"."""
    if isinstance(start, Operation) and (start.name, len(start.operands)) == ("-", 1):
        return superlative == "largest" and start.operands[0].name in _NEUTRAL_NAMES["smallest"]
    is_lower_bound = superlative == "largest" and start in (ZERO, Literal("-1"))
    return is_lower_bound or start == NULL or start.name in _NEUTRAL_NAMES[superlative]


def _reads_first_element(subject: Subject, term: Term) -> bool:
    first = (subject.iteration.source, ZERO)
    return any(subterm.operands == first for subterm in iterate_subterms(term))


def _describe_best_element(
    subject: Subject, extremum: _Extremum, kept_values: Sequence[Term]
) -> str | None:
    """Describes a loop that keeps `kept_values` along with the extremum."""
    keeps_element = any(map(subject.is_element, kept_values))
    if not (keeps_element or subject.iteration.cursor in kept_values):
        return None
    prefix = "" if keeps_element else "the index of "
    superlative, value, filters = extremum
    if not (name := subject.get_measure(value)):
        return f"find {prefix}the {superlative} {subject.format_one(filters)}"
    if filters:
        candidates = subject.format_all(filters)
        return f"among {candidates}, find {prefix}the one with the {superlative} {name}"
    return f"find {prefix}the {subject.format_one()} with the {superlative} {name}"


def _parse_extremum(subject: Subject, step: Step) -> _Extremum | None:
    target, value = step.effect.operands
    resolve_term = subject.fragment.resolve_term
    match value:
        case Call("min" | "max" as name, (Variable("Math" | "this"), *pair)) if target in pair:
            other = pair[pair[0] == target] if len(pair) == 2 else target
            is_valid = subject.depends_on_element(other) and not contains_term(other, target)
            return _Extremum(_SUPERLATIVES[name], other, step.conditions) if is_valid else None
    for index, condition in enumerate(step.conditions):
        # `best == null || x > best` takes the first element, and then each better one.
        *guards, test = split_term("||", condition)
        is_first = all(orient_comparison(guard, target) == ("==", NULL) for guard in guards)
        operator, other = orient_comparison(test, target) or ("=", target)
        is_same = resolve_term(other) == resolve_term(value) and subject.depends_on_element(value)
        if is_first and is_same and operator[0] in "<>" and not contains_term(value, target):
            filters = step.conditions[:index] + step.conditions[index + 1 :]
            return _Extremum("largest" if operator[0] == "<" else "smallest", value, filters)
    return None


def describe_join(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that appends its elements to one string, with a separator between them."""
    appends = {step: _parse_append(step.effect) for step in steps}
    builders = {append[0] for append in appends.values() if append}
    if len(builders) != 1 or not subject.is_invariant(builder := builders.pop()):
        return None
    items = [
        (step, append[1])
        for step, append in appends.items()
        if append and any(map(subject.depends_on_element, append[1]))
    ]
    others = [step for step in steps if step not in dict(items)]
    if not items or len(steps[0].loops) > 1 or subject.is_index:
        return None
    filters = min((step.conditions for step, _ in items), key=len)
    separators = [step for step in others if appends[step]]
    flags = [step.effect for step in others if not appends[step]]
    if len(separators) != 1 or not all(map(_is_position_update, flags)):
        return None
    *outer_conditions, test = separators[0].conditions or (TRUE,)
    # With a filter, the position of an element does not say whether another is appended.
    if tuple(outer_conditions) != filters or (filters and subject.depends_on_element(test)):
        return None
    ordered = [step for step in steps if appends[step]]
    is_leading = ordered[0] == separators[0]
    if separators[0] not in (ordered[0], ordered[-1]):
        return None
    if _parse_separator_test(subject, test, builder, flags) != ("first" if is_leading else "last"):
        return None
    values = [term for _, terms in items for term in terms if not isinstance(term, Text)]
    name = subject.get_property(values[0]) if len(values) == 1 else None
    prefix = f"the {pluralize_noun(name)} of " if name else ""
    order = " in reverse order" * subject.iteration.is_descending
    return f"join {prefix}{subject.format_all(filters)}{order}, with a separator between them"


def _parse_separator_test(
    subject: Subject, test: Term, builder: Term, updates: Sequence[Term]
) -> str | None:
    """Returns `first` or `last`, if `test` holds in each iteration but that one."""
    cursor = subject.iteration.cursor
    lowest, highest = ("last", "first") if subject.iteration.is_descending else ("first", "last")
    counters = [cursor, *(update.operands[0] for update in updates if update.name == "+=")]
    match test:
        case Call("hasNext", (iterator,)) if iterator == cursor:
            return "last"
        case Operation("!", (Call("isEmpty", (tested,)),)) if tested == builder:
            return "first"
        case Operation(">" | "!=", (left, Literal("0"))) if left == cursor:
            return lowest
        case Operation(">" | "!=", (left, Literal("0"))):
            return "first" if left in (*counters, Call("length", (builder,))) else None
        case Operation(">", (left, Literal(start))) if left == cursor:
            return lowest if subject.iteration.range_text == f" from index {start} on" else None
        case Operation("<" | "!=", (left, Operation("-", (_, Literal("1"))))) if left in counters:
            return highest
        case Operation("<", (Operation("+", (left, Literal("1"))), right)) if left in counters:
            return None if isinstance(right, Literal) else highest
    is_flag = any(
        update in (Assignment("=", (test, TRUE)), Assignment("=", (negate_term(test), FALSE)))
        for update in updates
    )
    return "first" if is_flag else None


def describe_escaping(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that copies characters, and writes a backslash before or for some."""
    appends = [(step, append) for step in steps if (append := _parse_append(step.effect))]
    if len({builder for _, (builder, _) in appends}) != 1 or len(steps[0].loops) > 1:
        return None
    has_escape = any(
        step.conditions and isinstance(values[0], Text) and values[0].name[1:3] == "\\\\"
        for step, (_, values) in appends
    )
    has_copy = any(
        len(values) == 1 and not isinstance(values[0], Call) and subject.depends_on_element(*values)
        for _, (_, values) in appends
    )
    others = [step.effect for step in steps if step not in dict(appends)]
    if not (has_escape and has_copy and all(map(_is_position_update, others))):
        return None
    return f"write out {subject.format_all()}, escaping the special ones"


def _parse_append(effect: Term) -> tuple[Term, tuple[Term, ...]] | None:
    """Returns the builder and the appended values of a chain of `append` or `print` calls."""
    values: tuple[Term, ...] = ()
    while isinstance(effect, Call) and effect.name in ("append", "print") and effect.operands[1:]:
        effect, values = effect.operands[0], effect.operands[1:] + values
    return (effect, values) if values and isinstance(effect, Variable | Member) else None


def _is_position_update(effect: Term) -> bool:
    """Returns whether `effect` sets a flag or increments a counter."""
    return isinstance(effect, Assignment) and effect.operands[1] in (TRUE, FALSE, ONE)
