"""Parses a reference to a program element, such as `java.base/java.util.List#add(E)`."""

import re
from functools import lru_cache
from typing import NamedTuple

from glossator.analysis.type_outlines import TypeReference

PRIMITIVE_TYPES = frozenset(["boolean", "byte", "char", "double", "float", "int", "long", "short"])
_RESERVED_WORDS = frozenset(
    [
        "abstract",
        "assert",
        "break",
        "case",
        "catch",
        "class",
        "const",
        "continue",
        "default",
        "do",
        "else",
        "enum",
        "extends",
        "false",
        "final",
        "finally",
        "for",
        "goto",
        "if",
        "implements",
        "import",
        "instanceof",
        "interface",
        "native",
        "new",
        "null",
        "package",
        "private",
        "protected",
        "public",
        "return",
        "static",
        "strictfp",
        "super",
        "switch",
        "synchronized",
        "this",
        "throw",
        "throws",
        "transient",
        "true",
        "try",
        "volatile",
        "while",
    ]
)
_IDENTIFIER = r"(?:[^\W\d]|\$)[\w$]*+"
_NAME = rf"{_IDENTIFIER}(?:\.{_IDENTIFIER})*+"
_REFERENCE = re.compile(
    rf"(?:(?P<module>{_NAME})/)?(?P<type>{_NAME})?(?:\[\])*+"
    rf"(?:##.*|(?P<hash>#)?(?P<member>(?(hash){_IDENTIFIER}))(?:\((?P<parameters>[^()]*+)\))?)",
    re.DOTALL,
)
_PARAMETER = re.compile(
    rf"\s*+(?P<type>{_NAME})(?P<dimensions>(?:\s*+(?:\[\s*+\]|\.\.\.))*+)\s*+(?P<name>{_IDENTIFIER})?\s*+"
)
_TYPE_ARGUMENTS = re.compile(r"<[\w$\s.,?\[\]]++>")
_MAX_TYPE_ARGUMENT_DEPTH = 10


class Reference(NamedTuple):
    """The parts of a reference. Each is empty if it is absent."""

    module: str
    #: A type or a package. Without `member`, a simple name can also be a member.
    qualifier: str
    member: str
    #: None if there are no parentheses.
    parameter_types: tuple[TypeReference, ...] | None


@lru_cache(maxsize=4096)
def parse_reference(text: str) -> Reference | None:
    """Returns the parts of `text`, without type arguments; None if it is malformed."""
    for _ in range(_MAX_TYPE_ARGUMENT_DEPTH if "<" in text else 0):
        text = _TYPE_ARGUMENTS.sub("", text)
    if not text or not (match := _REFERENCE.fullmatch(text)):
        return None
    module, qualifier, member = (match[name] or "" for name in ("module", "type", "member"))
    parameters = None
    if match["parameters"] is not None:
        if not member:
            qualifier, member = "", qualifier
        parameters = _parse_parameters(match["parameters"])
        if parameters is None or not member or "." in member:
            return None
    if not _RESERVED_WORDS.isdisjoint((member, *qualifier.split("."))):
        return None
    return Reference(module, qualifier, member, parameters)


def _parse_parameters(text: str) -> tuple[TypeReference, ...] | None:
    parameters = []
    for item in text.split(",") if text.strip() else ():
        match = _PARAMETER.fullmatch(item)
        if not match or not _RESERVED_WORDS.isdisjoint((match["type"], match["name"])):
            return None
        dimensions = match["dimensions"]
        parameters.append(
            TypeReference(match["type"], dimensions.count("[") + dimensions.count("..."))
        )
    return tuple(parameters)
