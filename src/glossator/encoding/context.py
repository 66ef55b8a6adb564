"""Code context expansion and the snippet AST (SCGen, section 3.2 and Algorithm 1)."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from glossator.java.binding import Bindings, Variable, bind_variables
from glossator.java.snippets import BLOCK_NODE_TYPES
from glossator.java.syntax import Ast, parse_member_ast

NODE_LIMIT = 100
#: Exceeds the node count that any model reads, and bounds the cost of each nested snippet.
_MAX_SNIPPET_NODES = 1000

_BODIES = frozenset({*BLOCK_NODE_TYPES, "switch_block", "class_body"})
_PARAMETERS = ("formal_parameter", "spread_parameter")
#: Constructs whose header can be context without their body.
_COMPOUND = frozenset(
    {
        "catch_clause",
        "do_statement",
        "enhanced_for_statement",
        "for_statement",
        "if_statement",
        "switch_expression",
        "switch_label",
        "synchronized_statement",
        "try_with_resources_statement",
        "while_statement",
    }
)


@dataclass(frozen=True)
class Expansion:
    """A snippet with its context."""

    #: The snippet's own statements.
    statements: tuple[Ast, ...]
    #: The context units: statements, parameters and headers, nearest first.
    context: tuple[Ast, ...]
    #: Every node of the snippet AST.
    nodes: frozenset[Ast]

    def build_tree(self) -> Ast:
        """Builds the snippet AST, rooted at the lowest common ancestor of snippet and context."""
        copies: dict[Ast | None, Ast] = {}
        for node in sorted(self.nodes, key=lambda node: node.order):
            parent = copies.get(node.parent)
            copies[node] = replace(node, children=[], parent=parent)
            if parent:
                parent.children.append(copies[node])
        return next(iter(copies.values()))

    def get_context_spans(self) -> list[tuple[int, int]]:
        """Returns the byte range of each context unit, nearest first."""
        return [
            (first.start, last.end) for first, last in map(self._get_boundary_nodes, self.context)
        ]

    def get_context_lines(self) -> list[int]:
        """Returns the sorted line numbers of the context."""
        ends = map(self._get_boundary_nodes, self.context)
        return sorted(
            {line for first, last in ends for line in range(first.line, last.end_line + 1)}
        )

    def _get_boundary_nodes(self, unit: Ast) -> tuple[Ast, Ast]:
        """Returns the first and last node of `unit`, or of its header if only that is context."""
        if unit.type == "do_statement":
            return unit.children[-1], unit.children[-1]
        if unit.type not in _COMPOUND and not _contains_node(unit, self.statements[0]):
            return unit, unit
        header = list(_walk_header(unit))
        bodies = (child for node in header for child in node.children if _is_body(child))
        stop = min((body.start for body in bodies), default=unit.end)
        opening = replace(unit, end=unit.start, end_line=unit.line)
        before = (node for node in header if node.end <= stop)
        return unit, max(before, key=lambda node: node.end, default=opening)


@dataclass(frozen=True)
class _Member:
    tree: Ast
    bindings: Bindings
    #: Every statement of every block, in source order.
    statements: list[Ast]


def expand_context(
    code: str,
    scope: tuple[int, int],
    levels: int = 1,
    side: str = "both",
    limit: int = NODE_LIMIT,
) -> Expansion:
    """Adds the code that references the variables of the snippet on the lines `scope` of `code`.

    Each of `levels` repeats this for the variables that the previous level added. `side` is a
    preset's `context`: a search direction, or `structure`, `method` or `none` (Tables 2 to 4).
    The context is pruned to a total of `limit` nodes.
    """
    member = _analyze_member(code)
    statements = _find_subtrees(member, scope)
    snippet_nodes = set(
        islice((node for statement in statements for node in statement.walk()), _MAX_SNIPPET_NODES)
    )
    if len(snippet_nodes) > limit or side == "none" or member.tree in snippet_nodes:
        units = []
    elif side == "structure":
        units = [member.tree]
    elif side == "method":
        units = _find_method_context(member, statements[0], snippet_nodes, limit)
    else:
        units = _find_context(member.bindings, statements, snippet_nodes, levels, side, limit)
    anchor = statements[0]
    # Higher ancestors would be pruned. Omitting them bounds the cost of deep nesting.
    ancestors = [anchor, *islice(anchor.iter_ancestors(), limit + 1)]
    units = [unit if _contains_node(ancestors[-1], unit) else ancestors[-1] for unit in units]
    context_nodes = {node for unit in set(units) for node in _walk_unit(unit, anchor)}
    structure = _find_connecting_ancestors([*statements, *units])
    # The headers that enclose a snippet precede it.
    min_order = anchor.order if side == "following" else 0
    compounds = [node for node in structure if node.type in _COMPOUND and node.order >= min_order]
    context_nodes |= {node for compound in compounds for node in _walk_header(compound)}
    distance = _compute_distances(
        (context_nodes | structure) - snippet_nodes, anchor, set(ancestors)
    )

    def get_distance_key(node: Ast) -> tuple[int, int, int]:
        return distance[node], abs(node.order - anchor.order), node.order

    kept = set(sorted(distance, key=get_distance_key)[: max(limit - len(snippet_nodes), 0)])
    context = sorted({*units, *compounds} & kept, key=get_distance_key)
    # Pruning can leave ancestors that have no remaining descendant.
    kept &= context_nodes
    nodes = snippet_nodes | kept | _find_connecting_ancestors([*statements, *kept])
    return Expansion(tuple(statements), tuple(context), frozenset(nodes))


@lru_cache(maxsize=4)
def _analyze_member(code: str) -> _Member:
    """Cached, because the snippets of a member are processed consecutively."""
    tree = parse_member_ast(code)
    statements = [
        node
        for node in tree.walk()
        if node.parent and node.parent.type in BLOCK_NODE_TYPES and node.type != "switch_label"
    ]
    return _Member(tree, bind_variables(tree), statements)


def _find_subtrees(member: _Member, scope: tuple[int, int]) -> list[Ast]:
    """Returns the outermost sibling statements on the lines `scope`, or else the whole member."""
    first, last = scope
    siblings: list[Ast] = []
    start = bisect_left(member.statements, first, key=lambda node: node.line)
    for index in range(start, len(member.statements)):
        node = member.statements[index]
        if node.line > last:
            break
        if node.end_line <= last and (not siblings or node.parent is siblings[0].parent):
            siblings.append(node)
    return siblings or [member.tree]


def _find_context(
    bindings: Bindings,
    statements: list[Ast],
    snippet_nodes: set[Ast],
    levels: int,
    side: str,
    limit: int,
) -> list[Ast]:
    """Returns the units outside the snippet that reference its variables, level by level."""
    start = statements[0].order
    units: set[Ast] = set()
    seen: set[Variable] = set()
    frontier: Iterable[Ast] = snippet_nodes
    for _ in range(levels):
        variables = {
            bindings.variable[node] for node in frontier if node in bindings.variable
        } - seen
        seen |= variables
        level_units = set()
        for variable in variables:
            references = bindings.references[variable]
            # More distant references would be pruned. Omitting them bounds the cost.
            middle = bisect_left(references, start, key=lambda node: node.order)
            low = middle if side == "following" else max(middle - limit, 0)
            high = middle if side == "preceding" else middle + 2 * limit
            level_units |= {
                _find_enclosing_unit(reference)
                for reference in references[low:high]
                if reference not in snippet_nodes
            }
        frontier = (
            node for unit in level_units - units for node in _walk_unit(unit, statements[0])
        )
        units |= level_units
    return list(units)


def _find_method_context(
    member: _Member, anchor: Ast, snippet_nodes: set[Ast], limit: int
) -> list[Ast]:
    """Returns the header and the other statements of `member`, except those beyond `limit`."""
    middle = bisect_left(member.statements, anchor.order, key=lambda node: node.order)
    nearby = member.statements[max(middle - limit, 0) : middle + 2 * limit]
    branches = (branch for node in nearby for branch in _find_branches(node))
    return [member.tree, *(node for node in (*nearby, *branches) if node not in snippet_nodes)]


def _find_branches(statement: Ast) -> Iterator[Ast]:
    """Yields the branches of `statement` that are not in a block, such as an `else if`."""
    pending = [statement]
    while pending:
        branches = list(filter(_is_branch, pending.pop().children))
        yield from branches
        pending += branches


def _find_enclosing_unit(reference: Ast) -> Ast:
    """Returns the statement, parameter or header that contains `reference`."""
    node = reference
    while node.parent and not (
        node.type in _COMPOUND
        or node.parent.type in _BODIES
        or _is_branch(node)
        or (node.type in _PARAMETERS and node.parent.type != "lambda_expression")
    ):
        node = node.parent
    return node


def _is_branch(node: Ast) -> bool:
    return node.type.endswith("_statement") or node.type in ("catch_clause", "finally_clause")


def _contains_node(outer: Ast, inner: Ast) -> bool:
    return outer.depth <= inner.depth and outer.start <= inner.start and inner.end <= outer.end


def _walk_unit(unit: Ast, anchor: Ast) -> Iterator[Ast]:
    """Yields the nodes of `unit`; only its header if it is compound or contains `anchor`."""
    return (
        _walk_header(unit)
        if unit.type in _COMPOUND or _contains_node(unit, anchor)
        else unit.walk()
    )


def _walk_header(unit: Ast) -> Iterator[Ast]:
    pending = [unit]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in reversed(node.children) if not _is_body(child)]


def _is_body(node: Ast) -> bool:
    return node.type in _BODIES or _is_branch(node)


def _find_connecting_ancestors(nodes: list[Ast]) -> set[Ast]:
    """Returns the ancestors of `nodes`, up to their lowest common ancestor."""
    root = nodes[0]
    visited = {root}
    ancestors = set()
    for node in nodes[1:]:
        while node not in visited:
            if node.depth <= root.depth and root.parent:
                root = root.parent
                visited.add(root)
                ancestors.add(root)
            elif node.parent:
                visited.add(node)
                node = node.parent
                ancestors.add(node)
    return ancestors


def _compute_distances(nodes: set[Ast], anchor: Ast, ancestors: set[Ast]) -> dict[Ast, int]:
    """Returns each node's path length to `anchor`, the snippet's first statement (equation 2).

    Every path into the snippet passes through its statements' common parent, so this orders the
    nodes exactly as equation 1's sum over the snippet's nodes does.
    """
    distance: dict[Ast, int] = {}
    for node in sorted(nodes, key=lambda node: node.order):
        if node in ancestors or node.parent not in distance:
            distance[node] = anchor.depth - node.depth
        else:
            distance[node] = distance[node.parent] + 1
    return distance
