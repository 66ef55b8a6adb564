"""Derives a summary from a documented sibling's, by applying the difference between their names.

If `getMinWidth` "returns the min width of a tab", then `getMaxWidth` "returns the max width of a
tab". The words that remain must not depend on code that only the sibling has.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from glossator.analysis.exemplars import extract_signature
from glossator.encoding.encoder_inputs import Exemplar
from glossator.generation.claims import has_unproven_contract
from glossator.generation.misdescriptions import is_misdescription
from glossator.generation.postprocessing import correct_grammar
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind
from glossator.text.identifiers import SUBWORD, extract_words, split_subwords
from glossator.text.lexicon import (
    COMMON_WORDS,
    VERBS,
    conjugate_third_person,
    extract_stems,
    has_antonym,
    has_antonym_conflict,
)

_NAME = re.compile(r"[\w$]+")
_ACCESSOR_SUMMARY = re.compile(r"(?:(?:returns|gets|sets) (?=the|whether))?((?:the|whether) .+)")
#: After the name of a property, these start a clause that holds for only one of its accessors.
_ACCESSOR_CLAUSE = re.compile(
    r"[,;:]|\b(?:and|or(?! not)|if|given|specified|new|current|to (?:the|an?|true|false)|as|was)\b"
)
#: A word that distinguishes one variant of an operation from another.
_RESTRICTION = re.compile(
    r"[\d=(]|\b(?:default\w*|empty|no|not|all|only|without|using|same|but|except|like|also|one|two"
    r"|single|multiple|zero|current|first|last|\w*ary|copy|another|existing|blank|nothing|array|stream|indices)\b"
)
_ARGUMENT = re.compile(r"\b(?:given|specified|supplied|provided) (\w+)")
_DIRECTION = re.compile(r"\b(?:to|from|into|onto|out|in|on|and|so|by|new|previously|existing)\b")
#: The text around the property's name in a summary that says only whose property it is.
_PROPERTY_PREFIX = re.compile(r"(?:returns|gets|sets) (?:the|this \w+'s) ")
_PROPERTY_SUFFIX = re.compile(r"(?: (?:of|for) (?:this|the)(?: \w+){1,3})?")
_SUBORDINATE_CLAUSE = re.compile(r"[,;:]|\b(?:that|which|as|by|to|if|when|should)\b")
_QUALIFICATION = re.compile(r"\(|, (?!false otherwise)")
_VALUE_TYPES = frozenset(
    {"boolean", "byte", "char", "double", "float", "int", "integer", "long", "short", "string"}
)


def derive_analogous_summary(excerpt: Excerpt, exemplar: Exemplar) -> str | None:
    """Returns the summary of `exemplar` rewritten for `excerpt`; None if it may not hold there."""
    sibling_name = _NAME.match(exemplar.signature)
    if excerpt.kind is Kind.TYPE or not sibling_name:
        return None
    old_name, new_name = split_subwords(sibling_name[0]), split_subwords(excerpt.name)
    signature = extract_signature(excerpt)
    if _is_accessor_pair(old_name, new_name, exemplar.signature, signature):
        text = _convert_accessor_summary(exemplar.summary, new_name[0])
    elif not exemplar.is_close:
        return None
    elif old_name == new_name:
        text = exemplar.summary if _applies_to_overload(exemplar.summary, signature) else None
    elif signature.count(",") == exemplar.signature.count(","):
        text = _substitute_name(exemplar.summary, old_name, new_name)
    else:
        return None
    if not text:
        return None
    text = correct_grammar(text, excerpt, None)
    code_stems = set(exemplar.code_stems) - extract_stems(f"{excerpt.owner} {excerpt.code}")
    parameter_stems = extract_stems(exemplar.signature.partition(")")[0]) - extract_stems(signature)
    missing_stems = extract_stems(text) & (code_stems | parameter_stems) - COMMON_WORDS
    is_false = has_unproven_contract(text, excerpt, None) or is_misdescription(text, excerpt, None)
    return None if missing_stems or is_false else text


def _applies_to_overload(summary: str, signature: str) -> bool:
    """Returns whether `summary` fits an overload that has the parameters of `signature`."""
    words = _VALUE_TYPES.intersection(extract_words(summary)).union(_ARGUMENT.findall(summary))
    has_arguments = extract_stems(" ".join(words)) <= extract_stems(signature)
    return has_arguments and not _RESTRICTION.search(summary)


def _is_accessor_pair(
    old_name: Sequence[str], new_name: Sequence[str], old_signature: str, new_signature: str
) -> bool:
    """Returns whether the two are a getter with no parameter and a setter with one."""
    if len(old_name) < 2 or old_name[1:] != new_name[1:]:
        return False
    signatures = {old_name[0]: old_signature, new_name[0]: new_signature}
    setter, getter = signatures.get("set"), signatures.get("get") or signatures.get("is")
    return bool(setter and getter and "()" in getter and "," not in setter and "()" not in setter)


def _convert_accessor_summary(summary: str, verb: str) -> str | None:
    match = _ACCESSOR_SUMMARY.fullmatch(summary)
    if not match or _ACCESSOR_CLAUSE.search(match[1]):
        return None
    return f"{'sets' if verb == 'set' else 'returns'} {match[1]}"


def _substitute_name(summary: str, old_name: Sequence[str], new_name: Sequence[str]) -> str | None:
    """Replaces the subwords in which `old_name` differs from `new_name`, once in `summary`."""
    start = _count_common_prefix(old_name, new_name)
    end = _count_common_prefix(old_name[start:][::-1], new_name[start:][::-1])
    old, new = old_name[start : len(old_name) - end], new_name[start : len(new_name) - end]
    if not (old and new and start + end) or _DIRECTION.fullmatch(old[0].lower()):
        return None
    if _QUALIFICATION.search(summary):
        return None
    if start == 0 and old[0] in VERBS:
        verb, _, rest = summary.partition(" ")
        is_simple = len(old) == len(new) == 1 and not _DIRECTION.search(rest)
        is_swap = is_simple and new[0] in VERBS and verb == conjugate_third_person(old[0])
        return f"{conjugate_third_person(new[0])} {rest}" if is_swap else None
    old_text, new_text = " ".join(old).lower(), " ".join(new).lower()
    pattern = re.compile("[ -]?".join(map(re.escape, old)), re.IGNORECASE)
    starts, ends = zip(*(word.span() for word in SUBWORD.finditer(summary)), strict=True)
    matches = list(pattern.finditer(summary))
    if not matches or any(item.start() not in starts or item.end() not in ends for item in matches):
        return None
    before, after = summary[: matches[0].start()], summary[matches[0].end() :]
    if has_antonym_conflict([old_text], [new_text]):
        # In "the min value, which is the lowest", "lowest" would have to change too.
        other_stems = extract_stems(pattern.sub(" ", summary)) - extract_stems(" ".join(new_name))
        is_safe = not any(map(has_antonym, other_stems))
    elif _VALUE_TYPES.issuperset((old_text, new_text)):
        is_safe = True
    elif start + end == 1 and old_name[0] in ("get", "set"):
        is_safe = bool(_PROPERTY_PREFIX.fullmatch(before) and _PROPERTY_SUFFIX.fullmatch(after))
    else:
        # Beside a word that both names have, the old subwords have the role that they have there.
        previous_words, next_words = extract_words(before)[-1:], extract_words(after)[:1]
        is_safe = len(matches) == 1 and (
            (start > 0 and previous_words == [old_name[start - 1].lower()])
            or (end > 0 and next_words == [old_name[-end].lower()])
        )
        is_safe &= not (_SUBORDINATE_CLAUSE.search(summary) or has_antonym(old_text))
    return pattern.sub(lambda match: _format_replacement(match, new), summary) if is_safe else None


def _count_common_prefix(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, first, second, strict=False)))


def _format_replacement(match: re.Match[str], subwords: Sequence[str]) -> str:
    """Spells `subwords` as words or as part of an identifier, as the text of `match` is."""
    if match[0].islower():
        return " ".join(word.lower() for word in subwords)
    return "".join(word[0].upper() + word[1:] for word in subwords)
