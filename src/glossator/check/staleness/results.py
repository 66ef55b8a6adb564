"""The values that the code of a comment can return, and those that a change took away."""

import re
from itertools import chain
from typing import NamedTuple

from glossator.analysis.events import Return
from glossator.analysis.solver import decide_formula
from glossator.analysis.values import NULL, Comparison, Value, ValueKind, iterate_comparisons
from glossator.check.staleness.changes import list_tokens
from glossator.check.staleness.prose import Sentence
from glossator.check.staleness.subjects import Subject
from glossator.rules.body import is_within

_NON_NULL_CALL = re.compile(
    r"(?:(?:Collections|Optional\w*|Immutable\w+|List|Set|Map|Stream)\.(?:<[^()]*>)?"
    r"(?:empty|of|copyOf|unmodifiable|singleton|EMPTY)\w*|Arrays\.(?:asList|copyOf)"
    r"|String\.(?:valueOf|format|join)|Boolean\.(?:TRUE|FALSE)\b)(?:\([^()]*\))?"
)
_NON_NULL_INITIALIZERS = ("creation_expression", "string_literal", "array_initializer")


class Result(NamedTuple):
    """One value of a `return` statement."""

    value: Value
    event: Return


def list_results(subject: Subject) -> list[Result]:
    """Returns each value that the scope of `subject` can return; none if some are unknown."""
    return [
        Result(value, event)
        for event in (subject.body.returns if subject.body else ())
        if event.value and any(is_within(event.node, node) for node in subject.scope)
        for value in event.value.alternatives
    ]


def is_never_null(subject: Subject, result: Result) -> bool:
    """Whether the origin of `result`, or a test before it, excludes null."""
    value, event = result
    if value.is_never_null or decide_formula(Comparison(value, "!=", NULL), event.known):
        return True
    if value.field and value.field.is_final and value.field.initializer:
        return value.field.initializer.type.endswith(_NON_NULL_INITIALIZERS)
    return bool(value.node and _NON_NULL_CALL.fullmatch(subject.site.file.get_text(value.node)))


def has_lost_result(subject: Subject, literal: str) -> bool:
    """Whether the change removed the result `literal`, and added none that can equal it."""
    old, body = subject.old, subject.body
    if not (old and body and subject.diff.lost_counts[literal] and body.flow.is_complete):
        return False
    results, old_results = list_results(subject), list_results(old)
    is_unknown = not results and (subject.comment.is_inline or body.flow.select_events(Return))
    if is_unknown or any(value.name == literal for value, _ in results):
        return False
    paths = [event.path for value, event in old_results if value.name == literal]
    # `if (x == null) return null; return x;` means `return x;`.
    tested = {
        comparison.left
        for comparison in iterate_comparisons(*(guard.formula for guard in chain(*paths)))
        if comparison.right.name == literal
    }
    old_keys = {_get_key(old, result) for result in old_results if result.value not in tested}
    return bool(paths) and all(
        result.value.kind is ValueKind.LITERAL
        or (literal == "null" and is_never_null(subject, result))
        or _get_key(subject, result) in old_keys
        for result in results
    )


def has_become_void(subject: Subject, sentence: Sentence) -> bool:
    """Whether the change took the result from a method, and left `sentence` as it was."""
    old_body = subject.old.body if subject.old and not subject.comment.is_inline else None
    if not (old_body and subject.body and subject.is_unchanged(sentence)) or sentence.tag:
        return False
    return old_body.return_type.name != subject.body.return_type.name == "void"


def _get_key(subject: Subject, result: Result) -> tuple[str, ...]:
    """Returns what identifies `result` across two versions of the code."""
    value, event = result
    return value.name, *list_tokens(subject.site.file, value.node or event.node)
