"""Java expressions as immutable trees that `match` statements can destructure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from glossator.java.parsing import JavaFile, get_code_children

MAX_DEPTH = 40
_NUMBERS = ("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal")
_KEYWORDS = ("true", "false", "null_literal")
_WHOLE_NUMBER = re.compile(r"(0|[1-9]\d*)(?:\.0*)?[lLfFdD]?")
_PRIMITIVE_TYPES = ("integral_type", "floating_point_type")
_COMPOUND_OPERATORS = ("+", "-", "*", "|", "&")
_NEGATIONS = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED_OPERATORS = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}


class LimitError(Exception):
    """The code is too deep or too long to summarize."""


@dataclass(frozen=True, slots=True)
class Term:
    """An expression. An instance of this class itself is one that no rule looks into."""

    name: str = ""
    operands: tuple[Term, ...] = ()


class Variable(Term):
    """A simple name, `this` or `super`."""


class Member(Term):
    """The field `name` of `operands[0]`."""


class Call(Term):
    """A call of `name` on `operands[0]`, which is `THIS` if the call is unqualified."""


class Subscript(Term):
    """The element of the array `operands[0]` at the index `operands[1]`."""


class Operation(Term):
    """The unary or binary operator `name`; `?` is the conditional operator, `()` a numeric cast."""


class TypeTest(Term):
    """`operands[0] instanceof name`."""


class Creation(Term):
    """`new name(operands)`; for an array, `name` is `[]` and `operands` are the dimensions."""


class Literal(Term):
    """A number, `true`, `false` or `null`."""


class Text(Term):
    """A string or character literal, whose source `name` must never appear in a comment."""


class Assignment(Term):
    """Assigns `operands[1]` to `operands[0]` with the operator `name`. `i++` is `i += 1`."""


THIS = Variable("this")
NULL, TRUE, FALSE, ZERO, ONE = map(Literal, ("null", "true", "false", "0", "1"))


def parse_term(file: JavaFile, node: Node | None, depth: int = 0) -> Term:
    """Returns the term of the expression `node`, without parentheses and reference casts."""
    if depth > MAX_DEPTH:
        raise LimitError
    if node is None:
        return Term()
    node_type = node.type
    if node_type in ("identifier", "this", "super"):
        return Variable(file.get_text(node))
    if node_type in _NUMBERS or node_type in _KEYWORDS:
        number = _WHOLE_NUMBER.fullmatch(text := file.get_text(node))
        return Literal(number[1] if number else text)
    if node_type in ("string_literal", "character_literal"):
        return Text(file.get_text(node))
    get_child = node.child_by_field_name

    def parse_children(*field_names: str) -> tuple[Term, ...]:
        return tuple(parse_term(file, get_child(name), depth + 1) for name in field_names)

    def parse_parts(parent: Node | None) -> tuple[Term, ...]:
        return tuple(parse_term(file, child, depth + 1) for child in get_code_children(parent))

    def get_text(field_name: str) -> str:
        return file.get_text(child) if (child := get_child(field_name)) else ""

    match node_type:
        case "parenthesized_expression" | "expression_statement" | "dimensions_expr":
            return (parse_parts(node) or (Term(),))[-1]
        case "method_invocation":
            receiver = parse_children("object") if get_child("object") else (THIS,)
            return Call(get_text("name"), receiver + parse_parts(get_child("arguments")))
        case "field_access":
            return Member(get_text("field"), parse_children("object"))
        case "array_access":
            return Subscript("", parse_children("array", "index"))
        case "binary_expression":
            return Operation(get_text("operator"), parse_children("left", "right"))
        case "unary_expression":
            return _build_unary(get_text("operator"), *parse_children("operand"))
        case "ternary_expression":
            return Operation("?", parse_children("condition", "consequence", "alternative"))
        case "cast_expression":
            is_numeric = (cast_type := get_child("type")) and cast_type.type in _PRIMITIVE_TYPES
            operands = parse_children("value")
            return Operation("()", operands) if is_numeric else operands[0]
        case "instanceof_expression":
            return TypeTest(get_simple_type(get_text("right")), parse_children("left"))
        case "object_creation_expression" if node.children[-1].type != "class_body":
            return Creation(get_simple_type(get_text("type")), parse_parts(get_child("arguments")))
        case "array_creation_expression" if not get_child("value"):
            sizes = (child for child in node.children if child.type == "dimensions_expr")
            return Creation("[]", tuple(parse_term(file, size, depth + 1) for size in sizes))
        case "assignment_expression":
            return _build_assignment(get_text("operator"), *parse_children("left", "right"))
        case "update_expression":
            is_increment = any(child.type == "++" for child in node.children)
            return Assignment("+=" if is_increment else "-=", (*parse_parts(node)[:1], ONE))
    return Term(node_type, parse_parts(node))


def get_simple_type(source: str) -> str:
    """Returns the name of the type `source` without its qualifiers and type arguments."""
    name = source.partition("<")[0].rpartition(".")[2].strip()
    return "[]" if source.endswith("]") else name


def _build_unary(operator: str, operand: Term) -> Term:
    if operator == "-" and isinstance(operand, Literal):
        return Literal(f"-{operand.name}")
    return negate_term(operand) if operator == "!" else Operation(operator, (operand,))


def _build_assignment(operator: str, target: Term, value: Term) -> Term:
    """Rewrites `a = a + b` as `a += b`."""
    match value:
        case Operation(name, (left, right)) if (
            operator == "=" and name in _COMPOUND_OPERATORS and left == target
        ):
            return Assignment(f"{name}=", (target, right))
    return Assignment(operator, (target, value))


def negate_term(condition: Term) -> Term:
    """Returns the negation of `condition`, for operands other than NaN."""
    match condition:
        case Operation("!", (operand,)):
            return operand
        case Operation("&&" | "||" as operator, operands):
            return Operation("||" if operator == "&&" else "&&", tuple(map(negate_term, operands)))
        case Operation(operator, operands) if operator in _NEGATIONS:
            return Operation(_NEGATIONS[operator], operands)
    return Operation("!", (condition,))


def split_term(operator: str, term: Term) -> tuple[Term, ...]:
    """Returns the operands of a chain of the binary `operator`, or `term` alone."""
    if isinstance(term, Operation) and term.name == operator:
        return tuple(leaf for operand in term.operands for leaf in split_term(operator, operand))
    return (term,)


def orient_comparison(condition: Term, left: Term) -> tuple[str, Term] | None:
    """Returns the operator and the right operand of `condition`, written with `left` first."""
    match condition:
        case Operation(operator, (first, second)) if operator in MIRRORED_OPERATORS:
            if first == left:
                return operator, second
            if second == left:
                return MIRRORED_OPERATORS[operator], first
    return None


def iterate_subterms(*terms: Term) -> Iterator[Term]:
    """Yields `terms` and all of their operands, in pre-order."""
    pending = list(reversed(terms))
    while pending:
        yield (term := pending.pop())
        pending += reversed(term.operands)


def contains_term(term: Term, *subterms: Term) -> bool:
    """Returns whether any of `subterms` occurs in `term`."""
    return any(subterm in subterms for subterm in iterate_subterms(term))


def get_sized_container(size: Term) -> Term | None:
    """Returns the array, collection or string whose number of elements `size` is."""
    match size:
        case Member("length", (container,)) | Call("size" | "length", (container,)):
            return container
    return None


def get_null_checked(condition: Term) -> Term | None:
    """Returns `x` if `condition` is `x != null`."""
    is_test = isinstance(condition, Operation) and condition.name == "!="
    if not (is_test and NULL in condition.operands):
        return None
    return condition.operands[condition.operands[0] == NULL]


def unqualify_field(term: Term) -> Term:
    """Returns `name` for `this.name`, and otherwise `term`."""
    return Variable(term.name) if isinstance(term, Member) and term.operands == (THIS,) else term
