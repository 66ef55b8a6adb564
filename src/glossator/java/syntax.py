"""The abstract syntax tree of SeTransformer and SCGen: each node has a type and a value."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from glossator.java.parsing import get_code_children, parse_leniently

STRING_PLACEHOLDER = "<str>"
NUMBER_PLACEHOLDER = "<num>"
#: A fragment has no literal as its parent if the surrounding code has a syntax error.
_STRINGS = ("string_literal", "character_literal", "string_fragment", "multiline_string_fragment")
_NUMBERS = ("integer_literal", "floating_point_literal")
_DROPPED = ("modifiers", "dimensions")
#: Nodes that only group their children, which move up a level.
_TRANSPARENT = frozenset(
    {
        "argument_list",
        "formal_parameters",
        "inferred_parameters",
        "parenthesized_expression",
        "resource_specification",
        "type_arguments",
    }
)
_NAME_FIELD = {"field_access": "field", "element_value_pair": "key"}
_NAME_LAST = ("method_reference", "type_pattern", "record_pattern_component")
_NAME_ONLY = ("break_statement", "continue_statement", "labeled_statement")


@dataclass(eq=False, slots=True)
class Ast:
    """A node. `value` is its name, operator or literal, or is empty."""

    type: str
    value: str = ""
    children: list[Ast] = field(default_factory=list)
    parent: Ast | None = field(default=None, repr=False)
    #: The node's index in pre-order, from 0.
    order: int = 0
    depth: int = 0
    line: int = 0
    end_line: int = 0
    #: Byte offsets into the code.
    start: int = 0
    end: int = 0

    def walk(self) -> Iterator[Ast]:
        """Yields this node and its descendants, in pre-order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children[::-1]

    def iter_ancestors(self) -> Iterator[Ast]:
        """Yields the ancestors of this node, nearest first."""
        node = self.parent
        while node:
            yield node
            node = node.parent


def parse_member_ast(code: str) -> Ast:
    """Parses `code`, which is one member or type without its enclosing class."""
    data = code.encode()
    # Only an enum's body accepts constants as well as every other kind of member.
    for prefix in (b"class C{", b"enum C{", b"@interface C{"):
        program = parse_leniently(prefix + data + b"\n}")
        if not program.has_error:
            break
    body = program.children[0].child_by_field_name("body")
    members = get_code_children(body)
    return _convert_tree(members[0] if members else program, data, len(prefix))


def mask_number(literal: str) -> str:
    """Keeps an integer of up to three digits. Masks any other `literal`, which may be a secret."""
    digits = literal.rstrip("lLfFdD").removesuffix(".0")
    return digits if len(digits) < 4 and digits.isdigit() else NUMBER_PLACEHOLDER


def _convert_tree(root: Node, data: bytes, prefix_length: int) -> Ast:
    nodes: list[Ast] = []
    pending: list[tuple[Node, Ast | None]] = [(root, None)]
    while pending:
        node, parent = pending.pop()
        node_type = node.type
        if node_type in _DROPPED:
            continue
        children = get_code_children(node)
        if node_type not in _TRANSPARENT:
            start, end = node.start_byte - prefix_length, node.end_byte - prefix_length
            value = ""
            if node_type in _STRINGS:
                value, children = STRING_PLACEHOLDER, []
            elif value_node := _find_value_node(node, node_type, children):
                value = data[
                    value_node.start_byte - prefix_length : value_node.end_byte - prefix_length
                ].decode()
                children = [child for child in children if child != value_node]
                if node_type.endswith(_NUMBERS):
                    value = mask_number(value)
            depth = parent.depth + 1 if parent else 0
            line, end_line = node.start_point[0] + 1, node.end_point[0] + 1
            nodes.append(
                Ast(node_type, value, [], parent, len(nodes), depth, line, end_line, start, end)
            )
            if parent:
                parent.children.append(nodes[-1])
            parent = nodes[-1]
        pending += [(child, parent) for child in reversed(children)]
    return nodes[0]


def _find_value_node(node: Node, node_type: str, children: list[Node]) -> Node | None:
    """Returns the token whose text is the value of `node`, or None."""
    if not children:
        return node if node.child_count == 0 or node_type.endswith("_type") else None
    if node_type.endswith("_expression") and (operator := node.child_by_field_name("operator")):
        return operator
    if node_type == "update_expression":
        return next(child for child in node.children if child.type in ("++", "--"))
    if node_type in _NAME_LAST and len(children) > 1:
        return children[-1]
    if node_type in _NAME_ONLY:
        return children[0]
    return node.child_by_field_name(_NAME_FIELD.get(node_type, "name"))
