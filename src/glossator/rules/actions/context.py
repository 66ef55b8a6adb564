"""What the code around a statement says about the variables that the statement uses."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.file_index import Field, get_index
from glossator.java.parsing import JavaFile, find_descendants
from glossator.rules.actions.steps import Fragment
from glossator.rules.actions.terms import (
    THIS,
    Assignment,
    Member,
    Term,
    Variable,
    get_simple_type,
    parse_term,
)

#: How many preceding statements are searched for an initial value.
_MAX_LOOKBACK_COUNT = 8
_DECLARATION_TYPES = ("local_variable_declaration", "enhanced_for_statement")
_NUMERIC_TYPE = re.compile(r"byte|short|int|Integer|[lL]ong|[fF]loat|[dD]ouble")


class Action(NamedTuple):
    """The summary of an anchor statement and of its neighbours."""

    text: str
    #: How many statements, from the anchor on, `text` describes.
    statement_count: int = 1
    #: How many statements above the anchor it describes; None for those that set its variables.
    leading_count: int | None = None


class Context:
    """The anchor statement `statements[index]` in its block, inside the declaration `member`."""

    def __init__(self, file: JavaFile, member: Node, statements: Sequence[Node], index: int):
        self.file, self.member, self.statements, self.index = file, member, statements, index
        self.anchor = statements[index]

    @cached_property
    def fragment(self) -> Fragment:
        """The steps of the anchor."""
        return Fragment(self.file, self.anchor)

    def get_neighbour(self, offset: int) -> Node | None:
        """Returns the statement `offset` positions after the anchor, if the block has one."""
        index = self.index + offset
        return self.statements[index] if 0 <= index < len(self.statements) else None

    def find_initial_value(self, variable: Term) -> Term | None:
        """Returns the value of `variable` at the anchor, if a preceding statement sets it."""
        for offset in range(
            1, _MAX_LOOKBACK_COUNT + 1 if isinstance(variable, Variable | Member) else 0
        ):
            if not (statement := self.get_neighbour(-offset)):
                break
            if self._has_identifier(statement, variable.name):
                return parse_assignments(self.file, statement).get(variable)
        return None

    def find_type(self, variable: Term) -> str:
        """Returns the simple name of the declared type of `variable`; empty if it is unknown."""
        if variable in self.fragment.local_types:
            return self.fragment.local_types[variable]
        if field := self.find_field(variable):
            return get_simple_type(field.type.name)
        return _find_local_types(self.file, self.member).get(variable, "")

    def is_numeric(self, variable: Term) -> bool:
        """Returns whether `variable` is declared as a number."""
        return _NUMERIC_TYPE.fullmatch(self.find_type(variable)) is not None

    def find_field(self, variable: Term) -> Field | None:
        """Returns the field that `variable` denotes, if no local variable can hide it."""
        is_qualified = isinstance(variable, Member) and variable.operands == (THIS,)
        is_simple = isinstance(variable, Variable)
        if is_qualified or (
            is_simple and variable not in _find_local_types(self.file, self.member)
        ):
            return get_index(self.file).get_scope(self.member).find_field(variable.name)
        return None

    def get_parameters(self) -> list[Term]:
        """Returns the parameters of the member."""
        parameters = get_index(self.file).get_method(self.member).parameters
        return [Variable(parameter.name) for parameter in parameters]

    def _has_identifier(self, statement: Node, name: str) -> bool:
        """Returns whether `name` occurs in the code of `statement`, outside comments."""
        encoded, start = name.encode(), statement.start_byte
        while (start := self.file.data.find(encoded, start, statement.end_byte)) >= 0:
            node = statement.descendant_for_byte_range(start, end := start + len(encoded))
            if node and node.type == "identifier" and node.byte_range == (start, end):
                return True
            start += 1
        return False


@lru_cache(maxsize=2)
def _find_local_types(file: JavaFile, member: Node) -> dict[Term, str]:
    """Returns the type of each parameter and local variable; empty if its declarations differ."""
    index = get_index(file)
    declared = [
        (parameter.name, parameter.type) for parameter in index.get_method(member).parameters
    ]
    for declaration in find_descendants(file, member, _DECLARATION_TYPES):
        for node in declaration.children_by_field_name("declarator") or (declaration,):
            declared.append((index.get_text(node, "name"), index.parse_type(declaration, node)))
    types: dict[Term, str] = {}
    for name, java_type in declared:
        type_name = get_simple_type(java_type.name)
        if types.setdefault(Variable(name), type_name) != type_name:
            types[Variable(name)] = ""
    return types


def parse_assignments(file: JavaFile, statement: Node) -> dict[Term, Term]:
    """Returns the value of each target of `statement`, if it is a declaration or an assignment."""
    if statement.type == "local_variable_declaration":
        return {
            parse_term(file, node.child_by_field_name("name")): parse_term(
                file, node.child_by_field_name("value")
            )
            for node in statement.children_by_field_name("declarator")
        }
    if statement.type == "expression_statement":
        match parse_term(file, statement):
            case Assignment("=", (target, value)):
                return {target: value}
    return {}
