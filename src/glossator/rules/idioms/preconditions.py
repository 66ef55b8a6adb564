"""The conditions, beyond its template, under which the comment of an idiom is true."""

import re
from functools import lru_cache

from glossator.analysis.events import Evaluation
from glossator.analysis.file_index import get_index
from glossator.analysis.flow import analyze_member
from glossator.analysis.solver import is_non_negative
from glossator.analysis.statements import get_caught_exceptions
from glossator.analysis.types import JavaType
from glossator.analysis.values import Value, ValueKind
from glossator.java.lexing import scan_tokens
from glossator.java.parsing import JavaFile
from glossator.java.sites import Site
from glossator.rules.idioms.templates import Match

_FLOATING_DECLARATION = re.compile(r" (?:[fF]loat|[dD]ouble)(?: \[ \])* (\w+(?: , \w+(?= [,;=]))*)")
_FLOATING_TOKEN = re.compile(r" (?:float|double|\d+[.fFdD]|\. \d)")
_LIST_TYPES = (JavaType("ArrayList"), JavaType("LinkedList"))


def is_swap(match: Match, _: Site) -> bool:
    """Rejects `t = i; i = next[i]; next[i] = t;`, where one assignment changes a later target."""
    temporary, first, second = (match.operands[name].replace("this.", "") for name in "tab")
    return not any(
        re.search(rf"(?<![\w.]){re.escape(assigned)}(?!\w)", later)
        for assigned, later in ((temporary, first), (temporary, second), (first, second))
    )


def has_caught_interrupt(_: Match, site: Site) -> bool:
    """Whether the statement is in a `catch` clause of `InterruptedException` alone."""
    clause = site.nodes[0].parent and site.nodes[0].parent.parent
    if not clause or clause.type != "catch_clause":
        return False
    return get_caught_exceptions(site.file, clause) == ("InterruptedException",)


def has_exit_condition(match: Match, _: Site) -> bool:
    """Whether the loop's `$_condition` is not the literal `true`."""
    return match.nodes["condition"].type != "true"


def is_list_copy(match: Match, site: Site) -> bool:
    """Whether `$_type` is a JDK list, and its argument `$a` is not a capacity."""
    source = _evaluate_operand(match, site, "a").value
    is_number = source.type.is_immutable or source.kind in (ValueKind.OPERATION, ValueKind.SIZE)
    created = get_index(site.file).parse_type_node(match.nodes["type"])
    return created in _LIST_TYPES and not is_number


def is_binary_search_result(match: Match, site: Site) -> bool:
    """Whether `$i` holds the result of a binary search."""
    value = _evaluate_operand(match, site, "i").value
    return value.kind is ValueKind.CALL and value.name.lower().endswith("binarysearch")


def is_shared(match: Match, site: Site) -> bool:
    """Whether another thread can change `$a`, or the `$b` that it is read from again."""
    value = _evaluate_operand(match, site, "b" if "b" in match.nodes else "a").value
    is_local = any(alternative.kind is ValueKind.PARAMETER for alternative in value.alternatives)
    return not is_local


def are_variables(match: Match, _: Site) -> bool:
    """Whether neither `$a` nor `$b` is a literal: with one, the formula has other uses."""
    return not any(match.operands[name].lstrip("-")[0].isdigit() for name in "ab")


def has_floating_factor(match: Match, site: Site) -> bool:
    """Whether `$t` is a floating-point variable, and `$a` and `$b` are variables."""
    return are_variables(match, site) and match.operands["t"] in _find_declared_names(
        site.file, _FLOATING_DECLARATION
    )


def is_integer_arithmetic(match: Match, site: Site) -> bool:
    """Whether the statement has no operand that the file declares as floating-point."""
    if any(_evaluate_operand(match, site, name).value.type.is_floating for name in match.nodes):
        return False
    code = _join_tokens(site.file.get_text(site.nodes[0]))
    return not _FLOATING_TOKEN.search(code) and _find_declared_names(
        site.file, _FLOATING_DECLARATION
    ).isdisjoint(code.split())


def is_unsigned_integer_arithmetic(match: Match, site: Site) -> bool:
    """Whether `is_integer_arithmetic` holds, and no operand is the result of a negation."""
    values = (_evaluate_operand(match, site, name).value for name in match.nodes)
    return is_integer_arithmetic(match, site) and not any(map(_is_negation, values))


def are_non_negative(match: Match, site: Site) -> bool:
    """Whether the analysis proves that no named operand is negative."""
    return all(
        is_non_negative(*_evaluate_operand(match, site, name)) for name in match.nodes if name
    )


def has_positive_modulus(match: Match, site: Site) -> bool:
    """Whether `$n` is not the result of a negation, for which the remainder is not positive."""
    return not _is_negation(_evaluate_operand(match, site, "n").value)


def _is_negation(value: Value) -> bool:
    is_unary_minus = value.kind is ValueKind.OPERATION and (value.name, len(value.operands)) == (
        "-",
        1,
    )
    return is_unary_minus or (value.number or 0) < 0


def _evaluate_operand(match: Match, site: Site, name: str) -> Evaluation:
    """The value of the operand `name` at its first occurrence in the match."""
    return analyze_member(site.file, site.member).get_evaluation(match.nodes[name])


@lru_cache(maxsize=2)
def _find_declared_names(file: JavaFile, pattern: re.Pattern[str]) -> frozenset[str]:
    declarations = pattern.findall(_join_tokens(file.get_text_between(0, len(file.data))))
    return frozenset(name for names in declarations for name in names.split(" , "))


def _join_tokens(code: str) -> str:
    """Returns the tokens of `code` between spaces, without comments and string literals."""
    tokens = (
        token[0] for token in scan_tokens(code) if token.lastgroup not in ("comment", "string")
    )
    return f" {' '.join(tokens)} "
