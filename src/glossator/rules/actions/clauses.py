"""Conditions on the element of a loop as English predicates and relative clauses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from glossator.rules.actions.elements import Elements
from glossator.rules.actions.terms import (
    MIRRORED_OPERATORS,
    NULL,
    THIS,
    ZERO,
    Call,
    Operation,
    Term,
    TypeTest,
    Variable,
)
from glossator.rules.actions.wording import (
    UnprintableError,
    add_article,
    format_code,
    format_name,
    pluralize_noun,
    singularize_noun,
    split_words,
)
from glossator.rules.body import format_list

_RELATIONS = {
    "==": "is {}",
    "!=": "is not {}",
    "<": "is less than {}",
    "<=": "is at most {}",
    ">": "is greater than {}",
    ">=": "is at least {}",
}
_SIGNS = {"<": "is negative", ">": "is positive", ">=": "is not negative"}
#: The complements of `is` that are count nouns.
_COUNT_NOUNS = frozenset(
    {"array", "comment", "constant", "digit", "directory", "file", "interface", "leaf", "letter"}
)
#: Verbs in the third person that name a test of the receiver against one argument.
_RELATION_VERBS = frozenset(
    {"contains", "ends", "exists", "implies", "intersects", "matches", "starts", "supports"}
)
_PREPOSITIONS = frozenset({"as", "at", "by", "for", "from", "in", "of", "on", "to", "with"})


class Clause(NamedTuple):
    """One condition, such as `name` and `is empty`."""

    #: The property of the element that `predicate` is about; empty for the element itself.
    topic: str
    #: A verb phrase in the singular.
    predicate: str


def describe_condition(elements: Elements, condition: Term) -> Clause:
    """Returns the clause for `condition`; raises `UnprintableError` if it has none."""
    is_negated = isinstance(condition, Operation) and condition.name == "!"
    term = elements.fragment.resolve_term(condition.operands[0] if is_negated else condition)
    if elements.is_index:
        raise UnprintableError
    match term:
        case Call("equals", (left, right)) | Call("equals", (Variable("Objects"), left, right)):
            return _describe_comparison(elements, left, "!=" if is_negated else "==", right)
        case Call("equalsIgnoreCase", (left, right)) if not is_negated:
            topic, predicate = _describe_comparison(elements, left, "==", right)
            return Clause(topic, f"{predicate} (ignoring case)")
        case Operation(operator, (left, right)) if operator in _RELATIONS and not is_negated:
            return _describe_comparison(elements, left, operator, right)
        case TypeTest(name, (value,)):
            clause = Clause(_get_topic(elements, value), f"is of type {format_name(name)}")
        case Call("contains" | "containsKey", (container, value)) if (
            not elements.depends_on_element(container)
        ):
            is_string = elements.context.find_type(container) == "String"
            relation = "occurs in" if is_string else "is in"
            clause = Clause(_get_topic(elements, value), f"{relation} {format_code(container)}")
        case Call(name, (receiver, value)) if _is_static(receiver) and name.startswith("is"):
            clause = Clause(_get_topic(elements, value), _format_predicate(elements, name, ()))
        case Call(name, (receiver, *arguments)):
            clause = Clause(
                _get_topic(elements, receiver), _format_predicate(elements, name, arguments)
            )
        case _:
            raise UnprintableError
    return Clause(clause.topic, _negate_predicate(clause.predicate)) if is_negated else clause


def _get_topic(elements: Elements, term: Term) -> str:
    if (name := elements.get_property(term)) is None:
        raise UnprintableError
    return name


def _describe_comparison(elements: Elements, left: Term, operator: str, right: Term) -> Clause:
    if elements.get_property(left) is None:
        left, operator, right = right, MIRRORED_OPERATORS[operator], left
    if right == ZERO and operator in _SIGNS:
        return Clause(_get_topic(elements, left), _SIGNS[operator])
    if elements.depends_on_element(right):
        raise UnprintableError
    topic, relation = _get_topic(elements, left), _RELATIONS[operator]
    if operator == "==" and not topic and right != NULL:
        relation = "equals {}"
    elif operator == "==" and topic == format_code(right).lower():
        return Clause(topic, "matches")
    return Clause(topic, relation.format(format_code(right)))


def _format_predicate(elements: Elements, method_name: str, arguments: Sequence[Term]) -> str:
    """Returns `is instantiated to v` for `isInstantiatedTo(v)`."""
    verb, *words = split_words(method_name)
    if len(arguments) > 1 or any(map(elements.depends_on_element, arguments)):
        raise UnprintableError
    objects = [format_code(argument) for argument in arguments]
    if words and objects and objects[0].lower() == words[-1]:
        words.pop()
    takes_object = not words or words[-1] in _PREPOSITIONS
    if verb in ("is", "has", "can") and words and bool(objects) == takes_object:
        if verb == "is" and len(words) > 1 and elements.noun.startswith(words[-1]):
            words.pop()
        elif verb == "is" and " ".join(words) in _COUNT_NOUNS:
            words = [add_article(words[0])]
    elif verb == "has" and objects and len(words) == 1:
        words.insert(0, "the")
    elif verb not in _RELATION_VERBS or bool(objects) == (verb == "exists"):
        raise UnprintableError
    return " ".join([verb, *words, *objects])


def _is_static(receiver: Term) -> bool:
    """Returns whether a call on `receiver` is unqualified, or qualified by a class name."""
    is_class = isinstance(receiver, Variable) and re.fullmatch(r"[A-Z]\w*[a-z]\w*", receiver.name)
    return receiver == THIS or bool(is_class)


def _negate_predicate(predicate: str) -> str:
    verb, _, rest = predicate.partition(" ")
    negated = {"is": "is not", "can": "cannot"}.get(verb) or f"does not {_get_base_form(verb)}"
    return f"{negated} {rest}".rstrip()


def _get_base_form(verb: str) -> str:
    return {"is": "are", "has": "have", "does": "do"}.get(verb) or singularize_noun(verb) or verb


def _pluralize_complement(match: re.Match[str]) -> str:
    return f"{match[1]} {pluralize_noun(match[2])}"


def join_clauses(clauses: Sequence[Clause], conjunction: str, is_plural: bool) -> str:
    """Returns `clauses` as one relative clause, such as `that is due and whose cost is 0`."""
    if len(clauses) > 1 and all(topic and predicate == "matches" for topic, predicate in clauses):
        topics = format_list([clause.topic for clause in clauses], conjunction)
        return f"whose {topics} {'match' if conjunction == 'and' else 'matches'}"
    texts: list[str] = []
    for index, (topic, predicate) in enumerate(clauses):
        verb, space, rest = predicate.partition(" ")
        text = predicate
        if is_plural and not topic:
            text = f"{_get_base_form(verb)}{space}{rest}"
            text = re.sub(r"^(are(?: not)?) an? (\w+)$", _pluralize_complement, text)
        previous = clauses[index - 1] if index else None
        if previous is None or previous.topic != topic:
            text = f"whose {topic} {text}" if topic else f"that {text}"
        elif verb == "is" and re.match("is (?!not )", previous.predicate):
            text = rest
        texts.append(text)
    return f" {conjunction} ".join(texts)
