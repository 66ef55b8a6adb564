"""Getters and setters: their summaries, lazy initialization, and what else a setter calls."""

import re

from glossator.analysis.events import Call, FieldWrite, Origin, Path, Return
from glossator.analysis.file_index import Field
from glossator.analysis.flow import get_argument_value
from glossator.analysis.values import (
    NULL,
    THIS,
    TRUE,
    Comparison,
    Formula,
    Value,
    ValueKind,
)
from glossator.rules.body import (
    PLAIN_NAME,
    Body,
    format_list,
)
from glossator.rules.links import format_call_link
from glossator.rules.phrases import format_action
from glossator.rules.templates import Template
from glossator.text.lexicon import strip_variable_prefix

_ACCESSOR = re.compile(r"(?:get|is|set)(?=[A-Z])(\w+)")
_MAX_CALLS = 3


def describe_accessor(body: Body) -> str | None:
    """Describes a method that only gets or sets the field that it is named after."""
    accessor = _ACCESSOR.fullmatch(body.site.name)
    name = accessor[1] if accessor else body.site.name
    assigned = _find_assigned_field(body)
    field = assigned or find_returned_field(body)
    if not (field and PLAIN_NAME.fullmatch(name)) or field.name.isupper():
        return None
    if name.lower() not in (field.name.lower(), strip_variable_prefix(field.name).lower()):
        return None
    property_name = name if name[:2].isupper() else name[0].lower() + name[1:]
    return f"{'sets' if assigned else 'returns'} the `{property_name}` property"


def find_returned_field(body: Body) -> Field | None:
    """The field that a method without parameters does nothing but return."""
    result = None if body.method.parameters or body.scan.calls else body.sole_result
    return result.field if result and len(body.flow.events) == 1 else None


def describe_lazy_initialization(body: Body) -> str | None:
    """Describes `if (field == null) field = ...; return field;`."""
    if not (body.scan.return_count and body.scan.assignments and body.summary.has_null):
        return None
    writes = body.flow.select_events(FieldWrite)
    results = [
        alternative
        for event in body.returns
        if event.value
        for alternative in event.value.alternatives
    ]
    field = next((value.field for value in results if value.kind is ValueKind.FIELD), None)
    writes = [write for write in writes if write.field is field]
    if field is None or len(writes) != 1:
        return None
    # Any other assignment can only reset the field.
    values = [item.value for item in body.effects.find_assignments(field)]
    if sum(value is None or value.type != "null_literal" for value in values) != 1:
        return None
    [write] = writes
    is_guarded = write.path and all(
        _tests_for_null(condition.formula, field) for condition in write.path
    )
    is_returned = all(
        value.field is field or value in write.value.alternatives for value in results
    )
    # An initial value would be returned instead.
    if (
        not (is_guarded and is_returned and starts_as_null(field))
        or write.origin is not Origin.MEMBER
    ):
        return None
    if len(values) > 1:
        return Template.RESETTABLE_RESULT.form
    if write.value.is_never_null:
        return Template.LAZY_RESULT.form
    return Template.CACHED_RESULT.form if write.value.kind is ValueKind.CALL else None


def describe_setter_effects(body: Body) -> str | None:
    """What a setter calls once it has stored its value, and whether only on a change."""
    if not (body.site.name.startswith("set") and len(body.method.parameters) == 1 and body.returns):
        return None
    argument = get_argument_value(body.flow.parameters[0])
    events = [event for event in body.flow.events if event.origin is Origin.MEMBER]
    stores = (
        event for event in events if isinstance(event, FieldWrite) and event.value == argument
    )
    if (store := next(stores, None)) is None:
        return None
    actions = []
    for event in events[events.index(store) + 1 :]:
        if isinstance(event, Call) and event.is_statement:
            if event.path != store.path:
                return None
            if event.receiver in (None, THIS):
                actions.append(format_action(body, event))
            elif argument in event.arguments and (link := format_call_link(body, event.node)):
                actions.append(f"calls {link}")
    texts = list(dict.fromkeys(filter(None, actions)))
    if not 0 < len(texts) <= _MAX_CALLS:
        return None
    if store.path and not _tests_for_change(store.path, store.field, argument):
        return None
    if all(text.startswith("calls ") for text in texts):
        texts[1:] = (text.removeprefix("calls ") for text in texts[1:])
    template = Template.CALLS_ON_CHANGE if store.path else Template.ALSO_CALLS
    return template.format(actions=format_list(texts, "and"))


def starts_as_null(field: Field) -> bool:
    """Whether `field` has no initializer other than null."""
    return field.initializer is None or field.initializer.type == "null_literal"


def _find_assigned_field(body: Body) -> Field | None:
    """The field that a method does nothing but set to its one argument."""
    if len(body.statements) > 2 or len(body.method.parameters) != 1 or body.scan.calls:
        return None
    match body.flow.events, body.flow.parameters:
        case (FieldWrite() as write, Return() as end), (parameter,):
            is_plain = body.flow.is_complete and end.value in (None, THIS) and not write.path
            return (
                write.field if is_plain and write.value == get_argument_value(parameter) else None
            )
    return None


def _tests_for_null(formula: Formula, field: Field) -> bool:
    match formula:
        case Comparison(left=left, operator="==", right=right):
            return left.field is field and right == NULL
    return False


def _tests_for_change(path: Path, field: Field, argument: Value) -> bool:
    """Whether `path` is `field != argument`, or the negation of an `equals` call on the two."""
    match path[0].formula:
        case Comparison(left=Value(name="equals") as call, operator="!=", right=right) if (
            right == TRUE
        ):
            operands = call.operands[-2:]
        case Comparison(left=left, operator="!=", right=right):
            operands = (left, right)
        case _:
            return False
    return (
        len(path) == 1
        and argument in operands
        and any(operand.field is field for operand in operands)
    )
