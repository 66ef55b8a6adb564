"""Compares what a text says with what names or another text already say."""

import re
from functools import lru_cache

from glossator.text.identifiers import extract_words
from glossator.text.lexicon import COMMON_WORDS, stem_word

_FILLER = """
    about all also another any associated being belongs both called containing contains
    corresponding could did does each either gives held here holds indicates into may more no not
    off one only other our out over own passed per related representing s same so some store stored
    stores such than their them then there they those underlying up via were what where who
    whose would you your
    actual amount argument count data desired element field flag id identifier index information
    item list name number parameter property reference result string variable
"""
#: Words that name no concept of their own, or only the role of a value.
_FILLER_STEMS = frozenset(map(stem_word, COMMON_WORDS | set(_FILLER.split())))
#: A unit, a bound or a special value. One such word is a contract.
_CONTRACT_WORD = re.compile(
    r"null|(?:milli|micro|nano)?seconds|millis|ms|minutes|hours|bytes|bits|pixels|degrees|radians"
    r"|percent|ticks|[ie][nx]clusive|negative|positive|zero|\d+"
)
_ABBREVIATION_LENGTHS = range(3, 9)
#: Each matches the ways to speak of one subject. A text that has a subject is taken to cover it.
_TOPICS = tuple(
    re.compile(rf"\b(?:{pattern})", re.IGNORECASE)
    for pattern in (
        r"(?:non-?)?null|optional\b",
        r"cop(?:y|ie[sd])|clon(?:e|ing)|snapshot|views?\b|backed\b|live\b|shared\b|by reference",
        r"unmodifiable|immutabl|read-?only|modif(?:y|ie[sd])|mutat|in[- ]place|never changes",
        r"default|initial(?:ly| value)",
        r"laz(?:y|ily)|cach(?:e|ing)|first (?:needed|call|use|access|time)|on demand|memoiz",
        r"nothing|no-?op\b|no effect|ignor(?:e|ing)|unused|not used|stub\b",
        r"synchroniz|thread[- ]?safe|locks?\b",
        r"block(?:s|ing)\b|wait(?:s|ing)\b",
        r"notif(?:y|ie[sd]|ication)|fire[sd]?\b",
        r"(?:non-?)?negative|positive|(?:less|greater) than|at (?:least|most)|range|bounds",
        r"singleton|(?:same|shared|single|sole|unique) instance",
        r"(?:a|the) new\b|newly|fresh",
        r"equivalent|same as|short(?:hand|cut)|convenience|delegat|overload|calls\b",
    )
)
_INLINE_TAG_NAME = re.compile(r"\{@\w+")


def find_novel_words(text: str, names: str) -> set[str]:
    """Returns the content words of `text` that neither occur in `names` nor expand one of them."""
    stems, known_words = _index_names(names)
    return {
        word
        for word in extract_words(_INLINE_TAG_NAME.sub(" ", text))
        if stem_word(word) not in stems
        and known_words.isdisjoint(word[:length] for length in _ABBREVIATION_LENGTHS)
    }


@lru_cache(maxsize=8)
def _index_names(names: str) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the stems that are not novel, and the words of `names` that can be abbreviations."""
    words = frozenset(extract_words(names))
    long_words = frozenset(word for word in words if len(word) >= _ABBREVIATION_LENGTHS.start)
    return _FILLER_STEMS.union(map(stem_word, words)), long_words


def adds_information(text: str, names: str) -> bool:
    """Returns whether `text` has two content words that `names` lacks, or one contract word."""
    words = find_novel_words(text, names)
    return len(words) > 1 or any(map(_CONTRACT_WORD.fullmatch, words))


def has_all_words(fact: str, text: str) -> bool:
    """Returns whether `text` has each word of `fact`, except for articles."""
    return set(extract_words(fact)) <= {*extract_words(text), "a", "an", "the"}


def is_stated(fact: str, text: str, names: str = "") -> bool:
    """Returns whether `text` speaks of a topic of `fact`, or has half of its content words.

    Words of `names` do not count. The result is true if `text` contains `fact`, and stays true if
    `text` is extended.
    """
    if any(topic.search(fact) and topic.search(text) for topic in _TOPICS):
        return True
    words = find_novel_words(fact, names)
    if not words:
        return has_all_words(fact, text)
    return 2 * len(words & find_novel_words(fact, text)) <= len(words)
