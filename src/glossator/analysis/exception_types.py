"""The superclasses of an exception, as far as the project and the table of JDK types show them."""

from typing import NamedTuple

from glossator.analysis.project_index import MAX_HIERARCHY_SIZE, iterate_enclosing_types
from glossator.analysis.type_names import TypeSystem
from glossator.analysis.type_outlines import MemberOutline, TypeOutline, TypeReference
from glossator.java.exceptions import is_unchecked, list_jdk_superclasses
from glossator.java.jdk_api import list_jdk_hierarchy


class ExceptionType(NamedTuple):
    """An exception class or a type variable."""

    #: Simple names: its own, then those of its superclasses up to the first unknown one.
    class_names: tuple[str, ...]

    @property
    def is_resolved(self) -> bool:
        """Whether all superclasses are known."""
        return self.class_names[-1] == "Throwable"

    @property
    def is_unchecked(self) -> bool:
        """Whether it is known, or named, to need no `throws` clause."""
        if self.is_resolved:
            return not {"RuntimeException", "Error"}.isdisjoint(self.class_names)
        return is_unchecked(self.class_names[-1])

    def is_subclass(self, superclass: str) -> bool | None:
        """Whether it is or extends the class named `superclass`; None if that is unknown."""
        simple_name = superclass.rpartition(".")[2]
        if simple_name == "Throwable" or simple_name in self.class_names:
            return True
        if self.is_resolved:
            return False
        # The name of a JDK exception is taken for it, even where no import shows that.
        superclasses = list_jdk_superclasses(self.class_names[-1])
        return simple_name in superclasses if superclasses else None


def resolve_exception(
    name: str, scope: TypeOutline, method: MemberOutline | None, types: TypeSystem
) -> ExceptionType:
    """Resolves `name` in the body of `scope`, or in its `method`."""
    class_names: list[str] = []
    outer_type_parameters = (outer.type_parameters for outer in iterate_enclosing_types(scope))
    for bounds in (method.type_parameters if method else {}, *outer_type_parameters):
        while name in bounds and len(class_names) < MAX_HIERARCHY_SIZE:
            class_names.append(name)
            name = bounds[name].name
    resolved = types.resolve_reference(TypeReference(name), scope)
    while (
        resolved.outline
        and resolved.outline.has_superclass
        and len(class_names) < MAX_HIERARCHY_SIZE
    ):
        class_names.append(resolved.outline.name)
        resolved = types.resolve_superclass(resolved.outline)
    hierarchy = list_jdk_hierarchy(resolved.jdk_type)[1:] if resolved.jdk_type else ()
    superclasses = [item for item in hierarchy if not item.is_interface and item.name != "Object"]
    names = (resolved.name, *(item.name for item in superclasses))
    return ExceptionType((*class_names, *(name.rpartition(".")[2] for name in names)))
