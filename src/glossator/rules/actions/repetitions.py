"""Loops that repeat until a condition holds: skipping, walking links, retrying and polling."""

import re
from collections.abc import Sequence
from dataclasses import replace

from glossator.rules.actions.context import Action, Context
from glossator.rules.actions.iteration import Iteration, parse_iteration
from glossator.rules.actions.searches import format_test
from glossator.rules.actions.steps import Caught, Jump, Loop, Step
from glossator.rules.actions.subjects import Subject
from glossator.rules.actions.terms import (
    FALSE,
    ONE,
    TRUE,
    Assignment,
    Call,
    Literal,
    Member,
    Operation,
    Subscript,
    Term,
    Text,
    Variable,
    contains_term,
    get_null_checked,
    iterate_subterms,
    negate_term,
    orient_comparison,
    split_term,
)
from glossator.rules.actions.wording import (
    add_article,
    format_code,
    format_name,
    format_names,
)

_BLANKS = frozenset(map(Text, ("' '", r"'\t'", r"'\n'", r"'\r'", r"'\f'")))
_CHARACTER_CLASSES = {
    "isWhitespace": "whitespace",
    "isDigit": "digits",
    "isLetter": "letters",
    "isLetterOrDigit": "letters and digits",
    "isJavaIdentifierPart": "identifier characters",
}
_PARENT_NAME = re.compile(r"(?:get)?(?:[pP]arent(?:File|Node)?|Superclass|[cC]ause)")
_NEXT_NAME = re.compile(r"(?:get)?[nN]ext\w*")
_TAKE_NAME = re.compile(r"poll(?:First|Last)?|pop|remove(?:First|Last)?|dequeue\w*")
_PUT_NAME = re.compile(r"add(?:All|First|Last)?|push|offer\w*|enqueue\w*")
_SLEEP_NAME = re.compile(r"sleep\w*|yield|onSpinWait|parkNanos")
_CHANGE_NAME = re.compile(r"(?i)change|modified")
_RANDOM_NAME = re.compile(r"(?i)\w*(?:random|rnd|rand|rng)\w*")


def describe_repetition(context: Context) -> Action | None:
    """Returns the summary of a loop that does not visit each element of a sequence."""
    loop, steps = context.fragment.loops[0], context.fragment.steps
    rules = (
        _describe_skip,
        _describe_walk,
        _describe_retry,
        _describe_polling,
        _describe_binary_search,
        _describe_worklist,
        _describe_fixed_point,
        _describe_redraw,
        _describe_transfer,
        _describe_chunking,
        _describe_flagged_search,
    )
    text = next(filter(None, (rule(context, loop, steps) for rule in rules)), None)
    return Action(text) if text else None


def _get_sole_update(loop: Loop, steps: Sequence[Step]) -> Term | None:
    """Returns the one effect of `loop`, if it is an unconditional assignment."""
    effects = [*(step.effect for step in steps), *loop.updates]
    is_plain = all(not step.conditions and step.loops == (loop,) for step in steps)
    is_sole = len(effects) == 1 and isinstance(effects[0], Assignment)
    return effects[0] if is_plain and is_sole and loop.node.type != "do_statement" else None


