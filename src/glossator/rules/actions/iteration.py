"""What a loop iterates over: its elements, their source, and the order of the visit."""

import re
from dataclasses import dataclass, field

from glossator.rules.actions.context import Context
from glossator.rules.actions.steps import Loop, Step
from glossator.rules.actions.terms import (
    NULL,
    ONE,
    THIS,
    ZERO,
    Assignment,
    Call,
    Literal,
    Member,
    Operation,
    Subscript,
    Term,
    Variable,
    get_sized_container,
    iterate_subterms,
    orient_comparison,
)
from glossator.rules.actions.wording import try_format_code

#: A bound with such a name is assumed to be the number of elements, unless it is a parameter.
_COUNT_NAME = re.compile(r"(?i)[nm]\d?|(?:get)?(?:nb|num)\w*|\w*(?:count|size|len|length)")
_ELEMENT_GETTER = re.compile(
    r"get(?:[A-Z]\w*(?<!Of)(?<!For)(?<![^s]s))?|charAt|elementAt|item|column"
)
PARTIAL_RANGE = " in the given range"
_HAS_NEXT = re.compile(r"hasNext|hasMore(?:Elements|Tokens)")
_NEXT = re.compile(r"next(?:Int|Long|Double|Element|Token)?")


@dataclass
class Iteration:
    """One visit of each element of a sequence."""

    #: The terms that denote the current element.
    elements: list[Term] = field(default_factory=list)
    source: Term | None = None
    #: The counter, or the iterator.
    cursor: Term | None = None
    is_descending: bool = False
    #: What the elements are, where the form of the loop says so.
    noun: str = ""
    #: A phrase that restricts the elements to a range, with a leading space; empty for all.
    range_text: str = ""
    #: The step of the body that moves to the next element.
    advance: Step | None = None


def parse_iteration(context: Context, loop: Loop) -> Iteration | None:
    """Returns what `loop` iterates over; None if it may skip elements or stop early."""
    fragment = context.fragment
    if loop.node.type == "enhanced_for_statement":
        variable, source = loop.initializers[0].operands
        iteration = None if variable in fragment.write_counts else Iteration([variable], source)
    elif loop.node.type == "do_statement" or len(loop.conditions) != 1:
        return None
    else:
        iteration = _parse_counted_loop(context, loop) or _parse_cursor_loop(context, loop)
    if iteration is None:
        return None
    for variable, value in fragment.definitions.items():
        if value in iteration.elements:
            iteration.elements.append(variable)
    return iteration


def _parse_counted_loop(context: Context, loop: Loop) -> Iteration | None:
    match loop.updates:
        case (Assignment("+=" | "-=" as update, (counter, Literal("1"))),):
            is_descending = update == "-="
        case _:
            return None
    values = loop.initial_values
    comparison = orient_comparison(loop.conditions[0], counter)
    if not comparison or comparison[0][0] != "<>"[is_descending]:
        return None
    operator, bound = comparison
    start, bound = values.get(counter, Term()), values.get(bound, bound)
    siblings = [other for other in context.fragment.loops if loop.updates[0] in other.updates]
    if context.fragment.write_counts[counter] > len(siblings):
        return None
    if is_descending:
        first = bound if operator == ">=" else ZERO if bound == Literal("-1") else Term()
        end = _strip_minus_one(start)
    else:
        first, end = start, bound if operator == "<" else _strip_minus_one(bound)
    if end in context.fragment.write_counts:
        return None
    size = (isinstance(end, Variable) and context.find_initial_value(end)) or end
    container = get_sized_container(size) or get_sized_container(end)
    iteration = _find_indexed_elements(context, loop, counter, container)
    iteration.is_descending = is_descending
    if container:
        # An array that the loop fills has the length of the sequence that it is filled from.
        is_filled = Subscript("", (container, counter)) in context.fragment.write_counts
        names = (container.name, THIS.name)
        is_whole = is_filled or container == THIS or (iteration.source or THIS).name in names
    else:
        is_whole = bool(_COUNT_NAME.fullmatch(size.name)) and end not in context.get_parameters()
    if first == ZERO and not is_whole:
        end_text = try_format_code(end, 20)
        iteration.range_text = f" before index {end_text}" if end_text else PARTIAL_RANGE
    elif first != ZERO:
        first_text = try_format_code(first, 20) if is_whole else None
        iteration.range_text = f" from index {first_text} on" if first_text else PARTIAL_RANGE
    return iteration


