"""The public and protected API of JDK 25, from a table that `scripts/ListJdkApi.java` writes.

The table is a ZIP file with one entry for each package, so a lookup reads only its own package.
An entry has one line for each type, with the tab-separated columns of `JdkType`.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

_TABLE_PATH = Path(__file__).parent.parent / "data" / "jdk_api.zip"
#: The prefix of a parameter type that is the erasure of a type variable.
TYPE_VARIABLE_PREFIX = "?"
CONSTRUCTOR_NAME = "<init>"


class JdkMethod(NamedTuple):
    """A method or constructor. Its types are erased and qualified, such as `java.lang.String[]`."""

    is_static: bool
    parameter_types: tuple[str, ...]
    thrown_types: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class JdkType:
    """A type of the JDK. Its members are parsed on first use."""

    package: str
    #: The name within `package`, such as `Map.Entry`.
    name: str
    is_interface: bool
    #: The qualified names of the direct supertypes. The superclass comes first.
    supertypes: tuple[str, ...]
    _field_column: str
    _executable_columns: tuple[str, ...]

    @property
    def qualified_name(self) -> str:
        """The package and the name."""
        return f"{self.package}.{self.name}"

    @cached_property
    def fields(self) -> dict[str, bool]:
        """Whether each declared field is a compile-time constant, by name."""
        return {item.removesuffix("="): item.endswith("=") for item in self._field_column.split()}

    @cached_property
    def methods(self) -> dict[str, list[JdkMethod]]:
        """The declared methods by name, and the constructors under `CONSTRUCTOR_NAME`."""
        methods = defaultdict(list)
        for item in " ".join(self._executable_columns).split():
            name, modifier, *type_lists = item.split(":")
            parameters, thrown = (tuple(filter(None, types.split(","))) for types in type_lists)
            methods[name].append(JdkMethod(bool(modifier), parameters, thrown))
        return dict(methods)


def is_jdk_package(package: str) -> bool:
    """Returns whether the table has the package named `package`."""
    return package in _open_table().NameToInfo


def find_jdk_type(qualified_name: str) -> JdkType | None:
    """Finds a type by its canonical name, such as `java.util.Map.Entry`."""
    segments = qualified_name.split(".")
    index = next((index for index, name in enumerate(segments) if name[:1].isupper()), 0)
    package = ".".join(segments[:index])
    if not is_jdk_package(package):
        return None
    return _read_package(package).get(".".join(segments[index:]))


@cache
def list_jdk_hierarchy(jdk_type: JdkType) -> tuple[JdkType, ...]:
    """Returns `jdk_type`, then all its supertypes. An interface's do not include `Object`."""
    supertypes = filter(None, map(find_jdk_type, jdk_type.supertypes))
    inherited = (item for supertype in supertypes for item in list_jdk_hierarchy(supertype))
    return (jdk_type, *dict.fromkeys(inherited))


@cache
def _open_table() -> ZipFile:
    return ZipFile(BytesIO(_TABLE_PATH.read_bytes()))


@cache
def _read_package(package: str) -> dict[str, JdkType]:
    rows = (line.split("\t") for line in _open_table().read(package).decode().split("\n"))
    return {
        name: JdkType(
            package,
            name,
            kind == "interface",
            tuple(supertypes.split()),
            fields,
            tuple(executables),
        )
        for name, kind, supertypes, fields, *executables in rows
    }
