"""Runs of consecutive `if` statements: validation, defaults, clamping and clean-up."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice, permutations, takewhile

from tree_sitter import Node

from glossator.java.parsing import get_code_children
from glossator.rules.actions.context import Action, Context, parse_assignments
from glossator.rules.actions.steps import Caught, Fragment, Step
from glossator.rules.actions.terms import (
    NULL,
    THIS,
    Assignment,
    Call,
    Creation,
    Literal,
    Term,
    Variable,
    get_null_checked,
    iterate_subterms,
    negate_term,
    orient_comparison,
)
from glossator.rules.actions.wording import (
    format_code,
    format_names,
    is_command,
)

_MAX_RUN_LENGTH = 24
_MAX_BRANCH_LENGTH = 8
_MAX_NAME_COUNT = 3
_MIN_ENTRY_COUNT = 3
_SIMPLE_TYPES = (
    "expression_statement",
    "local_variable_declaration",
    "throw_statement",
    "try_statement",
)
_STORE_NAME = re.compile(r"(?:put|set|add)\w*")
_RELEASE_NAME = re.compile(
    r"close|release|dispose|destroy|shutdown\w*|recycle|disconnect|cancel|stop"
)


def has_simple_branch(statement: Node) -> bool:
    """Returns whether a rule could match `statement`, judging by the types of its first branch."""
    branch = statement.child_by_field_name("consequence") or statement
    children = get_code_children(branch) if branch.type == "block" else [branch]
    return len(children) <= _MAX_BRANCH_LENGTH and all(
        child.type in _SIMPLE_TYPES for child in children
    )


def _iterate_conditionals(context: Context) -> Iterator[Sequence[Step]]:
    """Yields the steps of the anchor and of each `if` statement that directly follows it."""
    yield context.fragment.steps
    for offset in range(1, _MAX_RUN_LENGTH):
        node = context.get_neighbour(offset)
        if node is None or node.type != "if_statement" or not has_simple_branch(node):
            return
        yield Fragment(context.file, node).steps


def describe_validation(context: Context) -> Action | None:
    """Describes consecutive guards that do nothing but throw."""
    guards = list(takewhile(_is_guard, _iterate_conditionals(context)))
    conditions = [step.conditions for steps in guards for step in steps]
    is_null_check = all(get_null_checked(negate_term(terms[-1])) for terms in conditions)
    if len(conditions) < (3 if is_null_check else 2):
        return None
    parameters = context.get_parameters()
    tested = [
        [term for term in iterate_subterms(*terms) if term in parameters] for terms in conditions
    ]
    thrown = [step.effect.operands for steps in guards for step in steps]
    if not all(tested) or any(term in parameters for terms in thrown for term in terms):
        return None
    if any(
        _is_bound(term, parameters) for terms in conditions for term in iterate_subterms(*terms)
    ):
        return None
    names = list(dict.fromkeys(name for group in tested for name in group))
    text = f"arguments {format_names(names)}" if len(names) <= _MAX_NAME_COUNT else "arguments"
    if len(names) == 1:
        text = f"argument {format_names(names)}"
    return Action(f"validate the {text}", len(guards), 0)


def _is_bound(term: Term, parameters: Collection[Term]) -> bool:
    """Returns whether `term` compares another variable with a parameter's property."""
    return term.name in ("<", "<=", ">", ">=") and any(
        isinstance(value, Variable) and value not in parameters and value.name[0].islower()
        for value, bound in permutations(term.operands, 2)
        if isinstance(bound, Call) and bound.operands[0] in parameters
    )


def _is_guard(steps: Sequence[Step]) -> bool:
    """Returns whether `steps` only throw, under conditions that some arguments do not meet."""
    # A final `else` has no test of its own, only the negations of the earlier ones.
    *earlier, last = [_find_tests(step.conditions) for step in steps] or [set()]
    if last <= set[Term]().union(*earlier):
        return False
    return all(
        step.is_throw and not any(map(is_command, iterate_subterms(*step.conditions)))
        for step in steps
    )


def _find_tests(conditions: Sequence[Term]) -> set[Term]:
    """Returns the operands of `&&` and `||` in `conditions`, and their negations."""
    tests: set[Term] = set()
    for term in conditions:
        is_compound = term.name in ("&&", "||")
        tests |= _find_tests(term.operands) if is_compound else {term, negate_term(term)}
    return tests


def _parse_bound(step: Step) -> tuple[Term, str, Term] | None:
    """Parses `if (x < bound) x = bound` into `x`, `<` and `bound`."""
    match step:
        case Step(Assignment("=", (target, bound)), (*_, condition)):
            operator, other = orient_comparison(condition, target) or ("=", target)
            if other == bound and operator[0] in "<>":
                return target, operator[0], bound
    return None


