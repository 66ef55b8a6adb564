"""Carries the authors' descriptions of fields and parameters along the data flow.

Each parameter has at most one destination, which depends only on code: the field that stores it,
or the parameter of a delegate that receives it unchanged. It takes the first description on that
chain.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from glossator.analysis.events import Call, FieldWrite, Origin
from glossator.analysis.file_index import Field, Parameter, get_index
from glossator.analysis.flow import MAX_PARAMETERS, get_argument_value
from glossator.analysis.type_resolver import TypeResolver
from glossator.analysis.values import THIS, Value, ValueKind
from glossator.annotate.author_phrases import (
    is_source_text,
    read_field_phrase,
    read_parameter_phrase,
)
from glossator.java.declarations import find_declarations
from glossator.java.parsing import JavaFile
from glossator.java.sites import Kind, Site, Tag
from glossator.rules.body import Body, is_within
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import strip_variable_prefix

_SETTER_PREFIX = re.compile(r"^(?:set|with)(?=[A-Z])")
#: What a setter's summary omits: the special values, which its `@param` states.
_QUALIFICATION = re.compile(r",? (?:or|which may be) (?:null|-?\d)\b")
_WORD = re.compile(r"[\w$]+")


class CarriedTexts(NamedTuple):
    """The texts of one declaration that are in its authors' words."""

    summary: str | None
    tags: dict[Tag, str]


class _Variable(NamedTuple):
    """A parameter or a record component of `site`; the field `site` if `name` is empty."""

    site: Site
    resolver: TypeResolver
    name: str = ""

    @property
    def key(self) -> tuple[JavaFile, Node, str]:
        return self.site.file, self.site.member, self.name


class TextCarrier:
    """Finds the carried texts of the declarations in the file of `resolver`."""

    def __init__(self, resolver: TypeResolver) -> None:
        self._resolver = resolver
        self._phrases: dict[tuple[JavaFile, Node, str], str | None] = {}
        self._sites: dict[JavaFile, dict[Node, Site]] = {}

    def find_texts(self, site: Site) -> CarriedTexts:
        """Returns the carried texts of `site`. Its own comment has no effect on them."""
        if not _has_body(site):
            return CarriedTexts(None, {})
        body = Body(site, self._resolver)
        if field := _find_exposed_field(body):
            phrase = self._read_phrase(self._locate_field(body, field))
            if (
                phrase
                and _fits_type(phrase, body.return_type.name)
                and is_source_text(phrase, site)
            ):
                return CarriedTexts(f"returns {phrase}", {Tag("return"): phrase})
        tags = {
            Tag("param", parameter.name): phrase
            for parameter in body.method.parameters
            if (phrase := self._carry_phrase(_Variable(site, self._resolver, parameter.name)))
        }
        # One text for two parameters is wrong for at least one of them.
        tags = tags if len(set(tags.values())) == len(tags) else {}
        return CarriedTexts(self._describe_setter(body, tags), tags)

    def is_carried_field(self, site: Site) -> bool:
        """Returns whether a comment on the field `site` could be carried to another declaration."""
        return site.member in self._carried_field_nodes

    @cached_property
    def _carried_field_nodes(self) -> set[Node]:
        nodes = set()
        for site in filter(_has_body, self._get_sites(self._resolver.file).values()):
            body = Body(site, self._resolver)
            stored = (_find_storing_field(body, item) for item in body.method.parameters)
            nodes |= {field.declaration for field in (_find_exposed_field(body), *stored) if field}
        return nodes

    def _describe_setter(self, body: Body, tags: dict[Tag, str]) -> str | None:
        match body.method.parameters, list(tags.values()):
            case (parameter,), [phrase] if body.site.kind is Kind.METHOD:
                field = _find_storing_field(body, parameter)
                is_setter = field and not body.site.name.startswith("with")
                return f"sets {_QUALIFICATION.split(phrase)[0]}" if is_setter else None
        return None

    def _carry_phrase(self, start: _Variable) -> str | None:
        """Returns the description of the destination of `start`, if it holds for `start` too."""
        chain: dict[tuple[JavaFile, Node, str], tuple[_Variable, _Variable]] = {}
        variable, phrase = start, None
        # A loop, because a chain can be longer than the recursion limit.
        while variable.key not in chain:
            if variable.key in self._phrases:
                phrase = self._phrases[variable.key]
                break
            if (destination := self._find_destination(variable)) is None:
                break
            chain[variable.key] = variable, destination
            if phrase := self._read_phrase(destination):
                break
            variable = destination
        for key, (variable, destination) in reversed(chain.items()):
            phrase = phrase if phrase and _holds_for(phrase, variable, destination) else None
            self._phrases[key] = phrase
        return phrase

    def _read_phrase(self, variable: _Variable | None) -> str | None:
        if variable and variable.name:
            return read_parameter_phrase(variable.site, variable.name)
        return variable and read_field_phrase(variable.site)

    def _find_destination(self, variable: _Variable) -> _Variable | None:
        site, resolver, name = variable
        if not (name and _has_body(site)):
            return None
        body = Body(site, resolver)
        parameter = next(item for item in body.method.parameters if item.name == name)
        if field := _find_storing_field(body, parameter):
            return self._locate_field(body, field)
        return next(_find_receiving_parameters(body, parameter), None)

    def _locate_field(self, body: Body, field: Field) -> _Variable | None:
        sites = self._get_sites(body.site.file)
        if site := sites.get(field.declaration):
            return _Variable(site, body.resolver)
        record = sites.get(body.scope.node)
        is_component = record and is_within(field.declaration, record.member)
        return _Variable(record, body.resolver, field.name) if record and is_component else None

    def _get_sites(self, file: JavaFile) -> dict[Node, Site]:
        if file not in self._sites:
            self._sites[file] = {site.member: site for site in find_declarations(file)}
        return self._sites[file]


