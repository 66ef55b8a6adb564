"""Summaries of methods whose whole body fits in one sentence."""

import re
from functools import partial
from itertools import dropwhile

from tree_sitter import Node

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.file_index import Field, get_arguments
from glossator.analysis.library import PREDICATE
from glossator.analysis.types import BOOLEAN
from glossator.java.declarations import get_annotation_names
from glossator.java.parsing import get_code_children
from glossator.rules import guards
from glossator.rules.body import PLAIN_NAME, Body, format_list, is_as_written
from glossator.rules.conditions import PARTIAL_SUFFIX
from glossator.rules.delegation import is_less_visible
from glossator.rules.expressions import format_code
from glossator.rules.member_names import can_name_field, format_field, is_api
from glossator.rules.outcomes import describe_true_condition
from glossator.rules.phrases import Phraser
from glossator.rules.return_values import describe_trivial_body

#: By method name and argument count. `{0}` is the field, and the others are the arguments.
_CONTAINER_TEXTS = {
    ("size", 0): "returns the size of {0}",
    ("clear", 0): "clears {0}",
    ("add", 1): "adds {1} to {0}",
    ("addAll", 1): "adds all of {1} to {0}",
    ("get", 1): "returns the element of {0} at index {1}",
    ("iterator", 0): "returns an iterator over {0}",
}
_MAP_TEXTS = _CONTAINER_TEXTS | {
    ("get", 1): "looks up {1} in {0}",
    ("getOrDefault", 2): "looks up {1} in {0}, with {2} as the default",
    ("put", 2): "maps {1} to {2} in {0}",
    ("putAll", 1): "adds all entries of {1} to {0}",
    ("remove", 1): "removes the entry for {1} from {0}",
    ("keySet", 0): "returns the keys of {0}",
    ("values", 0): "returns the values of {0}",
}
_UNMODIFIABLE_VIEW = re.compile(r"`(?:java\.util\.)?Collections\.unmodifiable\w+\((\w+)\)`")
_CONSTANT = re.compile(r"`(?:\w+\.)*[A-Z][A-Z\d_]+`")
_FIXED_ARGUMENT = re.compile(r"`(?:[A-Z][A-Z\d_]+|[A-Z][\w.]*(?:\.|::)\w+)`")
_MARKED_CODE = re.compile(r"(`[^`]+`)")
_VARIABLE = re.compile(r"(?<![\w.#:])\w+(?![\w(])")
_VALIDATION_NAME = re.compile(r"(?:check|validate|require)(?![a-z])")
_GETTER_NAME = re.compile(r"get[A-Z]")
_OWN_CALL = re.compile(r"(?<![\w.:])(\w+)\(")
_MAIN_PARAMETER = re.compile(r"\(\s*(?:final\s+)?String\b")
_MAX_ASSIGNMENT_COUNT, _MAX_ARGUMENT_COUNT = 4, 4


def describe_entry_point(body: Body) -> str | None:
    """Describes `public static void main(String[])`, or a TestNG data provider."""
    if "DataProvider" in get_annotation_names(body.site):
        return "provides the arguments of parameterized tests"
    is_main = (
        (body.site.name, body.return_type.name) == ("main", "void")
        and body.method.modifiers >= {"public", "static"}
        and [parameter.type.name for parameter in body.method.parameters] == ["[]"]
        and _MAIN_PARAMETER.match(body.index.get_text(body.site.member, "parameters"))
    )
    is_named = is_main and PLAIN_NAME.fullmatch(body.scope.name)
    return f"runs `{body.scope.name}` from the command line" if is_named else None


def describe_short_body(body: Body) -> str | None:
    """Applies the first rule that describes the whole of `body`."""
    if not (is_as_written(body.site) and len(body.statements) <= _MAX_ASSIGNMENT_COUNT + 1):
        return None
    text = describe_trivial_body(body) or _describe_statements(body)
    return text and _hide_private_members(body, text)


def _hide_private_members(body: Body, text: str) -> str | None:
    """Puts words in place of the fields that readers cannot look up; None if code still has one."""
    parameters = {parameter.name for parameter in body.method.parameters}
    if not is_api(body):
        return text
    parts = _MARKED_CODE.split(text)
    for position in range(1, len(parts), 2):
        code = parts[position].strip("`")
        is_assigned = text.startswith("sets ") and not parts[position - 1].endswith(" to ")
        names = set(_VARIABLE.findall(code)) - (set() if is_assigned else parameters)
        fields = filter(None, map(body.scope.find_field, names))
        if not (hidden := [field for field in fields if not can_name_field(body, field)]):
            continue
        words = format_field(body, hidden[0], is_subject=False) if code == hidden[0].name else None
        if words is None or (hidden[0].name.isupper() and not hidden[0].type.is_container):
            return None
        parts[position] = words.replace("the current ", "the ")
    if parts == _MARKED_CODE.split(text):
        return text
    return re.sub(r" fields?$", "", "".join(parts).replace("the the ", "the "))


