"""The variables and classes that the code of one member declares (JLS 6.3)."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.type_outlines import TypeReference, read_type, read_variable
from glossator.java.parsing import TYPE_DECLARATIONS, JavaFile, get_code_children

_SCOPES = frozenset(
    {
        *("block", "catch_clause", "class_body", "constructor_body", "constructor_declaration"),
        *("enhanced_for_statement", "for_statement", "lambda_expression", "method_declaration"),
        *("record_declaration", "switch_block", "switch_rule", "try_with_resources_statement"),
    }
)
_PARAMETERS = ("formal_parameter", "spread_parameter")
_PATTERNS = ("type_pattern", "record_pattern_component")
#: The most declarations of one name, and the most local classes, that a lookup visits.
_MAX_CANDIDATE_COUNT = 64


class LocalVariable(NamedTuple):
    """A parameter, a local variable, or a field of a local class."""

    #: The range of offsets in which its name is in scope.
    start: int
    end: int
    #: None if the code does not spell it.
    type: TypeReference | None
    #: The initializer of a `var`.
    initializer: Node | None = None


class LocalScopes:
    """Indexes the declarations within `member`. A pattern's scope extends to the end of a block."""

    def __init__(self, file: JavaFile, member: Node) -> None:
        self._file = file
        self._variables: dict[str, list[LocalVariable]] = defaultdict(list)
        #: The names of the local classes, and of their type parameters.
        self.type_names: set[str] = set()
        #: The local type declarations, and each `new` or enum constant with a body.
        self._classes: list[Node] = []
        pending = [(child, member) for child in reversed(member.named_children)]
        while pending:
            node, scope = pending.pop()
            if children := node.named_children:
                self._add_declarations(node, children, scope)
                inner_scope = node if node.type in _SCOPES else scope
                pending += [(child, inner_scope) for child in reversed(children)]
        if member.type == "enum_constant" and member.child_by_field_name("body"):
            self._classes.insert(0, member)
        for variables in self._variables.values():
            variables.sort(key=lambda variable: variable.start)

    def find_variable(self, name: str, offset: int) -> LocalVariable | None:
        """Finds the innermost variable `name` that is in scope at `offset`."""
        variables = self._variables.get(name, [])
        stop = bisect_right(variables, offset, key=lambda variable: variable.start)
        for variable in reversed(variables[max(0, stop - _MAX_CANDIDATE_COUNT) : stop]):
            if offset < variable.end:
                return variable
        return LocalVariable(offset, offset, None) if stop > _MAX_CANDIDATE_COUNT else None

    def list_enclosing_classes(self, offset: int) -> list[Node]:
        """Lists the local and anonymous classes whose bodies contain `offset`, innermost first."""
        stop = bisect_right(self._classes, offset, key=lambda node: node.start_byte)
        return [
            node
            for node in reversed(self._classes[max(0, stop - _MAX_CANDIDATE_COUNT) : stop])
            if node.children[-1].start_byte <= offset < node.end_byte
        ]

    def _add_declarations(self, node: Node, children: list[Node], scope: Node) -> None:
        file, start, end = self._file, node.start_byte, scope.end_byte
        match node_type := node.type:
            case "local_variable_declaration" | "field_declaration":
                start = scope.start_byte if node_type == "field_declaration" else start
                for declarator in node.children_by_field_name("declarator"):
                    self._add_variable(node, declarator, start, end)
            case "enhanced_for_statement":
                body = children[-1]
                name, reference = read_variable(file, node)
                self._add_name(name, body.start_byte, body.end_byte, reference)
            case "resource" if node.child_by_field_name("name"):
                self._add_variable(node, node, start, end)
            case "catch_formal_parameter":
                types = get_code_children(get_code_children(node)[-2])
                name = file.get_text(children[-1])
                self._add_name(
                    name, start, end, read_type(file, types[0]) if len(types) == 1 else None
                )
            case "instanceof_expression" if variable := node.child_by_field_name("name"):
                reference = read_type(file, node.child_by_field_name("right") or variable)
                self._add_name(file.get_text(variable), variable.start_byte, end, reference)
            case "lambda_expression":
                is_inferred = children[0].type == "inferred_parameters"
                for parameter in children[0].named_children if is_inferred else children[:1]:
                    if parameter.type == "identifier":
                        self._add_name(file.get_text(parameter), start, node.end_byte, None)
            case "object_creation_expression" if children[-1].type == "class_body":
                self._classes.append(node)
            case "type_parameter" if self._classes:
                self.type_names.update(file.get_text(child) for child in children)
            case _ if node_type in _PARAMETERS:
                self._add_variable(node, node, start, end)
            case _ if node_type in _PATTERNS and len(children) > 1:
                self._add_name(
                    file.get_text(children[-1]), start, end, read_type(file, children[-2])
                )
            case _ if node_type in TYPE_DECLARATIONS:
                self._classes.append(node)
                self.type_names.add(file.get_text(node.child_by_field_name("name") or node))

    def _add_variable(self, declaration: Node, declarator: Node, start: int, end: int) -> None:
        name, reference = read_variable(self._file, declaration, declarator)
        self._add_name(name, start, end, reference, declarator.child_by_field_name("value"))

    def _add_name(
        self,
        name: str,
        start: int,
        end: int,
        reference: TypeReference | None,
        initializer: Node | None = None,
    ) -> None:
        is_inferred = reference is None or reference.name == "var"
        variable = LocalVariable(start, end, None if is_inferred else reference, initializer)
        self._variables[name].append(variable)