def _has_body(site: Site) -> bool:
    return (
        site.kind in (Kind.METHOD, Kind.CONSTRUCTOR)
        and site.member.child_by_field_name("body") is not None
        and len(_list_parameters(site)) <= MAX_PARAMETERS
    )


def _list_parameters(site: Site) -> tuple[Parameter, ...]:
    return get_index(site.file).get_method(site.member).parameters


def _strip_copy(value: Value) -> Value:
    return value.operands[0] if value.kind is ValueKind.COPY else value


def _find_exposed_field(body: Body) -> Field | None:
    """Returns the field that a method without parameters only returns, or returns a copy of."""
    result = None if body.method.parameters else body.sole_result
    value = result and _strip_copy(result)
    if value is None or value.kind is not ValueKind.FIELD:
        return None
    return None if body.flow.select_events(FieldWrite) else value.field


def _find_storing_field(body: Body, parameter: Parameter) -> Field | None:
    """Returns the field in which a constructor or a setter stores `parameter`, or a copy of it."""
    site = body.site
    if site.member.type == "compact_constructor_declaration":
        return body.scope.fields.get(parameter.name)
    if not (body.scan.assignments and _can_store_argument(body)):
        return None
    argument = get_argument_value(parameter)
    writes = [
        write
        for write in body.flow.select_events(FieldWrite, Origin.MEMBER)
        if _strip_copy(write.value) == argument
    ]
    fields = {write.field for write in writes}
    if site.kind is Kind.CONSTRUCTOR:
        named = {field for field in fields if _is_same_name(field.name, parameter.name)}
        fields = named or {write.field for write in writes if not write.path}
    elif len(body.method.parameters) > 1:
        fields = {item for item in fields if _is_same_name(item.name, parameter.name)}
    else:
        name = _SETTER_PREFIX.sub("", site.name)
        is_plain = name != site.name and len(body.statements) == 1 and not body.scan.calls
        is_plain = is_plain and not any(write.path for write in writes)
        fields = {field for field in fields if is_plain or _is_same_name(field.name, name)}
    return fields.pop() if len(fields) == 1 else None


