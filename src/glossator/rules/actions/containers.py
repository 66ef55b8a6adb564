"""Loops that fill or filter a collection, a map or an array."""

import re
from collections.abc import Sequence

from glossator.rules.actions.iteration import PARTIAL_RANGE
from glossator.rules.actions.steps import Step
from glossator.rules.actions.subjects import Subject
from glossator.rules.actions.terms import (
    NULL,
    ONE,
    THIS,
    ZERO,
    Assignment,
    Call,
    Creation,
    Operation,
    Subscript,
    Term,
    Variable,
    contains_term,
    get_null_checked,
    negate_term,
)
from glossator.rules.actions.wording import (
    add_article,
    format_code,
    format_name,
)
from glossator.rules.body import format_list

_ADD_NAMES = ("add", "addLast", "addElement", "offer")
_CONVERTER_NAME = re.compile(r"to[A-Z]\w*|from[A-Z]\w*|valueOf|of|parse\w*|convert\w*|wrap\w*")


def describe_removal(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that removes the matching elements through its iterator."""
    removal = Call("remove", (subject.iteration.cursor or Term(),))
    conditions = next((step.conditions for step in steps if step.effect == removal), None)
    if not conditions or any(step.conditions[: len(conditions)] != conditions for step in steps):
        return None
    is_single = sum(step.effect == removal for step in steps) == 1
    return f"remove {subject.format_all(conditions)}" if is_single else None


def describe_collecting(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that adds one value for each matching element to one container."""
    if not (addition := _parse_addition(subject, steps)):
        return None
    target, value = addition
    duplicate_test = negate_term(Call("contains", (target, value)))
    conditions = [term for term in steps[0].conditions if term != duplicate_test]
    if any(contains_term(term, target) for term in (value, *conditions)):
        return None
    is_distinct = duplicate_test in steps[0].conditions
    is_plain_copy = subject.is_element(value) and not (steps[0].conditions or steps[0].loops[1:])
    if is_plain_copy or not (subject.depends_on_element(value) or subject.iteration.noun == "row"):
        return None
    if subject.is_index and not (conditions and subject.is_element(value)):
        return None
    text = _describe_values(subject, value, conditions, target)
    return text and f"{text}{', without duplicates' * is_distinct}"


def _describe_values(
    subject: Subject, value: Term, conditions: Sequence[Term], target: Term
) -> str | None:
    """Describes storing `value` in `target` for each element that meets `conditions`."""
    if subject.iteration.range_text == PARTIAL_RANGE:
        return None
    is_fresh = isinstance(subject.context.find_initial_value(target), Creation)
    name = format_code(target)
    definition = subject.fragment.resolve_term(value)
    if isinstance(definition, Creation) and definition.name != "[]":
        instance = add_article(format_name(definition.name))
        return f"fill {name} with {instance} for each {subject.format_one(conditions)}"
    if subject.get_property(value) is not None or value == subject.iteration.cursor:
        values = subject.format_values(value, conditions)
        if is_fresh:
            return f"collect {values}"
        # After a relative clause, `into` would read as a part of that clause.
        return f"collect into {name} {values}" if conditions else f"collect {values} into {name}"
    is_filtered = bool(conditions) and get_null_checked(conditions[-1]) == value
    if is_filtered and isinstance(definition, Call):
        elements = subject.format_all(conditions[:-1])
        return f"collect the non-null results of {_format_callee(definition)} for {elements}"
    return _describe_conversion(subject, definition, conditions, name)


def _describe_conversion(
    subject: Subject, value: Term, conditions: Sequence[Term], target_name: str
) -> str | None:
    if not (isinstance(value, Call) and _CONVERTER_NAME.fullmatch(value.name)):
        return None
    if not any(map(subject.is_element, value.operands)):
        return None
    elements = subject.format_all(conditions)
    return f"fill {target_name} with {elements}, converted by {_format_callee(value)}"


def _format_callee(call: Term) -> str:
    """Returns the name of the method that `call` invokes, with its class if it is static."""
    receiver = call.operands[0]
    is_class = isinstance(receiver, Variable) and receiver.name[0].isupper()
    return (f"{format_code(receiver)}." if is_class else "") + format_name(call.name)


def _parse_addition(subject: Subject, steps: Sequence[Step]) -> tuple[Term, Term] | None:
    """Parses `list.add(x)`, `array[n++] = x` and `array[n] = x; n++` into the container and `x`."""
    match [step.effect for step in steps]:
        case [Call(name, (target, value))] if name in _ADD_NAMES and target != THIS:
            pass
        case [Assignment("=", (Subscript(_, (target, Assignment("+=", (_, step)))), value))] if (
            step == ONE
        ):
            pass
        case [Assignment("=", (Subscript(_, (target, index)), value)), update] if (
            update == Assignment("+=", (index, ONE)) and steps[0].conditions == steps[1].conditions
        ):
            pass
        case _:
            return None
    return (target, value) if subject.is_invariant(target) else None


def describe_partition(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that adds each element to one of two containers."""
    if len(steps) != 2 or not all(
        additions := [_parse_addition(subject, [step]) for step in steps]
    ):
        return None
    targets, values = zip(*filter(None, additions), strict=True)
    first, second = (step.conditions for step in steps)
    is_exclusive = len(first) == 1 and second == (negate_term(first[0]),)
    if not (is_exclusive and all(map(subject.is_element, values))) or targets[0] == targets[1]:
        return None
    selected, rest = map(format_code, targets)
    return f"put {subject.format_all(first)} in {selected}, and the rest in {rest}"


def describe_grouping(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that adds each element to the container, or the count, of its key."""
    conditions = min((step.conditions for step in steps), key=len)
    match [step.effect for step in steps]:
        case [Call("add", (group, value))]:
            match subject.fragment.resolve_term(group):
                case Call("computeIfAbsent", (target, key, _)):
                    return _format_grouping(subject, target, key, value, conditions)
        case [Call("put", (target, key, group)), Call("add", (receiver, value))] if (
            group == receiver
            and subject.fragment.initial_values.get(group) == Call("get", (target, key))
            and steps[0].conditions == (*conditions, Operation("==", (group, NULL)))
        ):
            return _format_grouping(subject, target, key, value, conditions)
        case [
            Call("add", (first, value)),
            Call("put", (target, key, group)),
            Call("add", second),
        ] if (
            (first, *second) == (group, group, value)
            and subject.fragment.initial_values.get(group) == Call("get", (target, key))
            and steps[2].conditions == (*conditions[:-1], Operation("!=", (group, NULL)))
        ):
            return _format_grouping(subject, target, key, value, conditions[:-1])
        case [Call("merge", (target, key, increment, _))] if (
            increment == ONE and subject.is_invariant(target)
        ):
            return _format_histogram(subject, key, conditions)
        case [Assignment("+=", (Subscript(_, (target, key)), increment))] if increment == ONE:
            if subject.is_invariant(target) and not subject.is_index:
                return _format_histogram(subject, key, conditions)
    return None


def _format_grouping(
    subject: Subject, target: Term, key: Term, value: Term, conditions: Sequence[Term]
) -> str | None:
    if not (name := subject.get_property(key)) or not subject.is_invariant(target):
        return None
    return f"group {subject.format_values(value, conditions)} by {name}"


def _format_histogram(subject: Subject, key: Term, conditions: Sequence[Term]) -> str | None:
    if (name := subject.get_property(key)) is None:
        return None
    if name:
        return f"count {subject.format_all(conditions)} by {name}"
    return f"count the occurrences of each {subject.format_one(conditions)}"


def describe_map_filling(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that puts one entry for each matching element into one map."""
    match steps:
        case [Step(Call("put", (target, key, value)), conditions)]:
            pass
        case _:
            return None
    if subject.is_index or any(contains_term(term, target) for term in (key, value, *conditions)):
        return None
    key_name, value_name = subject.get_property(key), subject.get_property(value)
    if key_name is None or not subject.is_invariant(target):
        return None
    if (key_name, value_name) == ("value", "key"):
        return f"build the inverse mapping of {subject.format_all(conditions)}"
    if (key_name, value_name) == ("key", "value"):
        return f"copy {subject.format_all(conditions)} to {format_code(target)}" * bool(conditions)
    if key_name and value_name == "":
        return f"index {subject.format_all(conditions)} by {key_name}"
    value_name = "index" if value == subject.iteration.cursor else value_name
    if not value_name:
        return None
    prefix = f"the {key_name} of " if key_name else ""
    return f"map {prefix}each {subject.format_one(conditions)} to its {value_name}"


def describe_array_filling(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that assigns one element of each array in each iteration."""
    counter = subject.iteration.cursor
    stores = []
    for step in steps:
        match step:
            case Step(Assignment("=", (Subscript(_, (array, index)), value)), (), loops):
                stores.append((array, index, value))
            case _:
                return None
    (array, index, value), *others = stores
    if len(loops) > 1:
        return None if others else _describe_matrix_filling(subject, array, index, value)
    if counter is None or not all(subject.is_invariant(store[0]) for store in stores):
        return None
    if others:
        names = [subject.get_property(store[2]) for store in stores]
        if subject.is_index or not all(names) or any(store[1] != counter for store in stores):
            return None
        properties = format_list(list(dict.fromkeys(filter(None, names))), "and")
        return f"collect the {properties} of each {subject.format_one()}"
    name = format_code(array)
    if value == counter:
        if subject.is_element(index) and not subject.is_index:
            return f"record in {name} the index of each {subject.format_one()}"
        is_from_zero = not subject.iteration.range_text.startswith((" from", PARTIAL_RANGE))
        is_identity = index == counter and is_from_zero
        return f"initialize {name} to the sequence 0, 1, 2 and so on" if is_identity else None
    if index != counter:
        return None
    previous, following = (Subscript("", (array, Operation(sign, (index, ONE)))) for sign in "-+")
    is_descending = subject.iteration.is_descending
    if value == (previous if is_descending else following):
        return f"shift elements of {name} one position {'up' if is_descending else 'down'}"
    if isinstance(value, Operation) and value.name == "+" and previous in value.operands:
        addend = value.operands[value.operands[0] == previous]
        is_recurrence = contains_term(addend, array) and addend != Subscript("", (array, index))
        is_total = subject.depends_on_element(addend) and not (is_descending or is_recurrence)
        return f"compute running totals in {name}" if is_total else None
    if subject.is_index or subject.is_element(value) or contains_term(value, array):
        return None
    if not subject.depends_on_element(value):
        return None
    return _describe_values(subject, value, (), array)


def describe_permutation(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop that swaps each element of an array with a random or a mirrored one."""
    fragment, counter = subject.fragment, subject.iteration.cursor
    match steps:
        case [
            Step(Assignment("=", (Subscript() as first, Subscript() as second)), (), (_,)),
            Step(Assignment("=", (target, temporary)), ()),
        ] if (target, fragment.definitions.get(temporary)) == (second, first):
            (array, index), (other_array, other_index) = first.operands, second.operands
        case _:
            return None
    if array != other_array or counter not in (index, other_index):
        return None
    inputs = fragment.find_inputs(index, other_index)
    is_random = any(isinstance(term, Call) and term.name == "nextInt" for term in inputs)
    return f"shuffle {format_code(array)} in place" if is_random else None


def _is_rectangular(subject: Subject) -> bool:
    """Returns whether the nested loops start at index 0, and none ends at another's counter."""
    loops = subject.fragment.loops
    starts = {
        counter: loop.initial_values.get(counter)
        for loop in loops
        for update in loop.updates
        for counter in update.operands[:1]
    }
    return set(starts.values()) == {ZERO} and not any(
        set(condition.operands) <= starts.keys() for loop in loops for condition in loop.conditions
    )


def _describe_matrix_filling(subject: Subject, row: Term, column: Term, value: Term) -> str | None:
    match row, value:
        case Subscript(_, (target, index)), Subscript(_, (Subscript(_, (source, first)), second)):
            is_swapped = (first, second) == (column, index) and first != second
            if is_swapped and source != target and _is_rectangular(subject):
                return f"transpose {format_code(source)} into {format_code(target)}"
    return None
