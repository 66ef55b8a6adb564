"""Resolves a type name to a type of the project or of the JDK, and relates such types."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from glossator.analysis.project_index import (
    MAX_HIERARCHY_SIZE,
    ProjectIndex,
    iterate_enclosing_types,
)
from glossator.analysis.type_outlines import (
    OBJECT,
    FileOutline,
    MemberKind,
    MemberOutline,
    TypeOutline,
    TypeReference,
)
from glossator.analysis.types import JavaType
from glossator.java.jdk_api import JdkType, find_jdk_type, is_jdk_package, list_jdk_hierarchy
from glossator.java.sites import Visibility

_MAX_CACHED_LOOKUP_COUNT = 4_096
_IMPLICIT_SUPERTYPES = {
    "enum": "java.lang.Enum",
    "record": "java.lang.Record",
    "annotation_type": "java.lang.annotation.Annotation",
}


class TypeOrigin(Enum):
    """Where a type is declared."""

    PROJECT = auto()
    JDK = auto()
    PRIMITIVE = auto()
    TYPE_VARIABLE = auto()
    #: It can be a library's, a generated or a local type.
    UNKNOWN = auto()
    #: Every scope that could declare the name is known, and none does.
    MISSING = auto()


class ResolvedType(NamedTuple):
    """A type without its arguments."""

    origin: TypeOrigin
    #: Qualified, as far as the declaration or an import shows the package.
    name: str = ""
    dimension_count: int = 0
    outline: TypeOutline | None = None
    jdk_type: JdkType | None = None


UNRESOLVED = ResolvedType(TypeOrigin.UNKNOWN)


class Hierarchy(NamedTuple):
    """A type and all its known supertypes."""

    #: The superclasses, nearest first, come before the interfaces.
    outlines: tuple[TypeOutline, ...]
    #: It includes `Object`.
    jdk_types: tuple[JdkType, ...]
    #: The qualified names of all of the above.
    names: frozenset[str]
    #: False if a supertype is a library's.
    is_complete: bool


class TypeSystem:
    """Caches the resolved names and the hierarchies of the types in `index`."""

    def __init__(self, index: ProjectIndex) -> None:
        self.index = index
        self.get_hierarchy = lru_cache(_MAX_CACHED_LOOKUP_COUNT)(self._build_hierarchy)
        self._get_members = lru_cache(_MAX_CACHED_LOOKUP_COUNT)(self._collect_members)
        self._get_named_type = lru_cache(_MAX_CACHED_LOOKUP_COUNT)(self._resolve_name)

    def resolve_reference(
        self, reference: TypeReference, scope: TypeOutline, member: MemberOutline | None = None
    ) -> ResolvedType:
        """Resolves `reference` in the body of `scope`, or in its `member`."""
        if member and reference.name in member.type_parameters:
            resolved = ResolvedType(TypeOrigin.TYPE_VARIABLE, reference.name)
        else:
            resolved = self._get_named_type(reference.name, scope)
        return resolved._replace(dimension_count=reference.dimension_count)

    def resolve_member_type(self, member: MemberOutline) -> ResolvedType:
        """Resolves the type of a variable, or the result type of a method."""
        return (
            self.resolve_reference(member.type, member.owner, member) if member.type else UNRESOLVED
        )

    def resolve_parameter_types(self, member: MemberOutline) -> list[ResolvedType]:
        """Resolves `member.parameter_types`."""
        return [
            self.resolve_reference(item, member.owner, member) for item in member.parameter_types
        ]

    def resolve_superclass(self, outline: TypeOutline) -> ResolvedType:
        """Resolves the direct superclass of `outline`, which may be implicit."""
        if outline.has_superclass:
            return self._resolve_supertypes(outline)[0]
        return get_jdk_type(_IMPLICIT_SUPERTYPES.get(outline.kind, OBJECT.name))

    def is_subtype(self, subtype: ResolvedType, supertype: ResolvedType) -> bool | None:
        """Whether one class or interface is, or inherits from, another; None if that is unknown."""
        if supertype.name == OBJECT.name or subtype.name == supertype.name != "":
            return True
        if not (subtype.outline or subtype.jdk_type):
            return None
        hierarchy = self.get_hierarchy(subtype.outline or subtype.jdk_type)
        if supertype.name in hierarchy.names:
            return True
        # A library's type does not extend a type of the project that uses the library.
        is_known = hierarchy.is_complete or supertype.outline is not None
        return False if is_known and supertype.origin is not TypeOrigin.TYPE_VARIABLE else None

    def list_members(self, outline: TypeOutline, name: str | None = None) -> list[MemberOutline]:
        """Lists the members that `outline` declares, then those that it inherits from the project.

        With `name`, only the methods and variables of that name. Hidden and overridden members are
        omitted. The result is shared, and must not be changed.
        """
        return self._get_members(outline, name)

    def _collect_members(self, outline: TypeOutline, name: str | None) -> list[MemberOutline]:
        members: dict[tuple[object, ...], MemberOutline] = {}
        outlines = self.get_hierarchy(outline).outlines
        for position, owner in enumerate(outlines):
            declared = owner.iterate_members()
            if name is not None:
                declared = filter(None, (owner.fields.get(name), *owner.methods.get(name, ())))
            for member in declared:
                if owner is outline:
                    key = member.erased_key
                    members[(*key, member) if key in members else key] = member
                elif _is_inherited(member, outline) and not (
                    member.parameter_types
                    and any(
                        _specializes(method, member)
                        for subtype in outlines[:position]
                        for method in subtype.methods.get(member.name, ())
                    )
                ):
                    members.setdefault(member.erased_key, member)
        return list(members.values())

    def list_methods(self, outline: TypeOutline, name: str) -> list[MemberOutline]:
        """Lists the overloads of `name` among the members of `outline`."""
        return [item for item in self.list_members(outline, name) if item.kind is MemberKind.METHOD]

    def has_member(self, owner: TypeOutline | JdkType, name: str) -> bool | None:
        """Whether `owner` or a supertype has a method or variable `name`; None if unknown."""
        hierarchy = self.get_hierarchy(owner)
        types: tuple[TypeOutline | JdkType, ...] = (*hierarchy.outlines, *hierarchy.jdk_types)
        if any(name in item.methods or name in item.fields for item in types):
            return True
        is_partial = any(outline.file.is_partial for outline in hierarchy.outlines)
        return False if hierarchy.is_complete and not is_partial else None

    def _build_hierarchy(self, root: TypeOutline | JdkType) -> Hierarchy:
        outlines: list[TypeOutline] = []
        nearest_jdk_types, is_complete = [find_jdk_type(OBJECT.name)], True
        if isinstance(root, JdkType):
            nearest_jdk_types.insert(0, root)
        else:
            outlines = sorted(
                self.index.iterate_hierarchy(root),
                key=lambda outline: outline is not root and outline.is_interface,
            )
            is_complete = len(outlines) <= MAX_HIERARCHY_SIZE
        for outline in outlines:
            for supertype in (self.resolve_superclass(outline), *self._resolve_supertypes(outline)):
                nearest_jdk_types.append(supertype.jdk_type)
                is_complete &= supertype.origin in (TypeOrigin.PROJECT, TypeOrigin.JDK)
        jdk_types = dict.fromkeys(
            item for nearest in nearest_jdk_types if nearest for item in list_jdk_hierarchy(nearest)
        )
        names = {item.qualified_name for item in outlines} | {x.qualified_name for x in jdk_types}
        return Hierarchy(tuple(outlines), tuple(jdk_types), frozenset(names), is_complete)

    def _resolve_supertypes(self, outline: TypeOutline) -> list[ResolvedType]:
        # This needs no hierarchy, so that cyclic inheritance cannot make it recursive.
        pairs = zip(outline.supertypes, self.index.resolve_supertypes(outline), strict=True)
        return [
            get_project_type(supertype)
            if supertype
            else _resolve_imported_name(reference.name, outline.file)
            for reference, supertype in pairs
        ]

    def _resolve_name(self, name: str, scope: TypeOutline) -> ResolvedType:
        if JavaType(name).is_primitive:
            return ResolvedType(TypeOrigin.PRIMITIVE, name)
        enclosing_types = list(iterate_enclosing_types(scope))
        if any(name in outer.type_parameters for outer in enclosing_types):
            return ResolvedType(TypeOrigin.TYPE_VARIABLE, name)
        if outline := self.index.resolve_type(name, scope):
            return get_project_type(outline)
        resolved = _resolve_imported_name(name, scope.file)
        if resolved.jdk_type:
            return resolved
        qualifier, _, simple_name = name.rpartition(".")
        if not qualifier:
            owners = [get_project_type(outer) for outer in enclosing_types]
            owners += (self._find_qualified_type(x, scope) for x in scope.file.on_demand_imports)
            is_closed = name not in scope.file.single_imports and self._has_only_known_imports(
                scope
            )
        elif is_jdk_package(qualifier):
            owners, is_closed = [], True
        elif name.count(".") < MAX_HIERARCHY_SIZE:
            owners = [self._get_named_type(qualifier, scope)]
            is_closed = owners[0].origin in (TypeOrigin.PROJECT, TypeOrigin.JDK) or (
                owners[0].origin is TypeOrigin.MISSING and name[:1].isupper()
            )
        else:
            return resolved
        for owner in filter(None, (item.outline or item.jdk_type for item in owners)):
            hierarchy = self.get_hierarchy(owner)
            for jdk_type in hierarchy.jdk_types:
                if (member := get_jdk_type(f"{jdk_type.qualified_name}.{simple_name}")).jdk_type:
                    return member
            is_closed &= hierarchy.is_complete
            is_closed &= not any(outline.file.is_partial for outline in hierarchy.outlines)
        return resolved._replace(origin=TypeOrigin.MISSING) if is_closed else resolved

    def _find_qualified_type(self, name: str, scope: TypeOutline) -> ResolvedType:
        outline = self.index.resolve_type(name, scope)
        return get_project_type(outline) if outline else get_jdk_type(name)

    def _has_only_known_imports(self, scope: TypeOutline) -> bool:
        """Whether all types of the file's package and of its on-demand imports are known."""
        file = scope.file
        return bool(file.path and not file.has_module_import) and all(
            is_jdk_package(container)
            or self._find_qualified_type(container, scope).origin is not TypeOrigin.UNKNOWN
            or self.index.list_package_directories(container, file)
            for container in file.on_demand_imports
        )


