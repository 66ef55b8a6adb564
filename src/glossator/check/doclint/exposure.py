"""Finds the members that javadoc documents although they are outside the checked visibility.

Those are the serialized form of a class, and what a visible type inherits from a hidden one.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from glossator.analysis.project_index import (
    MAX_HIERARCHY_SIZE,
    ProjectIndex,
    iterate_enclosing_types,
)
from glossator.analysis.source_roots import list_directory
from glossator.analysis.type_names import TypeSystem
from glossator.analysis.type_outlines import MemberKind, MemberOutline, TypeOutline
from glossator.analysis.type_resolver import TypeResolver
from glossator.errors import SourceError
from glossator.java.comments import get_doc_comment_text
from glossator.java.declarations import get_declared_visibility, get_modifier_nodes
from glossator.java.doc_tags import find_doc_nodes
from glossator.java.parsing import read_source_text
from glossator.java.sites import Kind, Site, Visibility

_SERIALIZATION_METHODS = (
    "readObject",
    "readObjectNoData",
    "readResolve",
    "writeObject",
    "writeReplace",
)
_FIELD_LIST_NAME = "serialPersistentFields"
_SERIAL_TAG = re.compile(r"@serial\s+(include|exclude)")
_SUPERTYPE_CLAUSES = [
    re.compile(rf"{keyword}\s([\w$\s.,<>?@\[\]&]{{1,1000}}+)\{{")
    for keyword in ("extends", "implements")
]
_WORD = re.compile(r"[\w$]+")
#: A larger package is not searched for the subtypes of a hidden type.
_MAX_SCANNED_FILE_COUNT = 1_000


def find_exposed_members(
    members: Sequence[Site], resolver: TypeResolver, max_rank: int
) -> set[int | None]:
    """Returns the offsets of the `members` that javadoc shows even if they are past `max_rank`."""
    hidden = [site for site in members if site.visibility.rank > max_rank]
    has_candidate = any(
        site.name in _SERIALIZATION_METHODS
        or site.name == _FIELD_LIST_NAME
        or _is_instance_field(site)
        for site in hidden
    )
    offsets = _find_serialized_members(resolver) if has_candidate else set()
    if hidden_types := [site for site in hidden if site.kind is Kind.TYPE]:
        offsets |= _find_inherited_members(resolver, max_rank)
        offsets |= {
            item.member.start_byte for item in hidden_types if _has_checked_comment(item, resolver)
        }
    return offsets


def _is_instance_field(site: Site) -> bool:
    modifiers = get_modifier_nodes(site.member) if site.kind is Kind.FIELD else None
    return modifiers is not None and all(node.type != "static" for node in modifiers)


def _has_checked_comment(site: Site, resolver: TypeResolver) -> bool:
    """javadoc checks the comment of any serializable class, as it looks for `@serial` there."""
    if not (
        site.member.type in ("class_declaration", "record_declaration") and find_doc_nodes(site)
    ):
        return False
    outline = resolver.get_scope(site)
    return bool(outline.supertypes) and _is_serializable(outline, resolver.types)


def is_only_serialized(site: Site, max_rank: int) -> bool:
    """Returns whether the documented `site` is shown on the serialized form page alone."""
    if site.visibility.rank <= max_rank:
        return False
    is_in_interface = site.member.parent is not None and site.member.parent.type == "interface_body"
    return not is_in_interface and get_declared_visibility(site.member, "").rank > max_rank


def _find_serialized_members(resolver: TypeResolver) -> set[int | None]:
    """Returns the offsets of the members in `resolver.file` that the serialized form page lists."""
    if not (b"extends" in resolver.file.data or b"implements" in resolver.file.data):
        return set()
    return {
        member.start_byte
        for outline in resolver.outline.types.values()
        if outline.supertypes and outline.kind in ("class", "record")
        if (members := _list_serial_members(outline)) and _has_serialized_form(outline, resolver)
        for member in members
    }


def _find_inherited_members(resolver: TypeResolver, max_rank: int) -> set[int | None]:
    """Finds the offsets of the members that a visible type inherits from a hidden one."""
    finder = resolver.index.get_service(_SubtypeFinder)
    offsets: set[int | None] = set()
    for outline in resolver.outline.types.values():
        if outline.name and "final" not in outline.modifiers and _get_rank(outline) > max_rank:
            members = {
                member.start_byte
                for member in outline.iterate_members()
                if member.visibility.rank <= max_rank and _is_listed_by_subtypes(member)
            }
            if members and finder.has_visible_subtype(outline, max_rank):
                offsets |= members
    return offsets


def _is_listed_by_subtypes(member: MemberOutline) -> bool:
    """An abstract method of an interface is assumed to be implemented, which replaces it."""
    if member.kind is MemberKind.METHOD and member.owner.is_interface:
        return "default" in member.modifiers
    return member.kind is not MemberKind.CONSTRUCTOR


def _list_serial_members(outline: TypeOutline) -> list[MemberOutline]:
    members = [
        method
        for name in _SERIALIZATION_METHODS
        for method in outline.methods.get(name, ())[:1]
        if not method.is_static
    ]
    declared = outline.fields.get(_FIELD_LIST_NAME)
    if declared and declared.is_static and declared.visibility is Visibility.PRIVATE:
        return [*members, declared]
    return members + [
        field
        for field in outline.fields.values()
        if field.kind is MemberKind.FIELD and field.modifiers.isdisjoint(("static", "transient"))
    ]


def _has_serialized_form(outline: TypeOutline, resolver: TypeResolver) -> bool:
    is_visible = outline.visibility.rank <= Visibility.PROTECTED.rank
    if not (is_visible or b"@serial" in resolver.file.data) or not _is_serializable(
        outline, resolver.types
    ):
        return False
    if "java.io.Externalizable" in resolver.types.get_hierarchy(outline).names:
        return False
    declaration = resolver.find_declaration(outline) if b"@serial" in resolver.file.data else None
    if declaration and (tag := _SERIAL_TAG.search(get_doc_comment_text(declaration.site) or "")):
        return tag[1] == "include"
    if directory := outline.file.directory:
        with suppress(OSError, SourceError):
            text = read_source_text(directory / "package-info.java", outline.file.encoding)
            return is_visible and _SERIAL_TAG.findall(text) != ["exclude"]
    return is_visible


def _is_serializable(outline: TypeOutline, types: TypeSystem) -> bool:
    """With a library's supertype, a `serialVersionUID` or an exception's name is the evidence."""
    hierarchy = types.get_hierarchy(outline)
    return "java.io.Serializable" in hierarchy.names or (
        not hierarchy.is_complete
        and any(
            "serialVersionUID" in item.fields
            or (item.has_superclass and item.supertypes[0].name.endswith(("Exception", "Error")))
            for item in hierarchy.outlines
        )
    )


def _get_rank(outline: TypeOutline) -> int:
    return max(item.visibility.rank for item in iterate_enclosing_types(outline) if item.name)


class _SubtypeFinder:
    """Searches the directory of a hidden type, since only its package can extend it."""

    def __init__(self, index: ProjectIndex) -> None:
        self._index = index
        self._find_extending_files = cache(_find_extending_files)

    def has_visible_subtype(self, outline: TypeOutline, max_rank: int) -> bool:
        hidden_types = [outline]
        for supertype in hidden_types:
            for subtype in self._list_direct_subtypes(supertype):
                if _get_rank(subtype) <= max_rank:
                    return True
                if subtype not in hidden_types and len(hidden_types) < MAX_HIERARCHY_SIZE:
                    hidden_types.append(subtype)
        return False

    def _list_direct_subtypes(self, outline: TypeOutline) -> list[TypeOutline]:
        file, files = outline.file, [outline.file]
        if file.directory and outline.visibility is not Visibility.PRIVATE:
            paths = self._find_extending_files(file.directory, file.encoding).get(outline.name, ())
            others = (
                self._index.read_outline(path, file.encoding) for path in paths if path != file.path
            )
            files += filter(None, others)
        return [
            subtype
            for candidate_file in files
            for subtype in candidate_file.types.values()
            if any(item.name.endswith(outline.name) for item in subtype.supertypes)
            and any(
                item and item.qualified_name == outline.qualified_name
                for item in self._index.resolve_supertypes(subtype)
            )
        ]


def _find_extending_files(directory: Path, encoding: str) -> dict[str, list[Path]]:
    """Finds, by type name and without parsing, the files in `directory` that may extend it."""
    file_names = [name for name in list_directory(directory)[0] if name.endswith(".java")]
    paths = defaultdict(list)
    for file_name in file_names if len(file_names) <= _MAX_SCANNED_FILE_COUNT else ():
        with suppress(OSError, SourceError):
            code = read_source_text(directory / file_name, encoding)
            clauses = (clause for pattern in _SUPERTYPE_CLAUSES for clause in pattern.findall(code))
            for name in set(_WORD.findall(" ".join(clauses))):
                paths[name].append(directory / file_name)
    return paths
