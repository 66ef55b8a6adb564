"""Finds the idioms of `patterns.IDIOMS` in the statements of a member."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from glossator.java.sites import Kind, Site
from glossator.java.snippets import Statement
from glossator.rules.idioms.patterns import IDIOMS, Idiom
from glossator.rules.idioms.preconditions import are_non_negative
from glossator.rules.idioms.templates import Shape, Template, get_shape, get_value_node


class _IdiomMatch(NamedTuple):
    idiom: Idiom
    text: str
    statement_count: int


def find_idiom_snippets(
    member: Site, blocks: Sequence[list[Statement]]
) -> Iterator[list[Statement]]:
    """Yields the statements of the first occurrence of each idiom in the `blocks` of `member`."""
    # The name and the Javadoc of a member describe its only statement.
    if sum(map(len, blocks)) == 1:
        return
    first_runs: dict[str, list[Statement]] = {}
    for block in blocks:
        nodes = [statement.node for statement in block]
        for start, node in enumerate(nodes):
            idiom_match = member.file.starts_line(node) and _match_idiom(member, nodes, start)
            earlier_run = idiom_match and first_runs.get(idiom_match.idiom.text)
            if idiom_match and not (
                earlier_run and earlier_run[0].node.start_byte < node.start_byte
            ):
                first_runs[idiom_match.idiom.text] = block[
                    start : start + idiom_match.statement_count
                ]
    yield from first_runs.values()


def describe_idiom(snippet: Site) -> str | None:
    """Returns the comment for `snippet`, if its statements are exactly one idiom."""
    idiom_match = _match_idiom(snippet, snippet.nodes)
    return (
        idiom_match.text
        if idiom_match and idiom_match.statement_count == len(snippet.nodes)
        else None
    )


def _match_idiom(member: Site, nodes: Sequence[Node], start: int = 0) -> _IdiomMatch | None:
    """Returns the idiom that starts at `nodes[start]`, if there is one."""
    file, first = member.file, nodes[start]
    for is_expression, node in ((False, first), (True, get_value_node(first))):
        for template, idiom in _build_template_index().get(
            (is_expression, get_shape(file, node)), ()
        ):
            run = tuple(nodes[start : start + len(template)])
            match = template.match_nodes(file, [node, *run[1:]])
            if match and idiom.precondition(
                match, site := replace(member, kind=Kind.SNIPPET, nodes=run)
            ):
                text = idiom.text.format_map(match.operands)
                if idiom.assumption and not are_non_negative(match, site):
                    text += f" ({idiom.assumption})"
                return _IdiomMatch(idiom, text, len(run))
    return None


@cache
def _build_template_index() -> dict[tuple[bool, Shape], list[tuple[Template, Idiom]]]:
    index = defaultdict(list)
    for idiom in IDIOMS:
        for template in map(Template, idiom.templates):
            index[template.is_expression, template.first_shape].append((template, idiom))
    return index
