"""The effects of a method that its caller must know."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from glossator.analysis.effects import is_exit, parse_call_site
from glossator.analysis.events import Call, Halt, Origin
from glossator.analysis.values import THIS, Value, ValueKind
from glossator.java.parsing import get_code_children
from glossator.rules.body import PLAIN_NAME, Body, format_constant, format_list
from glossator.rules.library_calls import (
    is_null_guarded,
    is_untested,
    iterate_immediate_calls,
    list_jdk_calls,
)
from glossator.rules.links import format_call_link
from glossator.rules.member_names import can_name_field, find_getter_name
from glossator.rules.parameters import find_final_writes
from glossator.rules.phrases import Phraser
from glossator.rules.templates import Template

_BLOCKING_CALLS = {
    re.compile(r"Thread\.sleep|TimeUnit\.\w+\.sleep"): "sleeps",
    re.compile(r"Thread\.join"): "waits for a thread to end",
    re.compile(r"Process\.waitFor"): "waits for a process to end",
    re.compile(r"\w*Future(?:Task)?\.(?:get|join)"): "waits for an asynchronous result",
    re.compile(r"(?:CountDownLatch|CyclicBarrier|Condition)\.await\w*"): "waits for another thread",
    re.compile(r"Semaphore\.acquire\w*"): "waits for a permit",
    re.compile(r"\w*Blocking(?:Queue|Deque)\.(?:take|put)\w*"): "waits for a queue",
    re.compile(r"\w*Executor\w*\.awaitTermination"): "waits for tasks to end",
    re.compile(r"ServerSocket\.accept"): "waits for a connection",
}
_IO_CALLS = {
    re.compile(
        r"File(?:InputStream|Reader)\.new|Files\.(?:read\w*|lines|new(?:InputStream|BufferedReader))"
    ): "reads a file",
    re.compile(
        r"File(?:OutputStream|Writer)\.new|Files\.(?:write\w*|new(?:OutputStream|BufferedWriter))"
    ): "writes a file",
    re.compile(r"File\.delete|Files\.delete\w*"): "deletes a file",
    re.compile(r"File\.mkdirs?|Files\.createDirector\w+"): "creates a directory",
    re.compile(r"File\.list\w*|Files\.(?:list|walk\w*|newDirectoryStream)"): "lists a directory",
    re.compile(r"Socket\.connect|\w*URLConnection\.(?:connect|getInputStream)"): (
        "opens a connection"
    ),
    re.compile(r"\w*Statement\.execute\w*"): "executes SQL",
    re.compile(r"ProcessBuilder\.start"): "starts a process",
}
#: These can read or write, so a list of the other operations would be incomplete.
_UNCLASSIFIED_IO_CALLS = ("RandomAccessFile.new", "FileChannel.open", "Files.newByteChannel")
_MOCKING_PACKAGES = ("org.mockito.", "org.easymock.")
_PRINT_CALL = re.compile(r"System\.(out|err)\.(?:print\w*|format)")
_EXECUTOR_CALL = re.compile(
    r"(?:\w*ExecutorService|\w*PoolExecutor)\.(?:execute|submit|schedule\w*)"
)
_LISTENER_TYPE = re.compile(r"\w*(?:Listener|Observer|Callback|Subscriber)")
_LISTENER_QUERY = re.compile(r"(?:get|is|has|set|add|remove)(?:[A-Z]\w*)?|equals|hashCode|toString")
_FIRING_NAME = re.compile(r"fire[A-Z]\w*|notify\w*(?:Listeners?|Observers?)\w*")
_LOGGING_CALL = re.compile(
    r"log\w*|printStackTrace|trace|debug|info|warn(?:ing)?|error|severe|[vdiwe]"
)
_LOGGER = re.compile(r"(?:\w+\.)?\w*log\w*(?:\([\w.]*\))?", re.IGNORECASE)
_FILLING_METHODS = ("add", "addAll", "put", "putAll")
_MAX_NAME_COUNT = 3


def describe_effects(body: Body) -> Iterator[str | None]:
    """Yields a remark on each effect of `body`, the most important first."""
    if not body.flow.is_complete or _can_use_mocks(body):
        return
    if any(_is_immediate_exit(body, halt) for halt in body.flow.select_events(Halt)):
        yield Template.EXIT.form
    calls = list(iterate_immediate_calls(body))
    yield _describe_blocking(body, calls)
    yield from _describe_library_calls(body)
    yield _describe_notification(body, calls)
    yield _describe_closing(body, calls)
    yield _describe_clearing(body, calls)
    yield _describe_insertion(body, calls)
    yield _describe_swallowed_exceptions(body)
    yield _describe_postcondition(body)
    yield _describe_locking(body)


def _can_use_mocks(body: Body) -> bool:
    """Whether the file imports a mocking library, so that a call can have no effect."""
    return any(
        name.removeprefix("static ").startswith(_MOCKING_PACKAGES) for name in body.index.imports
    )


def _is_immediate_exit(body: Body, halt: Halt) -> bool:
    """False for a `Halt` from the summary of a callee, which includes the callee's lambdas."""
    return (
        halt.origin is not Origin.DEFERRED
        and halt.node.type == "method_invocation"
        and is_exit(parse_call_site(body.index, halt.node))
    )


