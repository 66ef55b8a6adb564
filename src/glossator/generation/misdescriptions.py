"""Detects texts that contradict a declaration's signature, refer to themselves or are garbled."""

import re
from itertools import pairwise

from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.text.identifiers import extract_words, split_subwords
from glossator.text.lexicon import stem_word, strip_variable_prefix

_BOOLEAN_CLAIM = re.compile(r"(?:returns )?(?:true|false)\b|(?:returns |indicates )?whether\b")
_NOUN_CLAIM = re.compile(
    r"(?:returns|gets|sets) (?:the|an?) (?!.*\b(?:whether|if|flag|state|status|value|boolean"
    r"|property|option|setting|mode)\b)"
)
_PREDICATE_NAME = re.compile(r"(?:is|has|can)[A-Z]")
_RETURNS_OBJECT = re.compile(
    r"(?:returns|gets) (?:the|an?) (?!.*\b(?:whether|if|flag|state|status|value)\b)"
)
_BOOLEAN_SETTER = re.compile(r"\bset\w+\s*\(\s*(?:final\s+)?boolean\s+\w+\s*\)")
_CREATED_INSTANCE = re.compile(
    r"(?:creates |returns )an? (?:new )?(?:instance of )?(?:the |an? )?([A-Z]\w*[a-z]\w*)(?![\w.])"
)
_LOGGER_CLASS = re.compile(r"\b[A-Z]\w*Logger\b")
_TESTED_CLASS = re.compile(r"(?:unit )?tests? (?:for )?(?:the )?([A-Z]\w*)(?: class)?$")
_TEST_AFFIX = re.compile(r"^Test|Tests?$")
_MENTIONED_INTERFACE = re.compile(r"\bthe ([A-Z]\w*) interface\b")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>")
#: A suffix added to a word of the code without the spelling change that English requires.
_MISSPELLED_INFLECTION = re.compile(r"\b([a-z]{3,}e)(?:ed|ing)\b|\b([a-z]*[^aeiou\W][aiou]p)ing\b")
_REGULAR_INFLECTION = re.compile(r"(?:ee|develop|succe|proce|exce)$")
_EMPTY_TEST_SUMMARY = re.compile(r"(?:starts|creates|stops|tests) the test(?: case)?$")
_SELECTOR_PARAMETER = re.compile(
    r"[(,]\s*(?:final\s+)?\w+\s+(i|idx|index|key|o?id|\w+(?:Index|Key|Id))\s*[,)]"
)
_POSSESSOR = re.compile(r"\bof (this|the) ((?:\w+ ){0,2}\w+)$")
_THAT_CLAUSE = re.compile(r"(?:tests|checks|verifies|asserts) that ")
_FINITE_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|can|cannot|do|does|did|will|should|may|exist)\b"
    r"|\w{2}(?:[^s\W]s|sses)\b"
)


def is_misdescription(text: str, excerpt: Excerpt, tag: Tag | None) -> bool:
    """Returns whether a summary of `excerpt`, or a text for its `tag`, has a known defect."""
    if _has_misspelled_inflection(text, excerpt):
        return True
    if (tag is None or tag.name == "return") and _ignores_selector(text, excerpt):
        return True
    if tag:
        return tag.name == "return" and _contradicts_result_type(text, excerpt)
    match excerpt.kind:
        case Kind.METHOD if _PREDICATE_NAME.match(excerpt.name) and _RETURNS_OBJECT.match(text):
            return True  # Such as "returns the first day" for `isFirstDay`.
        case Kind.METHOD:
            return _contradicts_result_type(text, excerpt) or _is_garbled_test(text, excerpt)
        case Kind.TYPE:
            return _is_name_only(text, excerpt) or _misnames_class(text, excerpt)
        case Kind.FIELD:
            return _is_name_only(text, excerpt)
    return False


def _get_return_type(excerpt: Excerpt) -> str:
    """Returns the last token before a method's name: its return type, or `>` or `]`."""
    match = re.search(rf"(\w+|[>\]])\s*(?<![\w$]){re.escape(excerpt.name)}\s*\(", excerpt.header)
    return match[1] if match else ""