def _strip_minus_one(term: Term) -> Term:
    """Returns `n` for `n - 1`, and an unknown term for anything else."""
    is_decrement = isinstance(term, Operation) and (term.name, *term.operands[1:]) == ("-", ONE)
    return term.operands[0] if is_decrement else Term()


def _find_indexed_elements(
    context: Context, loop: Loop, counter: Term, container: Term | None
) -> Iteration:
    """Finds the sequence that the body of `loop` reads at the index `counter`."""
    fragment = context.fragment
    steps = [
        step for step in fragment.steps if any(outer.node == loop.node for outer in step.loops)
    ]
    terms = [term for step in steps for term in (*step.conditions, step.effect)]
    written = set(fragment.write_counts)
    written |= {term.operands[0] for term in written if isinstance(term, Subscript)}
    inner_variables = fragment.local_types if loop.node == fragment.node else {}
    reads: dict[Term, Term] = {}
    for term in iterate_subterms(*fragment.initial_values.values(), *terms):
        is_getter = isinstance(term, Call) and _ELEMENT_GETTER.fullmatch(term.name)
        is_access = (is_getter or isinstance(term, Subscript)) and term.operands[1:] == (counter,)
        if is_access and term not in written and term.operands[0] not in inner_variables:
            reads[term] = term.operands[0]
    elements = [term for term, source in reads.items() if source == container] or list(reads)
    if len(elements) != 1:
        return Iteration([counter], None, counter, noun="index")
    source = reads[elements[0]]
    noun = "character" if elements[0].name == "charAt" else ""
    return Iteration(elements, None if source == THIS else source, counter, noun=noun)


def _parse_cursor_loop(context: Context, loop: Loop) -> Iteration | None:
    fragment = context.fragment
    steps = [step for step in fragment.steps if step.loops[-1:] == (loop,)]
    values = loop.initial_values
    match loop.conditions[0]:
        case Operation(">=" | ">" | "!=", (index, Literal("0" | "-1"))) if index in values:
            match values[index], loop.updates:
                case Call("nextSetBit", (bits, Literal("0"))), (
                    Assignment("=", (_, successor)),
                ) if successor == Call("nextSetBit", (bits, Operation("+", (index, ONE)))):
                    return Iteration([index], bits, noun="set bit position")
        case Call(name, (cursor,)) if _HAS_NEXT.fullmatch(name) and not loop.updates:
            terms = [*fragment.initial_values.values(), *(step.effect for step in fragment.steps)]
            terms += dict.fromkeys(term for step in fragment.steps for term in step.conditions)
            reads: list[Term] = [
                term
                for term in iterate_subterms(*terms)
                if isinstance(term, Call) and _NEXT.fullmatch(term.name)
                if term.operands == (cursor,)
            ]
            match values.get(cursor) or context.find_initial_value(cursor):
                case Call("iterator", (source,)) if source != THIS:
                    iteration = Iteration(reads, source, cursor)
                case _:
                    iteration = Iteration(reads, None, cursor)
            iteration.noun = "token" if name.endswith("Tokens") else ""
            return iteration if len(reads) == 1 else None
        case Call("next", (cursor,)) if context.find_type(cursor) == "ResultSet":
            return Iteration([], cursor, cursor, noun="row")
        case Operation("!=", (Assignment("=", (variable, Call("readLine", (reader,)))), other)):
            is_plain = other == NULL and fragment.write_counts[variable] == 1
            return Iteration([variable], reader, noun="line") if is_plain else None
        case Operation("!=", (Variable() as node, other)) if other == NULL:
            advance = steps[-1] if steps and not loop.updates else None
            match (advance.effect,) if advance and not advance.conditions else loop.updates:
                case (Assignment("=", (target, Member(_, (owner,)) | Call(_, (owner,)))),) if (
                    target == owner == node and fragment.write_counts[node] == 1
                ):
                    return Iteration([node], advance=advance)
    return None
