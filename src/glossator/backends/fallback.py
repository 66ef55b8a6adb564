"""Fallback texts, which only split a name into words and so make no claim about behavior."""

import re
from itertools import islice

from glossator.encoding.code_stream import tokenize_code
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.text.lexicon import VERBS, conjugate_third_person, split_identifier

_MAX_SNIPPET_WORD_COUNT = 8
_STANDARD_THROWS_TEXTS = {
    "IOException": "if an I/O error occurs",
    "InterruptedException": "if the thread is interrupted",
    "RemoteException": "if a remote call fails",
    "SQLException": "if a database error occurs",
}
#: The number of leading characters of a declaration that are searched for its parameters.
_MAX_SIGNATURE_LENGTH = 2000
#: The affix of a type name such as `IStack`, `JButton`, `PointF` or `Graphics2D`.
_SINGLE_LETTER_AFFIX = re.compile(r"^[A-Z](?=[A-Z][a-z])|(?<=[a-z])\d?[A-Z]$")
_PARAMETER_DECLARATION = re.compile(r"\b(\w+)\s+([\w$]+)\s*[,)]")


def build_fallback_summary(excerpt: Excerpt) -> str:
    """Returns the name of a declaration as words, or the first words of a snippet."""
    if excerpt.kind is Kind.SNIPPET:
        words = (token.value for token in tokenize_code(excerpt.own_code) if token.value.isalpha())
        return " ".join(islice(words, _MAX_SNIPPET_WORD_COUNT)) or "next step"
    if excerpt.kind is Kind.CONSTRUCTOR:
        return f"creates a new {excerpt.name}"
    if has_several_names(excerpt):
        names = excerpt.name.split(", ")
        return " or ".join(" ".join(["the", *split_identifier(name)]) for name in names)
    first, *rest = split_identifier(excerpt.name)
    if excerpt.kind is Kind.METHOD and first in VERBS and rest:
        article = ["the"] if first in ("get", "set") else []
        return " ".join([conjugate_third_person(first), *article, *rest])
    if excerpt.kind is Kind.METHOD:
        return f"the {excerpt.name} method"
    return " ".join(["the", first, *rest])


def has_several_names(excerpt: Excerpt) -> bool:
    """Returns whether `excerpt` is like `int min, max;`, where all names share one comment."""
    return excerpt.kind is Kind.FIELD and "," in excerpt.name


def get_standard_throws_text(tag: Tag) -> str | None:
    """Returns the text of a `@throws` tag whose exception class implies the condition."""
    class_name = tag.subject.rpartition(".")[2]
    return _STANDARD_THROWS_TEXTS.get(class_name) if tag.name == "throws" else None


def build_fallback_tag_text(tag: Tag, excerpt: Excerpt) -> str:
    """Returns a text for `tag` from names and types."""
    if tag.name == "throws":
        return get_standard_throws_text(tag) or "if the operation fails"
    if tag.name == "return":
        verb, *rest = split_identifier(excerpt.name)
        return " ".join(["the", *rest]) if verb == "get" and rest else "the result"
    if tag.subject.startswith("<"):
        return f"the type {tag.subject.strip('<>')}"
    return f"the {_describe_parameter(tag.subject, excerpt.code)}"


def _describe_parameter(name: str, code: str) -> str:
    """Returns the words of `name`, or those of its type if `name` only abbreviates the type."""
    declarations = _PARAMETER_DECLARATION.finditer(code[:_MAX_SIGNATURE_LENGTH])
    type_name = next((match[1] for match in declarations if match[2] == name), "")
    if type_name == "boolean":
        return " ".join([*split_identifier(name), "flag"]).replace("flag flag", "flag")
    is_short = len(name) < 3 and name != "id"
    is_class = type_name[:1].isupper() and len(type_name) > 2
    if is_class and (is_short or (len(name) > 2 and type_name.lower().startswith(name))):
        return " ".join(split_identifier(_SINGLE_LETTER_AFFIX.sub("", type_name)))
    return f"{name} value" if is_short else " ".join(split_identifier(name))
