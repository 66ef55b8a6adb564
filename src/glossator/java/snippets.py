"""Finds snippet sites: consecutive sibling statements inside a member."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from tree_sitter import Node

from glossator.java.comments import pair_with_comments
from glossator.java.parsing import find_descendants, get_first_line, get_last_line
from glossator.java.sites import Kind, Site

BLOCK_NODE_TYPES = ("block", "constructor_body", "switch_block_statement_group")
_BLANK_LINE = re.compile(rb"(?:\n|\r(?!\n))[ \t\f]*[\r\n]")


@dataclass(frozen=True)
class Statement:
    """A statement of a block, with the comments and any blank line that precede it."""

    node: Node
    comments: tuple[Node, ...]
    after_blank_line: bool

    @property
    def kind(self) -> str:
        """The node type of the statement, or of its expression if it is an expression statement."""
        node = self.node
        return node.children[0].type if node.type == "expression_statement" else node.type


def find_blocks(member: Site) -> Iterator[list[Statement]]:
    """Yields the statements of each block in `member`, outer blocks first."""
    if member.kind is Kind.TYPE:
        return
    for block in find_descendants(member.file, member.member, BLOCK_NODE_TYPES):
        if statements := list_statements(member, block):
            yield statements


def list_statements(member: Site, block: Node) -> list[Statement]:
    """Returns the statements of `block`, which is in `member`."""
    statements: list[Statement] = []
    for node, comments in pair_with_comments(member.file, block.children):
        if node.is_named and node.type != "switch_label":
            gap = (statements[-1].node.end_byte if statements else node.start_byte, node.start_byte)
            statements.append(
                Statement(node, comments, bool(_BLANK_LINE.search(member.file.data, *gap)))
            )
    return statements


def build_snippet_site(member: Site, statements: Sequence[Statement]) -> Site:
    """Builds the site of the consecutive `statements` in `member`."""
    nodes = tuple(statement.node for statement in statements)
    return replace(member, kind=Kind.SNIPPET, nodes=nodes, comments=statements[0].comments)


def split_at_blank_lines(block: list[Statement]) -> list[list[Statement]]:
    """Splits `block` before each statement that follows a blank line."""
    return _split_block(block, [statement.after_blank_line for statement in block])


def split_at_comments(block: list[Statement]) -> list[list[Statement]]:
    """Splits `block` at its comments. A comment describes a prefix of the group that it starts."""
    return _split_block(block, [bool(statement.comments) for statement in block])


def split_at_blank_lines_and_comments(block: list[Statement]) -> list[list[Statement]]:
    """Splits `block` before each statement that follows a blank line or a comment."""
    return _split_block(
        block, [statement.after_blank_line or bool(statement.comments) for statement in block]
    )


def select_statements_in_range(block: list[Statement], first: int, last: int) -> list[Statement]:
    """Returns the statements of `block` that are entirely on the lines `first` to `last`."""
    return [
        statement
        for statement in block
        if first <= get_first_line(statement.node) and get_last_line(statement.node) <= last
    ]


def _split_block(block: list[Statement], is_start_flags: list[bool]) -> list[list[Statement]]:
    starts = [index for index, is_start in enumerate(is_start_flags) if is_start or index == 0]
    return [block[start:end] for start, end in pairwise([*starts, len(block)])]
