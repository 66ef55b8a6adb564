"""Resolves the calls and variables in the code of one member, from the types that it declares."""

from functools import cached_property

from tree_sitter import Node

from glossator.analysis.local_scopes import LocalScopes
from glossator.analysis.overloads import (
    FUNCTION_TYPE,
    NULL_TYPE,
    NUMERIC_TYPES,
    accepts_argument_count,
    select_overload,
    unbox_type,
)
from glossator.analysis.project_index import iterate_enclosing_types
from glossator.analysis.type_names import (
    UNRESOLVED,
    ResolvedType,
    TypeOrigin,
    TypeSystem,
    get_project_type,
)
from glossator.analysis.type_outlines import (
    MemberKind,
    MemberOutline,
    TypeOutline,
    TypeReference,
    read_type,
)
from glossator.java.parsing import JavaFile, get_code_children
from glossator.java.sites import Visibility

_MAX_DEPTH, _MAX_OVERLOAD_COUNT = 40, 128
_STRING = "java.lang.String"
_FIXED_TYPES = {
    **dict.fromkeys(("true", "false", "instanceof_expression"), "boolean"),
    "string_literal": _STRING,
    "character_literal": "char",
    "class_literal": "java.lang.Class",
}
_BOOLEAN_OPERATORS = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||", "!"})
#: The result types that these methods have throughout the JDK.
_JDK_RESULT_TYPES = {"toString": _STRING, "isEmpty": "boolean", "equals": "boolean"}


