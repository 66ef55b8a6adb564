"""Texts of tags that follow from the summary, the signature or the returned variable."""

import re

from tree_sitter import Node

from glossator.analysis.file_index import Parameter, get_index
from glossator.analysis.types import ARRAY
from glossator.java.parsing import get_code_children
from glossator.java.sites import Kind, Tag
from glossator.rules.body import PLAIN_NAME
from glossator.rules.member_names import format_words
from glossator.rules.name_summaries import (
    CREATING_VERBS,
    FINDING_VERBS,
    describe_name,
    describe_state,
    find_direct_object,
)
from glossator.rules.signatures import (
    FUNCTION_WORDS,
    Signature,
    has_direct_object,
    is_adjective,
    is_noun_phrase,
    is_plural,
    is_readable,
)
from glossator.text.lexicon import VERBS, split_identifier

#: A summary, and the text of `@return` that it implies.
_RETURN_TEXTS = tuple(
    (re.compile(pattern), template)
    for pattern, template in (
        (r"returns (?!(?:-?\d+|null|true|false|this object) (?:if|when|until)\b)(.+)", r"\1"),
        (r"(?:gets|computes|calculates|retrieves|finds|fetches|obtains) ((?:the|an?) .+)", r"\1"),
        (r"(?:checks|determines|tests|tells|indicates) (?:whether|if) (.+)", r"whether \1"),
        (
            r"(?:creates|builds|constructs|makes) an? (?:new )?([\w` ]+?)(?: (?:from|with) .+)?",
            r"the new \1",
        ),
    )
)
#: Verbs after which a parameter that is named like their noun is not their object.
_QUERY_VERBS = FINDING_VERBS | CREATING_VERBS | {"assert", "do", "ensure", "set", "try", "test"}
_KEY_NOUNS = ("name", "id", "key", "index")
_FLAG_NOUNS = ("flag", "mode", "result", "state", "status", "value")
#: The number in `size2`. With a leading zero, as in `random01`, it is no ordinal.
_ORDINAL_SUFFIX = re.compile(r"(?<=\D)(?:0|[1-9]\d*)$")
_NON_NOUNS = frozenset({"false", "null", "reuse", "true"})
#: Any other name of three letters, such as `siz`, is taken for an abbreviation.
_SHORT_NOUNS = """
    age api arc bag bar bit box bus cap car day dot end eye fee gap hit hue job key lid log map max
    min net oil pad pen pin ray row run set sql sum tab tag tax tip top uri url way web xml zip
"""
_THREE_LETTER_NOUNS = frozenset(_SHORT_NOUNS.split())
#: Verbs whose object can be the input, and not the result.
_DECODING_VERBS = frozenset({"decode", "parse"})
_SELECTOR_NOUNS = ("bit", "column", "i", "idx", "index", "key", "row", "slot")
_ARITHMETIC_NAME = re.compile(
    r"(?i)math|add|sub|mul|div|min|max|sum|gcd|compare|equal|scal|rotat|transl|size|valid"
)
_GEOMETRIC_NAME = re.compile(
    r"(?i)point|pixel|width|height|location|position|coord|draw|paint|mouse|touch|click|image"
    r"|rectangle|screen|(?<!vola)tile|(?<!re)move|canvas|graphics|focus"
)
_CONTAINER_NAME = re.compile(r"(?:Map|Cache|List|Set|Queue|Stack|Collection)(?:Impl)?$")
_TYPE_ROLES = {"K": "keys", "V": "values", "E": "elements"}
_GENERIC_VARIABLE = re.compile(
    r"(?:ret|res|rv|tmp|temp|val|out|obj|new|other)\w{0,3}|.*(?:result|return|value|builder|buffer).*",
    re.IGNORECASE,
)
_EXCEPTION_CONDITIONS = tuple(
    (re.compile(pattern), template)
    for pattern, template in (
        (r"(.+) (?:not found|does not exist)", r"if the \1 is not found"),
        (r"no such (.+)", r"if there is no such \1"),
        (r"(.+) already exists", r"if the \1 already exists"),
        (r"(?:.+ )?pars(?:e|ing)", "if the input cannot be parsed"),
        (r"(?:.+ )?timeout", "if the operation times out"),
        (r"(invalid|malformed|unsupported|unknown) (.+)", r"if the \2 is \1"),
    )
)
_NESTED_SCOPES = ("class_body", "lambda_expression")


def derive_return_text(summary: str, signature: Signature) -> str | None:
    """Returns the text of `@return` that `summary`, such as "returns the level", implies."""
    for pattern, template in _RETURN_TEXTS:
        if match := pattern.fullmatch(summary):
            text = match.expand(template)
            is_condition = text.startswith("whether ")
            is_literal = template == r"\1" and summary.startswith("returns ")
            is_value = not signature.return_type.is_primitive or not text.startswith("the new ")
            return (
                text if is_literal or (is_condition == signature.is_boolean and is_value) else None
            )
    return None


