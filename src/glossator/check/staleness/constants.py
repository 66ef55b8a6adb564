"""Evaluates constant expressions, and the values that comments spell."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction

from tree_sitter import Node

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.expressions import CONSTANT_NAME
from glossator.analysis.file_index import ClassScope, Field
from glossator.java.parsing import get_code_children

#: A number; `true`, `false` or `null`; a quoted string; or a constant whose value is unknown.
type Constant = Fraction | str

KEYWORDS = ("true", "false", "null")
#: The ratios between units of time and of size, and the percentage.
_UNIT_FACTORS = (60, 100, 1000, 1024, 3600, 60_000, 10**6, 1024**2, 3_600_000, 86_400_000, 10**9)
_MAX_DEPTH, _MAX_SHIFT, _MAX_NUMBER_LENGTH = 12, 64, 30
_DECIMAL = re.compile(r"(-?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d\d?)?)[lLfFdD]?")
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "|": operator.or_,
    "<<": lambda value, count: value << count % _MAX_SHIFT,
}


def parse_literal(text: str) -> Constant | None:
    """Returns the value of the literal `text`, in which `_` and `,` can group digits."""
    if text in KEYWORDS or text.startswith('"'):
        return text
    digits = re.sub("[_,]", "", text[: _MAX_NUMBER_LENGTH + 1])
    if len(text) > _MAX_NUMBER_LENGTH or re.fullmatch(r"-?0\d+[lL]?", digits):
        return None
    if re.fullmatch(r"-?0(?:[xX][\da-fA-F]+|[bB][01]+)[lL]?", digits):
        return Fraction(int(digits.rstrip("lL"), 0))
    decimal = _DECIMAL.fullmatch(digits)
    return Fraction(decimal[1]) if decimal else None


def evaluate_field(field: Field, scope: ClassScope, depth: int = 0) -> Constant | None:
    """Returns the value of the initializer of `field`, which is visible in `scope`."""
    owner = scope.index.get_scope(field.declaration)
    return field.initializer and evaluate_expression(field.initializer, owner, depth + 1)


def evaluate_token(token: str, scope: ClassScope, depth: int = 0) -> Constant | None:
    """Returns the value of a literal or of a constant's name."""
    field = scope.find_field(token)
    if field and field.is_final:
        return evaluate_field(field, scope, depth)
    return token.rpartition(".")[2] if CONSTANT_NAME.fullmatch(token) else parse_literal(token)


def evaluate_expression(expression: Node, scope: ClassScope, depth: int = 0) -> Constant | None:
    """Returns the value of `expression` in `scope`, or None if it is not a constant."""
    node = strip_parentheses(expression)
    if depth > _MAX_DEPTH:
        return None
    if node.type != "binary_expression":
        return evaluate_token(scope.index.file.get_text(node), scope, depth)
    left, right = (evaluate_expression(side, scope, depth + 1) for side in get_code_children(node))
    operation = _OPERATORS.get(scope.index.get_text(node, "operator"))
    if not (operation and isinstance(left, Fraction) and isinstance(right, Fraction)):
        return None
    if not (left.is_integer() and right.is_integer()):
        return None
    result = operation(int(left), int(right))
    return Fraction(result) if abs(result) < 1 << _MAX_SHIFT else None


def are_different(first: Constant | None, second: Constant | None) -> bool:
    """Whether both are known and cannot be equal. Two names of constants count as different."""
    if first is None or second is None or first == second:
        return False
    return get_category(first) == get_category(second)


def find_unit_factor(first: Constant | None, second: Constant | None) -> Fraction | None:
    """Returns `second / first`, if that is the ratio of two units."""
    if not (isinstance(first, Fraction) and isinstance(second, Fraction) and first and second):
        return None
    ratio = second / first
    return ratio if max(ratio, 1 / ratio) in _UNIT_FACTORS else None


def get_category(value: Constant) -> str:
    """Returns `number`, `string`, `keyword` or `name`."""
    if isinstance(value, Fraction):
        return "number"
    return "string" if value.startswith('"') else "keyword" if value in KEYWORDS else "name"


def format_value(value: Constant) -> str | None:
    """Returns `value` as a comment would spell it; None for a string, which can be a secret."""
    if isinstance(value, Fraction):
        return str(value) if value.is_integer() else repr(float(value))
    return None if value.startswith('"') else value
