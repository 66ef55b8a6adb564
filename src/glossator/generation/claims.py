"""Finds contracts in a model's text, such as claims about null, copies or defaults.

Such a claim depends on evaluation order and on code that the model does not see. The rules state
it where the flow analysis proves it. A model may only repeat what a name already states.
"""

import re
from typing import NamedTuple

from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.text.identifiers import extract_words


class _Topic(NamedTuple):
    #: Matches a text that makes the claim.
    claim: re.Pattern[str]
    #: Matches the words of a name that makes the same claim.
    name: re.Pattern[str]


def _compile_topic(claim: str, name: str) -> _Topic:
    return _Topic(re.compile(rf"\b(?:{claim})\b", re.IGNORECASE), re.compile(rf"\b(?:{name})"))


_TOPICS = (
    _compile_topic(r"(?:non-?)?null(?:able)?", "(?:non)?null"),
    _compile_topic(r"(?:an?|the|deep|shallow|defensive) (?:copy|clone)|copied", "cop[yi]|clon|dup"),
    _compile_topic(r"defaults? (?:\w+ )?(?:is|are|to)|by default|initially", "(?!)"),
    _compile_topic("immutable|unmodifiable|read-only", "immutable|unmodifiable|read ?only"),
    _compile_topic("thread-safe|atomic(?:ally)?", "thread safe|atomic"),
    _compile_topic("lazily|cached", "laz[yi]|cach"),
    _compile_topic("does nothing|no-op|no effect", "no ?op|nothing"),
    _compile_topic("always", "always"),
    _compile_topic("never", "never"),
    _compile_topic("chaining", "chain"),
    _compile_topic("must|cannot be|may not be", "must|cannot"),
)
#: In a `@throws` text, any condition on a value is a contract.
_VALUE_CONDITION = re.compile(r"\b(?:negative|positive|zero|empty|(?:less|greater) than)\b")
_FRESH_RESULT = re.compile(
    r"(?:returns |creates |gets |makes )?an? (?:new|(?:\w+ )?(?:copy|clone))\b"
)
_RETURNS_THIS = re.compile(r"\breturn\s+(?:[^;?]*\?\s*)?(?:\([^();]*\)\s*)?this\s*[;:]")


def has_unproven_contract(text: str, excerpt: Excerpt, tag: Tag | None) -> bool:
    """Returns whether `text` states a contract that no name of the declaration states."""
    if tag and tag.name == "throws" and _VALUE_CONDITION.search(text):
        return True
    is_about_result = excerpt.kind is Kind.METHOD and (tag is None or tag.name == "return")
    if is_about_result and _FRESH_RESULT.match(text) and _RETURNS_THIS.search(excerpt.code):
        return True  # An immutable class can implement `copy` or `withSize` as `return this`.
    claims = [topic for topic in _TOPICS if topic.claim.search(text)]
    if not claims:
        return False
    names = " ".join(extract_words(_get_supporting_code(excerpt, tag)))
    return not all(topic.name.search(names) for topic in claims)


def _get_supporting_code(excerpt: Excerpt, tag: Tag | None) -> str:
    """Returns the source code whose words can support a claim."""
    if excerpt.kind is Kind.SNIPPET:
        return excerpt.own_code
    if tag and tag.name != "return":
        return tag.subject
    # A copy constructor's signature supports the claim of a copy.
    copy_constructor = rf"{re.escape(excerpt.name)}\s*\(\s*(?:final\s+)?{re.escape(excerpt.name)}\b"
    is_copy = excerpt.kind is Kind.CONSTRUCTOR and re.search(copy_constructor, excerpt.code)
    return f"{excerpt.name} copy" if is_copy else excerpt.name
