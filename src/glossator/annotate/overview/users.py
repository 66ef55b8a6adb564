"""Finds the types of a project that use a type."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.overrides import OBJECT_METHODS
from glossator.analysis.project_index import iterate_enclosing_types
from glossator.analysis.type_outlines import MemberOutline, TypeOutline, TypeReference
from glossator.analysis.type_resolver import TypeResolver
from glossator.annotate.overview.member_uses import get_member_name
from glossator.annotate.overview.model import TypeUser
from glossator.errors import SourceError
from glossator.java.declarations import get_type_name
from glossator.java.sites import Visibility

#: For all types of one file, the most bytes that are parsed to find users, and that are read.
MAX_PARSED_BYTE_COUNT, _MAX_READ_BYTE_COUNT = 2_000_000, 30_000_000
_QUALIFIED_NAME_NODE_TYPES = ("scoped_type_identifier", "field_access")


class Users(NamedTuple):
    """The users that were found, and the number of files beyond the limit that can hold more."""

    users: tuple[TypeUser, ...]
    unanalyzed_file_count: int


class UserFinder:
    """Analyzes the files that can use a type of the file of `resolver`, the nearest first."""

    def __init__(self, resolver: TypeResolver) -> None:
        self._resolver, self._file = resolver, resolver.outline
        project = resolver.index.find_project(self._file)
        self._project_directory = project[0] if project else None
        self._resolvers: dict[Path, TypeResolver | None] = {}
        self._parsed_byte_count = self._read_byte_count = 0

    def find_users(self, outline: TypeOutline) -> Users:
        """Finds the users of `outline`, a type of the file."""
        users, unanalyzed_count = list(self._iterate_file_users(self._resolver, outline)), 0
        index = self._resolver.index
        for path in self._list_candidate_files(outline):
            initial_byte_count = index.parsed_byte_count
            with suppress(OSError, SourceError):
                if path not in self._resolvers and not self._load_file(path):
                    unanalyzed_count += 1
                elif resolver := self._resolvers[path]:
                    users += self._iterate_file_users(resolver, outline)
            self._parsed_byte_count += index.parsed_byte_count - initial_byte_count
        return Users(tuple(users), unanalyzed_count)

    def _list_candidate_files(self, outline: TypeOutline) -> list[Path]:
        scan, own_path = self._resolver.project_scan, self._file.path
        owners = [owner for owner in iterate_enclosing_types(outline) if owner.name]
        if not (scan and own_path) or any(x.visibility is Visibility.PRIVATE for x in owners):
            return []
        paths = set(scan.list_mentioning_files(outline.name))
        paths &= set(scan.list_mentioning_files(owners[-1].name))
        return sorted(
            paths - {own_path},
            key=lambda path: (-len(os.path.commonpath([path, own_path]).split(os.sep)), path),  # noqa: PTH206
        )

    def _load_file(self, path: Path) -> bool:
        """Returns False if a limit is reached. A file that never names the package is no user."""
        index, file = self._resolver.index, self._file
        if self._read_byte_count > _MAX_READ_BYTE_COUNT:
            return False
        source = index.read_source(path, file.encoding)
        self._read_byte_count += len(source)
        if file.package.encode() not in source:
            self._resolvers[path] = None
        elif self._parsed_byte_count < MAX_PARSED_BYTE_COUNT:
            parsed = index.parse_file(path, file.encoding)
            self._resolvers[path] = (
                TypeResolver(parsed, path, file.encoding, index) if parsed else None
            )
        return path in self._resolvers

    def _iterate_file_users(
        self, resolver: TypeResolver, outline: TypeOutline
    ) -> Iterator[TypeUser]:
        uses: dict[TypeOutline, tuple[int, dict[str, None]]] = {}
        member_names = (
            x.name
            for x in outline.iterate_members()
            if x.visibility is not Visibility.PRIVATE or resolver is self._resolver
        )
        for node in _find_identifiers(
            resolver, {outline.name, *member_names} - OBJECT_METHODS.keys()
        ):
            owners = [x for x in iterate_enclosing_types(resolver.locate_node(node)[0]) if x.name]
            if not owners or outline in owners:
                continue
            member = _resolve_member(resolver, node)
            is_member = member is not None and member.owner is outline
            if is_member or _denotes_type(resolver, node, outline, owners[0]):
                user = owners[0] if resolver is self._resolver else owners[-1]
                _, names = uses.setdefault(user, (node.start_point[0] + 1, {}))
                if member and is_member:
                    names[get_member_name(member)] = None
        for user, (line, names) in uses.items():
            subtypes = (
                item
                for item in resolver.outline.types.values()
                if item is user
                or (resolver is not self._resolver and user in iterate_enclosing_types(item))
            )
            is_subtype = any(outline in resolver.index.resolve_supertypes(x) for x in subtypes)
            yield TypeUser(
                user.name, self._format_path(user.file.path), line, tuple(names), is_subtype
            )

    def _format_path(self, path: Path | None) -> str:
        directory = self._project_directory
        return path.relative_to(directory, walk_up=True).as_posix() if path and directory else ""


def _find_identifiers(resolver: TypeResolver, names: Iterable[str]) -> Iterator[Node]:
    """Yields the identifiers in the code of `resolver.file` that are one of `names`."""
    alternatives = b"|".join(re.escape(name.encode()) for name in set(names))
    for match in re.finditer(
        rb"\b(?:%b)\b|(?<![\w$])(?:%b)(?=\()" % (alternatives, b"super"), resolver.file.data
    ):
        node = resolver.file.root.descendant_for_byte_range(*match.span())
        if (
            node
            and node.type in ("identifier", "type_identifier", "super")
            and node.byte_range == match.span()
        ):
            yield node


def _resolve_member(resolver: TypeResolver, name: Node) -> MemberOutline | None:
    """Resolves the method, the constructor or the field that the identifier `name` names."""
    node, parent = name, name.parent
    while parent and parent.type in ("generic_type", "scoped_type_identifier"):
        node, parent = parent, parent.parent
    if parent is None:
        return None
    if parent.type == "field_access" and node == parent.children[-1]:
        return resolver.resolve_field(parent)
    if node in map(parent.child_by_field_name, ("name", "type", "constructor")):
        is_call = parent.child_by_field_name("arguments") and parent.type != "annotation"
        return resolver.resolve_call(parent) if is_call else None
    return resolver.resolve_field(node)


def _denotes_type(
    resolver: TypeResolver, name: Node, outline: TypeOutline, scope: TypeOutline
) -> bool:
    if resolver.file.get_text(name) != outline.name:
        return False
    parent = name.parent
    is_qualified = (
        parent and parent.type in _QUALIFIED_NAME_NODE_TYPES and name == parent.children[-1]
    )
    reference = TypeReference(
        get_type_name(resolver.file, parent if parent and is_qualified else name)
    )
    return resolver.types.resolve_reference(reference, scope).outline is outline
