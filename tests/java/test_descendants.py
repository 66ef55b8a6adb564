"""`find_descendants` finds the same nodes as a tree-sitter query."""

import pytest
from tree_sitter import Query, QueryCursor

from glossator.java.declarations import KIND_BY_NODE_TYPE
from glossator.java.parsing import COMMENT_NODE_TYPES, LANGUAGE, find_descendants, parse_java
from glossator.java.snippets import BLOCK_NODE_TYPES

SOURCE = b"""class A {
  int[][] table = {{1, 2}, {3, /* four */ 4}, {}};
  Runnable[] tasks = {null, () -> { run(); }, new Runnable() { public void run() {} }};
  A(int x) {
    switch (x) { case 1: case 2: x++; default: }
    enum Side { LEFT, RIGHT(1), UP { } }
    if (x > 0) return; // done
    int y = x + switch (x) { case 0 -> 1; default -> { yield 2; } };
  }
}"""


@pytest.mark.parametrize(
    "node_types",
    [
        BLOCK_NODE_TYPES,
        COMMENT_NODE_TYPES,
        KIND_BY_NODE_TYPE,
        ("return_statement", "expression_statement"),
    ],
)
def test_walk_matches_a_query(node_types):
    file = parse_java(SOURCE)
    query = Query(LANGUAGE, f"[{' '.join(f'({name})' for name in node_types)}] @node")
    expected = sorted(
        QueryCursor(query).captures(file.root)["node"], key=lambda node: node.start_byte
    )
    assert list(find_descendants(file, file.root, node_types)) == expected
