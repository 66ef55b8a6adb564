"""Finds stated defaults, constants and results that differ from those in the code."""

import re
from collections.abc import Iterator
from fractions import Fraction

from glossator.analysis.effects import get_effects
from glossator.analysis.events import FieldWrite
from glossator.analysis.file_index import ClassScope, Field
from glossator.analysis.values import ValueKind
from glossator.check.staleness.changed_values import find_changed_values
from glossator.check.staleness.constants import (
    Constant,
    are_different,
    evaluate_expression,
    evaluate_field,
    evaluate_token,
    get_category,
)
from glossator.check.staleness.prose import Sentence
from glossator.check.staleness.subjects import Subject, format_line
from glossator.check.staleness.value_claims import VALUE_LITERAL, find_scale, report_value
from glossator.check.violations import Violation
from glossator.java.sites import Kind
from glossator.rules.body import is_within
from glossator.rules.properties import find_returned_field
from glossator.text.identifiers import extract_words

_VALUE = rf"(?:\w*+[#.])?(?P<value>{VALUE_LITERAL}|\b[A-Z][A-Z\d_]{{2,}}+\b)"
_DEFAULT = re.compile(
    r"(?i:\b(?:default|initial)(?P<topic>(?:\s++(?!is\b)[\w-]++){0,5}?)(?:\s++is\s|\s*+[:=])"
    r"|\bdefaults?\s++to\s|\(default\b|\bby\s++default,?\s++(?:it|this)\s++is\s"
    rf"|\b(?:initialized|initially\s++set)\s++to\s)\s*+(?:set\s++to\s++)?{_VALUE}"
)
_DEFAULT_HINT = re.compile(
    r"(?:efault|nitial)[^.]{0,120}?(?:\d|true|false|null|[A-Z]{3}|\")|by[\s*]++default"
)
_DEFAULT_SUFFIX = re.compile(rf"\b(?:is|It's)\s++{_VALUE}\s++by\s++default")
_OWN_VALUE = re.compile(
    r"(?i:(?:\A\s*+|\b(?:its|the|whose|constant)\s++)value(?:\s++of\s++this\s++(?:constant|field))?"
    rf"(?:\s++is\s|\s*+[:=])|\bhas\s++the\s++value\s|\bcurrently\s)\s*+{_VALUE}"
)
_OWN_VALUE_HINT = re.compile(r"alue(?:[\s*]++(?:is\b|of[\s*]++this|[-\d{<])|\s*+[:=])|urrently")
_NAMED_VALUE = re.compile(
    rf"\b(?P<name>[A-Z][A-Z\d]*+_[A-Z\d_]++)\s*+\(\s*+(?:=\s*+|currently\s++)?{_VALUE}\s*+\)"
)
_NAMED_VALUE_HINT = re.compile(r"_[A-Z\d_]++(?:[}`]|</code>)?[\s*]*+\(")
_FIXED_RESULT = re.compile(
    rf"(?i:\balways\s++returns\s|\breturns\s++always\s|@return\s++(?:always\s)?)\s*+{_VALUE}"
    r"(?:,?\s++always)?\s*+\.?\s*+\Z"
)
_CONSTANT_BODY = re.compile(rb"\{\s*+return\s++(?:[-\dA-Z][\w.]*+|true|false);\s*+\}")
#: After these, a stated default holds only in some cases.
_QUALIFICATION = re.compile(r"(?i)\b(?:if|unless|when|except|otherwise|for|on|or)\b")
_GENERIC_WORDS = frozenset(
    extract_words("value setting of for this the property field option attribute flag parameter")
)
#: A field that starts with one of these can stand for a default that other code applies.
_SENTINELS = (Fraction(-1), Fraction(0), "null", '""')


def find_stale_values(subject: Subject) -> Iterator[Violation]:
    """Yields each stated value that differs from that of a field, a constant or a result."""
    source = subject.comment.source
    if ("efault" in source or "nitial" in source) and _DEFAULT_HINT.search(source):
        yield from _check_defaults(subject)
    if subject.site.kind is Kind.FIELD and _OWN_VALUE_HINT.search(source):
        yield from _check_own_value(subject)
    if "_" in source and _NAMED_VALUE_HINT.search(source):
        yield from _check_named_values(subject)
    if "eturn" in source and _has_constant_body(subject):
        yield from _check_fixed_result(subject)
    # The numbers in the comment of a type can be about anything.
    if subject.old and subject.site.kind is not Kind.TYPE:
        yield from find_changed_values(subject, subject.old)


def _has_constant_body(subject: Subject) -> bool:
    body = subject.site.member.child_by_field_name("body")
    return bool(body and _CONSTANT_BODY.fullmatch(subject.site.file.data, *body.byte_range))


