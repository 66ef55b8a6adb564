"""Splits identifiers at camelCase and snake_case (SeTransformer, III-A; SCGen, section 4.1)."""

import re
from collections.abc import Collection
from functools import lru_cache

_LOWER = r"[^\W\d_A-Z]"
SUBWORD = re.compile(
    rf"[A-Z]{{2,}}(?=s(?!{_LOWER}))"  # the URL of "URLs"
    rf"|[A-Z]+(?!{_LOWER})|[A-Z]?{_LOWER}+|\d+"
)


@lru_cache(maxsize=50_000)
def split_subwords(identifier: str) -> tuple[str, ...]:
    """Returns the subwords of `identifier`, preserving their case."""
    return tuple(SUBWORD.findall(identifier))


def extract_words(text: str) -> list[str]:
    """Returns the lowercase subwords of `text`."""
    return [word.lower() for word in SUBWORD.findall(text)]


def classify_case(subword: str) -> str:
    """Returns `lower`, `title` or `upper`."""
    if not subword[:1].isupper():
        return "lower"
    return "upper" if len(subword) > 1 and subword.isupper() else "title"


def compute_jaccard(first: Collection[str], second: Collection[str]) -> float:
    """Returns the Jaccard similarity of `first` and `second`, which must have no duplicates."""
    shared_count = len(frozenset(first).intersection(second))
    return shared_count / (len(first) + len(second) - shared_count or 1)
