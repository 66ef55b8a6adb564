"""Notes for a tag that no fact describes: what uses an argument, and what yields the result.

They are not facts: they never make a comment informative, and are not added to existing text.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from tree_sitter import Node

from glossator.analysis.events import Call, FieldWrite, Origin
from glossator.analysis.file_index import Field, Parameter
from glossator.analysis.flow import MAX_PARAMETERS, analyze_member, get_argument_value
from glossator.analysis.library import CHECKS
from glossator.analysis.values import COMPARISON_OPERATORS, THIS, Value, ValueKind
from glossator.java.parsing import get_code_children
from glossator.rules.body import PLAIN_NAME, Body, format_constant, format_list
from glossator.rules.class_members import get_class_members
from glossator.rules.library_calls import get_jdk_name, is_jdk_class
from glossator.rules.links import format_call_link, format_link, format_method_link
from glossator.rules.member_names import format_noun_phrase, format_words
from glossator.rules.name_summaries import split_verb_phrase
from glossator.rules.phrases import Phraser
from glossator.text.information import find_novel_words

#: The role of each argument of a method of the JDK.
_JDK_ROLES = {
    re.compile(pattern): roles
    for pattern, roles in {
        r"Random\.(?:new|setSeed)": ("used to seed a random number generator",),
        r"Math\.pow": ("used as the base of a power", "used as an exponent"),
        r"\w*Map\.put(?:IfAbsent)?": ("used as a map key", "stored as a map value"),
        r"\w*Map\.(?:get|remove|containsKey)": ("used as a map key",),
        r"String(?:Builder|Buffer)\.append": ("appended to a text",),
    }.items()
}
_LOGGING_NAME = re.compile(r"trace|debug|info|warn(?:ing)?|error|severe|fine(?:r|st)?|log|[vdiwe]")
#: Calls that say nothing about the role of their arguments or their receiver.
_NEUTRAL_NAMES = frozenset(
    {"asList", "equals", "format", "getClass", "hashCode", "of", "toString", "valueOf"}
)
#: The methods of the common functional interfaces.
_FUNCTION_NAMES = frozenset({"accept", "apply", "call", "run", "test"})
_COMPUTED_KINDS = (ValueKind.CALL, ValueKind.CHOICE, ValueKind.NEW)
_OPERATOR_ROLES = {"*": ("multiplied by",) * 2, "/": ("divided by", "the divisor of")}
_THROWABLE_NAME = re.compile(r"\w*(?:Exception|Error|Throwable)")
_MAX_ROLE_COUNT, _MAX_NAME_COUNT, _MAX_USE_COUNT = 2, 3, 12
#: A call that gets more of the arguments under their own names tells nothing about any one.
_MAX_SHARED_CALL_COUNT = 3
_MAX_NOTE_LENGTH, _MAX_BODY_SIZE = 130, 6000


def describe_parameter_role(body: Body, name: str, stated: str = "") -> str | None:
    """Says what `body` does with the parameter `name`. It repeats no link that is in `stated`."""
    parameters = body.method.parameters
    if len(parameters) > MAX_PARAMETERS or not _is_analyzable(body):
        return None
    parameter = next((item for item in parameters if item.name == name), None)
    if not parameter or any(item.name == name for item in body.scan.assignments):
        return None
    argument, uses = get_argument_value(parameter), _index_variables(body).get(name, [])
    for write in body.flow.select_events(FieldWrite, Origin.MEMBER):
        if write.value == argument and (text := _describe_storage(body, parameter, write.field)):
            return text
    if not 0 < len(uses) <= _MAX_USE_COUNT:
        return None
    objects: dict[str, dict[str, None]] = defaultdict(dict)
    roles = [_find_role(body, parameter, use, stated) for use in uses]
    for verb, target in filter(None, roles):
        objects[verb][target] = None
    # A note on a few of many uses would misrepresent the parameter.
    if 2 * roles.count(None) > len(roles) or not 0 < len(objects) <= _MAX_ROLE_COUNT:
        return None
    if any(len(targets) > _MAX_NAME_COUNT for targets in objects.values()):
        return None
    text = ", and ".join(
        f"{verb} {format_list(list(targets), 'and')}".strip() for verb, targets in objects.items()
    )
    return text if len(text) <= _MAX_NOTE_LENGTH else None


def describe_result_source(body: Body, stated: str = "") -> str | None:
    """Says which constants, call or expression `body` returns, unless `stated` has its link."""
    values = [event.value for event in body.returns if event.value] if _is_analyzable(body) else []
    results = list(dict.fromkeys(item for value in values for item in value.alternatives))
    if not results:
        return None
    phraser = Phraser(body)
    if all(map(format_constant, results)):
        names = list(dict.fromkeys(phraser.format_value(value) or "" for value in results))
        if not all(names) or len(names) > _MAX_NAME_COUNT + 1 or {"true", "false"} <= set(names):
            return None
        return f"{'always' if len(names) == 1 else 'either'} {format_list(names, 'or')}"
    [result, *others] = results
    if others:
        return None
    if result.kind is ValueKind.FIELD and result.field:
        return _describe_writers(body, result.field)
    # An object in a variable can be changed before it is returned.
    if not (result.node and result.node.parent and result.node.parent.type == "return_statement"):
        return None
    if call := _index_calls(body).get(result.node.id):
        return _describe_returned_call(body, call, result, stated)
    text = phraser.format_value(result) if result.kind is ValueKind.OPERATION else None
    return text and f"computed as {text}"


def _describe_returned_call(body: Body, call: Call, result: Value, stated: str) -> str | None:
    if call.name == "new" or call.name in _NEUTRAL_NAMES or call.name in stated:
        return None
    # The last call of a chain is not its source.
    is_chained = call.receiver and call.receiver.kind in _COMPUTED_KINDS
    target = None if is_chained else format_call_link(body, call.node)
    if not target and (code := Phraser(body).format_code(result)):
        target = f"`{code}`"
    return target and f"as returned by {target}"


def _describe_writers(body: Body, field: Field) -> str | None:
    """Names the members that assign the private `field`, if readers can look up each of them."""
    if body.scope.fields.get(field.name) is not field or "private" not in field.modifiers:
        return None
    writers = get_class_members(body.scope).find_writers(field)
    if not 0 < len(writers) <= _MAX_USE_COUNT or body.method in writers:
        return None
    links = dict.fromkeys(
        "a constructor" if method.is_constructor else format_method_link(body, method) or ""
        for method in writers
        if any(
            write.field is field
            for write in analyze_member(body.site.file, method.node).select_events(FieldWrite)
        )
    )
    is_listable = 0 < len(links) <= _MAX_NAME_COUNT and all(links)
    return f"set by {format_list(list(links), 'or')}" if is_listable else None


def _is_analyzable(body: Body) -> bool:
    block = body.site.member.child_by_field_name("body")
    is_small = block is not None and block.end_byte - block.start_byte <= _MAX_BODY_SIZE
    return is_small and body.flow.is_complete


@lru_cache(maxsize=1)
def _index_variables(body: Body) -> dict[str, list[Node]]:
    """Returns the identifiers that can be variables, by name, outside local classes."""
    variables, pending = defaultdict(list), [body.block]
    while pending:
        node = pending.pop()
        if node.type == "identifier":
            variables[body.site.file.get_text(node)].append(node)
        elif node.type != "class_body":
            member = node.child_by_field_name("field") or node.child_by_field_name("name")
            children = node.named_children[: 1 if node.type == "method_reference" else None]
            pending += (child for child in reversed(children) if child != member)
    return variables


@lru_cache(maxsize=1)
def _index_calls(body: Body) -> dict[int, Call]:
    return {call.node.id: call for call in body.calls}


def _describe_storage(body: Body, parameter: Parameter, field: Field) -> str | None:
    """Names `field` if that adds to the name of `parameter`, or else the methods that read it."""
    if body.scope.fields.get(field.name) is not field:
        return None
    words = format_noun_phrase(field.name) or ""
    if find_novel_words(words, f"{parameter.name} {body.site.name}"):
        return f"stored as the {words}"
    members = get_class_members(body.scope)
    users = members.find_users(field)
    if len(users) > _MAX_USE_COUNT:
        return None
    readers = [
        method
        for method in users
        if not (method.is_constructor or method is body.method or method.name in _NEUTRAL_NAMES)
        if members.uses_field(method, field)
    ]
    links = [format_method_link(body, method) or "" for method in readers[:_MAX_NAME_COUNT]]
    is_complete = links and all(links) and len(links) == len(readers)
    text = f"used by {format_list(links, 'and')}" if is_complete else ""
    return text if 0 < len(text) <= _MAX_NOTE_LENGTH else None


def _find_role(body: Body, parameter: Parameter, use: Node, stated: str) -> tuple[str, str] | None:
    """Returns a verb and its object for one `use` of `parameter`; the object can be empty."""
    parent = use.parent
    if parent is None or (outer := parent.parent) is None:
        return None
    if _is_in_exception_message(use):
        return "included in the message of an exception", ""
    match parent.type:
        case "argument_list" if call := _index_calls(body).get(outer.id):
            position = get_code_children(parent).index(use)
            return _find_argument_role(body, parameter, call, position, stated)
        case "method_invocation" if call := _index_calls(body).get(parent.id):
            if call.name in _NEUTRAL_NAMES | _FUNCTION_NAMES or not PLAIN_NAME.fullmatch(call.name):
                return None
            return None if call.name in stated else ("accessed through", f"`{call.name}`")
        case "dimensions_expr":
            return "used as the length of a new array", ""
        case "binary_expression":
            return _find_operand_role(body, parent, use)
    return None


def _is_in_exception_message(use: Node) -> bool:
    """Whether `use` is an operand of a concatenation in `throw new E("..." + use)`."""
    node, has_text = use, False
    while node.parent and node.parent.type == "binary_expression":
        node = node.parent
        has_text |= any(child.type == "string_literal" for child in node.children)
    creation = node.parent and node.parent.parent
    return bool(
        has_text and creation and creation.parent and creation.parent.type == "throw_statement"
    )


def _find_operand_role(body: Body, operation: Node, use: Node) -> tuple[str, str] | None:
    operator, operands = body.index.get_text(operation, "operator"), get_code_children(operation)
    position = operands.index(use)
    is_loop_test = operation.parent and operation.parent.type == "for_statement"
    if is_loop_test and position == 1 and operator in ("<", "<="):
        return f"used as the {'exclusive' if operator == '<' else 'inclusive'} limit of a loop", ""
    other = body.flow.get_evaluation(operands[1 - position]).value
    if other.name == "null" or not (text := Phraser(body).format_value(other)):
        return None
    if operator in COMPARISON_OPERATORS:
        # That a number is tested against 0 is no role.
        return None if other.kind is ValueKind.LITERAL else ("compared with", text)
    return (_OPERATOR_ROLES[operator][position], text) if operator in _OPERATOR_ROLES else None


def _find_argument_role(
    body: Body, parameter: Parameter, call: Call, position: int, stated: str
) -> tuple[str, str] | None:
    if call.name in _FUNCTION_NAMES and call.receiver and call.receiver.kind is ValueKind.PARAMETER:
        return "passed to", f"`{call.receiver.name}`"
    if call.name in CHECKS or call.name in _NEUTRAL_NAMES or _LOGGING_NAME.fullmatch(call.name):
        return None
    jdk_name = get_jdk_name(body, call)
    for pattern, roles in _JDK_ROLES.items():
        if pattern.fullmatch(jdk_name) and len(call.arguments) == len(roles):
            return roles[position], ""
    if call.name == "super" and _extends_jdk_exception(body):
        if parameter.type.name == "String" and position == 0:
            return "available from", "`getMessage()`"
        is_cause = _THROWABLE_NAME.fullmatch(parameter.type.name)
        return ("available from", "`getCause()`") if is_cause else None
    callee = body.resolver.resolve_call(call.node)
    if callee and callee is body.resolver.get_signature(body.site):
        return None
    names = callee.parameter_names[: -1 if callee.is_variadic else None] if callee else ()
    name = names[position] if position < len(names) else ""
    is_renamed = find_novel_words(
        format_words(name) or "", f"{parameter.name} {parameter.type.name} {body.site.name} input"
    )
    suffix = f" (as `{name}`)" if is_renamed else ""
    if call.name in ("super", "this"):
        owner = "the constructor of the superclass" if call.name == "super" else "its overload"
        return ("passed to", owner + suffix) if suffix else None
    if call.name == "new" and body.index.parse_type(call.node).name in stated and not suffix:
        return None
    if not (target := _format_callee(body, call)):
        is_own = call.receiver in (None, THIS) and call.name != body.site.name
        phrase = split_verb_phrase(call.name) if is_own else None
        return ("used to", " the ".join(phrase)) if phrase else None
    if callee is None and call.name != "new":
        return None  # Which library method receives a value is a detail that no caller needs.
    kinds = Counter(value.kind for value in call.arguments)
    is_named = target in stated or f"{call.name}(" in stated or f"`{parameter.name}`" in stated
    is_plain = is_named or kinds[ValueKind.PARAMETER] > _MAX_SHARED_CALL_COUNT
    return None if is_plain and not suffix else ("passed to", target + suffix)


def _extends_jdk_exception(body: Body) -> bool:
    block = body.site.member.parent
    clause = body.index.get_text(block and block.parent, "superclass")
    superclass = clause.removeprefix("extends").strip()
    is_standard = superclass in ("Exception", "RuntimeException", "IOException", "Error")
    return is_standard and is_jdk_class(body, superclass)


def _format_callee(body: Body, call: Call) -> str | None:
    """Returns a link to the target of `call`, or its name in a library; None if it is hidden."""
    callee = body.resolver.resolve_call(call.node)
    if call.name == "new":
        name = body.index.parse_type(call.node).name
        is_visible = format_link(body, callee) if callee else is_jdk_class(body, name)
        return f"a new `{name}`" if is_visible and name != body.site.owner else None
    if callee:
        link = format_link(body, callee)
        # A link to a class that is not imported would start with its package.
        return f"`{callee.owner.name}.{call.name}`" if link and link[1].islower() else link
    receiver = call.receiver if call.receiver != THIS else None
    name = get_jdk_name(body, call) or (
        f"{receiver.type.name}.{call.name}" if receiver and receiver.type.name else ""
    )
    return f"`{name}`" if re.fullmatch(r"[A-Z][a-z][\w.]+", name, re.ASCII) else None
