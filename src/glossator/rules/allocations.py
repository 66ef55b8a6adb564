"""Results that each call creates anew."""

import re

from glossator.analysis.events import Call, FieldWrite, Origin
from glossator.analysis.type_names import get_project_type
from glossator.analysis.types import ARRAY
from glossator.analysis.values import Value, ValueKind
from glossator.rules.body import Body, is_as_written
from glossator.rules.callee_facts import find_callee
from glossator.rules.library_calls import get_jdk_name
from glossator.rules.templates import Template

#: The name of a method whose result could be expected to be kept.
_GETTER_NAME = re.compile(r"get(?!.*(?:New|Copy|Clone))")
_FACTORY_NAME = re.compile(r"new|create|build|make|clone|copy|duplicate", re.IGNORECASE)
_NON_RETAINING_CALL = re.compile(
    r"Collections\.(?:sort|reverse|shuffle|addAll)|Arrays\.(?:sort|fill)|System\.arraycopy"
)
_MAX_CALL_DEPTH = 2


def describe_allocation(body: Body) -> str | None:
    """Describes a new result, where the name of the method does not promise one."""
    results, kind = _list_results(body), body.return_type
    if not (is_as_written(body.site) and results) or kind.is_immutable:
        return None
    if kind.is_container and all(_is_fresh_container(body, value) for value in results):
        noun = next((x for x in ("List", "Set", "Map") if kind.name.endswith(x)), "collection")
        return Template.FRESH_CONTAINER.format(container="array" if kind == ARRAY else noun.lower())
    if _GETTER_NAME.match(body.site.name):
        template = Template.NEW_RESULT
    elif _is_transformation(body):
        template = Template.TRANSFORMED_RESULT
    else:
        return None
    return template.form if _returns_new_objects(body, _MAX_CALL_DEPTH) else None


def _list_results(body: Body) -> list[Value]:
    return [value for event in body.returns if event.value for value in event.value.alternatives]


def _is_transformation(body: Body) -> bool:
    """Whether the signature of `body` would also fit a method that changes and returns `this`."""
    if "static" in body.method.modifiers or _FACTORY_NAME.search(body.site.name):
        return False
    types, own = body.resolver.types, get_project_type(body.resolver.get_scope(body.site))
    result = body.resolver.resolve_type(body.return_type.name, body.site)
    return bool(result.outline and (types.is_subtype(own, result) or types.is_subtype(result, own)))


def _returns_new_objects(body: Body, depth: int) -> bool:
    """Whether every result is an allocation of this call, in `body` or in a callee."""
    results = _list_results(body)
    for value in (value for value in results if not _is_allocation(value)):
        call = value.node if depth and value.kind is ValueKind.CALL else None
        callee = find_callee(body, call) if call else None
        if not (callee and _returns_new_objects(callee, depth - 1)):
            return False
    return bool(results)


def _is_allocation(value: Value) -> bool:
    return value.kind is ValueKind.NEW or (value.kind, value.name) == (ValueKind.COPY, "new")


def _is_fresh_container(body: Body, value: Value) -> bool:
    """Whether `value` is a new array or JDK collection to which nothing else refers."""
    if value.kind is ValueKind.CALL:
        receiver, *arguments = value.operands
        is_stream = any(
            item.node and body.site.file.get_text(item.node).endswith("[]::new")
            for item in arguments
        )
        is_collection = receiver.type.is_container and all(map(_is_allocation, arguments))
        return value.name == "toArray" and (is_stream or is_collection)
    if not (_is_allocation(value) and value.node and value.node.children[-1].type != "class_body"):
        return False
    if (
        value.node.type == "object_creation_expression"
        and not body.index.parse_type(value.node).is_container
    ):
        return False
    # An assignment to a field, to an element or to another object's field can keep a reference.
    if any(
        name == "" or receiver or body.scope.find_field(name)
        for name, receiver, assigned in body.scan.assignments
        if assigned and body.flow.get_evaluation(assigned).value == value
    ):
        return False
    if any(value in write.value.alternatives for write in body.flow.select_events(FieldWrite)):
        return False
    receivers = (call for call in body.flow.select_events(Call) if value in call.arguments)
    if not all(_NON_RETAINING_CALL.fullmatch(get_jdk_name(body, call)) for call in receivers):
        return False
    return not any(event.origin is Origin.DEFERRED for event in body.flow.events)
