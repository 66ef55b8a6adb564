"""Finds false statements that a result is a copy, a view or unmodifiable."""

import re
from collections.abc import Iterator
from enum import Enum

from glossator.analysis.values import NULL, Value, ValueKind
from glossator.check.findings import Rule
from glossator.check.staleness.results import (
    list_results,
)
from glossator.check.staleness.subjects import Subject, format_line
from glossator.check.violations import Violation
from glossator.java.sites import Kind

_HINT = re.compile(
    r"e(?:turn|sult|ts?\b)[^.]{0,80}?(?:copy|clone|snapshot|view|backed|live|modifi|mutable|only)"
)
_FIELD_OR_COPY = re.compile(r"return\s++(?:this\.)?\w++;|clone\(|copyOf|new\s|unmodifiable")
_RESULT = r"(?:@return|\b[Rr]eturns?|\b[Gg]ets?|\b[Tt]he\s++(?:result|returned\s++\w++)\s++is)\s++"
_ADJECTIVES = (
    r"(?:(?:defensive|shallow|deep|new|fresh|safe|immutable|unmodifiable|mutable),?\s++)*+"
)
_CLAIM = re.compile(
    rf"{_RESULT}(?:(?P<copy>[Aa]n?\s++{_ADJECTIVES}(?:copy|clone|snapshot)\b)"
    rf"|(?P<view>[Aa]n?\s++(?:live\s++(?:view|reference)|(?:\w++\s++)?view(?=\s++of\b)))"
    r"|(?P<unmodifiable>(?:[Aa]n?|[Tt]he)\s++(?:unmodifiable|immutable|read-only)\s++"
    r"(?:list|set|map|collection|copy)\b))"
    r"|[,;]\s++(?:a\s++view,\s++)?(?P<shared>not\s++a\s++copy)\b"
    r"|\b[Tt]he\s++(?:result|returned\s++\w++)\s++(?:(?P<backed>is\s++backed\s++by)"
    r"|(?P<frozen>cannot\s++be\s++modified|is\s++(?:unmodifiable|immutable|read-only)))\b"
)
_CONDITION = re.compile(r"(?i)\b(?:if|otherwise|should|may|must|not|to)\b")
_WRAPPER = re.compile(r"Collections\s*+\.unmodifiable\w++\(")


class _Sharing(Enum):
    """How a result relates to a field. The value completes "line 7 returns"."""

    FIELD = "the field {} itself"
    VIEW = "a view of the field {}"
    MUTABLE_COPY = "a modifiable copy of {}"
    IMMUTABLE_COPY = "a copy of {}"


#: For each group of `_CLAIM`, the results that refute it.
_REFUTATIONS = {
    "copy": {_Sharing.FIELD, _Sharing.VIEW},
    "view": {_Sharing.MUTABLE_COPY},
    "shared": {_Sharing.MUTABLE_COPY, _Sharing.IMMUTABLE_COPY},
    "backed": {_Sharing.MUTABLE_COPY, _Sharing.IMMUTABLE_COPY},
    "unmodifiable": {_Sharing.MUTABLE_COPY, _Sharing.FIELD},
    "frozen": {_Sharing.MUTABLE_COPY, _Sharing.FIELD},
}


def find_stale_copy_claims(subject: Subject) -> Iterator[Violation]:
    """Yields each claim about the sharing of a result that all results refute."""
    if subject.site.kind is not Kind.METHOD or not _HINT.search(subject.comment.source):
        return
    if not _FIELD_OR_COPY.search(subject.code):
        return
    for sentence, match in subject.find_claims(_CLAIM):
        if subject.specifies_overrides or (sentence.tag and sentence.tag.name != "return"):
            continue
        if _CONDITION.search(sentence.text, 0, match.start()):
            continue
        group = match.lastgroup or ""
        results = [result for result in list_results(subject) if result.value != NULL]
        kinds = [_classify_result(subject, value, group) for value, _ in results]
        if kinds and all(kind and kind[0] in _REFUTATIONS[group] for kind in kinds) and kinds[0]:
            sharing, name = kinds[0]
            reason = f"{format_line(results[0].event.node)} returns {sharing.value.format(name)}"
            yield subject.build_violation(Rule.STALE_COPY, sentence.get_span(match, group), reason)


def _classify_result(subject: Subject, value: Value, claim: str) -> tuple[_Sharing, str] | None:
    """Returns how `value` relates to a field that is an array or a collection, and its name."""
    source = value.operands[-1] if value.operands else value
    if not (source.field and source.type.is_container):
        return None
    name = source.field.name
    if value.kind is ValueKind.COPY:
        return _Sharing.IMMUTABLE_COPY if value.name == "copyOf" else _Sharing.MUTABLE_COPY, name
    if value.node and _WRAPPER.match(subject.site.file.get_text(value.node)):
        return _Sharing.VIEW, name
    initializer = source.field.initializer
    is_mutable = initializer and initializer.type == "object_creation_expression"
    is_relevant = claim == "copy" or (is_mutable and source.field.is_final)
    return (_Sharing.FIELD, name) if source is value and is_relevant else None
