"""Declared types, as far as one file determines them."""

import re
from typing import NamedTuple

_MAP = re.compile(r"(?:Concurrent|Linked|Weak|Identity)?(?:Hash|Sorted|Navigable|Tree|Enum)?Map")
_COLLECTION = re.compile(
    r"(?:Array|Linked)?List|(?:Sorted|Navigable|Tree|Hash|LinkedHash)?Set|Collection|Queue|Deque"
)
_PRIMITIVES = frozenset({"boolean", "byte", "char", "double", "float", "int", "long", "short"})
_BOXES = frozenset({"Boolean", "Byte", "Character", "Double", "Float", "Integer", "Long", "Short"})


class JavaType(NamedTuple):
    """A type without its type arguments."""

    #: `[]` for any array; empty if the type is unknown.
    name: str = ""
    #: Whether the file declares or imports a class of this name that is not the JDK's.
    is_shadowed: bool = False

    @property
    def is_primitive(self) -> bool:
        """Whether a value of the type can never be null."""
        return self.name in _PRIMITIVES

    @property
    def is_boxed(self) -> bool:
        """Whether it is the wrapper class of a primitive type."""
        return self.name in _BOXES and not self.is_shadowed

    @property
    def is_floating(self) -> bool:
        """Whether a value of the type can be NaN."""
        return self.name in ("float", "double", "Float", "Double")

    @property
    def is_immutable(self) -> bool:
        """Whether it is primitive, boxed or `String`."""
        return self.is_primitive or self.is_boxed or self == STRING

    @property
    def is_map(self) -> bool:
        """Whether it is one of the JDK's maps."""
        return not self.is_shadowed and _MAP.fullmatch(self.name) is not None

    @property
    def is_set(self) -> bool:
        """Whether it is one of the JDK's sets."""
        return self.is_container and self.name.endswith("Set")

    @property
    def is_container(self) -> bool:
        """Whether it is an array, or one of the JDK's collections or maps."""
        is_collection = not self.is_shadowed and _COLLECTION.fullmatch(self.name) is not None
        return self == ARRAY or self.is_map or is_collection


UNKNOWN_TYPE = JavaType()
ARRAY = JavaType("[]")
BOOLEAN = JavaType("boolean")
DOUBLE = JavaType("double")
INT = JavaType("int")
STRING = JavaType("String")