def _describe_blocking(body: Body, calls: list[Call]) -> str | None:
    causes = [
        cause
        for name, _ in list_jdk_calls(body)
        for pattern, cause in _BLOCKING_CALLS.items()
        if pattern.fullmatch(name)
    ]
    # The result of a future that is done is available at once.
    if any(call.name == "isDone" for call in calls):
        causes = [cause for cause in causes if "result" not in cause]
    if any(
        call.name == "wait" and call.is_statement and len(call.arguments) <= 1 for call in calls
    ):
        causes.append("waits for another thread")
    return Template.BLOCKING.format(cause=causes[0]) if causes else None


def _describe_library_calls(body: Body) -> Iterator[str]:
    operations: dict[str, bool] = {}
    streams, others = dict[str, None](), dict[str, None]()
    for name, call in list_jdk_calls(body):
        for pattern, operation in _IO_CALLS.items():
            if pattern.fullmatch(name):
                operations[operation] = operations.get(operation) or is_untested(call)
        if not is_untested(call):
            continue
        if match := _PRINT_CALL.fullmatch(name):
            streams["output" if match[1] == "out" else "error"] = None
        elif name in ("System.setProperty", "System.clearProperty"):
            others[Template.SYSTEM_PROPERTY.form] = None
        elif name == "Thread.start":
            others[Template.NEW_THREAD.form] = None
        elif _EXECUTOR_CALL.fullmatch(name) and call.is_statement and len(body.statements) == 1:
            others[Template.SUBMITTED_TASK.form] = None
    is_complete = all(name not in _UNCLASSIFIED_IO_CALLS for name, _ in list_jdk_calls(body))
    if is_complete and 0 < len(operations) <= _MAX_NAME_COUNT:
        is_certain = all(operations.values())
        texts = [x if is_certain else re.sub(r"s\b", "", x, count=1) for x in operations]
        text = "may " * (not is_certain) + format_list(texts, "and")
        yield Template.INPUT_OUTPUT.format(operations=text)
    yield from others
    if streams:
        yield Template.PRINTING.format(streams=format_list(list(streams), "and"))


def _describe_notification(body: Body, calls: list[Call]) -> str | None:
    """Describes calls on listeners other than the arguments, and calls such as `fireChanged()`."""
    direct = [
        call
        for call in calls
        if call.is_statement and call.receiver and _LISTENER_TYPE.fullmatch(call.receiver.type.name)
        if call.receiver.kind in (ValueKind.FIELD, ValueKind.UNKNOWN)
        and not _LISTENER_QUERY.fullmatch(call.name)
    ]
    firing = [call for call in calls if call.is_statement and _FIRING_NAME.fullmatch(call.name)]
    if len({call.name for call in direct}) == 1 and (receiver := direct[0].receiver):
        call = direct[0]
        link = format_call_link(body, call.node) or f"`{receiver.type.name}.{call.name}`"
        text = f"{'the listener' if receiver.field else 'each listener'} through {link}"
        is_certain = is_null_guarded(call, receiver) and text.isascii()
    elif direct or firing:
        is_property = any(call.name == "firePropertyChange" for call in firing)
        text = "property change listeners" if is_property else "the listeners"
        is_certain = any(map(is_untested, firing))
    else:
        return None
    template = Template.NOTIFICATION if is_certain else Template.POSSIBLE_NOTIFICATION
    return template.format(listeners=text)


def _describe_closing(body: Body, calls: list[Call]) -> str | None:
    closed = [
        call.receiver
        for call in calls
        if call.name == "close" and call.receiver and is_null_guarded(call, call.receiver)
    ]
    names = _format_fields(body, closed)
    return names and Template.CLOSING.format(resources=names)


def _describe_clearing(body: Body, calls: list[Call]) -> str | None:
    on_fields = [call for call in calls if call.receiver and call.receiver.type.is_container]
    cleared = [x.receiver for x in on_fields if x.name == "clear" and x.receiver and not x.path]
    filled = {
        call.receiver.field for call in on_fields if call.receiver and call.name in _FILLING_METHODS
    }
    if names := _format_fields(body, [value for value in cleared if value.field in filled]):
        return Template.REPLACED_CONTENTS.format(containers=names)
    # Another call could fill it again.
    is_final = not any(call.is_unresolved and call.receiver in (None, THIS) for call in calls)
    names = _format_fields(body, cleared)
    template = Template.CLEARING if is_final else Template.REPLACED_CONTENTS
    return names and template.format(containers=names)


