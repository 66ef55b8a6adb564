"""Decides whether javadoc can resolve a reference. A doubtful one counts as resolved."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from glossator.analysis.project_index import MAX_HIERARCHY_SIZE, iterate_enclosing_types
from glossator.analysis.source_roots import get_source_root, list_directory
from glossator.analysis.type_names import ResolvedType, TypeOrigin, get_jdk_type
from glossator.analysis.type_outlines import OBJECT, MemberOutline, TypeOutline, TypeReference
from glossator.analysis.type_resolver import TypeResolver
from glossator.check.doclint.reference_syntax import PRIMITIVE_TYPES, Reference
from glossator.java.jdk_api import CONSTRUCTOR_NAME, TYPE_VARIABLE_PREFIX, JdkType, is_jdk_package
from glossator.java.lexing import scan_tokens
from glossator.java.parsing import JavaFile
from glossator.java.sites import Site

#: Each primitive type is a subtype of those after it, and `char` of `int` (JLS 4.10.1).
_NUMERIC_TYPES = ("byte", "short", "int", "long", "float", "double")
_ARRAY_SUPERTYPES = (OBJECT.name, "java.lang.Cloneable", "java.io.Serializable")


class Failure(NamedTuple):
    """Why a reference is broken."""

    reason: str
    #: The project's type that lacks the member, if that is the reason.
    owner: TypeOutline | None = None


class _Parameter(NamedTuple):
    """A declared parameter type."""

    erasure: ResolvedType
    #: The name of the type variable that it is, if any.
    type_variable: str = ""


class ReferenceResolver:
    """Resolves the references in the comment of `site`, or of the package if that is None."""

    def __init__(self, resolver: TypeResolver, site: Site | None) -> None:
        self._resolver, self._types = resolver, resolver.types
        self._scope = resolver.get_scope(site)
        self._signature = resolver.get_signature(site) if site else None

    def find_failure(self, tag_name: str, reference: Reference) -> Failure | None:
        """Returns why `reference`, in the tag `tag_name`, is certainly broken; else None."""
        module, qualifier, member, parameter_types = reference
        if module or not (qualifier or member):
            return None
        if tag_name == "value" and not member:
            qualifier, member = "", qualifier
        if not qualifier:
            return self._check_member(None, member, parameter_types, tag_name == "value")
        resolved = self._resolve_type(TypeReference(qualifier))
        if resolved.origin is TypeOrigin.PRIMITIVE and tag_name != "serialField":
            return Failure("a primitive type has no documentation")
        if self._is_missing(qualifier, resolved):
            is_member = not (member or "." in qualifier or self._check_member(None, qualifier))
            if is_member or (not member and self._is_package(qualifier)):
                return None
            if self._may_be_declared_elsewhere(qualifier):
                return None
            return Failure(f"{qualifier} is not found")
        if member and (owner := resolved.outline or resolved.jdk_type):
            return self._check_member(owner, member, parameter_types, tag_name == "value")
        if tag_name in ("throws", "exception"):
            is_throwable = self._types.is_subtype(resolved, get_jdk_type("java.lang.Throwable"))
            return Failure("that is no exception") if is_throwable is False else None
        return None

    def _resolve_type(self, reference: TypeReference) -> ResolvedType:
        return self._types.resolve_reference(reference, self._scope, self._signature)

    def _may_be_declared_elsewhere(self, name: str) -> bool:
        """Whether the type `name` can be generated, or written in another JVM language."""
        file = self._scope.file
        if "." in name or not name[0].isupper():
            return False
        # A name of one or two letters in the code is more likely another method's type variable.
        if len(name) > 2 and name in _collect_code_words(self._resolver.file):
            return True
        root = file.directory and get_source_root(file.directory, file.package)
        if not (root and file.directory):
            return False
        package_path = file.directory.relative_to(root)
        file_names = list_directory(file.directory)[0]
        return any(item.endswith((".kt", ".groovy", ".scala")) for item in file_names) or any(
            (root.parent / language / package_path).is_dir()
            for language in ("kotlin", "groovy", "scala")
        )

    def _is_package(self, name: str) -> bool:
        """A module is assumed to be named like a package, or to start like the JDK's."""
        if name.startswith(("java.", "jdk.")) and name.islower() and name.count(".") < 3:
            return True
        directories = self._resolver.index.list_package_directories(name, self._scope.file)
        return is_jdk_package(name) or bool(directories)

    def _is_missing(self, name: str, resolved: ResolvedType) -> bool:
        if resolved.origin is not TypeOrigin.UNKNOWN:
            return resolved.origin is TypeOrigin.MISSING
        first_name, *other_names = name.split(".")
        if not other_names or first_name in self._scope.file.single_imports:
            return False
        # A package of the project that lacks the type, or a package under `java`, which is sealed.
        index = next((i for i, item in enumerate(other_names, 1) if item[0].isupper()), 0)
        package = ".".join(name.split(".")[:index])
        return index == len(other_names) and (first_name == "java" or self._is_package(package))

    def _check_member(
        self,
        owner: TypeOutline | JdkType | None,
        name: str,
        parameter_types: Sequence[TypeReference] | None = None,
        needs_constant: bool = False,
    ) -> Failure | None:
        """Searches `owner` or, if that is None, the types around the comment."""
        owners = [owner] if owner else [*iterate_enclosing_types(self._scope)][:-1] or [self._scope]
        outline = owners[0] if isinstance(owners[0], TypeOutline) else None
        hierarchies = list(map(self._types.get_hierarchy, owners))
        searched: list[TypeOutline | JdkType] = []
        for hierarchy in hierarchies:
            searched += hierarchy.outlines
            searched += hierarchy.jdk_types
        field_owner = next((item for item in searched if name in item.fields), None)
        if field_owner and parameter_types is None:
            is_valid = not needs_constant or self._may_be_constant(field_owner, name)
            return None if is_valid else Failure(f"{name} is no constant")
        is_constructor = name == owners[0].name.rpartition(".")[2]
        if is_constructor:
            searched, name = searched[:1], CONSTRUCTOR_NAME
        overloads = [item for item in searched if is_constructor or name in item.methods]
        if overloads and parameter_types is None and not needs_constant:
            return None
        if overloads and parameter_types is not None:
            arguments = list(map(self._resolve_type, parameter_types))
            if any(
                self._is_applicable(arguments, parameters)
                for item in overloads
                for parameters in self._iterate_signatures(item, name, len(arguments))
            ):
                return None
        is_complete = is_constructor or all(hierarchy.is_complete for hierarchy in hierarchies)
        is_partial = any(item.file.is_partial for item in searched if isinstance(item, TypeOutline))
        if is_partial or not is_complete:
            return None
        noun = "constructor" if is_constructor else "overload" if overloads else "member"
        return Failure(f"{owners[0].name or 'the package'} has no such {noun}", outline)

    def _may_be_constant(self, holder: TypeOutline | JdkType, name: str) -> bool:
        if isinstance(holder, JdkType):
            return holder.fields[name]
        return may_be_constant(holder.fields[name])

    def _iterate_signatures(
        self, owner: TypeOutline | JdkType, name: str, parameter_count: int
    ) -> Iterator[list[_Parameter]]:
        if isinstance(owner, JdkType):
            for jdk_method in owner.methods.get(name, ()):
                if len(jdk_method.parameter_types) == parameter_count:
                    yield list(map(_parse_jdk_parameter, jdk_method.parameter_types))
            return
        for method in owner.constructors if name == CONSTRUCTOR_NAME else owner.methods[name]:
            if len(method.parameter_types) == parameter_count:
                yield [self._erase_parameter(item, method) for item in method.parameter_types]

    def _erase_parameter(self, reference: TypeReference, method: MemberOutline) -> _Parameter:
        resolved = self._types.resolve_reference(reference, method.owner, method)
        if resolved.origin is not TypeOrigin.TYPE_VARIABLE:
            return _Parameter(resolved)
        return _Parameter(self._find_bound(resolved, method.owner, method), resolved.name)

    def _find_bound(
        self, variable: ResolvedType, scope: TypeOutline, member: MemberOutline | None
    ) -> ResolvedType:
        scopes = [item.type_parameters for item in iterate_enclosing_types(scope)]
        scopes[:0] = [member.type_parameters] if member else []
        for _ in range(MAX_HIERARCHY_SIZE):
            if variable.origin is not TypeOrigin.TYPE_VARIABLE:
                break
            bounds = (type_parameters.get(variable.name) for type_parameters in scopes)
            bound = next(filter(None, bounds), OBJECT)
            bound = bound._replace(dimension_count=variable.dimension_count)
            variable = self._types.resolve_reference(bound, scope, member)
        return variable

    def _is_applicable(self, arguments: list[ResolvedType], parameters: list[_Parameter]) -> bool:
        """All types must equal the erased parameters, or all be subtypes of the declared ones."""
        pairs = list(zip(arguments, parameters, strict=True))
        return all(_may_be_same(argument, item.erasure) for argument, item in pairs) or all(
            self._may_be_subtype(argument, parameter) for argument, parameter in pairs
        )

    def _may_be_subtype(self, argument: ResolvedType, parameter: _Parameter) -> bool:
        erasure = parameter.erasure
        if argument.origin is TypeOrigin.MISSING:
            return False
        if parameter.type_variable:
            is_variable = argument.origin is TypeOrigin.TYPE_VARIABLE
            return is_variable and argument.dimension_count == erasure.dimension_count
        if argument.origin is TypeOrigin.TYPE_VARIABLE:
            argument = self._find_bound(argument, self._scope, self._signature)
        if _may_be_same(argument, erasure):
            return True
        is_primitive = argument.origin is TypeOrigin.PRIMITIVE
        if argument.dimension_count != erasure.dimension_count:
            is_deeper = argument.dimension_count > erasure.dimension_count
            return is_deeper and erasure.name in _ARRAY_SUPERTYPES
        if is_primitive or erasure.origin is TypeOrigin.PRIMITIVE:
            narrow_name = "short" if argument.name == "char" else argument.name
            return (
                not argument.dimension_count
                and narrow_name in _NUMERIC_TYPES
                and erasure.name in _NUMERIC_TYPES[_NUMERIC_TYPES.index(narrow_name) + 1 :]
            )
        return self._types.is_subtype(argument, erasure) is not False


