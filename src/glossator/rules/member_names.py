"""Names a field or a method for the readers of a comment, who cannot see private members."""

import re

from glossator.analysis.file_index import Field
from glossator.analysis.types import ARRAY, BOOLEAN
from glossator.java.sites import Visibility
from glossator.rules.body import PLAIN_NAME, Body
from glossator.rules.class_members import get_class_members, is_published
from glossator.text.identifiers import classify_case, split_subwords
from glossator.text.lexicon import strip_variable_prefix

_STATIC_PREFIX = re.compile(r"^(?:s(?=[A-Z])|_+)")
#: A word without a vowel, or of one or two letters, is an abbreviation that explains nothing.
_READABLE_WORD = re.compile(
    r"(?=.*[aeiouy])[a-z]{3,}|[A-Z]{2,}|id|up|to|of|on|in|at|by|is|no|[xyz]"
)
_CONTAINER_WORD = re.compile(r"map|list|set|array|collection|queue|data|values|items|elements")
_ADJECTIVE = re.compile(r"current|last|first|next|prev(?:ious)?|other|old|new|[a-z]{2,}[^e]ed")
_PLURAL = re.compile(r".*(?:[^sui]s|children)")
_PREPOSITION = r"(?:at|by|for|from|in|into|of|on|since|to|until|with)"
_DANGLING_PREPOSITION = re.compile(rf"^{_PREPOSITION}\b|\b{_PREPOSITION}$")
_MAX_WORD_COUNT = 5


def can_name_field(body: Body, field: Field) -> bool:
    """Whether the readers of the comment of `body` can look up `field`."""
    return not is_api(body) or not field.modifiers.isdisjoint({"public", "protected"})


def can_name_method(body: Body, name: str) -> bool:
    """Whether they can look up each overload of `name` that the file declares."""
    return not is_api(body) or all(map(is_published, body.scope.find_methods(name)[:64]))


def is_api(body: Body) -> bool:
    """Whether javadoc publishes the comment of `body` by default."""
    return body.site.visibility.rank <= Visibility.PROTECTED.rank


def find_getter_name(body: Body, field: Field) -> str | None:
    """Returns the name of the method of the class of `body` that only returns `field`."""
    getter = get_class_members(body.scope).getters.get(field)
    return getter.name if getter and getter is not body.method and getter.name.isascii() else None


def format_field(body: Body, field: Field, is_subject: bool = True) -> str | None:
    """Returns `field` as code, as a link to its getter, or in words; None if it is cryptic.

    With `is_subject`, the result takes a verb in the singular.
    """
    is_hidden = any(parameter.name == field.name for parameter in body.method.parameters)
    if can_name_field(body, field) and PLAIN_NAME.fullmatch(field.name):
        return f"`{'this.' * is_hidden}{field.name}`"
    if is_subject and (getter := find_getter_name(body, field)):
        return f"`#{getter}()`"
    if not (words := format_words(field.name)):
        return None
    if field.type == BOOLEAN:
        return f"the {words.removeprefix('is ').removesuffix(' flag')} flag"
    if not format_noun_phrase(field.name):
        return None
    if _CONTAINER_WORD.fullmatch(words):
        words = f"internal {words}"
    if is_subject and _PLURAL.fullmatch(words):
        if field.type.is_container:
            return f"the {'array' if field.type == ARRAY else 'collection'} of {words}"
        return None
    if _ADJECTIVE.fullmatch(words):
        return None
    return f"the {'current ' * is_hidden}{words}"


def format_noun_phrase(name: str) -> str | None:
    """Returns `format_words(name)` if it can follow "the", which "locked for" cannot."""
    words = format_words(name)
    return None if words and _DANGLING_PREPOSITION.search(words) else words


def format_words(name: str) -> str | None:
    """Returns an identifier as words, without a prefix such as `m`; None if it is cryptic."""
    subwords = split_subwords(strip_variable_prefix(_STATIC_PREFIX.sub("", name)))
    keeps_acronyms = not name.isupper()
    words = [
        word if keeps_acronyms and classify_case(word) == "upper" else word.lower()
        for word in subwords
    ]
    is_readable = 0 < len(words) <= _MAX_WORD_COUNT and all(map(_READABLE_WORD.fullmatch, words))
    return " ".join(words) if is_readable else None