def _can_store_argument(body: Body) -> bool:
    """Returns whether `body` can be a constructor or a setter. This needs no flow analysis."""
    name = body.site.name
    if body.site.kind is Kind.CONSTRUCTOR or _SETTER_PREFIX.match(name):
        return True
    if len(body.method.parameters) > 1:
        return name == "set"
    return any(_is_same_name(assignment.name, name) for assignment in body.scan.assignments)


def _can_delegate(body: Body) -> bool:
    """Returns whether `_is_delegation` can hold for a call. This needs no flow analysis."""
    if body.site.kind is Kind.CONSTRUCTOR:
        return True
    if not (body.scan.calls and body.statements):
        return False
    return len(body.statements) == 1 or any(
        child.type == "method_invocation" and body.index.get_text(child, "name") == body.site.name
        for child in body.statements[-1].named_children
    )


def _is_same_name(first: str, second: str) -> bool:
    return extract_words(strip_variable_prefix(first)) == extract_words(
        strip_variable_prefix(second)
    )


def _find_receiving_parameters(body: Body, parameter: Parameter) -> Iterator[_Variable]:
    """Yields the parameters of delegates that receive `parameter` unchanged, in the same role."""
    if not _can_delegate(body):
        return
    argument = get_argument_value(parameter)
    for call in body.calls:
        if argument not in call.arguments or not _is_delegation(body, call, parameter):
            continue
        declaration = body.resolver.find_declaration(body.resolver.resolve_call(call.node))
        if declaration is None:
            continue
        site, resolver = declaration
        method = get_index(site.file).get_method(site.member)
        if len(method.parameters) != len(call.arguments):
            continue
        names = [
            item.name
            for item, value in zip(method.parameters, call.arguments, strict=True)
            # One value is not the whole of a variable-arity parameter.
            if value == argument and (item.type.name == "[]") == (parameter.type.name == "[]")
        ]
        is_overload = site.name == body.site.name and site.owner == body.site.owner
        if parameter.name in names:
            yield _Variable(site, resolver, parameter.name)
        elif len(names) == 1 and is_overload:
            yield _Variable(site, resolver, names[0])


def _is_delegation(body: Body, call: Call, parameter: Parameter) -> bool:
    """Returns whether `call` does the work of `body`, unlike one that validates or logs."""
    if call.node.type == "explicit_constructor_invocation":
        return True
    if body.site.kind is Kind.CONSTRUCTOR:
        name = _SETTER_PREFIX.sub("", call.name)
        return call.receiver in (None, THIS) and _is_same_name(name, parameter.name)
    parent = call.node.parent
    is_whole_statement = parent is not None and parent == body.statements[-1]
    return is_whole_statement and (len(body.statements) == 1 or call.name == body.site.name)


def _holds_for(phrase: str, variable: _Variable, destination: _Variable) -> bool:
    """Returns whether `phrase` informs at `variable`, and refers to nothing that is absent."""
    own = {item.name: item for item in _list_parameters(variable.site)}
    foreign = {item.name for item in _list_parameters(destination.site)} - own.keys()
    # The name of the parameter itself can be an ordinary word, as in "the buffer to fill".
    foreign -= {destination.name} if destination.name.islower() else set()
    if destination.site.kind is Kind.METHOD and destination.site.owner != variable.site.owner:
        foreign.add("this")
    return (
        foreign.isdisjoint(_WORD.findall(phrase))
        and (bool(destination.name) or _fits_type(phrase, own[variable.name].type.name))
        and is_source_text(phrase, variable.site)
    )


def _fits_type(phrase: str, type_name: str) -> bool:
    return not phrase.startswith("whether ") or type_name.lower() == "boolean"
