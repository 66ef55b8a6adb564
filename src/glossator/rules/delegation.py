"""Declarations whose body is a single call."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from glossator.analysis.events import Call
from glossator.analysis.file_index import get_arguments
from glossator.analysis.flow import get_argument_value
from glossator.analysis.values import THIS, Value, ValueKind
from glossator.java.declarations import get_declared_visibility
from glossator.java.parsing import get_code_children
from glossator.rules.body import PLAIN_NAME, Body, format_constant, format_list, is_as_written
from glossator.rules.links import format_call_link, format_link, is_visible
from glossator.rules.member_names import can_name_field, can_name_method, format_noun_phrase
from glossator.rules.phrases import CLASS_NAME, Phraser, format_decimal, format_empty_value
from glossator.rules.templates import Template

_CALLS = ("method_invocation", "explicit_constructor_invocation", "object_creation_expression")
_TYPE_MEMBER = re.compile(r"[A-Z][\w.]*(?:\.class|::(\w+))", re.ASCII)
_MAX_DEPTH, _MAX_LENGTH, _MAX_OVERLOADS, _MAX_FIXED_COUNT = 3, 70, 64, 3


def describe_delegation(body: Body) -> str | None:
    """The member that does all the work of a body, as a summary."""
    defaults = describe_overload_defaults(body)
    if defaults and Template.OVERLOAD_DEFAULTS.pattern.fullmatch(defaults):
        return defaults
    forwarding = describe_forwarding(body) if _find_sole_call(body) else None
    return describe_equivalent_call(body) or forwarding


def describe_overload_defaults(body: Body) -> str | None:
    """The fixed values that a declaration passes, with its own parameters, to another one."""
    call = _find_sole_call(body)
    if call is None or not (call.receiver in (None, THIS) or _is_static_call(body, call.node)):
        return None
    target = body.resolver.resolve_call(call.node)
    if not target or len(target.parameter_names) != len(call.arguments):
        return None
    if not _are_own_arguments(body, [x for x in call.arguments if x.kind is ValueKind.PARAMETER]):
        return None
    fixed = {}
    # The parameters whose arguments are not quoted, by the adjective for those arguments.
    unquoted: dict[str, list[str]] = {}
    arguments = zip(target.parameter_names, call.arguments, get_arguments(call.node), strict=True)
    for name, argument, node in arguments:
        if argument.kind is ValueKind.PARAMETER or argument == THIS:
            continue
        if text := _format_fixed_value(body, argument, node):
            fixed[name] = text
        else:
            is_constant = argument.kind in (ValueKind.LITERAL, ValueKind.CONSTANT)
            unquoted.setdefault("fixed" if is_constant else "computed", []).append(f"`{name}`")
    if not (0 < len(fixed) <= _MAX_FIXED_COUNT and all(map(PLAIN_NAME.fullmatch, fixed))):
        return None
    is_overload = target.name == body.site.name
    if not (link := format_link(body, target)):
        # A number for another method is a detail of the implementation.
        named = {name: text for name, text in fixed.items() if is_overload or text[0] == "`"}
        return _describe_hidden_defaults(named)
    if (unquoted or not is_overload) and describe_equivalent_call(body):
        return None
    texts = [f"{text} for `{name}`" for name, text in fixed.items()]
    for adjective, names in unquoted.items():
        noun = f"{adjective} values" if names[1:] else f"a {adjective} value"
        texts.append(f"{noun} for {format_list(names, 'and')}")
    return Template.OVERLOAD_DEFAULTS.format(overload=link, arguments=format_list(texts, "and"))


def _describe_hidden_defaults(fixed: dict[str, str]) -> str | None:
    """A null or a flag for a parameter that readers cannot look up would tell them nothing."""
    texts = [
        f"{text} as the {words}"
        for name, text in fixed.items()
        if text not in ("null", "true", "false") and (words := format_noun_phrase(name))
    ]
    return Template.HIDDEN_DEFAULTS.format(arguments=format_list(texts, "and")) if texts else None


def _format_fixed_value(body: Body, argument: Value, node: Node) -> str | None:
    """Formats an argument that depends on no parameter."""
    variables = body.effects.scan_node(node).variables
    if any(parameter.name in variables for parameter in body.method.parameters):
        return None
    if decimal := format_decimal(body, node):
        return decimal
    constant = format_constant(Phraser(body).resolve_constant(argument))
    if constant and constant[0] != "`":
        return constant
    code = _format_expression(body, node, _MAX_DEPTH)
    return f"`{code}`" if code and len(code) <= _MAX_LENGTH else format_empty_value(body, node)


def describe_equivalent_call(body: Body) -> str | None:
    """The call that makes up a body, if it is short and a caller could have written it."""
    if (call := _find_sole_call(body)) is None or format_empty_value(body, call.node):
        return None
    # `task.run()` is the work itself, and points a reader to nothing more.
    is_own = call.name not in ("new", "super") and _get_own_callee(body, call.node)
    if not (is_own or _is_static_call(body, call.node)):
        return None
    if _are_own_arguments(body, call.arguments) and (link := format_call_link(body, call.node)):
        return Template.EQUIVALENT_CALL.format(call=link)
    text = _format_expression(body, call.node, _MAX_DEPTH)
    is_short = text and len(text) <= _MAX_LENGTH
    return Template.EQUIVALENT_CALL.format(call=f"`{text}`") if is_short else None


def describe_forwarding(body: Body) -> str | None:
    """The overload that a body ends with, or the method of a field that gets its arguments."""
    if (final := find_final_call(body)) and final.name in (body.site.name, "this"):
        link = format_call_link(body, final.node) if _get_own_callee(body, final.node) else None
        if link:
            return Template.FORWARDING.format(target=link)
    call = _find_sole_call(body)
    if not (call and call.receiver and call.receiver.field):
        return None
    receiver = call.receiver.field.type
    is_named = CLASS_NAME.fullmatch(receiver.name) and PLAIN_NAME.fullmatch(call.name)
    if not is_named or receiver.is_container or not _are_own_arguments(body, call.arguments):
        return None
    if target := body.resolver.resolve_call(call.node):
        link = format_link(body, target)
        return link and Template.FORWARDING.format(target=link)
    return Template.FORWARDING.format(target=f"`{receiver.name}.{call.name}`")


def find_final_call(body: Body) -> Call | None:
    """The call that is the last statement of a body, if every call that returns makes it."""
    if not (body.statements and is_as_written(body.site)):
        return None
    node = body.statements[-1]
    if node.type in ("expression_statement", "return_statement"):
        node = next(iter(get_code_children(node)), node)
    if node.type not in _CALLS or node.children[-1].type == "class_body":
        return None
    call = next((call for call in reversed(body.calls) if call.node == node), None)
    return call if call and not call.path else None


def _find_sole_call(body: Body) -> Call | None:
    """The call that is the whole of a body."""
    is_sole = len(body.statements) == 1 and "synchronized" not in body.method.modifiers
    call = find_final_call(body) if is_sole else None
    # A constructor also creates the object, so only another constructor does the same.
    return (
        None if call and body.method.is_constructor and call.name not in ("this", "super") else call
    )


def _is_static_call(body: Body, call: Node) -> bool:
    receiver = body.index.get_text(call, "object")
    return bool(CLASS_NAME.fullmatch(receiver)) and not body.scope.find_field(receiver)


def _are_own_arguments(body: Body, values: Sequence[Value]) -> bool:
    """Whether `values` are the body's own arguments, unchanged and in order."""
    return list(values) == [get_argument_value(parameter) for parameter in body.flow.parameters]


