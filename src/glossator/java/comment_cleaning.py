"""Normalizes authors' comments to one style, which is the style that a model is trained on."""

import re

from glossator.java.sites import Kind
from glossator.text.comment_tokens import decapitalize_sentence
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import VERBS, conjugate_third_person

_PREAMBLE = re.compile(
    r"^(?:this (?:method|function|constructor|class|interface) "
    r"(?:(?:will|should|(?:is|can be) used to) (?!be |not |only |never |always )(?=[a-z])"
    r"|is (?=(?:an?|the) )|(?=[a-z]{3,}s\b))"
    r"|(?:(?:an? )?(?:helper|utility|convenience|factory) )?(?:method|function) to )",
    re.IGNORECASE,
)
#: The code seldom shows a null contract, so a model trained on these clauses would invent them.
_NULL_CLAUSE = re.compile(
    r"(?:^(?=(?:must|may|can|should) )|\s*[,;(]\s*)"
    r"(?:(?:which |it |but )?(?:must|may|can|should|will|could)"
    r" ?(?:not |never )?be|not|never|non|possibly)"
    r"[ -]null\b[^()]*\)?$",
    re.IGNORECASE,
)
_SEE_REFERENCE = re.compile(r"\s*\(see [^()]*\)$", re.IGNORECASE)
#: A snippet does not include the preceding step, so a model cannot predict a word such as "then".
_SEQUENCE_ADVERB = re.compile(r"^(?:now|first|then|next|finally|also),? (?=(\w+) )", re.IGNORECASE)
_LEADING_VERBS = re.compile(r"^(\w+)(?: (and|or) (\w+))?(?= (?!of |constructor\b))")
_SECOND_VERB = re.compile(r"(?<= and )\w+(?= (?:the|an?|it|its|them)\b)")
_SUBORDINATE = re.compile(r"\b(?:to|that|which|will|can|may|must|should|if|when|whether)\b")
_CAPITALIZED_LINE_START = re.compile(r"(?<![,:])\n\s*([A-Z][a-z]+) ")
_THIRD_PERSON_VERBS = frozenset(map(conjugate_third_person, VERBS))
_SENTENCE_STARTERS = VERBS | {"the", "this", "these", "it", "if", "we", "note", "otherwise"}


def truncate_at_second_sentence(text: str) -> str:
    """Truncates `text` at the first line that starts a new sentence; authors often omit periods."""
    sentence_starts = (
        match
        for match in _CAPITALIZED_LINE_START.finditer(text)
        if match[1].lower() in _SENTENCE_STARTERS
    )
    return next((text[: match.start()] for match in sentence_starts), text)


def clean_summary(sentence: str, kind: Kind, name: str = "") -> str:
    """Removes the preamble of `sentence`, and conjugates a method's verb in the third person."""
    sentence = _remove_trailing_clauses(_PREAMBLE.sub("", sentence))
    if kind is Kind.SNIPPET and (adverb := _SEQUENCE_ADVERB.match(sentence)) and adverb[1] in VERBS:
        sentence = sentence[adverb.end() :]
    sentence = decapitalize_sentence(sentence)
    # In the summary "start time" of `getStartTime`, "start" is a noun.
    is_noun = extract_words(name)[:2] == ["get", sentence.partition(" ")[0]]
    if kind in (Kind.METHOD, Kind.CONSTRUCTOR) and not is_noun:
        sentence = _LEADING_VERBS.sub(_conjugate_leading_verbs, sentence)
        return (
            _SECOND_VERB.sub(_conjugate_second_verb, sentence) if " and " in sentence else sentence
        )
    return sentence


def clean_tag_text(text: str) -> str:
    """Normalizes a tag's `text` to a phrase without a null contract or a reference."""
    return decapitalize_sentence(_remove_trailing_clauses(text.lstrip("-: ")))


def strip_null_clause(text: str) -> str:
    """Removes a trailing null contract, as in `the owner, never null`."""
    return _NULL_CLAUSE.sub("", text) if "null" in text.lower() else text


def _remove_trailing_clauses(text: str) -> str:
    return strip_null_clause(_SEE_REFERENCE.sub("", text) if "(" in text else text)


def _conjugate_second_verb(verb: re.Match[str]) -> str:
    """Conjugates "store" in "adds both and store the sum"."""
    before = verb.string[: verb.start()]
    follows_verb = before.partition(" ")[0] in _THIRD_PERSON_VERBS
    agrees = verb[0] in VERBS and follows_verb and not _SUBORDINATE.search(before)
    return conjugate_third_person(verb[0]) if agrees else verb[0]


def _conjugate_leading_verbs(start: re.Match[str]) -> str:
    if start[1] not in VERBS:
        return start[0]
    return " ".join(
        conjugate_third_person(word) if word in VERBS else word for word in start[0].split()
    )
