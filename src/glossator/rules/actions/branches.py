"""Single conditional statements: growing an array, splitting a string, and filling a cache."""

import re

from glossator.rules.actions import guards
from glossator.rules.actions.context import Action, Context, parse_assignments
from glossator.rules.actions.steps import Step
from glossator.rules.actions.terms import (
    ONE,
    ZERO,
    Assignment,
    Call,
    Creation,
    Literal,
    Member,
    Operation,
    Term,
    Text,
    Variable,
    get_null_checked,
    get_sized_container,
    iterate_subterms,
    negate_term,
    orient_comparison,
)
from glossator.rules.actions.wording import (
    format_code,
)

_FOUND_TESTS = (("!=", Literal("-1")), (">", Literal("-1")), (">=", ZERO))
_ESCAPE = re.compile(r"\\.")


def describe_conditional(context: Context) -> Action | None:
    """Returns the summary of the statements that start with an `if`."""
    if not guards.has_simple_branch(context.anchor) or context.fragment.loops:
        return None
    rules = (
        guards.describe_validation,
        guards.describe_clamping,
        guards.describe_defaults,
        guards.describe_cleanup,
        _describe_growth,
        _describe_ordering,
        _describe_affix,
        _describe_split,
        _describe_cache,
        guards.describe_bit_mask,
        guards.describe_optional_entries,
    )
    return next(filter(None, (rule(context) for rule in rules)), None)


def _describe_growth(context: Context) -> Action | None:
    """Describes a test of an array's length that replaces the array by a copy."""
    fragment = context.fragment
    if len({step.conditions for step in fragment.steps}) != 1:
        return None
    effects, conditions = [step.effect for step in fragment.steps], fragment.steps[0].conditions
    match effects:
        case [Assignment("=", (array, Call("copyOf", (Variable("Arrays"), source, _))))]:
            is_copy = array == source
        case [
            Call("arraycopy", (_, source, start, copy, offset, _)),
            Assignment("=", (array, value)),
        ]:
            is_copy = (source, start, offset, value) == (array, ZERO, ZERO, copy)
        case [
            Assignment("=", (array, Creation("[]"))),
            Call("arraycopy", (_, old, start, copy, offset, _)),
        ]:
            is_copy = fragment.definitions.get(old) == array == copy and start == offset == ZERO
        case _:
            return None
    length = Member("length", (array,))
    comparison = orient_comparison(conditions[0], length) if len(conditions) == 1 else None
    if not (is_copy and comparison and comparison[0] in ("<", "<=", "==")):
        return None
    return Action(f"grow {format_code(array)} if it has too little room, keeping its contents")


def _describe_ordering(context: Context) -> Action | None:
    """Describes `if (a > b) { t = a; a = b; b = t; }`."""
    fragment = context.fragment
    match fragment.steps:
        case [
            Step(Assignment("=", (first, second)), (condition,)),
            Step(Assignment("=", (target, temporary)), other_conditions),
        ] if (target, fragment.definitions.get(temporary), *other_conditions) == (
            second,
            first,
            condition,
        ):
            operator, other = orient_comparison(condition, first) or ("=", first)
            if other == second and operator[0] in "<>":
                low, high = map(format_code, (first, second)[:: 1 if operator[0] == ">" else -1])
                return Action(f"order the two so that {low} is at most {high}")
    return None


def _describe_affix(context: Context) -> Action | None:
    """Describes statements that strip a prefix or a suffix."""
    match context.fragment.steps:
        case [Step(Assignment("=", (text, value)), (condition,))]:
            pass
        case _:
            return None
    match condition, value:
        case Call("startsWith", (tested, affix)), Call("substring", (source, length)):
            kind = "prefix"
        case Call("endsWith", (tested, affix)), Call(
            "substring", (source, start, Operation("-", (size, length)))
        ) if (start, get_sized_container(size)) == (ZERO, text):
            kind = "suffix"
        case _:
            return None
    lengths: list[Term] = [Call("length", (affix,))]
    if isinstance(affix, Text):
        lengths.append(Literal(str(len(_ESCAPE.sub("_", affix.name[1:-1])))))
    if not (tested == source == text and length in lengths):
        return None
    return Action(f"strip the {kind} from {format_code(text)}, if it is there")


def _describe_split(context: Context) -> Action | None:
    """Describes `i = s.indexOf(x); if (i >= 0) ...`, where the branch takes parts of `s`."""
    steps, previous = context.fragment.steps, context.get_neighbour(-1)
    if (
        not (previous and steps and steps[0].conditions)
        or b"ndexOf" not in context.file.data[slice(*previous.byte_range)]
    ):
        return None
    match list(parse_assignments(context.file, previous).items()):
        case [(index, Call("indexOf" | "lastIndexOf" as name, (text, _)))]:
            separator = f"its {'first' if name == 'indexOf' else 'last'} separator"
        case _:
            return None
    comparisons = (orient_comparison(step.conditions[0], index) for step in steps)
    found = [step for step, test in zip(steps, comparisons, strict=True) if test in _FOUND_TESTS]
    values = [*(step.effect for step in found), *context.fragment.initial_values.values()]
    arguments = {
        term.operands[1:]
        for term in iterate_subterms(*values)
        if isinstance(term, Call) and term.name == "substring" and term.operands[0] == text
    }
    head, tail = (ZERO, index), (Operation("+", (index, ONE)),)
    if not found or any(len(step.conditions) > 1 for step in found):
        return None
    if arguments == {head, tail}:
        return Action(f"split {format_code(text)} at {separator}, if it has one", leading_count=1)
    if len(found) == 1 and found[0].effect.name == "=" and arguments in ({head}, {tail}):
        side = "before" if head in arguments else "after"
        text_part = f"take the part of {format_code(text)} {side} {separator}, if it has one"
        return Action(text_part, leading_count=1)
    return None


def _describe_cache(context: Context) -> Action | None:
    """Describes `v = map.get(k); if (v == null) { ...; v = ...; map.put(k, v); }`."""
    steps = context.fragment.steps
    if len(steps) < 2 or len({step.conditions for step in steps}) != 1:
        return None
    value = get_null_checked(negate_term(steps[0].conditions[0]))
    if value is None or len(steps[0].conditions) != 1 or value not in context.fragment.write_counts:
        return None
    match context.find_initial_value(value):
        case Call("get", (table, key)) if Call("put", (table, key, value)) in (
            step.effect for step in steps
        ):
            names = f"{format_code(value)} from {format_code(table)}"
            return Action(f"get {names}, or build and store it if it is absent")
    return None
