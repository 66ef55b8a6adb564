"""Tokenizes comment text into lowercase subwords, with markers that restore case and spacing.

`maxLifetime` is `max <flip-title> lifetime`, so the model copies the same two subwords whether it
writes the identifier or the phrase "max lifetime".
"""

import re
from collections.abc import Iterable

from glossator.text.identifiers import SUBWORD, classify_case

_UNIT = re.compile(rf"(\s*)({SUBWORD.pattern}|\S)")
_JOINS_LEFT = frozenset(",.;:)]?!'%-/_>")
_JOINS_RIGHT = frozenset("(['-/_.<#@")
#: A marker encodes whether the default spacing is inverted, and the case.
_MARKER_BY_FORM = {
    (False, "title"): "<title>",
    (False, "upper"): "<upper>",
    (True, "lower"): "<flip>",
    (True, "title"): "<flip-title>",
    (True, "upper"): "<flip-upper>",
}
CASE_MARKERS = {marker: form for form, marker in _MARKER_BY_FORM.items()}


def tokenize_text(text: str) -> list[str]:
    """Returns the lowercase subwords, punctuation and markers of `text`."""
    words = []
    previous = ""
    for space, unit in _UNIT.findall(text):
        is_flipped = bool(previous) and _is_joined_by_default(previous, unit) == bool(space)
        if marker := _MARKER_BY_FORM.get((is_flipped, classify_case(unit))):
            words.append(marker)
        words.append(unit.lower())
        previous = unit
    return words


def detokenize_text(words: Iterable[str]) -> str:
    """The inverse of `tokenize_text`."""
    text = previous = ""
    is_flipped, case = False, "lower"
    for word in words:
        if word in CASE_MARKERS:
            is_flipped, case = CASE_MARKERS[word]
            continue
        if previous and _is_joined_by_default(previous, word) == is_flipped:
            text += " "
        text += {"lower": word, "title": word.capitalize(), "upper": word.upper()}[case]
        previous, is_flipped, case = word, False, "lower"
    return text


def decapitalize_sentence(text: str) -> str:
    """Lowercases the first letter of `text`, unless its first word is an acronym or camel case."""
    first = text.partition(" ")[0]
    return text[:1].lower() + text[1:] if first[1:].islower() or len(first) == 1 else text


def _is_joined_by_default(previous: str, unit: str) -> bool:
    return unit in _JOINS_LEFT or previous in _JOINS_RIGHT
