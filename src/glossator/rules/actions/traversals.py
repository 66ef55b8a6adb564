"""Loops over a sequence: selects the rule that accounts for all of the loop's effects."""

from collections.abc import Sequence

from glossator.java.parsing import get_code_children
from glossator.rules.actions import accumulations, containers, searches
from glossator.rules.actions.context import Action, Context, parse_assignments
from glossator.rules.actions.iteration import parse_iteration
from glossator.rules.actions.steps import Caught, Fragment, Jump, Step
from glossator.rules.actions.subjects import Subject
from glossator.rules.actions.terms import (
    ONE,
    ZERO,
    Assignment,
    Call,
    Creation,
    Member,
    Operation,
    Subscript,
    Term,
    get_sized_container,
    orient_comparison,
)
from glossator.rules.actions.wording import add_article, format_code, format_names

#: The rules for loops that visit every element, unless they throw.
_COMPLETE_RULES = (
    accumulations.describe_extremum,
    accumulations.describe_accumulation,
    accumulations.describe_join,
    accumulations.describe_escaping,
    searches.describe_last_match,
    searches.describe_assertion,
    containers.describe_permutation,
    containers.describe_removal,
    containers.describe_grouping,
    containers.describe_map_filling,
    containers.describe_partition,
    containers.describe_collecting,
    containers.describe_array_filling,
)


def describe_traversal(context: Context) -> Action | None:
    """Returns the summary of a loop, or of perfectly nested loops, over a sequence."""
    fragment = context.fragment
    steps = [step for step in fragment.steps if not _is_internal(fragment, step.effect)]
    if not steps:
        return None
    # A search can have further loops among the steps that it takes once it has found its element.
    loops = steps[-1].loops
    iterations = [parse_iteration(context, loop) for loop in loops]
    advances = [iteration.advance for iteration in iterations if iteration]
    steps = [step for step in steps if step not in advances]
    if not (steps and all(iterations)) or any(step.loops[: len(loops)] != loops for step in steps):
        return None
    subject = Subject(context, list(filter(None, iterations)))
    if text := searches.describe_search(subject, steps):
        return Action(text)
    if text := _describe_isolation(subject, steps):
        return Action(text, leading_count=0)
    steps = [step for step in steps if not step.is_throw]
    if not steps or _has_jump(steps) or any(step.loops != loops for step in steps):
        return None
    text = _apply_rules(subject, steps) or _describe_two_results(subject, steps)
    return Action(text) if text else None


def _apply_rules(subject: Subject, steps: Sequence[Step]) -> str | None:
    return next(filter(None, (rule(subject, steps) for rule in _COMPLETE_RULES)), None)


def _describe_two_results(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop with two steps that compute two results independently."""
    if len(steps) != 2 or not all(step.effect.operands for step in steps):
        return None
    for step, other in (steps, steps[::-1]):
        target = step.effect.operands[0]
        target = target.operands[0] if isinstance(target, Subscript) else target
        if target in subject.fragment.find_inputs(other.effect, *other.conditions):
            return None
    first, second = (_apply_rules(subject, [step]) for step in steps)
    if not (first and second) or first == second:
        return None
    (verb, *words), (other_verb, *other_words) = first.split(), second.split()
    if verb == other_verb == "initialize":
        return " ".join([verb, words[0], "and", *other_words])
    elements = subject.format_all().split()
    shared_count = len(elements) + 1
    if words[-len(elements) :] == other_words[-len(elements) :] == elements:
        if verb == other_verb and words[:-shared_count]:
            return " ".join([verb, *words[:-shared_count], "and", *other_words])
        if other_words[:1] == ["the"] and other_words[-shared_count:][0] == "of":
            return f"{first}, and {other_verb} their {' '.join(other_words[1:-shared_count])}"
    return f"{first}, and {second}"


def _describe_isolation(subject: Subject, steps: Sequence[Step]) -> str | None:
    """Describes a loop whose body is a `try` statement with handlers that never leave the loop."""
    body = steps[0].loops[0].node.child_by_field_name("body")
    statements = get_code_children(body) if body and body.type == "block" else [body]
    if len(steps[0].loops) > 1 or not (statements and statements[-1]) or _has_jump(steps):
        return None
    catches = [step for step in steps if isinstance(step.effect, Caught)]
    is_handler_empty = not any(
        isinstance(term, Caught) for step in steps for term in step.conditions
    )
    if statements[-1].type != "try_statement" or not (catches and is_handler_empty):
        return None
    if subject.is_index or any(step.conditions for step in catches):
        return None
    # With an assertion, the exception is the outcome under test, and a failure ends the loop.
    if any(step.effect.name.startswith(("assert", "fail")) for step in steps):
        return None
    # An exception from a statement above the `try` would end the loop.
    for statement in filter(None, statements[:-1]):
        values = parse_assignments(subject.context.file, statement).values()
        if not (values and all(map(subject.is_element, values))):
            return None
    exceptions = format_names((name for step in catches for name in step.effect.operands), "or")
    failure = f"{add_article(exceptions)} for one does not stop the rest"
    return f"process {subject.format_all()} independently: {failure}"


def describe_pairs(context: Context) -> Action | None:
    """Describes `for (i = 0; i < n; i++) for (j = i + 1; j < n; j++)`, with no early exit."""
    steps = context.fragment.steps
    if not steps or len({step.loops for step in steps}) != 1 or len(steps[0].loops) != 2:
        return None
    outer, inner = (parse_iteration(context, loop) for loop in steps[0].loops)
    if not (outer and inner and outer.cursor and inner.cursor) or _has_jump(steps):
        return None
    outer_loop, inner_loop = steps[0].loops
    first, second = outer.cursor, inner.cursor
    # A condition on `first` alone can skip the whole inner loop.
    inputs = (context.fragment.find_inputs(*step.conditions[:1]) for step in steps)
    if all(first in terms and second not in terms for terms in inputs):
        return None
    if Assignment("=", (first, ZERO)) not in outer_loop.initializers:
        return None
    if Assignment("=", (second, Operation("+", (first, ONE)))) not in inner_loop.initializers:
        return None
    operator, end = orient_comparison(inner_loop.conditions[0], second) or ("", Term())
    outer_ends = [("<", end), ("<", Operation("-", (end, ONE)))]
    if operator != "<" or orient_comparison(outer_loop.conditions[0], first) not in outer_ends:
        return None
    container = get_sized_container(end)
    members = (
        f"elements of {format_code(container)}"
        if container
        else f"indexes below {format_code(end)}"
    )
    return Action(f"visit each unordered pair of {members} once", leading_count=0)


def _is_internal(fragment: Fragment, effect: Term) -> bool:
    """Returns whether `effect` only changes a variable or an object that the loop creates."""
    if not isinstance(effect, Assignment | Call):
        return False
    target = effect.operands[0]
    if isinstance(effect, Assignment) and target in fragment.local_types:
        return not any(
            target in term.operands for loop in fragment.loops for term in loop.conditions
        )
    while isinstance(target, Member | Subscript):
        target = target.operands[0]
    return isinstance(fragment.definitions.get(target), Creation)


def _has_jump(steps: Sequence[Step]) -> bool:
    return any(isinstance(step.effect, Jump) for step in steps)
