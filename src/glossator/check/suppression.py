"""Suppression by `@SuppressWarnings("doclint:...")` and by `// glossator: ignore[...]`."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from glossator.check.findings import Rule
from glossator.check.selection import match_rules
from glossator.check.violations import CheckContext, Violation
from glossator.java.declarations import get_modifier_nodes
from glossator.java.lexing import find_comments_and_literals
from glossator.java.parsing import COMMENT_NODE_TYPES, JavaFile, find_descendants

#: The patterns of the rules in each of doclint's groups.
_DOCLINT_GROUPS = {
    "html": ("malformed-html",),
    "missing": ("missing-*", "not-javadoc", "empty-tag", "implicit-constructor"),
    "reference": ("stale-tag", "stale-link", "duplicate-tag", "misordered-tag", "broken-reference"),
    "syntax": ("misplaced-tag", "malformed-tag", "unknown-tag"),
}
_DOCLINT_KEY = re.compile(r'"doclint(?::(.*))?"')
_DIRECTIVE = re.compile(
    r"/[/*][\s*]*+glossator:\s*+ignore(?P<file>-file)?(?![\w-])\s*+(?:\[(?P<rules>[^\]]*+)\]?)?"
)
_NEXT_TOKEN = re.compile(rb"\S")
#: The nodes whose children are whole members or statements.
_CONTAINER_SUFFIXES = ("program", "block", "_body", "_body_declarations", "_statement_group")


class _Suppression(NamedTuple):
    """The `rules` that do not apply to the sites that start from `start` up to `end`."""

    rules: frozenset[Rule]
    start: int
    end: int


def remove_suppressed_violations(
    context: CheckContext, violations: Sequence[Violation]
) -> list[Violation]:
    """Returns the `violations` that no annotation and no comment in the file suppresses."""
    ranges = defaultdict(list)
    for rules, start, end in (*_find_annotations(context), *_find_directives(context.file)):
        for rule in rules:
            ranges[rule].append((start, end))
    # With the greatest end so far, one binary search also finds an enclosing range.
    max_ends = {}
    for rule, rule_ranges in ranges.items():
        rule_ranges.sort()
        max_ends[rule] = list(accumulate((end for _, end in rule_ranges), max, initial=0))

    def is_suppressed(violation: Violation) -> bool:
        site, rule = violation.site, violation.rule
        offset = site.nodes[0].start_byte if site else (violation.span or (0, 0))[0]
        index = bisect_right(ranges[rule], offset, key=lambda span: span[0])
        return offset < max_ends[rule][index]

    return [item for item in violations if item.rule not in max_ends or not is_suppressed(item)]


def _find_annotations(context: CheckContext) -> Iterator[_Suppression]:
    file = context.file
    if b'"doclint' not in file.data:
        return
    annotated = [(site.member, get_modifier_nodes(site.member)) for site in context.members]
    # A package or a module has its annotations as direct children, and is alone in its file.
    annotated += (
        (file.root, node.children)
        for node in file.root.children
        if node.type in ("package_declaration", "module_declaration")
    )
    for node, modifiers in annotated:
        for modifier in modifiers:
            name = modifier.child_by_field_name("name") if modifier.type == "annotation" else None
            if name and file.get_text(name).rpartition(".")[2] == "SuppressWarnings":
                rules = _match_patterns(_read_doclint_patterns(file.get_text(modifier)))
                yield _Suppression(
                    rules, 0 if node == file.root else node.start_byte, node.end_byte
                )


def _read_doclint_patterns(annotation: str) -> Iterator[str]:
    for token in find_comments_and_literals(annotation):
        if key := _DOCLINT_KEY.fullmatch(token[0]):
            for group in _DOCLINT_GROUPS if key[1] in (None, "all") else key[1].split(","):
                yield from _DOCLINT_GROUPS.get(group, ())


def _find_directives(file: JavaFile) -> Iterator[_Suppression]:
    """A directive applies to the code below it, or else to the code that starts its line."""
    if b"glossator:" not in file.data:
        return
    find_target, next_start = cache(partial(_find_target, file)), None
    code_start = len(file.data)
    for comment in reversed(list(find_descendants(file, file.root, COMMENT_NODE_TYPES))):
        token = _NEXT_TOKEN.search(file.data, comment.end_byte)
        if token and token.start() != next_start:
            code_start = token.start()
        next_start = comment.start_byte
        if not (directive := _DIRECTIVE.match(file.get_text(comment))):
            continue
        patterns = "*" if directive["rules"] is None else directive["rules"]
        rules = _match_patterns(patterns.replace(",", " ").split())
        if Rule.MISSING_COMMENT in rules:  # The directive itself is a comment, but no Javadoc.
            rules |= {Rule.NOT_JAVADOC}
        if directive["file"]:
            yield _Suppression(rules, 0, len(file.data))
            continue
        first_token = _NEXT_TOKEN.search(file.data, file.get_line_start(comment))
        assert first_token
        if target := find_target(code_start if file.starts_line(comment) else first_token.start()):
            yield _Suppression(rules, min(target.start_byte, comment.start_byte), target.end_byte)


def _find_target(file: JavaFile, offset: int) -> Node | None:
    """Returns the innermost member or statement that has the token at `offset`."""
    node = file.root.descendant_for_byte_range(offset, offset + 1)
    while node and (parent := node.parent) and not parent.type.endswith(_CONTAINER_SUFFIXES):
        node = parent
    return node


def _match_patterns(patterns: Iterable[str]) -> frozenset[Rule]:
    return frozenset(rule for pattern in patterns for rule in match_rules(pattern))
