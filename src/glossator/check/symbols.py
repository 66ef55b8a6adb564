"""Names for declarations that depend on no line number and no white space."""

from collections.abc import Iterable

from glossator.analysis.type_outlines import read_parameter_types
from glossator.java.declarations import KIND_BY_NODE_TYPE, get_package_name
from glossator.java.parsing import JavaFile
from glossator.java.sites import Kind, Site

_INITIALIZER_NAME = "{}"


class SymbolTable:
    """Formats symbols such as `shop.Cart.Item#add(int,String[])`.

    `members` are all those of `file`, in source order.
    """

    def __init__(self, file: JavaFile, members: Iterable[Site]) -> None:
        self.package = get_package_name(file)
        #: The qualified name of each type, and of each other member's type, by its start offset.
        self._type_names: dict[int, str] = {}
        enclosing_types = [(len(file.data), self.package)]
        for site in members:
            start = site.member.start_byte
            while start >= enclosing_types[-1][0]:
                enclosing_types.pop()
            type_name = enclosing_types[-1][1]
            if site.kind is Kind.TYPE:
                type_name = f"{type_name}.{site.name}".removeprefix(".")
                enclosing_types.append((site.member.end_byte, type_name))
            self._type_names[start] = type_name

    def format_symbol(self, site: Site | None) -> str:
        """Returns the symbol of `site`, of the member around a snippet, or of the package."""
        if site is None:
            return self.package or "(unnamed)"
        type_name = self._type_names.get(site.member.start_byte, site.owner)
        kind = KIND_BY_NODE_TYPE.get(site.member.type)
        if kind is Kind.TYPE:
            return type_name
        name = site.name.replace(" ", "") or _INITIALIZER_NAME
        is_executable = kind in (Kind.METHOD, Kind.CONSTRUCTOR)
        return f"{type_name}#{name}{format_parameter_types(site) if is_executable else ''}"


def format_parameter_types(site: Site) -> str:
    """Returns the unqualified, erased parameter types of `site`, in parentheses."""
    names = (
        reference.name.rpartition(".")[2] + "[]" * reference.dimension_count
        for reference in read_parameter_types(site.file, site.member)
    )
    return f"({','.join(names)})"
