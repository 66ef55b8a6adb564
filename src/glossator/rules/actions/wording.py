"""Terms as short source text, and identifiers as English words."""

import re
from collections.abc import Iterable

from glossator.rules.actions.terms import (
    THIS,
    Call,
    Creation,
    Literal,
    Member,
    Operation,
    Subscript,
    Term,
    Text,
    TypeTest,
    Variable,
)
from glossator.rules.body import PLAIN_LITERAL, PLAIN_NAME, format_list
from glossator.text.identifiers import split_subwords
from glossator.text.lexicon import VERBS

_MAX_CODE_LENGTH = 40
_MAX_LISTED_COUNT = 4
_ARITHMETIC_OPERATORS = ("+", "-", "*", "/", "%")
_COMPARISON_OPERATORS = ("<", "<=", ">", ">=", "==", "!=")
_IRREGULAR_PLURALS = {"child": "children", "vertex": "vertices", "matrix": "matrices"}
_IRREGULAR_SINGULARS = {plural: noun for noun, plural in _IRREGULAR_PLURALS.items()}
#: The first words of methods without parameters that do not return a property of the receiver.
_ACTION_WORDS = VERBS - {"count", "index", "start", "record"} | {
    *("as", "can", "has", "is", "new", "next", "peek", "poll", "pop", "previous", "to"),
    *("duplicate", "flip", "intern", "neg", "not", "reverse", "sample"),
}
_QUERY_VERBS = frozenset(
    {"accept", "allow", "check", "compare", "count", "evaluate", "find", "get", "match", "test"}
    | {"validate", "verify", "parse", "convert", "resolve", "compute", "calculate", "trim"}
)
#: A word that marks a boolean method as a test: an auxiliary, a third-person verb or an adjective.
_PREDICATE_WORD = re.compile(
    r"is|can|should|must|may|will|are|\w+[^su]s|\w+(?:ed|able|ible)"
    r"|after|before|contain|empty|equal|exist|in|same|valid"
)
#: The end of a name that is no noun phrase, such as `last`, `last modified` or `ops done`.
_MISSING_NOUN = re.compile(r"\b(?:first|last|done)$| \w+[^e]ed$")
_VERB_SUFFIX = re.compile(r"\w{2,}(?:ify|ize|ise)|\w{3,}ate")


class UnprintableError(Exception):
    """A term has no short text that is safe to put in a comment."""


def format_code(term: Term, max_length: int = _MAX_CODE_LENGTH) -> str:
    """Returns the source of `term`; raises `UnprintableError` if it is long or has a string."""
    if len(text := _format_term(term)) > max_length:
        raise UnprintableError
    return text


def try_format_code(term: Term, max_length: int = _MAX_CODE_LENGTH) -> str | None:
    """Returns the source of `term`, or None where `format_code` raises."""
    try:
        return format_code(term, max_length)
    except UnprintableError:
        return None


def format_names(terms: Iterable[Term], conjunction: str = "and") -> str:
    """Returns the sources of the distinct `terms` as an English list."""
    names = list(dict.fromkeys(map(format_code, terms)))
    if not 0 < len(names) <= _MAX_LISTED_COUNT:
        raise UnprintableError
    return format_list(names, conjunction)


def format_fallback(value: Term) -> str:
    """Returns a noun phrase for the default `value` that does not reveal a string."""
    if isinstance(value, Creation) and value.name != "[]":
        return f"a new {format_name(value.name)}"
    return "a default" if isinstance(value, Text) else format_code(value)


def format_name(name: str) -> str:
    """Returns the identifier `name`; raises `UnprintableError` unless it is plain ASCII."""
    if not PLAIN_NAME.fullmatch(name):
        raise UnprintableError
    return name


