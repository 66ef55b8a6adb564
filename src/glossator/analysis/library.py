"""What the analysis assumes about methods and exceptions that the file does not declare."""

import re
from enum import Enum, auto

from glossator.analysis.file_index import FileIndex, Parameter
from glossator.java.declarations import get_modifier_nodes


class Failure(Enum):
    """A state of a call's first argument."""

    NULL = auto()
    FALSE = auto()
    EMPTY = auto()
    BLANK = auto()
    NEGATIVE = auto()
    AT_LEAST_SECOND_ARGUMENT = auto()
    ABOVE_SECOND_ARGUMENT = auto()


_NULL, _ARGUMENT = "NullPointerException", "IllegalArgumentException"
_STATE, _INDEX = "IllegalStateException", "IndexOutOfBoundsException"
NULL_CHECK = {Failure.NULL: _NULL}
_INDEX_CHECK = {Failure.NEGATIVE: _INDEX, Failure.AT_LEAST_SECOND_ARGUMENT: _INDEX}
#: For each library class and its methods, the exception for each failure, in the order of testing.
_CHECKS: dict[str, dict[str, dict[Failure, str]]] = {
    "java.util.Objects": {"requireNonNull": NULL_CHECK, "checkIndex": _INDEX_CHECK},
    "com.google.common.base.Preconditions": {
        "checkNotNull": NULL_CHECK,
        "checkArgument": {Failure.FALSE: _ARGUMENT},
        "checkState": {Failure.FALSE: _STATE},
        "checkElementIndex": _INDEX_CHECK,
        "checkPositionIndex": {Failure.NEGATIVE: _INDEX, Failure.ABOVE_SECOND_ARGUMENT: _INDEX},
    },
    "org.springframework.util.Assert": {
        "notNull": {Failure.NULL: _ARGUMENT},
        "isTrue": {Failure.FALSE: _ARGUMENT},
        "state": {Failure.FALSE: _STATE},
        "hasLength": {Failure.NULL: _ARGUMENT, Failure.EMPTY: _ARGUMENT},
        "notEmpty": {Failure.NULL: _ARGUMENT, Failure.EMPTY: _ARGUMENT},
        "hasText": {Failure.NULL: _ARGUMENT, Failure.BLANK: _ARGUMENT},
    },
    "org.apache.commons.lang3.Validate": {
        "notNull": NULL_CHECK,
        "isTrue": {Failure.FALSE: _ARGUMENT},
        "validState": {Failure.FALSE: _STATE},
        "notEmpty": {Failure.NULL: _NULL, Failure.EMPTY: _ARGUMENT},
        "notBlank": {Failure.NULL: _NULL, Failure.BLANK: _ARGUMENT},
    },
}
#: The exceptions that a library's check can throw, by the name of the method.
CHECKS = {
    name: frozenset(
        exception for checks in _CHECKS.values() for exception in checks.get(name, {}).values()
    )
    for checks in _CHECKS.values()
    for name in checks
}
#: For each library class and its predicates, the states for which the result is true.
_TESTS: dict[str, dict[str, tuple[Failure, ...]]] = {
    "java.util.Objects": {"isNull": (Failure.NULL,)},
    "com.google.common.base.Strings": {"isNullOrEmpty": (Failure.NULL, Failure.EMPTY)},
    "org.apache.commons.lang3.StringUtils": {
        "isEmpty": (Failure.NULL, Failure.EMPTY),
        "isBlank": (Failure.NULL, Failure.BLANK),
    },
}
#: The names of methods that are assumed to have no side effect.
QUERY = re.compile(
    r"(?:is|has|can)[A-Z]\w*|size|length|equals(?:IgnoreCase)?|contains(?:Key|Value)?"
    r"|(?:starts|ends)With|compareTo|hashCode|toString|getClass"
)
#: Classes whose static methods have no side effect.
PURE_CLASSES = ("Math", "Objects", "String", "Character", "Double", "Float", "Integer", "Long")
#: Methods that accept every argument.
TOTAL_FUNCTION = re.compile(r".*\.equals|Math\.(?:abs|min|max)")
PREDICATE = re.compile(r"(?:is|has|can)[A-Z]\w*", re.ASCII)
#: Methods that throw `NumberFormatException`.
NUMBER_PARSER = re.compile(r"parse(?:Unsigned)?(?:Byte|Short|Int|Long|Float|Double)")
MUTATORS = frozenset({"add", "addAll", "clear", "put", "putAll", "remove", "removeAll", "sort"})
COPY_FACTORY = re.compile(r"(?:Immutable)?(?:List|Set|Map)\.copyOf")
EXIT_RECEIVER = re.compile(r"(?:java\.lang\.)?(?:System|Runtime\.getRuntime\(\))")
FLOATING_FUNCTION = re.compile(r"Math\.(?:sqrt|pow|ceil|floor|log\w*|exp|a?(?:sin|cos|tan)|random)")
#: Calls that reject no argument, and change no field or collection of the caller.
INERT_CALL = re.compile(
    r"(?i:.*log(?:ger)?(?:\(\))?)\.(?:trace|debug|info|warn(?:ing)?|error|severe|fine(?:r|st)?|[vdiwe])"
    r"|(?i:.*lock(?:\(\))?)\.lock"
)


def find_check(index: FileIndex, receiver: str, name: str) -> dict[Failure, str] | None:
    """The check that `receiver.name(...)` calls, given the file's imports."""
    return _find_static_method(_CHECKS, index, receiver, name)


def find_test(index: FileIndex, receiver: str, name: str) -> tuple[Failure, ...] | None:
    """The predicate that `receiver.name(...)` calls, given the file's imports."""
    return _find_static_method(_TESTS, index, receiver, name)


def is_checked_by_lombok(index: FileIndex, parameter: Parameter) -> bool:
    """Whether `parameter` has Lombok's `@NonNull`, which adds a null check to the body."""
    return "lombok.NonNull" in index.imports and any(
        index.get_text(modifier, "name") == "NonNull"
        for modifier in get_modifier_nodes(parameter.declaration)
    )


def _find_static_method[T](
    classes: dict[str, dict[str, T]], index: FileIndex, receiver: str, name: str
) -> T | None:
    for owner, methods in classes.items():
        if name in methods:
            package, _, simple_name = owner.rpartition(".")
            imports = {
                "": (f"static {owner}.{name}", f"static {owner}.*"),
                simple_name: (owner, f"{package}.*"),
            }
            if receiver == owner or not index.imports.isdisjoint(imports.get(receiver, ())):
                return methods[name]
    return None
