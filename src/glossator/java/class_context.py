"""Collects the code around a declaration that shows its purpose. It contains no comments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from glossator.java.declarations import KIND_BY_NODE_TYPE, get_body_nodes
from glossator.java.lexing import LINE_END, LITERAL, strip_comments
from glossator.java.parsing import TYPE_DECLARATIONS, JavaFile
from glossator.java.sites import Kind, Site

_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
_CALL = re.compile(r"(?<![\w$])([\w$]++)\(")
_MODIFIER = re.compile(r"\b(?:private|static|volatile|transient|synchronized)\b|@\w+|\bthis\.")
_LITERAL = re.compile(LITERAL, re.DOTALL)
_MAX_LINE_CHARS = 110
_MAX_CALLEE_CHARS = 220
_MAX_SUPERTYPE_CHARS = 60
#: Counted without comments or layout, so that writing a comment cannot change the context.
_MAX_INDEXED_MEMBER_CHARS = 9_000
#: Methods up to this length are mostly accessors, which reveal little about a field's purpose.
_ACCESSOR_CHARS = 130


class _Member(NamedTuple):
    name: str
    start_byte: int
    code: str
    body: str


class _TypeIndex(NamedTuple):
    supertypes: str
    fields: dict[str, str]
    methods: dict[str, list[_Member]]
    #: For each identifier, the methods and constructors whose body contains it.
    references: dict[str, list[_Member]]


def build_class_context(site: Site) -> str:
    """Returns the package, supertypes and related code of the type that encloses `site`."""
    owner = site.member.parent
    while owner and owner.type not in TYPE_DECLARATIONS:
        owner = owner.parent
    parts = [_get_package_suffix(site.file)]
    if owner:
        index = _index_type(site.file, owner)
        parts += [index.supertypes, *_find_related_code(site, index)]
    return ";".join(_MODIFIER.sub("", part).rstrip("; ") for part in parts if part)


def _find_related_code(site: Site, index: _TypeIndex) -> Iterator[str]:
    start = site.member.start_byte
    if site.kind in (Kind.FIELD, Kind.TYPE):
        yield from _find_usages(site.name.partition(",")[0], index, start, limit=4)
        return
    code = _read_code(site.file, site.member)
    names = [name for name in dict.fromkeys(_IDENTIFIER.findall(code)) if name != site.name]
    fields = [name for name in names if name in index.fields]
    yield from (index.fields[name] for name in fields[:2])
    if fields and len(" ".join(code.split())) <= _ACCESSOR_CHARS:
        yield from _find_usages(fields[0], index, start, limit=2)
    calls = set(_CALL.findall(code.partition("{")[2]))
    called = (name for name in (*names, site.name) if name in calls)
    callees = (
        method
        for name in called
        for method in index.methods.get(name, ())
        if method.start_byte != start
    )
    callee = next(callees, None)
    yield from _find_usages(site.name, index, start, limit=1 if callee else 2)
    if callee:
        yield callee.code[callee.code.find(callee.name) :][:_MAX_CALLEE_CHARS]


def _find_usages(name: str, index: _TypeIndex, own_start: int, limit: int) -> Iterator[str]:
    """Yields `method: line` for up to `limit` other members that use `name`, accessors last."""
    users = islice(
        (member for member in index.references.get(name, ()) if member.start_byte != own_start), 12
    )
    for member in sorted(users, key=lambda member: len(member.code) <= _ACCESSOR_CHARS)[:limit]:
        lines = (line for line in LINE_END.split(member.body) if name in line)
        line = next((line for line in lines if name in _IDENTIFIER.findall(line)), "")
        yield f"{member.name}: {line.strip()[:_MAX_LINE_CHARS]}"


def _read_code(file: JavaFile, node: Node) -> str:
    """Blanks literals, because a truncated literal would be tokenized as code."""
    return _LITERAL.sub('""', strip_comments(file.get_text(node)))


@lru_cache(maxsize=4)
def _get_package_suffix(file: JavaFile) -> str:
    package = next(
        (node for node in file.root.children if node.type == "package_declaration"), None
    )
    names = _IDENTIFIER.findall(strip_comments(file.get_text(package))) if package else []
    return ".".join(names[2:][-2:])


@lru_cache(maxsize=8)
def _index_type(file: JavaFile, node: Node) -> _TypeIndex:
    clauses = ("superclass", "super_interfaces", "extends_interfaces")
    supertypes = " ".join(
        word
        for child in node.children
        if child.type in clauses
        for word in _read_code(file, child).split()
    )
    index = _TypeIndex(supertypes[:_MAX_SUPERTYPE_CHARS], {}, defaultdict(list), defaultdict(list))
    for child in get_body_nodes(node):
        kind = KIND_BY_NODE_TYPE.get(child.type)
        if kind in (None, Kind.TYPE):
            continue
        declarator = child.child_by_field_name("declarator") or child
        if not (name_node := declarator.child_by_field_name("name")):
            continue
        name, text = file.get_text(name_node), _read_code(file, child)
        code = " ".join(text.split())
        if len(code) > _MAX_INDEXED_MEMBER_CHARS:
            continue
        if kind is Kind.FIELD:
            index.fields[name] = code[:_MAX_LINE_CHARS]
        elif "{" in text:
            member = _Member(name, child.start_byte, code, text.partition("{")[2])
            index.methods[name].append(member)
            for identifier in set(_IDENTIFIER.findall(member.body)):
                index.references[identifier].append(member)
    return index
