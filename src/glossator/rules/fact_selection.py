"""Selects the few facts that a comment states, so that it is no transcript of the body."""

import re
from collections.abc import Collection, Sequence

from glossator.java.sites import Tag
from glossator.rules.body import Body
from glossator.rules.templates import Fact, FactKind, Position, Template
from glossator.text.information import find_novel_words

_MAX_FACTS_PER_POSITION, _MAX_ADDED_THROWS_COUNT = 2, 3
_MAX_RANGE_LENGTH = 28
_CONTAINER_WORDS = "internal map set array collection"
#: A literal, a constant, a method reference, or a static call without arguments.
_FIXED_ARGUMENT = re.compile(r"\b(?:true|false|null|\d\w*|[A-Z][A-Z\d_]+)\b|::|\b[A-Z]\w*\.\w+\(\)")
_QUOTED_VARIABLE = re.compile(r"`([a-z]\w*)`")
_TESTED_CALL = re.compile(r"[^(]\)` is true$")
#: One call of a method of another class of the project.
_FOREIGN_CALL = re.compile(r"it also calls `[\w.]+#[^`]+`")
#: The name of a parameter, followed by the syntax that it already shows.
_NAMED_SYNTAX = re.compile(
    r"(?i)(?:file|path|dir).* a file path|ur[il].* a URL|regex.* a regular|class.* class name"
)
#: The templates of a group say much the same about one tag, or about the result.
_TOPICS = (
    {
        *(Template.TRUE_CONDITION, Template.PREVIOUS_VALUE, Template.ABSENT_RESULT),
        *(Template.SPECIAL_RESULT, Template.EARLY_RETURN, Template.UNSET_RESULT),
    },
    {
        *(Template.COPIED_RESULT, Template.UNMODIFIABLE_RESULT, Template.UNMODIFIABLE_VIEW),
        *(Template.FRESH_CONTAINER, Template.NEW_RESULT, Template.SINGLE_INSTANCE),
        *(Template.SHARED_RESULT, Template.VIEW, Template.NON_NULL_RESULT, Template.LAZY_RESULT),
        Template.TRANSFORMED_RESULT,
    },
    {Template.CONSTRUCTOR_RESULT, Template.FIXED_RESULT, Template.SETTER_RESULT},
    {template for template in Template if template.kind is FactKind.DELEGATION},
    {
        *(Template.ALSO_CALLS, Template.CALLS_ON_CHANGE),
        *(Template.NOTIFICATION, Template.POSSIBLE_NOTIFICATION),
    },
    {Template.EXCLUDED_VALUES, Template.NON_NULL_ARGUMENT},
    {Template.CALLS_ON_CHANGE, Template.NOOP_GUARD},
    {Template.RECOVERY, Template.SWALLOWED_EXCEPTION},
    {
        *(Template.INDEX, Template.KEY, Template.ADDED_ARGUMENT, Template.PASSED_ARGUMENT),
        *(Template.STORED_FOR_READERS, Template.STORED_FOR_GETTER, Template.SWITCH),
    },
    {Template.MUTATED_ARGUMENT, Template.MODIFIED_ARGUMENT, Template.APPENDED_ARGUMENT},
)


def select_best_facts(facts: Sequence[Fact], declared_tags: Collection[Tag]) -> list[Fact]:
    """Returns those of `facts`, which are in order of importance, that are worth their space."""
    conditions = " ".join(fact.text for fact in facts if fact.kind is FactKind.THROWS)
    selected: list[Fact] = []
    added_count = 0
    for fact in facts:
        peers = [
            item for item in selected if (item.tag, item.position) == (fact.tag, fact.position)
        ]
        if len(peers) >= _get_capacity(fact) or any(_repeats(fact, item) for item in selected):
            continue
        # `@throws` has the same condition, so only a short range is worth repeating.
        is_long_range = fact.template is Template.RANGE and len(fact.text) > _MAX_RANGE_LENGTH
        if is_long_range and fact.tag and f"`{fact.tag.subject}`" in conditions:
            continue
        if fact.kind is FactKind.THROWS and fact.tag not in declared_tags:
            added_count += 1
            if added_count > _MAX_ADDED_THROWS_COUNT:
                continue
        selected.append(fact)
    return selected


def is_evident(body: Body, fact: Fact) -> bool:
    """Whether `fact` has a form that is often informative, but tells a caller little here."""
    name = body.site.name
    match fact.template:
        case Template.TRUE_CONDITION if name in ("hasNext", "isEmpty"):
            return True
        case Template.TRUE_CONDITION | Template.EARLY_RETURN | Template.NOOP_GUARD if (
            _quotes_internals(body, fact.text)
        ):
            return True
        case Template.TRUE_CONDITION | Template.CLEARING | Template.CLOSING:
            names = [body.site.owner, name, *(item.name for item in body.method.parameters)]
            return not find_novel_words(fact.text, " ".join([*names, _CONTAINER_WORDS]))
        case Template.EQUIVALENT_CALL:
            return not _FIXED_ARGUMENT.search(fact.text.partition("(")[2]) or "#" in fact.text
        case Template.OVERLOAD_DEFAULTS:
            is_overload = re.search(rf"#{re.escape(name)}\b|`#[A-Z]", fact.text)
            return not is_overload or bool(re.search("(?:computed|fixed) value", fact.text))
        case Template.NOTIFICATION | Template.POSSIBLE_NOTIFICATION:
            return name.startswith(("dispatch", "fire", "notify"))
        case Template.ALSO_CALLS:
            return bool(_FOREIGN_CALL.fullmatch(fact.text))
        case Template.SWALLOWED_EXCEPTION:
            return body.return_type.name != "void"
        case Template.ARGUMENT_SYNTAX if fact.tag:
            return bool(_NAMED_SYNTAX.search(f"{fact.tag.subject} {fact.text}"))
        case Template.SINGLE_INSTANCE:
            return "instance" in name.lower() or "Default" in name
        case Template.IGNORED:
            return (
                b'"unused"'
                in body.site.file.data[body.site.member.start_byte : body.block.start_byte]
            )
    return False


def _quotes_internals(body: Body, text: str) -> bool:
    """Whether a condition quotes a field, or only says that a call with arguments is true."""
    names = {"null", "true", "false", *(item.name for item in body.method.parameters)}
    return not names.issuperset(_QUOTED_VARIABLE.findall(text)) or bool(_TESTED_CALL.search(text))


def _get_capacity(fact: Fact) -> int:
    """A second remark has to be informative by itself."""
    is_minor_remark = fact.position is Position.REMARK and not fact.is_informative
    return 1 if is_minor_remark or fact.position is Position.TAG_TEXT else _MAX_FACTS_PER_POSITION


def _repeats(fact: Fact, earlier: Fact) -> bool:
    if fact.template is Template.PASSED_ARGUMENT:
        return earlier.kind is FactKind.DELEGATION or earlier.tag == fact.tag
    if fact.tag != earlier.tag and not (fact.kind is earlier.kind is FactKind.RESULT):
        return False
    if fact.template is earlier.template:
        return True
    if fact.position is Position.NOTE and _states_null(fact) and _states_null(earlier):
        return fact.template not in (Template.SPECIAL_RESULT, Template.ABSENT_RESULT)
    return any(fact.template in topic and earlier.template in topic for topic in _TOPICS)


def _states_null(fact: Fact) -> bool:
    """Whether it says that the value itself can or cannot be null."""
    return "null" in fact.text.removeprefix("returns ").partition(" if ")[0].split()
