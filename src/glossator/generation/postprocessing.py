"""Corrects a model's text: grammar errors from copying identifiers, and clauses about null."""

import re

from glossator.java.comment_cleaning import strip_null_clause
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.text.identifiers import split_subwords
from glossator.text.lexicon import conjugate_third_person, strip_variable_prefix

#: As in `the owner, or null if there is none`. A rule adds such a clause where it is proven.
_NULL_ALTERNATIVE = re.compile(r",? (or|otherwise) null\b[^,;]*$")
_CONDITION = re.compile(r"\b(?:if|whether|when|that)\b")
_A_BEFORE_VOWEL = re.compile(
    r"\ba (?=(?!one\b|once\b|eu|and\b|or\b|is\b|i[nf]\b)[aeio])", re.IGNORECASE
)
_PHRASAL_VERB = re.compile(r"^(?:(shut|tear)(down)|(clean|look|set)(up))s\b")
_IMPERATIVE_VERB = re.compile(
    r"(?!(?:after|and|at|before|by|for|from|if|in|not|of|on|or|to|when|with) )"
    r"([a-z]*[a-rt-z])(?= (?:the|an?|all|this) )"
)


def correct_grammar(text: str, excerpt: Excerpt, tag: Tag | None) -> str:
    """Corrects `text`: for a method named `decorate`, `decorate a item` to `decorates an item`."""
    if excerpt.kind is not Kind.SNIPPET and not (tag and tag.name == "throws"):
        text = _strip_null_alternative(strip_null_clause(text))
    name = tag.subject if tag else excerpt.name
    if name.startswith(("p", "m")) and strip_variable_prefix(name) != name:
        text = re.sub(rf"(?<!\S){name[0]} ", "", text)
    text = _A_BEFORE_VOWEL.sub(lambda article: f"{article[0][0]}n ", text)
    # The corpus of the format 2 bundled model conjugated this noun as a verb.
    text = text.replace("copies constructor", "copy constructor")
    verb = _IMPERATIVE_VERB.match(text) if tag is None and excerpt.kind is Kind.METHOD else None
    if verb and split_subwords(excerpt.name)[:1] == (verb[1],):
        text = conjugate_third_person(verb[1]) + text[verb.end() :]
    return _PHRASAL_VERB.sub(lambda match: "s ".join(filter(None, match.groups())), text)


def _strip_null_alternative(text: str) -> str:
    """Keeps an `or null` that may belong to a condition, as in `true if it is empty or null`."""
    if not (match := _NULL_ALTERNATIVE.search(text)):
        return text
    prefix = text[: match.start()]
    return text if match[1] == "or" and _CONDITION.search(prefix) else prefix
