"""Reads the values that a comment states, in their units, and reports a wrong one."""

import re
from fractions import Fraction

from glossator.check.findings import Rule
from glossator.check.staleness.constants import (
    Constant,
    find_unit_factor,
    format_value,
    get_category,
    parse_literal,
)
from glossator.check.staleness.prose import Sentence
from glossator.check.staleness.subjects import Subject
from glossator.check.violations import Violation

_NUMBER = r"(?<![\w.$-])-?(?:0[xX][\da-fA-F_]++|\d++(?:,\d{3}\b|_\d++)*+(?:\.\d++)?+)"
#: A number that is no part of an expression or a version, a keyword, or a string.
VALUE_LITERAL = (
    rf"{_NUMBER}(?![\d^*/+]|[.-]\w|\s*+[*^<]|\s[-+x/]\s)|\b(?:true|false|null)\b|\"[^\"\n]*+\""
)
_UNIT = re.compile(
    r"(?i)\s*+-?(?:%|(?:ms|s|[kmg]i?b?|secs?|mins?|percent)\b|(?:milli|micro|nano|kilo|mega|giga)"
    r"|(?:second|minute|hour|day|week)s?\b)"
)


def report_value(
    subject: Subject,
    sentence: Sentence,
    match: re.Match[str],
    what: str,
    actual: Constant,
    scale: Fraction | None = None,
    is_certain: bool = True,
) -> Violation:
    """Returns the violation of `match`. `scale` converts its unit to that of the code."""
    span, text = sentence.get_span(match, "value"), format_value(actual)
    word = text
    if isinstance(actual, Fraction) and (scale or _UNIT.match(sentence.text, match.end("value"))):
        is_exact = scale and (scale == 1 or (actual / scale).is_integer())
        word = format_value(actual / scale) if scale and is_exact else None
    # A name stands for its value, and a hexadecimal number is usually a mask.
    is_literal = parse_literal(match["value"]) is not None and not match["value"].startswith("0x")
    is_repairable = is_certain and (is_literal or get_category(actual) == "name")
    markup = subject.comment.find_markup(span.start)
    is_repairable &= markup is None or markup[1] == "code"
    repair = subject.build_repair(span, word) if word and is_repairable else None
    quoted = sentence.get_span(match) if match[0] != match["value"] else sentence.span
    reason = f"{what} {text or 'another string'}"
    return subject.build_violation(Rule.STALE_VALUE, span, reason, repair, quoted)


def find_scale(
    stated: Constant | None,
    actual: Constant | None,
    sentence: Sentence,
    match: re.Match[str],
    assumes_unit: bool = False,
) -> Fraction | None:
    """Returns the factor from `stated` to `actual`, if they are equal but for a stated unit."""
    if stated == actual and stated is not None:
        return Fraction(1)
    has_unit = assumes_unit or _UNIT.match(sentence.text, match.end("value"))
    return find_unit_factor(stated, actual) if has_unit else None