def _describe_statements(body: Body) -> str | None:
    statements = body.statements
    if _is_return_this(statements[-1]):
        statements = statements[:-1]
    unchecked = list(dropwhile(partial(_is_validation, body), statements))
    if text := _describe_exception(body) or _describe_assignments(body, unchecked):
        return text
    if len(statements) != 1:
        return None
    if statements[0].type == "enhanced_for_statement":
        return _describe_broadcast(body, statements[0])
    if statements[0].type == "try_statement":
        return _describe_wrapped_call(body, statements[0])
    if (node := _get_expression(statements[0])) is None:
        return None
    if statements[0].type == "return_statement":
        return _describe_result(body, node)
    return _describe_container_call(body, node) or _describe_call(body, node, "calls")


def _is_validation(body: Body, statement: Node) -> bool:
    """Whether `statement` is a call such as `checkRange(n)`, or an `if` that only throws."""
    if statement.type == "if_statement" and not statement.child_by_field_name("alternative"):
        branch = _list_statements(statement.child_by_field_name("consequence"))
        return [node.type for node in branch] == ["throw_statement"]
    call = _get_expression(statement) if statement.type == "expression_statement" else None
    return _VALIDATION_NAME.match(body.index.get_text(call, "name")) is not None


def _describe_result(body: Body, node: Node) -> str | None:
    if text := _describe_container_call(body, node):
        # The name of a getter says what the value means, and the lookup does not.
        return None if _GETTER_NAME.match(body.site.name) else text
    if node.type == "object_creation_expression":
        return _describe_creation(body, node)
    code = format_code(body, node) or ""
    if view := _UNMODIFIABLE_VIEW.fullmatch(code):
        return f"returns an unmodifiable view of `{view[1]}`"
    if _CONSTANT.fullmatch(code):
        return f"returns {code}"
    if field := _find_field(body, node):
        return f"returns the {code} field" if code and can_name_field(body, field) else None
    if body.return_type == BOOLEAN and (condition := describe_true_condition(body)):
        # The name of a predicate gives the summary, and `@return` has the condition.
        is_redundant = PREDICATE.fullmatch(body.site.name) or ", or if " in condition
        return None if is_redundant else f"returns whether {condition}"
    is_computed = body.return_type.is_primitive and node.type == "binary_expression"
    if is_computed and body.return_type != BOOLEAN and body.sole_result:
        computation = Phraser(body).format_value(body.sole_result)
        return computation and f"returns {computation}"
    # A cast between reference types does not change the result.
    if node.type == "cast_expression" and not body.return_type.is_immutable:
        node = node.child_by_field_name("value") or node
    return _describe_call(body, node, "returns the result of")


def _describe_exception(body: Body) -> str | None:
    """Describes a body that is one `throw`, or one `if` around a `throw`."""
    if exception := guards.find_unconditional_exception(body):
        return f"this implementation always throws `{exception}`"
    [statement, *rest] = body.statements
    if rest or statement.type != "if_statement" or not _is_validation(body, statement):
        return None
    match list(guards.find_throw_conditions(body).items()):
        case [(exception, condition)] if not condition.endswith(PARTIAL_SUFFIX):
            return f"throws `{exception}` {condition}"
    return None


def _describe_assignments(body: Body, statements: list[Node]) -> str | None:
    """Describes `statements` that each assign a parameter or a constant to another field."""
    parameters = {f"`{parameter.name}`" for parameter in body.method.parameters}
    values: dict[str, str] = {}
    for statement in statements:
        node = _get_expression(statement) if statement.type == "expression_statement" else None
        if node is None or body.index.get_text(node, "operator") != "=":
            return None
        field = _find_field(body, node.child_by_field_name("left"))
        value = format_code(body, node.child_by_field_name("right")) or "``"
        is_plain = value in parameters or _CONSTANT.fullmatch(value) or value[0] != "`"
        if not (field and is_plain) or f"`{field.name}`" in values:
            return None
        values[f"`{field.name}`"] = value
    if not values:
        return None
    if parameters.issuperset(values.values()):
        return f"sets the {format_list(list(values), 'and')} field{'s' * (len(values) > 1)}"
    if len(set(values.values())) == 1:
        return f"sets {format_list(list(values), 'and')} to {value}"
    clauses = [
        f"{name} to {'the given value' if name == value else value}"
        for name, value in values.items()
    ]
    return f"sets {format_list(clauses, 'and')}"


def _describe_creation(body: Body, node: Node) -> str | None:
    """Names the class of a `new`, and the parameters and constants that it receives."""
    name = body.index.parse_type(node).name
    if node.children[-1].type == "class_body" or not PLAIN_NAME.fullmatch(name):
        return None
    arguments = [format_code(body, argument) or "" for argument in get_arguments(node)]
    parameters = [f"`{parameter.name}`" for parameter in body.method.parameters]
    is_all_used = all(item.name in body.scan.variables for item in body.method.parameters)
    if not is_all_used or len(parameters) > _MAX_ARGUMENT_COUNT:
        return None
    constants = list(dict.fromkeys(filter(_CONSTANT.fullmatch, arguments)))
    inputs = format_list([*parameters, *constants], "and") if parameters or constants else ""
    if inputs and any(_reads_instance_state(body, argument) for argument in get_arguments(node)):
        return None
    return f"creates a new `{name}` from {inputs}" if inputs else f"creates a new `{name}`"