def _check_defaults(subject: Subject) -> Iterator[Violation]:
    if not (subject.body or subject.site.kind is Kind.FIELD):
        return
    for pattern in (_DEFAULT, _DEFAULT_SUFFIX):
        for sentence, match in subject.find_claims(pattern):
            field = _find_described_field(subject)
            topic = set(extract_words(match.groupdict().get("topic") or "")) - _GENERIC_WORDS
            if field and topic <= {*extract_words(f"{field.name} {subject.site.name}")}:
                yield from _compare_default(subject, sentence, match, field)


def _compare_default(
    subject: Subject, sentence: Sentence, match: re.Match[str], field: Field
) -> Iterator[Violation]:
    scope, stated = subject.class_scope, _read_value(subject, match)
    actual = evaluate_field(field, scope)
    if not (field.initializer or field.is_final) and field.type.name == "boolean":
        actual = "false"
    old_field = subject.old and _find_described_field(subject.old)
    if subject.old and old_field and subject.is_unchanged(sentence):
        old_value = evaluate_field(old_field, subject.old.class_scope)
        scale = find_scale(stated, old_value, sentence, match)
    else:
        scale = None
    if scale is None:
        is_qualified = _QUALIFICATION.search(sentence.text, match.end())
        is_sentinel = actual in _SENTINELS and not field.is_final
        # The default is often that of the setting which a constant identifies.
        is_key = field.modifiers >= {"static", "final"} and "default" not in field.name.lower()
        if (
            is_key
            or is_qualified
            or is_sentinel
            or find_scale(stated, actual, sentence, match, True)
        ):
            return
    if are_different(stated, actual) and not _is_initialized_elsewhere(field, scope):
        assert actual is not None
        what = f"{field.name} {'is' if field.is_final else 'starts as'}"
        yield report_value(subject, sentence, match, what, actual, scale)


def _check_own_value(subject: Subject) -> Iterator[Violation]:
    for sentence, match in subject.find_claims(_OWN_VALUE):
        field = _find_described_field(subject)
        is_qualified = _QUALIFICATION.search(sentence.text)
        if field and field.is_final and not is_qualified:
            actual = evaluate_field(field, subject.class_scope)
            # The value of a string constant can be confused with that of the property it names.
            if actual is not None and (get_category(actual) != "string" or "constant" in match[0]):
                yield from _compare_constant(subject, sentence, match, field)


def _check_named_values(subject: Subject) -> Iterator[Violation]:
    for sentence, match in subject.find_claims(_NAMED_VALUE):
        field = subject.class_scope.find_field(match["name"])
        if field and field.is_final and not sentence.text[: match.start()].endswith("."):
            yield from _compare_constant(subject, sentence, match, field)


def _compare_constant(
    subject: Subject, sentence: Sentence, match: re.Match[str], field: Field
) -> Iterator[Violation]:
    stated, actual = _read_value(subject, match), evaluate_field(field, subject.class_scope)
    if are_different(stated, actual) and not find_scale(stated, actual, sentence, match, True):
        assert actual is not None
        yield report_value(subject, sentence, match, f"{field.name} is", actual)


def _check_fixed_result(subject: Subject) -> Iterator[Violation]:
    if not subject.body or len(subject.body.statements) != 1:
        return
    statement = subject.body.statements[0]
    if statement.type != "return_statement":
        return
    actual = evaluate_expression(statement.named_children[0], subject.class_scope)
    if actual is None:
        return
    for sentence, match in subject.find_claims(_FIXED_RESULT):
        if are_different(_read_value(subject, match), actual):
            what = f"{format_line(statement)} returns"
            yield report_value(subject, sentence, match, what, actual)


def _read_value(subject: Subject, match: re.Match[str]) -> Constant | None:
    if match["value"] in ("TRUE", "FALSE", "NULL"):
        return match["value"].lower()
    return evaluate_token(match["value"], subject.class_scope)


def _find_described_field(subject: Subject) -> Field | None:
    """Finds the field that the declaration is, or that it does nothing but get or set."""
    site, body = subject.site, subject.body
    if site.kind is Kind.FIELD and subject.scope == site.nodes:
        return subject.class_scope.fields.get(site.name)
    if body is None or site.kind is not Kind.METHOD or subject.comment.is_inline:
        return None
    if len(body.method.parameters) != 1:
        return find_returned_field(body) if len(body.statements) == 1 else None
    writes = body.flow.select_events(FieldWrite)
    fields = {write.field for write in writes if write.value.kind is ValueKind.PARAMETER}
    return fields.pop() if len(fields) == 1 else None


def _is_initialized_elsewhere(field: Field, scope: ClassScope) -> bool:
    """Whether code other than a setter assigns `field`, or the file calls its setter."""
    if field.is_final:
        return False
    effects, class_body = get_effects(scope.index), field.declaration.parent
    for _, _, value in effects.find_assignments(field):
        if not (class_body and value and is_within(value, class_body)):
            return True
        member = class_body.child_with_descendant(value)
        if member is None or member.type != "method_declaration":
            return True
        setter = scope.index.get_method(member)
        if not setter.parameters or effects.call_counts[setter.name]:
            return True
    return False
