"""Summaries that put a name into a sentence, where its form and the signature leave no doubt."""

import re

from glossator.analysis.types import BOOLEAN
from glossator.java.declarations import get_annotation_names
from glossator.java.junit import is_test_method
from glossator.java.sites import Kind, Site
from glossator.rules.body import PLAIN_NAME
from glossator.rules.signatures import (
    FUNCTION_WORDS,
    Signature,
    add_indefinite_article,
    has_direct_object,
    is_adjective,
    is_noun_phrase,
    is_plural,
)
from glossator.text.lexicon import VERBS, conjugate_third_person, split_identifier

#: Verbs whose result is the noun that follows them.
CREATING_VERBS = frozenset({"build", "create", "generate", "make", "new"})
FINDING_VERBS = frozenset(
    {"calculate", "compute", "determine", "extract", "fetch", "find", "get", "load", "obtain"}
    | {"read", "retrieve"}
)
#: Verbs whose object is the first argument, if the name has no other.
TRANSITIVE_VERBS = frozenset(
    {"add", "append", "convert", "decode", "delete", "deserialize", "encode", "escape", "evaluate"}
    | {"execute", "format", "handle", "normalize", "parse", "print", "process", "publish"}
    | {"register", "remove", "save", "send", "serialize", "store", "submit", "unregister"}
    | {"validate", "visit"}
)
#: Verbs whose object is the receiver, if the method has no arguments.
_REFLEXIVE_VERBS = frozenset(
    {"cancel", "clear", "close", "destroy", "disable", "enable", "flush", "initialize", "pause"}
    | {"refresh", "reset", "resume", "run", "start", "stop"}
)
#: Those for which that is only likely.
_STATE_VERBS = frozenset(
    {"activate", "connect", "disconnect", "dispose", "hide", "invalidate", "lock", "open"}
    | {"release", "reload", "show", "sort", "update"}
)
#: Verbs whose object is the result, if a static method has no other.
_PRODUCING_VERBS = frozenset({"build", "create", "load", "read"})
_TRAILING_PREPOSITIONS = ("after", "at", "before", "for", "from", "of")
_FORMATS = ("binary", "csv", "hex", "html", "json", "string", "text", "wire", "xml")
#: Verbs whose object is the receiver, if the result is of its class.
_TRANSFORMING_VERBS = frozenset({"normalize", "rotate", "scale", "translate", "trim"})
_OUTPUT_TYPE = re.compile(r"(?:OutputStream|Writer|Output)$")
_DIRECTED_VERBS = frozenset({"append", "copy", "load", "move", "read", "save", "write"})
#: What follows these is often not their object, as in `assertSorted` or `throwIfClosed`.
_IRREGULAR_VERBS = frozenset(
    {"allow", "assert", "attempt", "begin", "declare", "do", "ensure", "give", "iterate", "look"}
    | {"make", "mark", "return", "shut", "take", "tell", "test", "throw", "try", "turn", "use"}
    | {"wait", "get", "set"}
)
_ACTION_VERBS = (VERBS | {"drain", "pause", "revoke", "suspend", "unset"}) - _IRREGULAR_VERBS
_GERUND = re.compile(r"\w{3,}(?<!str)ing")
_SETTING_STATES = ("allowed", "disabled", "enabled", "required", "supported", "visible")
#: These form one adjective with the preceding noun, as in `isCaseSensitive`.
_COMPOUND_ADJECTIVES = ("capable", "compatible", "insensitive", "intensive", "sensitive")
#: The parameters that configure a conversion. Any other can be the value that is converted.
_CONVERSION_OPTION = re.compile(
    r"(?i).*(?:charset|delimiter|depth|encoding|format|indent|limit|locale|precision|radix"
    r"|separator)"
)
_ABSTRACT_NOUN = re.compile(
    r"\w{2,}(?:ness|tion|sion|ance|ity)|size|length|count|width|height|name|type|value|id"
)


def describe_name(site: Site) -> str | None:
    """Returns the name of a method as a sentence; None unless that is certain to be English."""
    if site.kind is not Kind.METHOD or not PLAIN_NAME.fullmatch(site.name) or "_" in site.name:
        return None
    if is_test_method(site.name, get_annotation_names(site), match_name=True):
        return None
    signature = Signature(site)
    rules = (_describe_predicate, _describe_accessor, _describe_conversion, _describe_action)
    return next(filter(None, (rule(signature) for rule in rules)), None)


