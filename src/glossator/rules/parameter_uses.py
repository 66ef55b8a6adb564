"""How a body interprets an argument, and where the value goes."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from glossator.analysis.effects import strip_parentheses
from glossator.analysis.events import Call, FieldWrite, Origin
from glossator.analysis.file_index import Field, Parameter
from glossator.analysis.flow import get_argument_value
from glossator.analysis.types import ARRAY, BOOLEAN, INT, STRING
from glossator.analysis.values import THIS, Value, ValueKind
from glossator.java.lexing import strip_comments
from glossator.java.parsing import get_code_children
from glossator.rules.body import Body, format_list
from glossator.rules.class_members import get_class_members
from glossator.rules.library_calls import is_untested, iterate_immediate_calls, list_jdk_calls
from glossator.rules.links import format_call_link, format_method_link
from glossator.rules.phrases import Phraser, format_action
from glossator.rules.templates import Template

#: What a method of the JDK takes its first argument for.
_SYNTAXES = {
    **dict.fromkeys(
        (
            "Pattern.compile",
            "Pattern.matches",
            "String.matches",
            "String.split",
            "String.replaceAll",
        ),
        "a regular expression",
    ),
    **dict.fromkeys(("Class.forName", "ClassLoader.loadClass"), "a fully qualified class name"),
    **dict.fromkeys(
        (
            f"{name}.new"
            for name in ("FileInputStream", "FileOutputStream", "FileReader", "FileWriter")
        ),
        "a file path",
    ),
    **dict.fromkeys(("File.new", "Paths.get", "Path.of"), "a file path"),
    **dict.fromkeys(("URL.new", "URI.create"), "a URL"),
    "String.format": "a format string of `String.format`",
    "MessageFormat.format": "a `MessageFormat` pattern",
    "SimpleDateFormat.new": "a `SimpleDateFormat` pattern",
    "DateTimeFormatter.ofPattern": "a `DateTimeFormatter` pattern",
    "Charset.forName": "the name of a character set",
    "System.getProperty": "the name of a system property",
    "InetAddress.getByName": "a host name or an IP address",
    "Integer.parseInt": "an integer",
    "Long.parseLong": "an integer",
    "Double.parseDouble": "a floating-point number",
}
#: The index of the inclusive start, which the exclusive end follows, by the method of the JDK.
_RANGE_POSITIONS = {
    "String.substring": 0,
    "List.subList": 0,
    "IntStream.range": 0,
    "Arrays.copyOfRange": 1,
}
_INDEXED_CALL = re.compile(r"(?:\w*List|Vector)\.(?:get|set|remove|add)|String\.charAt")
_KEYED_METHODS = (
    "get",
    "getOrDefault",
    "put",
    "putIfAbsent",
    "remove",
    "containsKey",
    "computeIfAbsent",
)
_CASE_CONVERSIONS = ("toLowerCase", "toUpperCase")
_BOILERPLATE_METHODS = ("build", "clone", "copy", "equals", "hashCode", "toString")
_ACCESSOR_NAME = re.compile(r"(?:get|is|has)[A-Z]")
_VARIABLE = re.compile(r"(?<![\w.])\w+")
_COUNTING_LOOP = re.compile(
    r"for ?\((?:final )?(?:int|long) (\w+) ?= ?(\w+); ?\1 ?(<=?) ?(\w+); ?(?:\1\+\+|\+\+\1) ?\)"
)
_MAX_READER_COUNT = 2


def describe_uses(body: Body, parameter: Parameter) -> Iterator[str | None]:
    """Yields the notes on the meaning and the destination of `parameter`, best first."""
    argument = get_argument_value(parameter)
    if parameter.type == BOOLEAN:
        yield _describe_switch(body, argument)
    elif parameter.type == STRING:
        yield _describe_syntax(body, argument)
        yield _describe_case(body, argument)
    elif parameter.type.is_primitive:
        yield _describe_bound(body, argument)
        yield _describe_index(body, argument)
    for write in body.flow.select_events(FieldWrite) if body.scan.assignments else ():
        if write.value == argument and write.origin is not Origin.DEFERRED:
            yield _describe_stored_value(body, write.field)
    yield _describe_destination(body, argument)
    yield _describe_elements(body, argument)


def count_occurrences(body: Body, name: str) -> int:
    """Returns an upper bound on how often the variable `name` occurs in `body`."""
    return _count_variables(body)[name]


@lru_cache(maxsize=4)
def _count_variables(body: Body) -> Counter[str]:
    return Counter(_VARIABLE.findall(_read_code(body)))


@lru_cache(maxsize=4)
def _read_code(body: Body) -> str:
    return " ".join(strip_comments(body.site.file.get_text(body.block)).split())


def _describe_switch(body: Body, argument: Value) -> str | None:
    """Describes a flag whose only use is `if (flag) call();`."""
    if count_occurrences(body, argument.name) != 1:
        return None
    for statement in body.statements:
        if statement.type != "if_statement":
            continue
        condition, *branches = get_code_children(statement)
        test = "".join(body.site.file.get_text(strip_parentheses(condition)).split())
        if test.removeprefix("!") != argument.name:
            continue
        actions = []
        for branch in branches:
            calls = [
                call
                for call in body.calls
                if branch.start_byte <= call.node.start_byte < branch.end_byte
            ]
            is_single = branch.type != "block" or len(get_code_children(branch)) == 1
            is_plain = is_single and len(calls) == 1 and len(calls[0].path) == 1
            is_own = is_plain and calls[0].receiver in (None, THIS) and calls[0].name != "new"
            actions.append(format_action(body, calls[0]) if is_own else None)
        if actions[0] and len(set(actions)) == len(actions):
            text = ", and otherwise ".join(filter(None, actions))
            return Template.SWITCH.format(value=str(test[0] != "!").lower(), actions=text)
    return None


def _describe_syntax(body: Body, argument: Value) -> str | None:
    syntaxes = {
        _SYNTAXES[name]
        for name, call in list_jdk_calls(body)
        if name in _SYNTAXES and call.arguments[:1] == (argument,) and is_untested(call)
        if len(call.arguments) == 1 or not name.endswith((".new", ".get", ".of", "Int", "Long"))
    }
    return Template.ARGUMENT_SYNTAX.format(syntax=syntaxes.pop()) if len(syntaxes) == 1 else None


def _describe_case(body: Body, argument: Value) -> str | None:
    """Whether `argument` is only ever compared without regard to case, or looked up in one case."""
    calls = body.flow.select_events(Call, Origin.MEMBER)
    count = sum(
        call.name == "equalsIgnoreCase" and argument in (call.receiver, *call.arguments)
        for call in calls
    )
    count += sum(
        key.kind is ValueKind.CALL and key.name in _CASE_CONVERSIONS and key.operands[0] == argument
        for call in calls
        if call.name in _KEYED_METHODS
        for key in call.arguments[:1]
    )
    is_caseless = count and count == count_occurrences(body, argument.name)
    return Template.CASELESS_ARGUMENT.form if is_caseless else None


def _describe_bound(body: Body, argument: Value) -> str | None:
    """Describes one of two parameters that delimit a loop or a range."""
    inclusions = set()
    for name, call in list_jdk_calls(body):
        ends = call.arguments[_RANGE_POSITIONS.get(name, len(call.arguments)) :]
        if (
            len(ends) == 2
            and argument in ends
            and all(end.kind is ValueKind.PARAMETER for end in ends)
        ):
            inclusions.add("inclusive" if argument == ends[0] else "exclusive")
    names = {item.name for item in body.method.parameters}
    names -= {item.name for item in body.scan.assignments}
    for _, start, operator, end in _COUNTING_LOOP.findall(_read_code(body)) if names else ():
        if argument.name in (start, end) and names >= {start, end}:
            inclusions.add("exclusive" if (argument.name, operator) == (end, "<") else "inclusive")
    return Template.BOUND.format(inclusion=inclusions.pop()) if len(inclusions) == 1 else None


def _describe_index(body: Body, argument: Value) -> str | None:
    containers = [
        call.receiver
        for name, call in list_jdk_calls(body)
        if _INDEXED_CALL.fullmatch(name) and call.receiver and call.arguments[:1] == (argument,)
        if call.name != "add" or len(call.arguments) == 2
    ]
    containers += (
        value.operands[0]
        for value, _ in body.flow.evaluations.values()
        if value.kind is ValueKind.UNKNOWN and value.operands[1:] == (argument,)
        if value.operands[0].type == ARRAY
    )
    names = {Phraser(body).format_container(container) for container in containers}
    if argument.type != INT or len(names) != 1 or not (name := names.pop()):
        return None
    return Template.INDEX.format(container=name)


def _describe_stored_value(body: Body, field: Field) -> str | None:
    """Names the few methods that read `field`, or else its getter."""
    members = get_class_members(body.scope)
    if body.scope.fields.get(field.name) is not field:
        return None
    getter = members.getters.get(field)
    users = members.find_users(field)
    readers = [
        method
        for method in users[: 8 * _MAX_READER_COUNT]
        if not (method.is_constructor or method in (body.method, getter))
        if method.name not in _BOILERPLATE_METHODS and method not in members.find_writers(field)
    ]
    is_setter = not body.method.is_constructor and len(body.scan.assignments) <= _MAX_READER_COUNT
    # The callers of the getter use the value too.
    is_closed = not (getter and body.effects.call_counts[getter.name])
    has_action = not all(_ACCESSOR_NAME.match(method.name) for method in readers)
    if is_setter and is_closed and has_action and len(readers) <= _MAX_READER_COUNT:
        links = [format_method_link(body, method) for method in readers]
        if all(links) and all(members.uses_field(method, field) for method in readers):
            return Template.STORED_FOR_READERS.format(
                readers=format_list(list(map(str, links)), "and")
            )
    link = format_method_link(body, getter) if getter else None
    return link and Template.STORED_FOR_GETTER.format(getter=link)


def _describe_elements(body: Body, argument: Value) -> str | None:
    """Names the one method that a loop over `argument` calls with each element."""
    if count_occurrences(body, argument.name) != 1:
        return None
    calls = [
        call
        for call in iterate_immediate_calls(body)
        if call.origin is Origin.MEMBER
        and any(
            value.kind is ValueKind.UNKNOWN and value.operands == (argument,)
            for value in call.arguments
        )
    ]
    is_looped = any(
        body.index.get_text(statement, "value") == argument.name for statement in body.statements
    )
    if (
        not is_looped
        or len(calls) != 1
        or not is_untested(calls[0])
        or calls[0].name.startswith(("is", "has"))
        or "break" in _read_code(body)
        or len(body.returns) != 1
    ):
        return None
    link = format_call_link(body, calls[0].node)
    return link and Template.PASSED_ELEMENTS.format(target=link)


def _describe_destination(body: Body, argument: Value) -> str | None:
    """Names the collection or the method that gets `argument` as its only use."""
    calls = [call for call in iterate_immediate_calls(body) if argument in call.arguments]
    for call in calls:
        receiver = call.receiver
        if not (receiver and receiver.field and receiver.type.is_container):
            continue
        container = Phraser(body).format_container(receiver)
        is_key = (
            receiver.type.is_map and call.name in _KEYED_METHODS and call.arguments[0] == argument
        )
        if is_key:
            subject = Phraser(body).format_value(receiver) or ""
            is_new = (
                container and "key" not in argument.name.lower() and "internal" not in container
            )
            return (
                Template.KEY.format(container=subject.replace("collection of", "map of"))
                if is_new and subject
                else None
            )
        is_added = call.name in ("add", "addAll", "putAll") and call.arguments[-1] == argument
        # The summary of a body with one statement says this already.
        if container and is_added and is_untested(call) and len(body.statements) > 1:
            return Template.ADDED_ARGUMENT.format(container=container)
    if (
        len(calls) != 1
        or calls[0].origin is not Origin.MEMBER
        or count_occurrences(body, argument.name) != 1
    ):
        return None
    # A call that gets several of the arguments tells nothing about any one of them.
    [call] = calls
    if sum(value.kind is ValueKind.PARAMETER for value in call.arguments) > 1 or call.name in (
        "super",
        "this",
        "new",
        "get",
    ):
        return None
    link = format_call_link(body, call.node)
    return Template.PASSED_ARGUMENT.format(target=link) if link and "." not in link else None