def _reads_instance_state(body: Body, node: Node) -> bool:
    """Returns whether the expression `node` names the receiver, or a field or a method of it."""
    if "static" in body.method.modifiers:
        return False
    code = body.site.file.get_text(node)
    names = set(_VARIABLE.findall(code)) - {item.name for item in body.method.parameters}
    has_field = any(body.scope.find_field(name) for name in names if not name.isupper())
    has_call = any(name[0].islower() for name in _OWN_CALL.findall(code))
    return has_field or has_call or not names.isdisjoint(("this", "super"))


def _describe_container_call(body: Body, node: Node) -> str | None:
    """Describes a standard operation on a field that is a JDK collection or map."""
    receiver = node.child_by_field_name("object") if node.type == "method_invocation" else None
    field = _find_field(body, receiver)
    if not (field and field.type.is_container):
        return None
    arguments = get_arguments(node)
    key = body.index.get_text(node, "name"), len(arguments)
    template = (_MAP_TEXTS if field.type.is_map else _CONTAINER_TEXTS).get(key)
    # `List.remove` takes either an element or an index.
    if key == ("remove", 1) and not template and _is_object_parameter(body, arguments[0]):
        template = "removes {1} from {0}"
    operands = [format_code(body, operand) for operand in (receiver, *arguments)]
    return template.format(*operands) if template and all(operands) else None


def _describe_broadcast(body: Body, loop: Node) -> str | None:
    """Describes a loop that only calls one method on each element."""
    match _list_statements(loop.child_by_field_name("body")):
        case [statement] if statement.type == "expression_statement":
            call = _get_expression(statement)
        case _:
            return None
    elements = format_code(body, loop.child_by_field_name("value"))
    name = body.index.get_text(call, "name")
    is_on_element = body.index.get_text(call, "object") == body.index.get_text(loop, "name")
    is_plain = is_on_element and elements and PLAIN_NAME.fullmatch(name)
    return f"calls `{name}` on each element of {elements}" if is_plain else None


def _describe_wrapped_call(body: Body, statement: Node) -> str | None:
    """Describes a `try` that forwards the method's arguments, and whose handlers only throw."""
    block, *handlers = get_code_children(statement)
    handler_types = {
        tuple(node.type for node in _list_statements(handler.child_by_field_name("body")))
        for handler in handlers
    }
    calls = list(map(_get_expression, _list_statements(block)))
    if handler_types != {("throw_statement",)} or len(calls) != 1 or (call := calls[0]) is None:
        return None
    receiver = format_code(body, call.child_by_field_name("object"))
    name = body.index.get_text(call, "name")
    arguments = list(map(body.site.file.get_text, get_arguments(call)))
    is_forwarded = arguments == [parameter.name for parameter in body.method.parameters]
    is_plain = receiver and is_forwarded and PLAIN_NAME.fullmatch(name)
    return f"delegates to `{name}` of {receiver}" if is_plain else None


def _describe_call(body: Body, node: Node, verb: str) -> str | None:
    """Quotes a call if a fixed argument, such as a constant, gives the method its purpose."""
    arguments = get_arguments(node) if node.type == "method_invocation" else []
    if not any(_FIXED_ARGUMENT.fullmatch(format_code(body, item) or "") for item in arguments):
        return None
    code = format_code(body, node)
    return f"{verb} {code}" if code and _is_accessible(body, code) else None


def _is_accessible(body: Body, text: str) -> bool:
    """Returns whether a caller of `body` can look up each of its own methods that `text` calls."""
    return not any(is_less_visible(body, name) for name in _OWN_CALL.findall(text))


def _is_object_parameter(body: Body, node: Node) -> bool:
    name = body.site.file.get_text(node)
    return any(item.name == name and not item.type.is_primitive for item in body.method.parameters)


def _find_field(body: Body, node: Node | None) -> Field | None:
    """Returns the field that `node` denotes, in a body that has no local variables."""
    name = body.site.file.get_text(node) if node else ""
    if any(parameter.name == name for parameter in body.method.parameters):
        return None
    unqualified = name.removeprefix("this.")
    is_plain = PLAIN_NAME.fullmatch(unqualified)
    return body.scope.find_field(unqualified, unqualified != name) if is_plain else None


def _get_expression(statement: Node) -> Node | None:
    is_simple = statement.type in ("expression_statement", "return_statement")
    children = get_code_children(statement) if is_simple else []
    return strip_parentheses(children[0]) if children else None


def _is_return_this(statement: Node) -> bool:
    result = _get_expression(statement)
    return statement.type == "return_statement" and result is not None and result.type == "this"


def _list_statements(node: Node | None) -> list[Node]:
    return get_code_children(node) if node is None or node.type == "block" else [node]