def describe_command(site: Site) -> str | None:
    """Returns a less certain summary than `describe_name`, for a method that has facts to state."""
    if site.kind is not Kind.METHOD or not PLAIN_NAME.fullmatch(site.name) or "_" in site.name:
        return None
    signature = Signature(site)
    verb, *rest = signature.words
    parameters, result = signature.parameters, _name_result(signature)
    if verb in ("get", "set") and rest and len(parameters) == (verb == "set"):
        name = site.name[3:] if site.name[3:5].isupper() else site.name[3].lower() + site.name[4:]
        is_flag = parameters[0].type == BOOLEAN if parameters else signature.is_boolean
        is_declared = signature.has_field(name) or not site.member.child_by_field_name("body")
        action = "sets" if parameters else "returns"
        return f"{action} the `{name}` property" if is_flag and is_declared else None
    if verb in CREATING_VERBS and result and (not rest or verb == "new"):
        return f"creates {result}"
    if argument := _quote_sole_parameter(signature):
        if site.name == "indexOf":
            return f"returns the index of {argument}"
        if verb == "to" and result and not signature.receiver:
            return f"converts {argument} to {result}"
    if not (parameters or signature.is_void or signature.is_boolean):
        is_noun = is_noun_phrase(signature.words) and FUNCTION_WORDS.isdisjoint(rest)
        is_query = is_noun and verb not in VERBS and is_plural(signature.words[-1])
        return " ".join(["returns the", *signature.words]) if is_query else None
    if signature.is_property:
        return None
    action = conjugate_third_person(verb)
    if not rest and verb in _STATE_VERBS and signature.receiver and not parameters:
        return f"{action} {signature.receiver}"
    if not rest and verb in ("decode", "encode", "escape", "format", "parse") and parameters:
        is_input = parameters[0].type.is_immutable and PLAIN_NAME.fullmatch(parameters[0].name)
        is_sole = [item.type for item in parameters].count(parameters[0].type) == 1
        return f"{action} `{parameters[0].name}`" if is_input and is_sole else None
    is_command = signature.is_void or signature.is_boolean or parameters
    phrase = split_verb_phrase(site.name) if is_command else None
    return phrase and f"{action} the {phrase[1]}"


def split_verb_phrase(name: str) -> tuple[str, str] | None:
    """Returns the verb and the object of a short method name such as `checkBounds`."""
    verb, *rest = split_identifier(name)
    is_object = is_noun_phrase(rest) and len(rest) <= 2 and not is_adjective(rest[-1])
    is_action = is_object and verb in _ACTION_VERBS and has_direct_object(verb, rest[-1])
    return (verb, " ".join(rest)) if is_action else None


def describe_plainly(site: Site) -> str:
    """Returns a summary of any declaration, which makes no claim that could be false."""
    if site.kind is Kind.CONSTRUCTOR:
        return f"creates a new `{site.name}`"
    if site.kind is not Kind.FIELD:
        keyword = site.member.type.removesuffix("_declaration").replace("_", " ")
        return f"the `{site.name}` {keyword}"
    if site.member.type != "field_declaration" or site.name.isupper():
        return f"the `{site.name}` constant"
    words = split_identifier(site.name)
    is_flag = Signature(site).is_boolean
    if is_noun_phrase(words) and not is_flag:
        return " ".join(["the", *words])
    return f"the `{site.name}` {'flag' if is_flag else 'field'}"


def _describe_predicate(signature: Signature) -> str | None:
    verb, *rest = signature.words
    subject, argument = signature.receiver, _quote_sole_parameter(signature)
    if not signature.is_boolean:
        return None
    if not rest:
        is_relation = verb in ("contains", "matches", "supports") and subject and argument
        return f"returns whether {subject} {verb} {argument}" if is_relation else None
    if signature.parameters:
        subject = "" if subject else argument
    is_class = verb == "is" and len(rest) == 2 and is_adjective(rest[0]) and is_noun_phrase(rest)
    if is_class and argument and signature.find_parameter(rest[1]):
        return f"returns whether {argument} is {add_indefinite_article(rest)}"
    if verb == "is" and (clause := describe_state(rest, subject)):
        return f"returns whether {clause}"
    if verb in ("has", "contains", "supports") and subject and is_noun_phrase(rest):
        is_uncountable = verb == "supports" or _GERUND.fullmatch(rest[-1])
        noun = " ".join(rest) if is_uncountable else add_indefinite_article(rest)
        noun = noun.removeprefix("the ")
        return f"returns whether {subject} {verb} {noun}"
    if verb == "can" and subject and len(rest) == 1 and rest[0] in VERBS:
        return f"returns whether {subject} can {rest[0]}"
    return None