def describe_tag(tag: Tag, signature: Signature) -> str | None:
    """Returns a text that relates the subject of `tag` to its declaration, if names show how."""
    if tag.name == "return":
        return _describe_result(signature)
    if tag.name == "throws":
        words = split_identifier(tag.subject.rpartition(".")[2].removesuffix("Exception"))
        matches = (
            (pattern.fullmatch(" ".join(words)), text) for pattern, text in _EXCEPTION_CONDITIONS
        )
        return next((match.expand(template) for match, template in matches if match), None)
    if tag.subject.startswith("<"):
        return _describe_type_parameter(tag.subject.strip("<>"), signature)
    parameter = signature.parameters_by_name.get(tag.subject)
    if parameter is None or not PLAIN_NAME.fullmatch(parameter.name):
        return None
    if parameter.type.name.lower() == "boolean":
        return _describe_flag(parameter.name, signature)
    if text := _describe_conventional_parameter(parameter, signature):
        return text
    is_action = signature.site.kind is Kind.METHOD and not signature.is_property
    return (is_action and _describe_parameter(parameter.name, signature)) or _quote_name(parameter)


def _describe_conventional_parameter(parameter: Parameter, signature: Signature) -> str | None:
    """Describes one of a group such as `x, y`, `left, right` or `array, offset, length`."""
    name, names = parameter.name, signature.parameters_by_name.keys()
    if name in ("x", "y", "z") and parameter.type.is_primitive and len(names & {"x", "y", "z"}) > 1:
        context = f"{signature.site.owner} {signature.site.name}"
        # Two integers `x, y` can be any pair, such as the nodes of an edge.
        is_geometric = "z" in names or _GEOMETRIC_NAME.search(" ".join([context, *names]))
        is_point = is_geometric and not _ARITHMETIC_NAME.search(context)
        return f"the {name} coordinate" if is_point else None
    if len(signature.parameters) == 2 and names == {"left", "right"}:
        return None if parameter.type.is_primitive else f"the {name} operand"
    if signature.site.name == "main" and parameter.type == ARRAY and not signature.receiver:
        return "the command-line arguments"
    stem = name[:-1]
    if (
        {f"{stem}1", f"{stem}2"} == names
        and len(stem) > 2
        and is_noun_phrase(split_identifier(stem))
    ):
        return " ".join(["the", "first" if name[-1] == "1" else "second", *split_identifier(stem)])
    match signature.parameters[-3:]:
        case array, offset, length if array.type == ARRAY and PLAIN_NAME.fullmatch(array.name):
            if offset.name in ("off", "offset") and length.name in ("len", "length"):
                texts = {offset: "the start index in", length: "the number of elements of"}
                return f"{texts[parameter]} `{array.name}`" if parameter in texts else None
    return None


def _describe_flag(name: str, signature: Signature) -> str:
    verb, *rest = signature.words
    is_setter = verb == "set" and rest and len(signature.parameters) == 1
    words = rest if is_setter else split_identifier(name)
    if is_setter and (clause := describe_state(rest, signature.receiver)):
        return f"whether {clause}"
    is_command = words[0] in VERBS and (words[0] == "do" or is_readable(words))
    if is_command and not is_adjective(words[-1]) and words[-1] not in _FLAG_NOUNS:
        return " ".join(["whether to", *words])
    return f"the {name}" if name in ("flag", "value") else f"the `{name}` flag"


def _quote_name(parameter: Parameter) -> str | None:
    """Describes a parameter whose name, such as `nbVar` or `out`, is not English."""
    words = split_identifier(_ORDINAL_SUFFIX.sub("", parameter.name))
    if len(parameter.name) < 3 and parameter.type == ARRAY:
        return f"the `{parameter.name}` array"
    if len(parameter.name) < 3 and parameter.name != "id":
        if parameter.type.is_primitive:
            return f"the `{parameter.name}` value"
        # The fallback cannot name a type variable or a parameterized type.
        if len(parameter.type.name) < 3 or b"<" in (parameter.declaration.text or b""):
            return f"the `{parameter.name}` argument"
    if parameter.type.name.lower().startswith(parameter.name) or len(parameter.name) < 3:
        return None  # The fallback names its type.
    is_abbreviation = len(" ".join(words)) == 3 and words[0].lower() not in _THREE_LETTER_NOUNS
    is_english = is_readable(words) and _NON_NOUNS.isdisjoint(words) and not is_abbreviation
    if is_english and FUNCTION_WORDS.isdisjoint((words[0], words[-1])):
        return None
    return f"the `{parameter.name}` {'value' if parameter.type.is_immutable else 'argument'}"