def _contradicts_result_type(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` confuses a boolean with an object, or names the wrong result class."""
    return_type = _get_return_type(excerpt)
    if return_type == "boolean" or _BOOLEAN_SETTER.search(excerpt.header):
        return _NOUN_CLAIM.match(text) is not None
    if _BOOLEAN_CLAIM.match(text):
        return bool(return_type) and "Boolean" not in excerpt.header.partition(excerpt.name)[0]
    created = _CREATED_INSTANCE.match(text)
    # In a static factory, the model tends to name the enclosing class instead of the result.
    return bool(created and created[1] == excerpt.owner and created[1] not in excerpt.code)


def _is_garbled_test(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` describes a test by a phrase that is ungrammatical or circular."""
    subject = extract_words(text)[1:]
    name = [word for word in extract_words(excerpt.name) if word != "test"]
    # `testEmpty_read_atEnd` lists the parts of a case, and `testIsOpen` names a method.
    if text.startswith("tests ") and name and subject == name:
        return "_" in excerpt.name or name[0] in ("is", "has", "can", "should")
    if "_" in excerpt.name and text.startswith("tests ") and _omits_name_part(subject, excerpt):
        return True
    if text.startswith("tests the ") and _joins_name_parts(subject, excerpt):
        return True
    if clause := _THAT_CLAUSE.match(text):
        return not _FINITE_VERB.search(text, clause.end())
    return bool(_EMPTY_TEST_SUMMARY.match(text)) or text == f"tests {excerpt.owner}"


def _omits_name_part(words: list[str], excerpt: Excerpt) -> bool:
    """Returns whether `words` has no word of some underscore-separated part of the name."""
    stems = set(map(stem_word, words))
    parts = (set(extract_words(part)) - {"test"} for part in excerpt.name.split("_"))
    return any(part and stems.isdisjoint(map(stem_word, part)) for part in parts)


def _joins_name_parts(words: list[str], excerpt: Excerpt) -> bool:
    """Returns whether `words` joins two parts of a name such as `testFirst_Empty` in one phrase."""
    parts = filter(None, map(extract_words, excerpt.name.split("_")))
    boundaries = {(left[-1], right[0]) for left, right in pairwise(parts)}
    # In `test_empty_list`, the underscores separate words.
    return not excerpt.name.islower() and not boundaries.isdisjoint(pairwise(words))


def _ignores_selector(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` attributes to the receiver a value that an index or a key selects."""
    if excerpt.kind is not Kind.METHOD or not excerpt.name.startswith("get"):
        return False
    selector, possessor = _SELECTOR_PARAMETER.search(excerpt.header), _POSSESSOR.search(text)
    if not (selector and possessor) or set(extract_words(selector[1])) & set(extract_words(text)):
        return False
    is_owner = extract_words(possessor[2])[-1:] == extract_words(excerpt.owner)[-1:]
    return possessor[1] == "this" or is_owner


def _is_name_only(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` is the words of the name and nothing else, not even an article."""
    name = extract_words(strip_variable_prefix(excerpt.name))
    return extract_words(text) in (name, [*name, "class"])


def _misnames_class(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` explains a class by its own name, or relates it to a wrong class."""
    if any(name not in excerpt.header for name in _LOGGER_CLASS.findall(text)):
        return True
    tested = _TESTED_CLASS.match(text)
    if tested and tested[1] not in _TEST_AFFIX.sub("", excerpt.name):
        return True
    interfaces = re.findall(r"\w+", _TYPE_ARGUMENTS.sub("", _get_interface_list(excerpt)))
    if not set(_MENTIONED_INTERFACE.findall(text)).issubset(interfaces):
        return True
    # The name may be the subject, as in `a Tank holds water`.
    predicate = re.sub(r"^(?:(?:an?|the) )?\w+", "", text)
    is_compound = len(split_subwords(excerpt.name)) > 1
    return is_compound and excerpt.name in re.findall(r"\w+", predicate)


def _get_interface_list(excerpt: Excerpt) -> str:
    keyword = "extends" if f"interface {excerpt.name}" in excerpt.header else "implements"
    return excerpt.header.partition(keyword)[2]


def _has_misspelled_inflection(text: str, excerpt: Excerpt) -> bool:
    """Returns whether `text` has a word such as `unscheduleed` or `unmaping`."""
    roots = {first or second for first, second in _MISSPELLED_INFLECTION.findall(text)}
    return any(
        not _REGULAR_INFLECTION.search(root) and root in extract_words(excerpt.code)
        for root in roots
    )
