"""Straight-line paragraphs and `try` statements: copying, packing, saving and expecting."""

import re
from collections.abc import Iterator
from itertools import takewhile

from glossator.java.parsing import find_descendants, get_code_children
from glossator.rules.actions.context import Action, Context, parse_assignments
from glossator.rules.actions.steps import Caught
from glossator.rules.actions.terms import (
    NULL,
    THIS,
    Assignment,
    Call,
    Creation,
    Literal,
    Member,
    Operation,
    Subscript,
    Term,
    Variable,
    iterate_subterms,
    parse_term,
)
from glossator.rules.actions.wording import (
    format_code,
    format_fallback,
    format_name,
    format_names,
    split_words,
)
from glossator.rules.body import format_list

_MAX_RUN_LENGTH = 40
_MAX_ATTEMPT_LENGTH = 3
_MIN_COPY_COUNT = 3
_MAX_LISTED_COUNT = 4
_EXIT_TYPES = ("return_statement", "throw_statement", "continue_statement")
#: The types whose handler also catches the error of `fail()`.
_ASSERTION_SUPERTYPES = frozenset(map(Variable, ("Throwable", "Error", "AssertionError")))
#: What the source of a statement must have for the rules to parse it.
_COPY_HINT = re.compile(rb"[\w.]*?\b(?:set(\w+)\(\w+\.(?:get|is)|(\w+)\s*=\s*\w+\.)(?:\1|\2)\b")
_SAVE_HINT = re.compile(rb"=\s*(?:[\w.]+\.)?(?:get|is)(\w+)\(\)\s*;$")
_BITS_HINT = re.compile(rb"(?:>>|&)\s*\d")
_SHIFT_HINT = re.compile(rb">>\s*(?:8|24|56)\b")


def describe_copying(context: Context) -> Action | None:
    """Describes consecutive statements that copy properties from one object to another."""
    if not _COPY_HINT.match(context.file.data, *context.anchor.byte_range):
        return None
    copies = list(filter(None, takewhile(bool, map(_parse_copy, _iterate_effects(context)))))
    copies = list(takewhile(lambda copy: copy[:2] == copies[0][:2], copies))
    if len(copies) < _MIN_COPY_COUNT or copies[0][1] == THIS:
        return None
    source, target, _ = copies[0]
    names = [" ".join(split_words(name)) for *_, name in copies]
    properties = format_list(names, "and") if len(names) <= _MAX_LISTED_COUNT else None
    subject = f"the {properties}" if properties else f"{len(names)} properties"
    origin = "this object" if source == THIS else format_code(source)
    return Action(f"copy {subject} from {origin} to {format_code(target)}", len(copies), 0)


def _iterate_effects(context: Context) -> Iterator[Term]:
    """Yields the anchor's expression, and those of the expression statements that follow it."""
    for offset in range(_MAX_RUN_LENGTH):
        node = context.get_neighbour(offset)
        if node is None or node.type != "expression_statement":
            return
        yield parse_term(context.file, node)


def _parse_copy(effect: Term) -> tuple[Term, Term, str] | None:
    """Parses `b.setX(a.getX())` or `b.x = a.x` into `a`, `b` and `x`."""
    match effect:
        case Call(setter, (target, Call(getter, (source,)))) if setter.startswith("set"):
            name = setter.removeprefix("set")
            is_copy = getter in (f"get{name}", f"is{name}") and source != target
            return (source, target, name) if is_copy else None
        case Assignment("=", (Member(name, (target,)), Member(other, (source,)))) if name == other:
            return source, target, name
    return None


def describe_byte_order(context: Context) -> Action | None:
    """Describes consecutive statements that each write one byte of a number, highest first."""
    if not _SHIFT_HINT.search(context.file.data, *context.anchor.byte_range):
        return None
    effects = _iterate_effects(context)
    first = _parse_byte(next(effects))
    if first is None or first[2] not in (8, 24, 56):
        return None
    sink, number, shift = first
    for expected_shift in range(shift - 8, -1, -8):
        if _parse_byte(next(effects, Term())) != (sink, number, expected_shift):
            return None
    previous = context.get_neighbour(-1)
    if previous and (byte := _parse_byte(parse_term(context.file, previous))) and byte[1] == number:
        return None
    count = shift // 8 + 1
    text = f"write {format_code(number)} as {count} bytes, most significant first"
    return Action(text, count, 0)


def _parse_byte(effect: Term) -> tuple[Term, Term, int] | None:
    """Parses `out.write(n >> 8)` or `out[i++] = (byte) (n >> 8)` into `out`, `n` and 8."""
    match effect:
        case Call("write" | "put" | "writeByte", (sink, value)):
            pass
        case Assignment("=", (Subscript(_, (sink, Assignment("+="))), value)):
            pass
        case _:
            return None
    while isinstance(value, Operation) and (
        value.name == "()" or (value.name == "&" and value.operands[1].name.lower() == "0xff")
    ):
        value = value.operands[0]
    match value:
        case Operation(">>" | ">>>", (number, Literal(shift))) if shift.isdigit():
            return sink, number, int(shift)
    return sink, value, 0


