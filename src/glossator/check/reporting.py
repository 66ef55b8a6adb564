"""Converts violations to findings, which hold no syntax tree and so can leave their process."""

import re
from collections.abc import Sequence

from glossator.check.findings import FILE_KIND, Finding, FindingKey, Position, compute_positions
from glossator.check.violations import CheckContext, Violation
from glossator.java.sites import Kind, Site

_MAX_SUBJECT_LENGTH = 80
_MARGIN = re.compile(r"[\r\n][ \t\f]*+(?://+|\*+)")


def build_findings(context: CheckContext, violations: Sequence[Violation]) -> list[Finding]:
    """Returns a finding for each of `violations`."""
    spans = list(map(get_span, violations))
    positions = compute_positions(context.file.data, {offset for span in spans for offset in span})
    return [
        _build_finding(context, violation, positions[start], positions[end])
        for (start, end), violation in zip(spans, violations, strict=True)
    ]


def build_key(context: CheckContext, violation: Violation) -> FindingKey:
    """Returns the key of `violation`, which the rules found in `context`."""
    subject = violation.subject or ""
    if violation.subject is None and violation.span:
        text = _MARGIN.sub(" ", context.file.get_text_between(*violation.span))
        subject = " ".join(text.split())[:_MAX_SUBJECT_LENGTH].rstrip()
    return FindingKey(context.symbols.format_symbol(violation.site), violation.rule, subject)


def _build_finding(
    context: CheckContext, violation: Violation, start: Position, end: Position
) -> Finding:
    site, message = violation.site, violation.predicate
    kind, name, lines = FILE_KIND, context.symbols.package, (start.line, end.line)
    if site:
        kind, name, lines = site.kind, site.name, (site.line, site.end_line)
        noun = "a comment in" if site.kind is Kind.SNIPPET else site.kind
        message = f"{noun} {_format_qualified_name(site)} {message}"
    key = build_key(context, violation)
    return Finding(violation.rule, message, start, end, kind, name, *lines, key, violation.repair)


def _format_qualified_name(site: Site) -> str:
    if site.owner in ("", site.name):
        return site.name
    return f"{site.owner}.{site.name}" if site.name else site.owner


def get_span(violation: Violation) -> tuple[int, int]:
    """Returns the byte offsets of the text that the finding of `violation` points at."""
    if violation.span or not violation.site:
        return violation.span or (0, 0)
    member = violation.site.member
    declarator = member.child_by_field_name("declarator") or member
    name = declarator.child_by_field_name("name") or declarator
    return name.start_byte, name.end_byte