def _format_term(term: Term) -> str:
    match term:
        case Variable(name) | Member(name, (Variable("this"),)):
            return format_name(name)
        case Literal(text) if PLAIN_LITERAL.fullmatch(text):
            return text
        case Member(name, (receiver,)):
            return f"{_format_operand(receiver)}.{format_name(name)}"
        case Call(name, (receiver, *arguments)):
            prefix = "" if receiver == THIS else f"{_format_operand(receiver)}."
            return f"{prefix}{format_name(name)}({', '.join(map(_format_term, arguments))})"
        case Subscript(_, (array, index)):
            return f"{_format_operand(array)}[{_format_term(index)}]"
        case Operation("!" | "-" as operator, (operand,)):
            return f"{operator}{_format_operand(operand)}"
        case Operation(operator, (left, right)) if operator in _ARITHMETIC_OPERATORS:
            return f"{_format_operand(left)} {operator} {_format_operand(right)}"
        case Operation(operator, (left, right)) if operator in _COMPARISON_OPERATORS:
            sides = (
                _format_operand(side) if side.name in _COMPARISON_OPERATORS else _format_term(side)
                for side in (left, right)
            )
            return f" {operator} ".join(sides)
    raise UnprintableError


def _format_operand(term: Term) -> str:
    text = _format_term(term)
    return f"({text})" if isinstance(term, Operation | TypeTest) else text


def split_words(identifier: str) -> list[str]:
    """Returns the words of `identifier`, in lower case but for acronyms, without a field prefix."""
    words = list(split_subwords(format_name(identifier)))
    if len(words) > 1 and words[0] in ("f", "m", "s") and words[1].istitle():
        del words[0]
    if not words:
        raise UnprintableError
    keeps_acronyms = not identifier.isupper()
    return [word if keeps_acronyms and word[1:].isupper() else word.lower() for word in words]


def get_property_name(term: Term) -> str | None:
    """Returns the property that the field access or getter call `term` reads, in words."""
    if not (isinstance(term, Member | Call) and len(term.operands) == 1):
        return None
    words = split_words(term.name)
    if isinstance(term, Call) and words[:1] == ["get"]:
        del words[0]
    elif not words or (isinstance(term, Call) and is_action_word(words[0])):
        return None
    name = " ".join(words)
    return name if name and not _MISSING_NOUN.search(name) else None


def is_action_word(word: str) -> bool:
    """Returns whether a method whose name starts with `word` is more than an accessor."""
    return word in _ACTION_WORDS or _VERB_SUFFIX.fullmatch(word) is not None


def is_command(term: Term) -> bool:
    """Returns whether `term` is a call whose name suggests a side effect, as `remove` does."""
    words = split_subwords(term.name) if isinstance(term, Call) else ()
    return bool(words) and words[0] in VERBS - _QUERY_VERBS | {"poll", "pop"}


def is_predicate_call(call: Term) -> bool:
    """Returns whether the name of the boolean `call` is that of a test without side effects."""
    word = split_words(call.name)[0]
    return word in _QUERY_VERBS or _PREDICATE_WORD.fullmatch(word) is not None


def add_article(noun: str) -> str:
    """Returns `noun` after its indefinite article."""
    return f"{'an' if re.match('(?i)[aeio]|un|SQL|SSL', noun) else 'a'} {noun}"


def pluralize_noun(noun: str) -> str:
    """Returns the plural of the noun phrase `noun`, which may be plural already."""
    head, space, last = noun.rpartition(" ")
    if singularize_noun(noun) or last.endswith(("data", "info")):
        return noun
    if last in _IRREGULAR_PLURALS:
        return f"{head}{space}{_IRREGULAR_PLURALS[last]}"
    if len(last) < 2 or last.endswith("ed"):
        return f"{noun} values"
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "sh", "ch")) else "s")


def singularize_noun(noun: str) -> str | None:
    """Returns the singular of the noun phrase `noun`; None if it does not look plural."""
    head, space, last = noun.rpartition(" ")
    if last in _IRREGULAR_SINGULARS or last == "indices":
        return f"{head}{space}{_IRREGULAR_SINGULARS.get(last, 'index')}"
    if len(last) < 3 or not last.endswith("s") or last.endswith(("ss", "us", "is", "pos", "ias")):
        return None
    if last.endswith("ies"):
        return noun if last.endswith(("series", "species")) else f"{noun[:-3]}y"
    has_suffix_es = last.endswith(("sses", "xes", "shes", "tches", "nches", "iases", "tuses"))
    return noun[:-2] if has_suffix_es else noun[:-1]