def _format_fields(body: Body, values: list[Value]) -> str | None:
    names = list(dict.fromkeys(Phraser(body).format_container(x) for x in values if x.field))
    is_short = 0 < len(names) <= _MAX_NAME_COUNT and all(names)
    return format_list(list(map(str, names)), "and") if is_short else None


def _describe_insertion(body: Body, calls: list[Call]) -> str | None:
    """Says what the one call on a map or a set field does with an entry that is already there."""
    on_fields = [
        (call, call.receiver.type)
        for call in calls
        if call.receiver and call.receiver.field and call.receiver.type.is_container
    ]
    if len(on_fields) != 1 or body.method.is_constructor:
        return None
    [(call, container)] = on_fields
    # A method of the same object could reject a key that is already there.
    is_guarded = any(
        x.receiver in (None, THIS) and x.name != "new" for x in calls[: calls.index(call)]
    )
    if (
        call.path
        or is_guarded
        or not call.arguments
        or call.arguments[0].kind is not ValueKind.PARAMETER
    ):
        return None
    key = f"`{call.arguments[0].name}`"
    if not PLAIN_NAME.fullmatch(call.arguments[0].name):
        return None
    if container.is_set and call.name == "add" and len(body.statements) == 1:
        return Template.UNIQUE_ELEMENT.format(element=key)
    if container.is_map and call.name == "computeIfAbsent" and not call.is_statement:
        is_returned = all(event.value and event.value.node == call.node for event in body.returns)
        return Template.CACHED_PER_KEY.format(key=key) if body.returns and is_returned else None
    templates = {"put": Template.REPLACED_ENTRY, "putIfAbsent": Template.KEPT_ENTRY}
    template = templates.get(call.name) if container.is_map and call.is_statement else None
    return template and template.format(key=key)


def _describe_swallowed_exceptions(body: Body) -> str | None:
    """Describes a body whose `catch` clauses all do nothing, or all only log."""
    treatments = set[str]()
    for statement in {
        handler.statement.id: handler.statement for handler in body.flow.handlers
    }.values():
        for clause in get_code_children(statement):
            block = clause.child_by_field_name("body") if clause.type == "catch_clause" else None
            if block is None:
                continue
            calls = [
                get_code_children(node)[0]
                for node in get_code_children(block)
                if node.type == "expression_statement"
            ]
            if len(calls) != len(get_code_children(block)) or not all(
                _is_logging(body, call) for call in calls
            ):
                return None
            treatments.add("logs" if calls else "ignores")
    names = list(
        dict.fromkeys(name for handler in body.flow.handlers for name in handler.exceptions)
    )
    # A declared exception shows that only a part of the body is covered.
    if len(treatments) != 1 or len(names) > _MAX_NAME_COUNT or body.method.has_throws_clause:
        return None
    # `try { ...; fail(); } catch (E e) { }` asserts that `E` is thrown.
    if not all(map(PLAIN_NAME.fullmatch, names)) or any(x.name == "fail" for x in body.scan.calls):
        return None
    exceptions = format_list([f"`{name}`" for name in names], "and")
    return Template.SWALLOWED_EXCEPTION.format(treatment=treatments.pop(), exceptions=exceptions)


def _is_logging(body: Body, call: Node) -> bool:
    name, receiver = body.index.get_text(call, "name"), body.index.get_text(call, "object")
    return name == "printStackTrace" or bool(
        _LOGGING_CALL.fullmatch(name) and _LOGGER.fullmatch(receiver)
    )


def _describe_postcondition(body: Body) -> str | None:
    """States the constant that a getter returns after every call."""
    if body.method.is_constructor or not 0 < len(body.scan.assignments) <= _MAX_NAME_COUNT:
        return None
    states: list[str] = []
    for write in find_final_writes(body):
        value = format_constant(Phraser(body).resolve_constant(write.value))
        is_visible = not write.value.field or (
            value and (value[0] != "`" or can_name_field(body, write.value.field))
        )
        if value and is_visible and (getter := find_getter_name(body, write.field)):
            states.insert(0, f"`#{getter}()` returns {value}")
    is_short = 0 < len(states) <= _MAX_NAME_COUNT
    return Template.POSTCONDITION.format(states=format_list(states, "and")) if is_short else None


def _describe_locking(body: Body) -> str | None:
    lock = None
    if "synchronized" in body.method.modifiers:
        lock = (
            "the lock of its class" if "static" in body.method.modifiers else "this object's lock"
        )
    elif [statement.type for statement in body.statements] == ["synchronized_statement"]:
        value = body.flow.get_evaluation(get_code_children(body.statements[0])[0]).value
        lock = (
            "this object's lock" if value == THIS else "an internal lock" if value.field else None
        )
    return lock and Template.LOCKING.format(lock=lock)