class ExpressionResolver:
    """Resolves the expressions within `member`, a declaration in the body of `scope`."""

    def __init__(self, types: TypeSystem, file: JavaFile, member: Node, scope: TypeOutline) -> None:
        self._types, self._file, self._member, self._scope = types, file, member, scope
        self._signature = scope.file.executables.get(member.start_byte)
        self._callees: dict[int, MemberOutline | None] = {}
        self._expression_types: dict[int, ResolvedType] = {}
        self._depth = 0

    def resolve_call(self, call: Node) -> MemberOutline | None:
        """Finds the declaration that the compiler selects for `call`."""
        if call.id not in self._callees:
            self._callees[call.id] = self._select_callee(call)
        return self._callees[call.id]

    def resolve_field(self, node: Node) -> MemberOutline | None:
        """Finds the field that an identifier or a field access denotes."""
        if node.type == "field_access":
            owner = self._resolve_qualifier(node.children[0])
            name = self._file.get_text(node.children[-1])
            return self._find_field(owner.outline, name) if _is_project_class(owner) else None
        name = self._file.get_text(node)
        if node.type != "identifier" or self._locals.find_variable(name, node.start_byte):
            return None
        owner_outline = self._find_declaring_scope(name, node.start_byte, is_method=False)
        return self._find_field(owner_outline, name)

    def infer_type(self, node: Node) -> ResolvedType:
        """Infers the static type of the expression `node`."""
        if node.id not in self._expression_types:
            if self._depth > _MAX_DEPTH:
                return UNRESOLVED
            self._depth += 1
            self._expression_types[node.id] = self._compute_type(node)
            self._depth -= 1
        return self._expression_types[node.id]

    def resolve_type_reference(self, reference: TypeReference) -> ResolvedType:
        """Resolves a type that the code spells."""
        if reference.name.partition(".")[0] in self._locals.type_names:
            return UNRESOLVED
        return self._types.resolve_reference(reference, self._scope, self._signature)

    @cached_property
    def _locals(self) -> LocalScopes:
        return LocalScopes(self._file, self._member)

    def _select_callee(self, call: Node) -> MemberOutline | None:
        arguments = get_code_children(call.child_by_field_name("arguments"))
        name_node = call.child_by_field_name("name") if call.type == "method_invocation" else None
        name = self._file.get_text(name_node) if name_node else ""
        owner = self._find_receiver_class(call, name) if name else self._find_created_class(call)
        if owner is None:
            return None
        if (
            len(self._types.list_members(owner, name) if name else owner.constructors)
            > _MAX_OVERLOAD_COUNT
        ):
            return None
        candidates = self._types.list_methods(owner, name) if name else owner.constructors
        overloads = [
            item
            for item in candidates
            if accepts_argument_count(item, len(arguments)) and self._may_access(item)
        ]
        has_other_overloads = bool(arguments) and self._has_other_overloads(owner, name, overloads)
        if not overloads or (len(overloads) == 1 and not has_other_overloads):
            return overloads[0] if overloads else None
        argument_types = [self.infer_type(argument) for argument in arguments]
        return select_overload(self._types, overloads, argument_types, has_other_overloads)

    def _may_access(self, member: MemberOutline) -> bool:
        own_file, file = self._scope.file, member.owner.file
        if member.visibility is Visibility.PRIVATE:
            return file is own_file or (file.path is not None and file.path == own_file.path)
        return member.visibility is not Visibility.PACKAGE or file.package == own_file.package

    def _has_other_overloads(
        self, owner: TypeOutline, name: str, overloads: list[MemberOutline]
    ) -> bool:
        """Whether a call can invoke a declaration that is not in `overloads`."""
        if not (name and overloads):
            return owner.file.is_partial
        hierarchy, parameter_count = (
            self._types.get_hierarchy(owner),
            len(overloads[0].parameter_types),
        )
        jdk_overload_count = len(
            {
                method.parameter_types
                for jdk_type in hierarchy.jdk_types
                for method in jdk_type.methods.get(name, ())
                if len(method.parameter_types) == parameter_count
            }
        )
        is_library_overload_possible = not hierarchy.is_complete and not overloads[0].is_static
        return jdk_overload_count > sum("Override" in item.annotations for item in overloads) or (
            is_library_overload_possible and "private" not in overloads[0].modifiers
        )

    def _find_field(self, owner: TypeOutline | None, name: str) -> MemberOutline | None:
        members = self._types.list_members(owner, name) if owner else []
        return next((member for member in members if member.kind is not MemberKind.METHOD), None)

    def _find_receiver_class(self, call: Node, name: str) -> TypeOutline | None:
        receiver = call.child_by_field_name("object")
        if receiver is None:
            return self._find_declaring_scope(name, call.start_byte, is_method=True)
        owner = self._resolve_qualifier(receiver)
        if not _is_project_class(owner):
            return None
        if owner.outline and any(child.type == "super" for child in call.children[1:]):
            is_interface = owner.outline.is_interface
            return (
                owner.outline
                if is_interface
                else self._types.resolve_superclass(owner.outline).outline
            )
        return owner.outline

    def _find_created_class(self, call: Node) -> TypeOutline | None:
        match call.type:
            case "enum_constant":
                return self._scope
            case "explicit_constructor_invocation":
                return self.infer_type(call.child_by_field_name("constructor") or call).outline
            case "object_creation_expression" if not call.children[0].is_named:
                return self._resolve_type_child(call).outline
        return None

    def _find_declaring_scope(self, name: str, offset: int, is_method: bool) -> TypeOutline | None:
        """Finds the type whose member the simple `name` denotes at `offset` (JLS 6.5)."""
        for local_class in self._locals.list_enclosing_classes(offset):
            if self._may_have_member(local_class, name, is_method):
                return None
        for outline in iterate_enclosing_types(self._scope):
            members = self._types.list_members(outline, name)
            if any((member.kind is MemberKind.METHOD) == is_method for member in members):
                return outline
            jdk_types = self._types.get_hierarchy(outline).jdk_types
            if any(name in (item.methods if is_method else item.fields) for item in jdk_types):
                return None
            # A library's member can shadow that of an enclosing class.
            is_nested = outline.enclosing_type and outline.enclosing_type.name
            if is_nested and not self._types.get_hierarchy(outline).is_complete:
                return None
        return self._find_static_import(name)

    def _find_static_import(self, name: str) -> TypeOutline | None:
        for member_name in (name, "*"):
            owners = [
                self._types.index.resolve_type(owner_name, self._scope)
                for owner_name, _, imported in (
                    item.rpartition(".") for item in self._scope.file.static_imports
                )
                if imported == member_name
            ]
            declaring = [item for item in owners if item and self._types.list_members(item, name)]
            if declaring or (owners and member_name == name):
                is_unique = len(declaring) == 1 and (member_name == "*" or len(owners) == 1)
                return declaring[0] if is_unique else None
        return None

    def _may_have_member(self, local_class: Node, name: str, is_method: bool) -> bool:
        if is_method and any(
            (declared := member.child_by_field_name("name"))
            and self._file.get_text(declared) == name
            for member in local_class.children[-1].named_children
        ):
            return True
        if local_class.type != "object_creation_expression":
            return local_class.type != "enum_constant"
        supertype = self._resolve_type_child(local_class)
        declaration = supertype.outline or supertype.jdk_type
        return declaration is None or self._types.has_member(declaration, name) is not False

    def _resolve_qualifier(self, node: Node) -> ResolvedType:
        """Resolves the code before a dot, which is a value or else a type name (JLS 6.5.2)."""
        value_type = self.infer_type(node)
        if value_type != UNRESOLVED or node.type not in ("identifier", "field_access"):
            return value_type
        name = "".join(self._file.get_text(node).split())
        first_name, last_name = name.partition(".")[0], name.rpartition(".")[2]
        is_dotted_name = name.replace(".", "").replace("$", "").isidentifier()
        if not (is_dotted_name and (last_name == name or last_name[0].isupper())):
            return UNRESOLVED
        if self._locals.find_variable(first_name, node.start_byte) or self.resolve_field(node):
            return UNRESOLVED
        return self.resolve_type_reference(TypeReference(name))

    def _resolve_type_child(self, node: Node) -> ResolvedType:
        type_node = node.child_by_field_name("type")
        return (
            self.resolve_type_reference(read_type(self._file, type_node))
            if type_node
            else UNRESOLVED
        )

    def _resolve_name(self, name: str) -> ResolvedType:
        return self._types.resolve_reference(TypeReference(name), self._scope)

    def _compute_type(self, node: Node) -> ResolvedType:
        match node_type := node.type:
            case "identifier" | "field_access":
                return self._infer_variable_type(node)
            case "method_invocation":
                if callee := self.resolve_call(node):
                    return self._get_declared_type(callee)
                name = self._file.get_text(node.child_by_field_name("name") or node)
                return (
                    self._resolve_name(_JDK_RESULT_TYPES[name])
                    if name in _JDK_RESULT_TYPES
                    else UNRESOLVED
                )
            case "this" | "super" if not self._locals.list_enclosing_classes(node.start_byte):
                is_this = node_type == "this"
                return (
                    get_project_type(self._scope)
                    if is_this
                    else self._types.resolve_superclass(self._scope)
                )
            case "cast_expression":
                return self._resolve_type_child(node)
            case "object_creation_expression" if not node.children[0].is_named:
                return self._resolve_type_child(node)
            case "array_creation_expression":
                brackets = node.children_by_field_name("dimensions")
                count = sum(child.type == "[" for item in brackets for child in item.children)
                return self._resolve_type_child(node)._replace(dimension_count=count)
            case "array_access":
                array = self.infer_type(node.children[0])
                count = array.dimension_count
                return array._replace(dimension_count=count - 1) if count else UNRESOLVED
            case "parenthesized_expression" | "assignment_expression" | "update_expression":
                return self.infer_type(get_code_children(node)[0])
            case "ternary_expression":
                first, second = map(self.infer_type, get_code_children(node)[1:])
                return first if first == second else UNRESOLVED
            case "binary_expression" | "unary_expression":
                return self._infer_operation_type(node)
            case "null_literal":
                return NULL_TYPE
            case "lambda_expression" | "method_reference":
                return FUNCTION_TYPE
            case _ if node_type in _FIXED_TYPES:
                return self._resolve_name(_FIXED_TYPES[node_type])
            case _ if node_type.endswith("integer_literal"):
                return self._resolve_name(
                    "long" if self._file.get_text(node)[-1] in "lL" else "int"
                )
            case _ if node_type.endswith("point_literal"):
                return self._resolve_name(
                    "float" if self._file.get_text(node)[-1] in "fF" else "double"
                )
        return UNRESOLVED

    def _get_declared_type(self, member: MemberOutline) -> ResolvedType:
        """The type of a use of `member`; unknown if it depends on type arguments."""
        declared = self._types.resolve_member_type(member)
        return UNRESOLVED if declared.origin is TypeOrigin.TYPE_VARIABLE else declared

    def _infer_variable_type(self, node: Node) -> ResolvedType:
        name = self._file.get_text(node.children[-1] if node.child_count else node)
        if node.type == "identifier":
            if variable := self._locals.find_variable(name, node.start_byte):
                if variable.type:
                    return self.resolve_type_reference(variable.type)
                return self.infer_type(variable.initializer) if variable.initializer else UNRESOLVED
        elif name == "this":
            return self._resolve_qualifier(node.children[0])
        elif name == "length" and self.infer_type(node.children[0]).dimension_count:
            return self._resolve_name("int")
        field = self.resolve_field(node)
        return self._get_declared_type(field) if field else UNRESOLVED

    def _infer_operation_type(self, node: Node) -> ResolvedType:
        operator = self._file.get_text(node.child_by_field_name("operator") or node)
        if operator in _BOOLEAN_OPERATORS:
            return self._resolve_name("boolean")
        operands = [self.infer_type(child) for child in get_code_children(node)]
        if operator == "+" and any(operand.name == _STRING for operand in operands):
            return self._resolve_name(_STRING)
        names = [unbox_type(operand) for operand in operands[: 1 if operator[1:] else 2]]
        if not all(names) or "boolean" in names:
            return self._resolve_name("boolean") if "boolean" in names else UNRESOLVED
        promoted = (name for name in ("int", *names) if name in NUMERIC_TYPES)
        return self._resolve_name(max(promoted, key=NUMERIC_TYPES.index))


def _is_project_class(resolved: ResolvedType) -> bool:
    return resolved.outline is not None and not resolved.dimension_count