def _describe_parameter(name: str, signature: Signature) -> str | None:
    verb, *rest = signature.words
    if verb == "set" and len(signature.parameters) == 1 and is_noun_phrase(rest):
        # In `setFlag(int bit)`, the argument selects the flag.
        is_value = name not in _SELECTOR_NOUNS or name in rest
        return (
            " ".join(["the new", *rest]) if is_value and FUNCTION_WORDS.isdisjoint(rest) else None
        )
    if noun := find_direct_object(signature):
        return f"the {noun} to {verb}"
    if verb not in VERBS or not is_noun_phrase(rest) or not FUNCTION_WORDS.isdisjoint(rest):
        return None
    phrase, subject = " ".join(rest), signature.find_parameter(rest[-1])
    if subject and subject.name == name and verb not in _QUERY_VERBS:
        if not has_direct_object(verb, rest[-1]):
            return None
        # `oldZoom` is not the zoom that `applyZoom` applies, and `jobKey` is not a job.
        words = {*rest, "new"} if verb in ("add", "insert", "store") else set(rest)
        is_named = words.issuperset(split_identifier(name))
        is_abbreviated = len(name) < 3 or subject.type.name.lower().startswith(name)
        return f"the {phrase} to {verb}" if is_named or is_abbreviated else None
    # In `getWidth(int index)`, the index is not that of a width.
    is_entity = (subject and subject.name != name) or not (
        signature.return_type.is_immutable or signature.is_void
    )
    is_key = name in _KEY_NOUNS and name != rest[-1] and not is_plural(rest[-1])
    is_mentioned = is_entity and signature.mentions_noun(rest[-1])
    return f"the {name} of the {phrase}" if is_key and is_mentioned else None


def _describe_type_parameter(name: str, signature: Signature) -> str | None:
    if signature.site.kind is Kind.TYPE:
        is_container = _CONTAINER_NAME.search(signature.site.name) and name in _TYPE_ROLES
        words = _TYPE_ROLES[name] if is_container else _find_typed_field(name, signature)
        return words and f"the type of the {words}"
    if signature.return_type.name == name:
        return "the type of the result"
    names = [item.name for item in signature.parameters if item.type.name == name]
    return f"the type of `{names[0]}`" if names and PLAIN_NAME.fullmatch(names[0]) else None


def _find_typed_field(name: str, signature: Signature) -> str | None:
    """Returns the words of the only field whose type is the type parameter `name`."""
    index = get_index(signature.site.file)
    members = get_code_children(signature.site.member.child_by_field_name("body"))
    names = [
        index.get_text(member.child_by_field_name("declarator"), "name")
        for member in members
        if member.type == "field_declaration" and index.get_text(member, "type") == name
    ]
    words = format_words(names[0]) if len(names) == 1 else None
    return words if words and is_noun_phrase(words.split()) else None


def _describe_result(signature: Signature) -> str | None:
    verb, *rest = signature.words
    if signature.is_boolean:
        if text := derive_return_text(describe_name(signature.site) or "", signature):
            return text
        is_search = verb == "find" and is_noun_phrase(rest) and not is_plural(rest[-1])
        return " ".join(["whether the", *rest, "is found"]) if is_search else None
    # The argument completes `getDepthOf(pump)`, but nothing completes `getBroadcastBy()`.
    if rest and rest[-1] in FUNCTION_WORDS and signature.parameters:
        rest.pop()
    is_query = verb in FINDING_VERBS | _DECODING_VERBS and is_noun_phrase(rest)
    if is_query and not _is_input_noun(rest[-1], signature):
        return " ".join(["the", *rest])
    variable = _find_returned_variable(signature)
    words = split_identifier(variable) if len(variable) > 3 else []
    if is_noun_phrase(words) and not _GENERIC_VARIABLE.fullmatch(variable):
        return " ".join(["the", *words])
    result = signature.return_type
    if result.is_primitive or len(result.name) < 3 or result.name in ("Object", "Optional"):
        if result.name == "[]":
            return "the resulting array"
        # The fallback would put the name of a getter into words.
        is_garbled = rest and (rest[-1] in FUNCTION_WORDS or not is_readable(rest))
        return "the result" if verb == "get" and is_garbled else None
    return (
        f"the resulting `{result.name}`" if re.fullmatch(r"[\w.]+", result.name, re.ASCII) else None
    )


def _is_input_noun(noun: str, signature: Signature) -> bool:
    """Returns whether `noun` can be the input of a method such as `Properties parseURL(url)`."""
    verb, result = signature.words[0], signature.return_type
    if verb not in _DECODING_VERBS | {"load", "read"} or noun.lower() in result.name.lower():
        return False
    is_other_class = verb in _DECODING_VERBS and not result.is_immutable
    return is_other_class or signature.find_parameter(noun) is not None


def _find_returned_variable(signature: Signature) -> str:
    """Returns the name of the variable that every `return` names; empty if there is none."""
    site, results = signature.site, set[str]()
    pending: list[Node] = get_code_children(site.member.child_by_field_name("body"))
    while pending:
        node = pending.pop()
        if node.type == "return_statement":
            values = get_code_children(node)
            results.update(
                site.file.get_text(item) * (item.type == "identifier") for item in values
            )
        elif node.type not in _NESTED_SCOPES:
            pending += node.named_children
    return results.pop() if len(results) == 1 else ""