def _quote_sole_parameter(signature: Signature) -> str:
    """Returns the only parameter as code; empty unless there is exactly one."""
    names = [parameter.name for parameter in signature.parameters[:2]]
    return f"`{names[0]}`" if len(names) == 1 and PLAIN_NAME.fullmatch(names[0]) else ""


def describe_state(words: list[str], subject: str) -> str | None:
    """Returns the clause for `words` such as "log enabled"; one word alone is about `subject`."""
    *nouns, last = words
    if not is_adjective(last):
        return None
    if not nouns:
        return f"{subject} is {last}" if subject else None
    if last in _COMPOUND_ADJECTIVES:
        return None
    is_subject = is_noun_phrase(nouns) and FUNCTION_WORDS.isdisjoint(nouns)
    # In "level read committed", the last words are one name.
    is_subject &= last in _SETTING_STATES or nouns[-1] not in VERBS
    copula = "are" if is_plural(nouns[-1]) else "is"
    article = [] if _GERUND.fullmatch(nouns[-1]) else ["the"]
    is_clause = is_subject and nouns[0] not in VERBS
    return " ".join([*article, *nouns, copula, last]) if is_clause else None


def _describe_accessor(signature: Signature) -> str | None:
    verb, *rest = signature.words
    if verb == "get" and not (signature.is_void or signature.is_boolean):
        if rest[:1] == ["all"] and is_noun_phrase(rest[1:]):
            return " ".join(["returns", *rest])
        argument = _quote_sole_parameter(signature)
        if argument and is_noun_phrase(rest[:-1]) and rest[-1] in _TRAILING_PREPOSITIONS:
            return " ".join(["returns the", *rest, argument])
        return " ".join(["returns the", *rest]) if is_noun_phrase(rest) else None
    if verb == "set" and signature.parameters and rest:
        if signature.parameters[-1].type.name.lower() != "boolean":
            return " ".join(["sets the", *rest]) if is_noun_phrase(rest) else None
        clause = describe_state(rest, signature.receiver)
        return f"sets whether {clause}" if clause and len(signature.parameters) == 1 else None
    is_query = not (signature.parameters or signature.is_void or signature.is_boolean)
    is_noun = verb not in VERBS | CREATING_VERBS and _ABSTRACT_NOUN.fullmatch(signature.words[-1])
    if is_query and is_noun and is_noun_phrase(signature.words):
        return " ".join(["returns the", *signature.words])
    return None


def _describe_conversion(signature: Signature) -> str | None:
    first, *rest = signature.words
    result = signature.return_type.name
    if signature.is_void or signature.is_boolean:
        return None
    if first in ("to", "as") and signature.receiver and rest:
        if not all(_CONVERSION_OPTION.fullmatch(item.name) for item in signature.parameters):
            return None
        text = split_identifier(result)[-len(rest) :] == rest and _name_result(signature)
        if text:
            return f"returns {signature.receiver} as {text}"
        is_format = first == "to" and len(rest) == 1 and rest[0].lower() in _FORMATS
        return f"returns the {rest[0]} form of {signature.receiver}" if is_format else None
    if signature.site.name == "get" and _name_result(signature):
        argument = _quote_sole_parameter(signature)
        if argument or not signature.parameters:
            return f"returns the `{result}` for {argument}".removesuffix(" for ")
    if first == "with" and result == signature.site.owner and signature.parameters:
        is_builder = result.endswith("Builder") and signature.receiver and is_noun_phrase(rest)
        return " ".join(["sets the", *rest]) if is_builder else None
    is_factory = result == signature.site.owner and not signature.receiver and signature.parameters
    if is_factory and (first == "from" or signature.site.name in ("of", "valueOf")):
        source = f"the given {' '.join(rest)}" if first == "from" and is_noun_phrase(rest) else ""
        source += " form" * (rest in (["binary"], ["hex"], ["wire"]) and bool(source))
        arguments = f"the given argument{'s' * (len(signature.parameters) > 1)}"
        return f"returns the `{result}` for {source or arguments}"
    return None


