"""Binds each reference to a variable to its declaration (SCGen, section 3.2)."""

from collections import defaultdict
from dataclasses import dataclass

from glossator.java.syntax import Ast

#: The declaring node of a local variable or parameter, or the name of a field.
Variable = Ast | str

_SCOPES = frozenset(
    {
        "block",
        "catch_clause",
        "class_body",
        "constructor_body",
        "constructor_declaration",
        "enhanced_for_statement",
        "for_statement",
        "lambda_expression",
        "method_declaration",
        "switch_block",
        "switch_rule",
        "try_with_resources_statement",
    }
)
_DECLARATIONS = frozenset(
    {
        "catch_formal_parameter",
        "enhanced_for_statement",
        "formal_parameter",
        "instanceof_expression",
        "record_pattern_component",
        "resource",
        "type_pattern",
        "variable_declarator",
    }
)


@dataclass(frozen=True)
class Bindings:
    """The variable that each node refers to, and each variable's references in source order."""

    variable: dict[Ast, Variable]
    references: dict[Variable, list[Ast]]


def bind_variables(member: Ast) -> Bindings:
    """Binds the variables in `member`. A pattern variable's scope is the enclosing block."""
    variable_by_node: dict[Ast, Variable] = {}
    visible: dict[str, list[Ast]] = defaultdict(list)
    scopes: list[tuple[int, list[str]]] = [(-1, [])]
    for node in member.walk():
        while node.depth <= scopes[-1][0]:
            for name in scopes.pop()[1]:
                visible[name].pop()
        if node.type in _SCOPES:
            scopes.append((node.depth, []))
        if _is_variable_declaration(node):
            visible[node.value].append(node)
            scopes[-1][1].append(node.value)
            variable_by_node[node] = node
        elif node.type == "identifier":
            if visible[node.value]:
                variable_by_node[node] = visible[node.value][-1]
            elif not _is_type_name(node.value):
                variable_by_node[node] = node.value
        elif node.type == "field_access" and node.children[0].type == "this":
            variable_by_node[node] = node.value
    references = defaultdict(list)
    for node, variable in variable_by_node.items():
        references[variable].append(node)
    return Bindings(variable_by_node, dict(references))


def _is_variable_declaration(node: Ast) -> bool:
    if node.type == "identifier":
        parent = node.parent
        return bool(
            parent and parent.type == "lambda_expression" and node is not parent.children[-1]
        )
    return node.type in _DECLARATIONS and node.value not in ("", "_")


def _is_type_name(name: str) -> bool:
    """By convention `Math` in `Math.max` is a type, and `MAX` is a constant."""
    return name[:1].isupper() and not name.isupper()