def may_be_constant(field: MemberOutline) -> bool:
    """Returns whether `field` is a final primitive or string with an initializer."""
    if not (field.type and field.has_code and "final" in field.modifiers):
        return False
    type_name = field.type.name.removeprefix("java.lang.")
    return not field.type.dimension_count and (
        type_name in PRIMITIVE_TYPES or type_name == "String"
    )


@lru_cache(maxsize=1)
def _collect_code_words(file: JavaFile) -> frozenset[str]:
    """Collects the identifiers of `file` that are no part of a qualified name."""
    pairs = pairwise(scan_tokens(file.data.decode("utf-8", "replace")))
    return frozenset(
        word[0] for before, word in pairs if word.lastgroup == "word" and before[0] != "."
    )


def _parse_jdk_parameter(text: str) -> _Parameter:
    name = text.removeprefix(TYPE_VARIABLE_PREFIX).rstrip("[]")
    is_primitive = name in PRIMITIVE_TYPES
    erasure = ResolvedType(TypeOrigin.PRIMITIVE, name) if is_primitive else get_jdk_type(name)
    return _Parameter(
        erasure._replace(dimension_count=text.count("[")),
        TYPE_VARIABLE_PREFIX if text.startswith(TYPE_VARIABLE_PREFIX) else "",
    )


def _may_be_same(argument: ResolvedType, parameter: ResolvedType) -> bool:
    """javac treats a name that it cannot resolve as equal to any type."""
    if argument.origin is TypeOrigin.MISSING:
        return True
    if argument.dimension_count != parameter.dimension_count:
        return False
    if argument.origin is TypeOrigin.UNKNOWN and "." not in argument.name:
        return True
    if parameter.origin in (TypeOrigin.UNKNOWN, TypeOrigin.MISSING):
        return argument.name.rpartition(".")[2] == parameter.name.rpartition(".")[2]
    return argument.origin is TypeOrigin.UNKNOWN or argument.name == parameter.name