def _name_result(signature: Signature) -> str | None:
    """Returns the class of the result after an indefinite article, as in "an `Image`"."""
    name = signature.return_type.name
    is_class = re.fullmatch(r"[A-Z][a-z]\w+", name, re.ASCII) and name != "Object"
    return f"{'an' if name[0] in 'AEIO' else 'a'} `{name}`" if is_class else None


def _describe_action(signature: Signature) -> str | None:
    verb, *rest = signature.words
    action = conjugate_third_person("create" if verb == "new" else verb)
    if signature.is_property:
        return None
    if not rest:
        if verb in _REFLEXIVE_VERBS and signature.receiver and not signature.parameters:
            return f"{action} {signature.receiver}"
        returns_own_class = signature.return_type.name == signature.site.owner
        if verb in _TRANSFORMING_VERBS and signature.receiver and returns_own_class:
            return f"{action} {signature.receiver}"
        if verb in ("save", "write") and signature.receiver and len(signature.parameters) == 1:
            is_output = _OUTPUT_TYPE.search(signature.parameters[0].type.name)
            if is_output and (argument := _quote_sole_parameter(signature)):
                return f"{action} to {argument}"
        names = [item.name for item in signature.parameters if PLAIN_NAME.fullmatch(item.name)]
        if verb == "compare" and len(names) == len(signature.parameters) == 2:
            return f"compares `{names[0]}` with `{names[1]}`"
        if (
            verb in _PRODUCING_VERBS
            and not signature.receiver
            and (result := _name_result(signature))
        ):
            return f"{action} {result}"
        noun = find_direct_object(signature)
        return f"{action} the given {noun}" if noun else None
    if rest[0] in ("to", "from") and verb in _DIRECTED_VERBS and is_noun_phrase(rest[1:]):
        is_argument = signature.parameters and signature.mentions_noun(rest[-1])
        return " ".join([action, rest[0], "the given", *rest[1:]]) if is_argument else None
    if len(rest) == 1 and rest[0] in ("by", "from", "on", "to") and verb in _ACTION_VERBS:
        argument = _quote_sole_parameter(signature)
        return f"{action} {rest[0]} {argument}" if argument else None
    if verb == "on" and (is_noun_phrase(rest) or is_noun_phrase(rest[:-1])):
        is_complete = rest[-1] != "event" and rest[-1] not in FUNCTION_WORDS
        is_handler = is_complete and (signature.is_void or signature.is_boolean)
        return " ".join(["handles the", *rest, "event"]) if is_handler else None
    if not is_noun_phrase(rest):
        return None
    # The noun is before any preposition, as in `findJobsByName`.
    noun = next((rest[i - 1] for i, word in enumerate(rest) if word in FUNCTION_WORDS), rest[-1])
    if verb in CREATING_VERBS and not signature.is_void and signature.mentions_noun(noun):
        return f"{action} {add_indefinite_article(rest)}" if noun == rest[-1] else None
    if verb not in _ACTION_VERBS or not has_direct_object(verb, noun):
        return None
    # Without arguments, `startTime()` returns a time.
    is_verb = signature.is_void or signature.parameters or verb in FINDING_VERBS
    is_object = (
        is_plural(noun)
        or signature.mentions_noun(noun)
        or _ABSTRACT_NOUN.fullmatch(noun)
        or (len(rest) == 1 and noun not in VERBS and not is_adjective(noun))
    )
    return " ".join([action, "the", *rest]) if is_verb and is_object else None


def find_direct_object(signature: Signature) -> str | None:
    """Returns the words of the only parameter of a method such as `register(Listener listener)`."""
    if signature.site.name not in TRANSITIVE_VERBS or len(signature.parameters) != 1:
        return None
    [parameter] = signature.parameters
    words = split_identifier(parameter.name)
    is_object = not parameter.type.is_primitive and len(parameter.name) > 3
    # `parse(String pathToFile)` parses the file.
    is_object &= FUNCTION_WORDS.isdisjoint(words)
    is_stream = re.search(r"Stream|Writer|Reader|Output|Input|Context|Buffer", parameter.type.name)
    return " ".join(words) if is_object and not is_stream and is_noun_phrase(words) else None