def describe_unpacking(context: Context) -> Action | None:
    """Describes consecutive declarations that each extract some bits of one number."""
    if not _BITS_HINT.search(context.file.data, *context.anchor.byte_range):
        return None
    fields: dict[Term, Term] = {}
    is_masked = False
    for offset in range(_MAX_RUN_LENGTH):
        node = context.get_neighbour(offset)
        match list(parse_assignments(context.file, node).items()) if node else []:
            case [(variable, value)] if (number := _parse_bit_field(value)) is not None:
                if set(fields.values()) <= {number} and variable not in (number, *fields):
                    fields[variable] = number
                    is_masked |= any(term.name in ("&", "()") for term in iterate_subterms(value))
                    continue
        break
    # Shifts alone, as in `half = n >> 1`, are divisions.
    if len(fields) < 2 or not is_masked:
        return None
    number = next(iter(fields.values()))
    text = f"unpack {format_names(fields)} from the bits of {format_code(number)}"
    return Action(text, len(fields), 0)


def _parse_bit_field(value: Term) -> Term | None:
    """Returns `n` for `n >> 8`, `n & 0xFF`, or a combination of the two."""
    number, is_extracted = value, False
    while isinstance(number, Operation):
        if number.name != "()" and (
            number.name not in (">>", ">>>", "&") or not isinstance(number.operands[1], Literal)
        ):
            return None
        number, is_extracted = number.operands[0], is_extracted or number.name != "()"
    return number if is_extracted and isinstance(number, Variable | Subscript) else None


def describe_saving(context: Context) -> Action | None:
    """Describes `old = g.getX(); g.setX(x);` where a later statement is `g.setX(old)`."""
    following = context.get_neighbour(1)
    hint = _SAVE_HINT.search(context.file.data, *context.anchor.byte_range)
    if not (hint and following and following.type == "expression_statement"):
        return None
    match list(parse_assignments(context.file, context.anchor).items()):
        case [(saved, Call(_, (owner,)))]:
            setter = f"set{hint[1].decode()}"
        case _:
            return None
    match parse_term(context.file, following):
        case Call(name, (receiver, _)) if (name, receiver) == (setter, owner):
            pass
        case _:
            return None
    for offset in range(2, _MAX_RUN_LENGTH):
        if (node := context.get_neighbour(offset)) is None:
            break
        is_try = node.type == "try_statement" and node.children[-1].type == "finally_clause"
        for statement in node.children[-1].children[-1].children if is_try else (node,):
            is_call = statement.type == "expression_statement"
            if is_call and parse_term(context.file, statement) == Call(setter, (owner, saved)):
                name = " ".join(split_words(hint[1].decode()))
                suffix = "" if owner == THIS else f" of {format_code(owner)}"
                text = f"change the {name}{suffix} temporarily; it is restored below"
                return Action(text, 2, 0)
        if any(find_descendants(context.file, node, _EXIT_TYPES)):
            break
    return None


def describe_try(context: Context) -> Action | None:
    """Describes a short `try` statement that expects, forbids or recovers from an exception."""
    children = get_code_children(context.anchor)
    if [child.type for child in children] != ["block", "catch_clause"]:
        return None
    if len(get_code_children(children[0])) > _MAX_ATTEMPT_LENGTH:
        return None
    steps = context.fragment.steps
    index = next(index for index, step in enumerate(steps) if isinstance(step.effect, Caught))
    attempts, (caught, *handlers) = steps[:index], steps[index:]
    if not attempts or any(step.conditions or step.loops for step in attempts):
        return None
    if any(step.conditions != (caught.effect,) for step in handlers):
        return None
    exception = format_names(caught.effect.operands, "or")
    # The initializer of a local variable can throw too, and is not among the steps.
    is_direct = not context.fragment.initial_values
    match [step.effect for step in attempts], [step.effect for step in handlers]:
        case [attempt, Call("fail")], effects if not any(_is_failure(effect) for effect in effects):
            is_effective = _ASSERTION_SUPERTYPES.isdisjoint(caught.effect.operands)
            if is_effective and is_direct and (callee := _find_callee(attempt)):
                return Action(f"check that {callee} throws {exception}", leading_count=0)
        case [attempt], [Call("fail")] if is_direct and (callee := _find_callee(attempt)):
            return Action(f"check that {callee} does not throw {exception}", leading_count=0)
        case [Assignment("=", (target, attempt))], [Assignment("=", (other, fallback))]:
            if target == other and fallback != NULL and (callee := _find_callee(attempt)):
                failure = f"{callee if is_direct else 'this'} throws {exception}"
                return Action(f"fall back to {format_fallback(fallback)} if {failure}")
    return None


def _is_failure(effect: Term) -> bool:
    return effect.name in ("fail", "throw")


def _find_callee(effect: Term) -> str | None:
    """Returns the name of the outermost method or constructor that `effect` calls."""
    value = effect.operands[1] if isinstance(effect, Assignment) else effect
    if not isinstance(value, Call | Creation) or value.name.startswith(("assert", "fail")):
        return None
    # The exception can come from a call in the receiver or in an argument, getters aside.
    subterms = iterate_subterms(*value.operands)
    calls = (term for term in subterms if isinstance(term, Call | Creation))
    if not all(call.name.startswith("get") and len(call.operands) == 1 for call in calls):
        return "this call"
    name = format_name(value.name)
    return f"the {name} constructor" if isinstance(value, Creation) else f"{name}()"