def _get_own_callee(body: Body, call: Node) -> str | None:
    """The name of the class's own method or constructor that `call` invokes."""
    if call.type == "explicit_constructor_invocation":
        return body.site.name
    is_own = body.index.get_text(call, "object") in ("", "this")
    return body.index.get_text(call, "name") if is_own else None


def _format_expression(body: Body, node: Node, depth: int) -> str | None:
    """An expression of parameters, plain values, constants and calls that a caller can see."""
    if not depth:
        return None
    if node.type in _CALLS:
        return _format_call(body, node, depth)
    value, text = body.flow.get_evaluation(node).value, body.site.file.get_text(node)
    if match := _TYPE_MEMBER.fullmatch(text):
        return text if can_name_method(body, match[1] or "") else None
    if value.kind is ValueKind.SIZE and node.type == "field_access":
        return _format_member(body, node, "length", depth)
    if value.field and (
        "private" in value.field.modifiers or not can_name_field(body, value.field)
    ):
        return None
    is_name = value == THIS or value.kind is ValueKind.PARAMETER or format_constant(value)
    return text if is_name and re.fullmatch(r"-?[\w.]+", text, re.ASCII) else None


def _format_call(body: Body, call: Node, depth: int) -> str | None:
    arguments = [_format_expression(body, argument, depth - 1) for argument in get_arguments(call)]
    if not all(arguments) or call.children[-1].type == "class_body":
        return None
    target, callee = body.resolver.resolve_call(call), _get_own_callee(body, call)
    if target and (
        target.visibility.rank > body.site.visibility.rank or not is_visible(body, target)
    ):
        return None
    if not target and callee and is_less_visible(body, callee):
        return None
    name: str | None = "this"
    if call.type == "object_creation_expression":
        name = f"new {body.index.parse_type(call).name}"
    elif call.type == "method_invocation":
        name = callee or _format_member(body, call, body.index.get_text(call, "name"), depth)
    if not (name and name.isascii()) or "$" in name:
        return None
    return f"{name}({', '.join(map(str, arguments))})"


def _format_member(body: Body, node: Node, name: str, depth: int) -> str | None:
    receiver = node.children[0]
    text = body.site.file.get_text(receiver) if receiver.type == "identifier" else ""
    is_class = CLASS_NAME.fullmatch(text) and not body.scope.find_field(text)
    receiver_text = text if is_class else _format_expression(body, receiver, depth - 1)
    return receiver_text and f"{receiver_text}.{name}"


def is_less_visible(body: Body, name: str) -> bool:
    """Whether a caller of the body may be unable to call some overload of `name`."""
    overloads = body.scope.find_methods(name)
    return len(overloads) > _MAX_OVERLOADS or any(
        get_declared_visibility(overload.node, overload.scope.node.type).rank
        > body.site.visibility.rank
        for overload in overloads
    )
