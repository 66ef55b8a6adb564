"""Features that indicate whether a summary adapts an exemplar's comment or only copies it."""

import re
from typing import NamedTuple

from glossator.analysis.exemplars import extract_signature
from glossator.encoding.encoder_inputs import Exemplar
from glossator.java.excerpts import Excerpt
from glossator.text.identifiers import compute_jaccard, extract_words
from glossator.text.lexicon import (
    COMMON_WORDS,
    VERBS,
    extract_stems,
    has_antonym_conflict,
    is_abbreviation_of,
)

_AFTER_NAME = re.compile(r"[^\w$].*", re.DOTALL)


class ExemplarFeatures(NamedTuple):
    """Features that supplement the log-probability, which is high even for a false copy."""

    #: The number of words that are in the exemplar's signature, but not in the site's.
    borrowed: int
    #: The Jaccard similarity to the summary that is generated without the exemplar.
    agreement: float
    #: Whether the names are a pair like `getMin` and `getMax`, and the summary swaps those words.
    is_swap: bool


def has_opposite_verb(excerpt: Excerpt, exemplar: Exemplar) -> bool:
    """Returns whether the two names start with antonyms, such as `add` and `remove`."""
    verb, exemplar_verb = extract_words(excerpt.name)[:1], extract_words(exemplar.signature)[:1]
    return VERBS.issuperset(verb) and has_antonym_conflict(verb, exemplar_verb)


def compare_with_exemplar(
    text: str, own_text: str, excerpt: Excerpt, exemplar: Exemplar
) -> ExemplarFeatures:
    """Returns the features of `text`. `own_text` is the summary generated without `exemplar`."""
    signature = extract_signature(excerpt)
    foreign_words = set(extract_words(exemplar.signature)).difference(
        extract_words(signature), COMMON_WORDS
    )
    borrowed_count = sum(
        any(is_abbreviation_of(foreign_word, word) for foreign_word in foreign_words)
        for word in set(extract_words(text)) - COMMON_WORDS
    )
    stems = extract_stems(text)
    is_swap = (
        not borrowed_count
        and _count_parameters(signature) == _count_parameters(exemplar.signature)
        and _swaps_name_words(stems, excerpt, exemplar)
    )
    agreement = compute_jaccard(stems, extract_stems(own_text))
    return ExemplarFeatures(borrowed_count, agreement, is_swap)


def _swaps_name_words(stems: set[str], excerpt: Excerpt, exemplar: Exemplar) -> bool:
    """Returns whether `stems` replaces the words of the exemplar's name with the site's."""
    name = extract_stems(excerpt.name)
    exemplar_name = extract_stems(_AFTER_NAME.sub("", exemplar.signature))
    removed, added = exemplar_name - name, name - exemplar_name
    return (
        bool(removed and added)
        and _find_prefixes(removed, extract_stems(exemplar.summary)) == removed
        and not _find_prefixes(removed, stems)
        and _find_prefixes(added, stems) == added
    )


def _find_prefixes(prefixes: set[str], words: set[str]) -> set[str]:
    return {prefix for prefix in prefixes if any(word.startswith(prefix) for word in words)}


def _count_parameters(signature: str) -> int:
    return signature.count(",") + ("()" not in signature)