def _describe_skip(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `while (i < end && test(text[i])) i++;`."""
    match _get_sole_update(loop, steps):
        case Assignment("+=" | "-=" as operator, (index, step)) if step == ONE:
            pass
        case _:
            return None
    accesses = {
        term
        for term in iterate_subterms(*loop.conditions)
        if isinstance(term, Subscript)
        or (isinstance(term, Call) and term.name in ("charAt", "get"))
        if len(term.operands) == 2 and contains_term(term.operands[1], index)
    }
    tests = [term for term in loop.conditions if contains_term(term, *accesses)]
    motion = f"move {format_code(index)} {'forward' if operator == '+=' else 'back'}"
    if len(accesses) == 2 and len(tests) == 1 and tests[0].name in ("==", "equals"):
        sequences = [term.operands[0] for term in tests[0].operands if term in accesses]
        if len(set(sequences)) == 2:
            return f"{motion} for as long as {format_names(sequences)} agree"
    if len(accesses) != 1:
        return None
    [element] = accesses
    # An index that moves back can be an exclusive end, as in `text[end - 1]`.
    is_exclusive_end = operator == "-=" and element.operands[1] == Operation("-", (index, ONE))
    if element.operands[1] != index and not is_exclusive_end:
        return None
    if name := _get_character_class(element, tests):
        return f"{motion} past {name}"
    if len(tests) == 1 and (name := _get_character_class(element, [negate_term(tests[0])])):
        return f"{motion} past anything but {name}"
    noun = "character" if element.name == "charAt" else ""
    subject = Subject(context, [Iteration([element], element.operands[0], index, noun=noun)])
    if len(tests) == 1 and tests[0].name in ("!", "!="):
        if is_exclusive_end:
            return None
        return f"{motion} to the nearest {subject.format_one([negate_term(tests[0])])}"
    return f"{motion} past {subject.format_all(tests)}"


def _get_character_class(element: Term, tests: Sequence[Term]) -> str | None:
    match tests:
        case [Call(name, (Variable("Character"), argument))] if argument == element:
            return _CHARACTER_CLASSES.get(name)
    comparisons = {orient_comparison(test, element) for test in tests}
    if comparisons == {(">=", Text("'0'")), ("<=", Text("'9'"))}:
        return "digits"
    comparisons = {orient_comparison(test, element) for test in split_term("||", tests[0])}
    if len(tests) == 1 and comparisons <= {("==", blank) for blank in _BLANKS}:
        return "spaces" if comparisons == {("==", Text("' '"))} else "blank characters"
    return None


def _describe_walk(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `while (node != null && test(node)) node = node.next;`."""
    match _get_sole_update(loop, steps):
        case Assignment("=", (node, Member(name, (owner,)) | Call(name, (owner,)) as link)) if (
            owner == node
        ):
            is_upward = _PARENT_NAME.fullmatch(name)
        case _:
            return None
    if not (is_upward or _NEXT_NAME.fullmatch(name)):
        return None
    motion = f"move {format_code(node)} {'up' if is_upward else 'along the chain'}"
    if [get_null_checked(term) for term in loop.conditions] == [link]:
        end = "the root cause" if name.endswith("ause") else "the root"
        return f"{motion} to {end if is_upward else 'its end'}"
    tests = [term for term in loop.conditions if get_null_checked(term) != node]
    if not tests or any(contains_term(test, link) for test in tests):
        return None
    subject = Subject(context, [Iteration([node])])
    if tests[1:]:
        return f"{motion}, past {subject.format_all(tests)}"
    return f"{motion} to the first {subject.format_one(split_term('&&', negate_term(tests[0])))}"


def _describe_retry(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes a loop that exits once its `try` block completes, and repeats after a `catch`."""
    if loop.node.type == "enhanced_for_statement":
        return None
    catches = [step for step in steps if isinstance(step.effect, Caught)]
    if not catches or catches[0].conditions or catches[0].loops != (loop,):
        return None
    *attempts, (last, conditions, loops) = steps[: steps.index(catches[0])] or catches[:1]
    if conditions or loops != (loop,) or not _ends_loop(loop, last):
        return None
    # A loop that selects another operand for each attempt is a search, not a retry.
    effects = [last, *(step.effect for step in attempts)]
    results = {effect.operands[0] for effect in effects if effect.name == "="}
    counters = context.fragment.write_counts.keys() - results
    is_draining = any(
        term.name in ("hasNext", "isEmpty") for term in iterate_subterms(*loop.conditions)
    )
    if is_draining or not context.fragment.find_inputs(*effects).isdisjoint(counters):
        return None
    exits = [step.conditions for step in steps if _ends_loop(loop, step.effect)]
    if () in exits[1:]:
        return None
    retried = [step.effect for step in catches if (step.effect,) not in exits]
    if not retried:
        return None
    is_limited = len(exits) > 1 or any(
        not isinstance(term, Variable) and term.name != "!" for term in loop.conditions
    )
    limit = " or the loop gives up" * is_limited
    exceptions = format_names((name for caught in retried for name in caught.operands), "or")
    return f"retry after {add_article(exceptions)}, until an attempt succeeds{limit}"


def _ends_loop(loop: Loop, effect: Term) -> bool:
    match effect:
        case Jump(name):
            return name != "continue"
        case Assignment("=", (flag, value)) if value in (TRUE, FALSE):
            return (negate_term(flag) if value == TRUE else flag) in loop.conditions
    return False


def _describe_polling(_: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `while (!test()) Thread.sleep(n);`."""
    effects = [step.effect for step in steps if not step.conditions]
    effects = [effect for effect in effects if not isinstance(effect, Caught)]
    is_handled = all(isinstance(step.conditions[0], Caught) for step in steps if step.conditions)
    if len(effects) != 1 or not (is_handled and _SLEEP_NAME.fullmatch(effects[0].name)):
        return None
    if loop.updates or not loop.conditions or not isinstance(effects[0], Call):
        return None
    if len(loop.conditions) > 2 or any(
        isinstance(term, Operation) and term.name == "||" for term in loop.conditions
    ):
        return None
    ends = [
        "time runs out" if _reads_clock(term) else _format_condition(negate_term(term))
        for term in loop.conditions
    ]
    return f"poll until {' or '.join(ends)}"


def _reads_clock(condition: Term) -> bool:
    return any(
        term.name in ("nanoTime", "currentTimeMillis") for term in iterate_subterms(condition)
    )


def _format_condition(condition: Term) -> str:
    match condition:
        case Operation("!", (operand,)):
            return f"{format_code(operand)} is false"
        case Operation():
            return format_code(condition)
    return f"{format_code(condition)} is true"


def _describe_binary_search(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes a loop that moves one of its two bounds to their midpoint."""
    match loop.conditions:
        case [Operation("<" | "<=", (Variable() as low, Variable() as high))]:
            pass
        case _:
            return None
    moves = [
        step
        for step in steps
        if isinstance(step.effect, Assignment) and step.effect.operands[0] in (low, high)
    ]
    values = dict(context.fragment.initial_values)
    values |= {
        step.effect.operands[0]: step.effect.operands[1]
        for step in steps
        if step.effect.name == "=" and not step.conditions
    }
    for middle, value in values.items():
        halves = {("/", Literal("2")), (">>", ONE), (">>>", ONE)}
        is_halved = any(
            (term.name, *term.operands[1:]) in halves for term in iterate_subterms(value)
        )
        if not (is_halved and contains_term(value, low) and contains_term(value, high)):
            continue
        is_moved = {step.effect.operands[0] for step in moves} == {low, high}
        if is_moved and all(
            move.conditions and contains_term(move.effect, middle) for move in moves
        ):
            return f"do a binary search between {format_code(low)} and {format_code(high)}"
    return None


def _describe_worklist(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes a loop that takes from a queue until it is empty, and may add to it."""
    match loop.conditions:
        case [Operation("!", (Call("isEmpty", (queue,)),))]:
            pass
        case _:
            return None
    effects = [step.effect for step in steps]
    calls = [
        term.name
        for term in iterate_subterms(*effects, *context.fragment.initial_values.values())
        if isinstance(term, Call) and term.operands[0] == queue
    ]
    if not (any(map(_TAKE_NAME.fullmatch, calls)) and any(map(_PUT_NAME.fullmatch, calls))):
        return None
    return f"process {format_code(queue)} as a worklist, in which one item can add further items"


def _describe_fixed_point(_: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `do { changed = false; ... changed = true; ... } while (changed);`."""
    if (
        len(loop.conditions) != 1
        or not steps
        or not isinstance(flag := loop.conditions[0], Variable)
    ):
        return None
    if steps[0] != Step(Assignment("=", (flag, FALSE)), (), (loop,)):
        return None
    writes = [
        step.effect
        for step in steps[1:]
        if isinstance(step.effect, Assignment) and step.effect.operands[0] == flag
    ]
    if not writes or not all(write.name == "|=" or write.operands[1] == TRUE for write in writes):
        return None
    if _CHANGE_NAME.search(flag.name):
        return "repeat until a whole pass changes nothing"
    return f"repeat until a whole pass leaves {format_name(flag.name)} false"


def _describe_transfer(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes a loop that repeats a `read` or a `skip`, and sums the counts that it returns."""
    terms = (*loop.conditions, *(step.effect for step in steps))
    values = dict(context.fragment.definitions)
    for term in iterate_subterms(*terms):
        if isinstance(term, Assignment) and term.name == "=":
            values[term.operands[0]] = term.operands[1]
    for effect, _, loops in steps:
        if not (
            isinstance(effect, Assignment) and effect.name in ("+=", "-=") and loops == (loop,)
        ):
            continue
        total, amount = effect.operands
        call = values.get(amount, amount)
        if not (isinstance(call, Call) and call.name in ("read", "skip") and call.operands[1:]):
            continue
        others = [step.effect for step in steps if not isinstance(step.effect, Assignment | Jump)]
        if contains_term(call, total) and not others and loop.node.type != "enhanced_for_statement":
            return f"call {call.name} repeatedly, since one call can cover less than was requested"
    return None


def _describe_chunking(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes a loop that advances by `Math.min(limit, remainder)`, or takes such a slice."""
    if len(loop.conditions) != 1:
        return None
    effects = (*loop.updates, *(step.effect for step in steps if not step.conditions))
    for effect in (effect for effect in effects if isinstance(effect, Assignment)):
        position, amount = effect.operands
        if effect.name not in ("+=", "-=") or not contains_term(loop.conditions[0], position):
            continue
        size = context.fragment.resolve_term(amount)
        match size.operands[0] if size.name == "()" else size:
            case Call("min", (Variable("Math"), *pair)) if len(pair) == 2:
                limits = [
                    operand
                    for operand in pair
                    if not contains_term(
                        operand, *context.fragment.write_counts, *context.fragment.local_types
                    )
                ]
                if len(limits) == 1 and contains_term(size, position):
                    return f"work in chunks of at most {format_code(limits[0])}"
    return None


def _describe_flagged_search(context: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `for (i = 0; i < n && flag; i++) flag = test(a[i]);`, or the like with `!flag`."""
    match steps:
        case [Step(Assignment(operator, (flag, value)), conditions, loops)] if loops == (loop,):
            pass
        case _:
            return None
    is_universal = flag in loop.conditions
    bounds = tuple(term for term in loop.conditions if term not in (flag, negate_term(flag)))
    if len(bounds) != 1 or len(loop.conditions) != 2:
        return None
    result = FALSE if is_universal else TRUE
    if not conditions and operator in ("=", "&=" if is_universal else "|="):
        conditions = split_term("&&", negate_term(value) if is_universal else value)
    elif (operator, value) != ("=", result):
        return None
    if not (iteration := parse_iteration(context, replace(loop, conditions=bounds))):
        return None
    return format_test(Subject(context, [iteration]), conditions, result)


def _describe_redraw(_: Context, loop: Loop, steps: Sequence[Step]) -> str | None:
    """Describes `do x = random.nextInt(); while (test(x));`."""
    match steps, loop.conditions:
        case [Step(Assignment("=", (target, value)), (), (_,))], [condition]:
            is_random = any(
                _RANDOM_NAME.fullmatch(term.name) for term in iterate_subterms(value) if term.name
            )
            if is_random and contains_term(condition, target) and not contains_term(value, target):
                until = _format_condition(negate_term(condition))
                return f"draw {format_code(target)} at random until {until}"
    return None