def get_project_type(outline: TypeOutline) -> ResolvedType:
    """Returns `outline` as a resolved type."""
    return ResolvedType(TypeOrigin.PROJECT, outline.qualified_name, outline=outline)


def get_jdk_type(qualified_name: str) -> ResolvedType:
    """Returns the JDK's type of that name, or else an unknown type."""
    jdk_type = find_jdk_type(qualified_name)
    origin = TypeOrigin.JDK if jdk_type else TypeOrigin.UNKNOWN
    return ResolvedType(origin, qualified_name, jdk_type=jdk_type)


def _resolve_imported_name(name: str, file: FileOutline) -> ResolvedType:
    """Resolves a `name` that denotes no type of the project."""
    resolved = get_jdk_type(file.expand_import(name))
    if resolved.jdk_type or name.partition(".")[0] in file.single_imports:
        return resolved
    imported = (get_jdk_type(f"{item}.{name}") for item in ("java.lang", *file.on_demand_imports))
    return next((item for item in imported if item.jdk_type), resolved)


def _is_inherited(member: MemberOutline, subtype: TypeOutline) -> bool:
    if member.kind is MemberKind.CONSTRUCTOR or member.visibility is Visibility.PRIVATE:
        return False
    if member.kind is MemberKind.METHOD and member.is_static and member.owner.is_interface:
        return False
    is_same_package = member.owner.file.package == subtype.file.package
    return is_same_package or member.visibility is not Visibility.PACKAGE


def _specializes(method: MemberOutline, inherited: MemberOutline) -> bool:
    """Whether `method` has the signature of `inherited`, with types for its type variables."""
    variables = inherited.owner.type_parameters
    return len(method.parameter_types) == len(inherited.parameter_types) and all(
        other.name in variables or (own.name, own.dimension_count) == other[:2]
        for own, other in zip(method.parameter_types, inherited.parameter_types, strict=True)
    )
