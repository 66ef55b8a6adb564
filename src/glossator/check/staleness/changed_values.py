"""Finds the values and results in comments that a change replaced or removed."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from glossator.analysis.expressions import CONSTANT_NAME
from glossator.analysis.values import ValueKind
from glossator.check.findings import Rule
from glossator.check.staleness.constants import (
    KEYWORDS,
    Constant,
    are_different,
    evaluate_token,
    find_unit_factor,
    parse_literal,
)
from glossator.check.staleness.prose import Sentence
from glossator.check.staleness.results import (
    has_become_void,
    has_lost_result,
    list_results,
)
from glossator.check.staleness.subjects import Subject
from glossator.check.staleness.value_claims import VALUE_LITERAL, find_scale, report_value
from glossator.check.violations import Violation
from glossator.java.sites import Kind

_RESULT_SENTENCE = re.compile(r"(?:\A|\band)\s*+(?P<verb>[Rr]eturns)\s++(?:the|an?|true|whether)\b")
_VALUE_HINT = re.compile(r'[\d"]|true|false|null')
_MENTION = re.compile(rf"(?P<value>{VALUE_LITERAL})")
_RESULT_PREFIX = re.compile(r"(?i)(?:\breturn(?:s|ing)?|\bor|\belse|\botherwise,?|[,;])\s*+\Z")
_CONDITION_PREFIX = re.compile(r"(?i)\b(?:if|when|is|returns?|@param\s++\w++)\s*+\Z")
_CONDITION_SUFFIX = re.compile(r"(?i)\s*+(?:if|when|to|otherwise|means|for\s++no)\b")
_CITATION_PREFIX = re.compile(r"(?i)(?:\b(?:rfc|jdk|java|section|step|case|version|bug)|#)\s*+\Z")


class _Change(NamedTuple):
    """A value in the code that was replaced."""

    old: Constant
    new: Constant
    is_result: bool


def find_changed_values(subject: Subject, old: Subject) -> Iterator[Violation]:
    """Yields each unchanged mention of a value or a result that the change replaced or removed."""
    if _VALUE_HINT.search(subject.comment.source):
        yield from _check_mentions(subject, old)
    if subject.site.kind is Kind.METHOD and subject.diff.lost_counts["return"]:
        for sentence, match in subject.find_claims(_RESULT_SENTENCE):
            if has_become_void(subject, sentence) and "null" not in sentence.text:
                span, reason = sentence.get_span(match, "verb"), "the method now returns void"
                yield subject.build_violation(Rule.STALE_VALUE, span, reason, quoted=sentence.span)


def _check_mentions(subject: Subject, old: Subject) -> Iterator[Violation]:
    changes = list(_find_value_changes(subject, old))
    if not (changes or subject.diff):
        return
    remaining = {evaluate_token(token, subject.class_scope) for token in set(subject.tokens)}
    for sentence, match in subject.find_claims(_MENTION):
        prefix = sentence.text[: match.start()]
        stated = parse_literal(match["value"])
        if not subject.is_unchanged(sentence) or _CITATION_PREFIX.search(prefix):
            continue
        is_result = _is_result_mention(subject, sentence, prefix)
        found = {
            (change.new, scale)
            for change in changes
            if (scale := find_scale(stated, change.old, sentence, match))
            and _has_same_role(change, sentence, match, is_result)
            and (change.old not in remaining or (is_result and not _can_return(subject, match)))
        }
        if found:
            (actual, scale), *others = sorted(found, key=str)
            # The comment on an assertion gives the reasoning for its value, which must change too.
            is_certain = not (others or any(item.startswith("assert") for item in subject.tokens))
            yield report_value(
                subject, sentence, match, "the code now has", actual, scale, is_certain
            )
        elif is_result and match["value"] == "-1" and has_lost_result(subject, "-1"):
            span = sentence.get_span(match)
            yield subject.build_violation(Rule.STALE_VALUE, span, "the code no longer returns -1")


def _find_value_changes(subject: Subject, old: Subject) -> Iterator[_Change]:
    field = (
        subject.class_scope.fields.get(subject.site.name)
        if subject.site.kind is Kind.FIELD
        else None
    )
    if field and not field.is_final:
        return  # The comment of a variable describes its other values too.
    diff = subject.diff
    pairs = [
        (diff.old_tokens[old_index], diff.new_tokens[index], diff.new_tokens[index - 1 : index + 2])
        for old_index, index in diff.substitutions
        # An added statement can move a value out of the scope of an inline comment.
        if subject.member_diff.lost_counts[diff.old_tokens[old_index]]
    ]
    pairs += [(token, token, []) for token in set(subject.tokens) if CONSTANT_NAME.fullmatch(token)]
    for old_token, token, context in pairs:
        old_value = evaluate_token(old_token, old.class_scope)
        value = evaluate_token(token, subject.class_scope)
        if old_value is None or value is None or not are_different(old_value, value):
            continue
        # The change can be one of unit.
        if len(diff.added) > 1 and find_unit_factor(old_value, value):
            continue
        yield _Change(old_value, value, context == ["return", token, ";"])


def _is_result_mention(subject: Subject, sentence: Sentence, prefix: str) -> bool:
    is_about_result = re.search(r"(?i)\breturn", prefix) or sentence.tag == ("return", "")
    return bool(subject.body and is_about_result and _RESULT_PREFIX.search(prefix))


def _can_return(subject: Subject, match: re.Match[str]) -> bool:
    """Whether some result is the value in `match`, or is not a literal."""
    results = list_results(subject)
    return not results or any(
        value.kind is not ValueKind.LITERAL or value.name == match["value"] for value, _ in results
    )


def _has_same_role(
    change: _Change, sentence: Sentence, match: re.Match[str], is_result: bool
) -> bool:
    """Whether a mention of the old value of `change` can be about that very use of it."""
    if change.old not in (*KEYWORDS, Fraction(0), Fraction(1), Fraction(-1)):
        return True
    if is_result or (change.is_result and change.old in KEYWORDS):
        return is_result and change.is_result
    if change.old not in KEYWORDS:
        return True
    is_condition = _CONDITION_PREFIX.search(
        sentence.text, 0, match.start()
    ) or _CONDITION_SUFFIX.match(sentence.text, match.end())
    return not is_condition and sentence.tag is None
