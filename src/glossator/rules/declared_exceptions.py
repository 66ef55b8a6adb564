"""The text for a declared exception whose condition is unknown: where it comes from."""

import re

from glossator.java.declarations import get_modifier_nodes
from glossator.rules.body import PLAIN_NAME, Body, format_list
from glossator.rules.links import format_link
from glossator.rules.signatures import add_indefinite_article, is_noun_phrase
from glossator.text.lexicon import split_identifier

_MAX_CALL_COUNT, _MAX_SOURCE_COUNT = 64, 2
_PASSIVE_PARTICIPLES = ("cancelled", "closed", "denied", "exceeded", "refused", "rejected")
_STREAM_CLASS = re.compile(
    r"\w*(?:(?P<input>InputStream|Reader|DataInput)|OutputStream|Writer|DataOutput)"
)
_EXPECTED_EXCEPTION = re.compile(r"\bexpected")


def describe_test_exception(body: Body) -> str | None:
    """Describes an exception that the test `body` declares, unless it may expect one."""
    modifiers = " ".join(map(body.site.file.get_text, get_modifier_nodes(body.site.member)))
    is_expected = _EXPECTED_EXCEPTION.search(modifiers) or "expect" in {
        call.name for call in body.scan.calls
    }
    return None if is_expected else "if it is thrown during the test, which then fails"


def describe_io_failure(body: Body) -> str | None:
    """Names the one stream parameter that `body` uses, or the callees that declare the failure."""
    streams = [
        (match, item.name)
        for item in body.method.parameters
        if (match := _STREAM_CLASS.fullmatch(item.type.name)) and item.name in body.scan.variables
    ]
    if len(streams) == 1 and PLAIN_NAME.fullmatch(streams[0][1]):
        [(match, name)] = streams
        if any(call.receiver and call.receiver.name == name for call in body.calls):
            action = "reading from" if match["input"] else "writing to"
            return f"if an I/O error occurs, such as while {action} `{name}`"
    # That a constructor of the superclass declares it is evident.
    is_method = not body.method.is_constructor
    links = _format_declaring_callees(body, "IOException") if is_method else None
    return links and f"if an I/O error occurs, such as in {links}"


def describe_error_kind(exception: str) -> str | None:
    """Puts the name of `exception` into words, as in "if a job persistence error occurs"."""
    *words, suffix = split_identifier(exception.rpartition(".")[2])
    if suffix != "exception" or not words or words[0] in ("illegal", "runtime"):
        return None
    if is_noun_phrase(words):
        return f"if {add_indefinite_article([*words, 'error'])} occurs".replace("if the", "if any")
    is_event = words[-1] in _PASSIVE_PARTICIPLES and is_noun_phrase(words[:-1])
    return f"if the {' '.join(words[:-1])} is {words[-1]}" if is_event else None


def describe_propagated_exception(body: Body, exception: str) -> str | None:
    """Names the callees that declare `exception`, if `body` neither throws nor catches any."""
    links = _format_declaring_callees(body, exception)
    return links and f"if {links} throws it"


def _format_declaring_callees(body: Body, exception: str) -> str | None:
    name = exception.rpartition(".")[2]
    if body.scan.exceptions or body.scan.has_catch or body.scan.has_finally:
        return None
    if not body.flow.is_complete or len(body.calls) > _MAX_CALL_COUNT:
        return None
    callees = dict.fromkeys(body.resolver.resolve_call(call.node) for call in body.calls)
    links = [
        format_link(body, callee)
        for callee in callees
        if callee and any(declared.rpartition(".")[2] == name for declared in callee.exceptions)
    ]
    if not (0 < len(links) <= _MAX_SOURCE_COUNT and all(links)):
        return None
    return format_list([f"{link}" for link in links], "or")
