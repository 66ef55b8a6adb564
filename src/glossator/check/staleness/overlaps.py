"""Keeps one violation of each fault that several rules find."""

from bisect import bisect_left, insort
from collections.abc import Sequence

from glossator.check.findings import Rule
from glossator.check.violations import Violation


def remove_overlaps(violations: Sequence[Violation]) -> list[Violation]:
    """Omits each violation of a staleness or reference rule whose words another one points at.

    One with a repair is preferred, and then one of a staleness rule, which names the cause.
    """
    kept = [violation for violation in violations if not _can_overlap(violation)]
    spans: list[tuple[int, int]] = []
    for violation in sorted(filter(_can_overlap, violations), key=_get_rank):
        start, end = violation.span or (0, 0)
        index = bisect_left(spans, (end, 0))
        if not index or spans[index - 1][1] <= start:
            insort(spans, (start, end))
            kept.append(violation)
    return kept


def _can_overlap(violation: Violation) -> bool:
    return violation.rule.is_misleading and violation.span is not None


def _get_rank(violation: Violation) -> tuple[bool, ...]:
    rule = violation.rule
    return violation.repair is None, rule is Rule.BROKEN_REFERENCE, rule is not Rule.STALE_TAG
