"""How a class's instances are created, and whether they can change."""

from glossator.analysis.effects import get_effects
from glossator.analysis.file_index import ClassScope, Method, get_index, get_modifiers
from glossator.java.sites import Site
from glossator.rules.body import PLAIN_NAME, format_list, is_as_written
from glossator.rules.templates import Template

_MAX_FACTORIES = 3


def describe_instances(site: Site) -> str | None:
    """Describes the factories or the immutability of a class, if its members prove them."""
    if site.member.type != "class_declaration" or site.member.has_error or not is_as_written(site):
        return None
    scope = get_index(site.file).get_class(site.member)
    return _describe_factories(scope) or _describe_immutability(site, scope)


def _describe_factories(scope: ClassScope) -> str | None:
    """Lists the static factories of a class whose constructors are all private."""
    methods = [overload for overloads in scope.methods.values() for overload in overloads]
    constructors = [method for method in methods if method.is_constructor]
    if not constructors or not all(
        "private" in constructor.modifiers for constructor in constructors
    ):
        return None
    # A builder or a constant may be the usual way.
    if any(name.lower().endswith("builder") for name in scope.methods) or any(
        field.type.name == scope.name and "private" not in field.modifiers
        for field in scope.fields.values()
    ):
        return None
    factories = dict.fromkeys(method.name for method in methods if _is_factory(method))
    if not 0 < len(factories) <= _MAX_FACTORIES:
        return None
    # A link without parameter types needs a name that no other member has.
    names = [
        f"`{'#' * (len(scope.methods[name]) == 1 and name not in scope.fields)}{name}`"
        for name in factories
    ]
    return Template.FACTORIES.format(factories=format_list(names, "or"))


def _is_factory(method: Method) -> bool:
    index, class_name = method.scope.index, method.scope.name
    return (
        method.modifiers >= {"public", "static"}
        and PLAIN_NAME.fullmatch(method.name) is not None
        and "Internal" not in method.name
        and index.parse_type(method.node).name == class_name
        and all(parameter.type.name != class_name for parameter in method.parameters)
        and not get_effects(index).summarize_method(method).never_returns
    )


def _describe_immutability(site: Site, scope: ClassScope) -> str | None:
    fields = [field for field in scope.fields.values() if "static" not in field.modifiers]
    is_closed = scope.is_final and not scope.superclass_name
    # An inner class shares the state of the instance around it.
    is_standalone = not site.owner or "static" in get_modifiers(site.member)
    is_fixed = all(field.is_final and field.type.is_immutable for field in fields)
    return Template.IMMUTABLE.form if fields and is_closed and is_standalone and is_fixed else None
