"""The unit of a parameter or a result, where a use of it in a JDK call proves one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from glossator.analysis.events import Call, FieldWrite
from glossator.analysis.file_index import Field, Parameter
from glossator.analysis.flow import get_argument_value
from glossator.analysis.values import Value, ValueKind
from glossator.rules.body import Body
from glossator.rules.class_members import get_class_members
from glossator.rules.library_calls import get_jdk_name
from glossator.rules.properties import find_returned_field
from glossator.rules.templates import Template
from glossator.text.identifiers import extract_words

_EPOCH_MILLISECONDS = "milliseconds since the epoch"
_DURATIONS = {
    "Nanos": "nanoseconds",
    "Millis": "milliseconds",
    "Seconds": "seconds",
    "Minutes": "minutes",
    "Hours": "hours",
    "Days": "days",
}
#: The unit of the first argument, by the method of the JDK.
_ARGUMENT_UNITS = {
    **{f"Duration.of{name}": unit for name, unit in _DURATIONS.items()},
    **dict.fromkeys(("Thread.sleep", "Thread.join", "Selector.select"), "milliseconds"),
    **{
        f"{name}.setSoTimeout": "milliseconds"
        for name in ("Socket", "ServerSocket", "DatagramSocket")
    },
    **{
        f"{name}.set{kind}Timeout": "milliseconds"
        for name in ("URLConnection", "HttpURLConnection")
        for kind in ("Connect", "Read")
    },
    **dict.fromkeys(("Timer.setDelay", "Timer.setInitialDelay"), "milliseconds"),
    **dict.fromkeys(("Statement.setQueryTimeout", "DriverManager.setLoginTimeout"), "seconds"),
    **dict.fromkeys(
        ("Instant.ofEpochMilli", "Date.setTime", "Calendar.setTimeInMillis"), _EPOCH_MILLISECONDS
    ),
    "Instant.ofEpochSecond": "seconds since the epoch",
    "Math.toRadians": "degrees",
    **dict.fromkeys(("Math.toDegrees", "Math.sin", "Math.cos", "Math.tan"), "radians"),
}
#: The unit of the result, by the method of the JDK.
_RESULT_UNITS = {
    **{f"Duration.to{name}": unit for name, unit in _DURATIONS.items()},
    **dict.fromkeys(
        ("System.currentTimeMillis", "Date.getTime", "Instant.toEpochMilli", "File.lastModified"),
        _EPOCH_MILLISECONDS,
    ),
    "Math.toDegrees": "degrees",
    **dict.fromkeys(("Math.toRadians", "Math.atan2", "Math.asin", "Math.acos"), "radians"),
}
_TIME_UNIT = re.compile(
    r"(?:TimeUnit|ChronoUnit)\.((?:NANO|MICRO|MILLI)?SECONDS|MINUTES|HOURS|DAYS)(?:\.(?:to\w+|sleep))?"
)
_UNIT_METHODS = frozenset({name.partition(".")[2] for name in _ARGUMENT_UNITS} | {"wait", "Date"})
_UNIT_WORD = re.compile(r"[mnu]s|(?:milli|nano|micro|sec|minute|hour|day|deg|rad)\w*")
_NUMERIC_TYPES = ("int", "long", "float", "double", "Integer", "Long")
_MAX_USER_COUNT = 8


def describe_parameter_unit(body: Body, parameter: Parameter) -> str | None:
    """Returns the unit of `parameter`, or of the field in which it is stored."""
    if parameter.type.name not in _NUMERIC_TYPES or _names_unit(
        f"{parameter.name} {body.site.name}"
    ):
        return None
    argument = get_argument_value(parameter)
    units = set(_find_units(body, argument.__eq__))
    for write in body.flow.select_events(FieldWrite):
        if write.value == argument:
            units.update(_find_field_units(body, write.field))
    return Template.ARGUMENT_UNIT.format(unit=units.pop()) if len(units) == 1 else None


def describe_result_unit(body: Body) -> str | None:
    """Returns the unit of the field or of the JDK call that `body` returns."""
    if body.return_type.name not in _NUMERIC_TYPES or _names_unit(body.site.name):
        return None
    if field := find_returned_field(body):
        units = set(_find_field_units(body, field))
    else:
        units = {_find_result_unit(body, event.value) for event in body.returns if event.value}
    return (
        Template.RESULT_UNIT.format(unit=unit)
        if len(units) == 1 and (unit := units.pop())
        else None
    )


def _names_unit(names: str) -> bool:
    return any(map(_UNIT_WORD.fullmatch, extract_words(names)))


def _strip_cast(value: Value) -> Value:
    return value.operands[0] if (value.kind, value.name) == (ValueKind.OPERATION, "cast") else value


def _find_result_unit(body: Body, result: Value) -> str:
    value = _strip_cast(result)
    if (value.kind, value.name, len(value.operands)) == (ValueKind.OPERATION, "-", 2):
        # Another instant is subtracted from the current time, which gives a duration.
        is_elapsed = value.operands[0].name == "currentTimeMillis"
        return "milliseconds" if is_elapsed and value.operands[1].field else ""
    name = next((get_jdk_name(body, call) for call in body.calls if call.node == value.node), "")
    if _TIME_UNIT.fullmatch(name):
        return _DURATIONS.get(value.name.removeprefix("to"), "")
    return _RESULT_UNITS.get(name, "")


def _find_field_units(body: Body, field: Field) -> Iterator[str]:
    for method in get_class_members(body.scope).find_users(field)[:_MAX_USER_COUNT]:
        user = Body(replace(body.site, name=method.name, member=method.node), body.resolver)
        yield from _find_units(user, lambda value: value.field is field)


def _find_units(body: Body, is_subject: Callable[[Value], bool]) -> Iterator[str]:
    """Yields the unit that each call of `body` expects of a value that satisfies `is_subject`."""
    has_time_unit = not body.scan.variables.isdisjoint(("TimeUnit", "ChronoUnit"))
    if not (has_time_unit or any(call.name in _UNIT_METHODS for call in body.scan.calls)):
        return
    for call in body.flow.select_events(Call):
        for position, argument in enumerate(call.arguments):
            if is_subject(_strip_cast(argument)) and (unit := _find_unit(body, call, position)):
                yield unit


def _find_unit(body: Body, call: Call, position: int) -> str | None:
    following = call.arguments[position + 1 : position + 2]
    name = get_jdk_name(body, call) if position == 0 else ""
    for text in (*(value.name for value in following), name):
        if match := _TIME_UNIT.fullmatch(text):
            return match[1].lower()
    if len(call.arguments) == 1 and (name == "Date.new" or call.name == "wait"):
        return _EPOCH_MILLISECONDS if name == "Date.new" else "milliseconds"
    return _ARGUMENT_UNITS.get(name)