def describe_clamping(context: Context) -> Action | None:
    """Describes two tests that keep one variable between two bounds."""
    steps, statement_count = list(context.fragment.steps), 1
    if not (steps and len(steps[0].conditions) == 1 and _parse_bound(steps[0])):
        return None
    if len(steps) == 1:
        _, following, *_ = *islice(_iterate_conditionals(context), 2), ()
        steps, statement_count = [*steps, *following], 2
    if len(steps) != 2 or steps[1].conditions[:-1] not in (
        (),
        (negate_term(*steps[0].conditions),),
    ):
        return None
    bounds = sorted(filter(None, map(_parse_bound, steps)), key=lambda bound: bound[1])
    match bounds:
        case [(target, "<", low), (other, ">", high)] if target == other:
            name, limits = format_code(target), f"{format_code(low)} and {format_code(high)}"
            return Action(f"clamp {name} between {limits}", statement_count)
    return None


def _parse_default(steps: Sequence[Step]) -> tuple[Term, Term] | None:
    """Parses `if (x == null) x = value` into `x` and `value`."""
    match steps:
        case [Step(Assignment("=", (target, value)), (condition,), ())]:
            if get_null_checked(negate_term(condition)) == target:
                return target, value
    return None


def describe_defaults(context: Context) -> Action | None:
    """Describes consecutive statements that each replace a null value."""
    defaults = list(takewhile(bool, map(_parse_default, _iterate_conditionals(context))))
    if not defaults:
        return None
    targets, values = zip(*filter(None, defaults), strict=True)
    if len(set(targets)) > 1:
        is_short = len(set(targets)) <= _MAX_NAME_COUNT
        names = f"{format_names(targets)} where they" if is_short else "the variables that"
        return Action(f"supply defaults for {names} are null", len(defaults))
    name, previous = format_code(targets[0]), context.get_neighbour(-1)
    first = parse_assignments(context.file, previous).get(targets[0]) if previous else None
    if len(values) > 1:
        return Action(f"try each source of {name} in turn, until one is not null", len(defaults))
    is_method = context.member.type == "method_declaration"
    is_created = isinstance(values[0], Creation) and first is None
    if is_method and is_created and context.find_field(targets[0]):
        return Action(f"initialize {name} lazily")
    return None


def _parse_release(steps: Sequence[Step]) -> Term | None:
    """Parses `if (x != null) { x.close(); x = null; }` into `x`."""
    steps = [step for step in steps if not isinstance(step.effect, Caught)]
    match steps:
        case [Step(Call(name, (target, *_)), (condition,)), *rest] if _RELEASE_NAME.fullmatch(name):
            is_cleared = all(step.effect == Assignment("=", (target, NULL)) for step in rest)
            return target if is_cleared and get_null_checked(condition) == target else None
    return None


def describe_cleanup(context: Context) -> Action | None:
    """Describes consecutive statements that each release a resource unless it is null."""
    resources = list(takewhile(bool, map(_parse_release, _iterate_conditionals(context))))
    if len(resources) < 2:
        return None
    return Action("clean up the resources that are present", len(resources))


def describe_bit_mask(context: Context) -> Action | None:
    """Describes consecutive statements that each set bits of one variable under a condition."""
    mask, count = _count_same_target(context, _parse_flag_update)
    if mask is None or count < 2 or not context.is_numeric(mask):
        return None
    return Action(f"encode the conditions as bits of {format_code(mask)}", count)


def _parse_flag_update(steps: Sequence[Step]) -> Term | None:
    """Parses `if (test) mask |= CONSTANT` into `mask`."""
    match steps:
        case [Step(Assignment("|=", (mask, bits)))]:
            operands = bits.operands if bits.name == "<<" else (bits,)
            if all(isinstance(term, Literal) or term.name.isupper() for term in operands):
                return mask
    return None


def _count_same_target(
    context: Context, parse_target: Callable[[Sequence[Step]], Term | None]
) -> tuple[Term | None, int]:
    """Returns the anchor's target, and the number of consecutive conditionals that have it."""
    targets = map(parse_target, _iterate_conditionals(context))
    if (target := next(targets)) is None:
        return None, 0
    return target, 1 + len(list(takewhile(lambda other: other == target, targets)))


def _parse_optional_entry(steps: Sequence[Step]) -> Term | None:
    """Parses `if (x != null) target.put(key, x)`, or the like with a setter, into `target`."""
    match steps:
        case [Step(Call(name, (target, *arguments)), (condition,))] if _STORE_NAME.fullmatch(name):
            value = get_null_checked(condition)
            return target if value in arguments and target != THIS else None
    return None


def describe_optional_entries(context: Context) -> Action | None:
    """Describes consecutive statements that each pass a value to one object unless it is null."""
    target, count = _count_same_target(context, _parse_optional_entry)
    if target is None or count < _MIN_ENTRY_COUNT:
        return None
    return Action(
        f"pass the optional values on to {format_code(target)}, leaving out null ones", count
    )
