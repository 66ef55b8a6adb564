"""Formats a short expression as code, and the comparison in an assertion in words."""

import re

from tree_sitter import Node

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.file_index import get_arguments
from glossator.java.parsing import get_code_children
from glossator.rules.body import PLAIN_LITERAL, Body
from glossator.rules.phrases import PREDICATE_VERBS

#: Names, calls and method references. It excludes quotes, so no string literal can match.
_PLAIN_CODE = re.compile(r"-?[\w.(), :]+", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.])\.?\d[\w.]*")
_OPTIONAL_SPACE = re.compile(r"(?<=[(.:]) | (?=[).,:])|\bthis\.(?=\w)")
_THIS_MEMBER = re.compile(r"\bthis\.(\w+)")
_RELATIONS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is greater than",
    ">=": "is at least",
}
_MAX_CODE_LENGTH = 70


def format_code(body: Body, node: Node | None) -> str | None:
    """Returns a plain literal, or a short expression without operators, marked as code."""
    if node is None or node.end_byte - node.start_byte > 4 * _MAX_CODE_LENGTH:
        return None
    source = " ".join(body.site.file.get_text(strip_parentheses(node)).split())
    if PLAIN_LITERAL.fullmatch(source):
        return source
    code = _OPTIONAL_SPACE.sub("", source)
    if len(code) > _MAX_CODE_LENGTH or not _PLAIN_CODE.fullmatch(code):
        return None
    # A parameter would hide the field of `this.size`.
    if {item.name for item in body.method.parameters} & set(_THIS_MEMBER.findall(source)):
        return None
    return f"`{code}`" if all(map(PLAIN_LITERAL.fullmatch, _NUMBER.findall(code))) else None


def format_clause(body: Body, node: Node, is_negated: bool = False) -> str | None:
    """Returns a boolean expression without `&&` and `||` as a clause, such as `n is at most 3`."""
    operator = body.index.get_text(node, "operator")
    if operator == "!" and not is_negated:
        return format_clause(body, strip_parentheses(get_code_children(node)[0]), is_negated=True)
    if operator in _RELATIONS or node.type == "instanceof_expression":
        left = format_code(body, node.child_by_field_name("left"))
        right = format_code(body, node.child_by_field_name("right"))
        relation = _RELATIONS.get(operator, "is an instance of")
        if operator in ("==", "!=") and right and right[0] == "`":
            relation += " the same as"
        # The negation of a comparison is not its opposite if an operand is NaN.
        return f"{left} {relation} {right}" if left and right and not is_negated else None
    arguments = get_arguments(node)
    verbs = PREDICATE_VERBS.get((body.index.get_text(node, "name"), len(arguments)))
    receiver = format_code(body, node.child_by_field_name("object"))
    if verbs and receiver and not receiver.strip("`").istitle():
        words = [receiver, verbs[is_negated], *(format_code(body, item) for item in arguments)]
        return " ".join(map(str, words)) if all(words) else None
    code = format_code(body, node)
    return code and f"{code} is {'false' if is_negated else 'true'}"
