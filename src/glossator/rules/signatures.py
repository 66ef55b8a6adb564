"""The words of a declaration's name and of its signature."""

import re
from functools import cached_property
from itertools import pairwise

from glossator.analysis.file_index import Parameter, get_index, get_modifiers
from glossator.analysis.flow import MAX_PARAMETERS
from glossator.java.sites import Site
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import extract_stems, split_identifier, stem_word

_FUNCTION_WORDS = """
    about after all and any around as at before between by down each for from if in inside into is
    like no not of off on onto or out over per since then through to under until up upon using via
    when while with within without
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
#: Words that end a name without being its noun, as in `addFirst` or `closeQuietly`.
_MODIFIER = re.compile(
    r"\w{2,}(?:[^e]ed|ly|able|ible)|first|last|next|previous|prev|internal|impl|now|later|again"
    r"|exists|contains|equals|matches"
    r"|back|async|sync|safe|unsafe|fast|more|only|new|valid|empty|present|absent|open|null|left|right"
    r"|(?:in)?(?:exact|sensitive)|strict|lenient|silent|quiet|raw|deep|shallow|recursive"
)
_ADJECTIVE = re.compile(
    r"\w{2,}(?:[^e]ed|able|ible|ful|ive|ous)|(?:runn|load|record|pend|wait|miss|play|block)ing"
    r"|(?:in)?(?:valid|finite|complete)|empty|open|ready|alive|full|dirty|hidden|done|absolute"
    r"|present|static|public|private|final|abstract|blank|busy|idle|unique|optional|local|dead"
)
_RECIPIENT_NOUN = re.compile(r"(?:client|handler|listener|observer|subscriber|user|watcher)s?")
_MAX_PHRASE_WORD_COUNT = 5
#: Any other two letters are an abbreviation or a prefix, as in `readBeDouble` or `reWrite`.
_READABLE_WORD = re.compile(
    r"[A-Z]{2,}|[a-z]{3,}|[xyz]|a[st]|by|db|i[dfnops]|m[sy]|n[os]|o[fknrs]|to|tx|u[ip]"
)


class Signature:
    """The name, the parameters and the result of the method or constructor `site`, as words."""

    def __init__(self, site: Site) -> None:
        self.site, self._index = site, get_index(site.file)
        #: The words of the name, in lower case but for acronyms.
        self.words = split_identifier(site.name)
        self.parameters = self._index.get_method(site.member).parameters
        self.parameters_by_name = {item.name: item for item in self.parameters}
        self.return_type = self._index.parse_type(site.member)
        self.is_void = self.return_type.name == "void"
        self.is_boolean = self.return_type.name.lower() == "boolean"
        #: Whether a field has the same name, so that a name such as `fillColor` has no verb.
        self.is_property = self._index.get_scope(site.member).find_field(site.name) is not None
        #: How a text refers to the receiver; empty for a static method.
        is_instance = site.owner and "static" not in get_modifiers(site.member)
        self.receiver = f"this `{site.owner}`" if is_instance and site.owner.isascii() else ""

    @cached_property
    def _stems(self) -> set[str]:
        parts = (self._index.get_text(self.site.member, name) for name in ("type", "parameters"))
        return extract_stems(" ".join([self.site.owner, *parts]))

    def find_parameter(self, noun: str) -> Parameter | None:
        """Returns the one parameter whose name or class ends in `noun`."""
        matches = [
            parameter
            for parameter in self.parameters[:MAX_PARAMETERS]
            for ends in [{_get_last_stem(parameter.name), _get_last_stem(parameter.type.name)}]
            if stem_word(noun.lower()) in ends
        ]
        return matches[0] if len(matches) == 1 else None

    def has_field(self, name: str) -> bool:
        """Returns whether a field is named `name`, with or without a prefix such as `m`."""
        scope, capitalized = self._index.get_scope(self.site.member), name[0].upper() + name[1:]
        names = (name, f"_{name}", f"m_{name}", f"m{capitalized}", f"is{capitalized}")
        return any(map(scope.find_field, names))

    def mentions_noun(self, noun: str) -> bool:
        """Returns whether `noun` occurs in the return type, a parameter or the class name."""
        return stem_word(noun.lower()) in self._stems


def is_readable(words: list[str]) -> bool:
    """Returns whether `words` has no digit group and no word that is too short to be English."""
    return all(map(_READABLE_WORD.fullmatch, words))


def has_direct_object(verb: str, noun: str) -> bool:
    """Returns whether `noun` can be the object of `verb`. `notifyOverflow` names an event."""
    return verb != "notify" or _RECIPIENT_NOUN.fullmatch(noun) is not None


def is_noun_phrase(words: list[str]) -> bool:
    """Returns whether `words` can follow "the", as far as their form shows."""
    return (
        0 < len(words) <= _MAX_PHRASE_WORD_COUNT
        and is_readable(words)
        and FUNCTION_WORDS.isdisjoint((words[0], words[-1]))
        and not {"if", "is", "or", "not", "when", "true", "false"}.intersection(words)
        and all(not is_plural(word) or after in FUNCTION_WORDS for word, after in pairwise(words))
        and not _MODIFIER.fullmatch(words[-1])
    )


def is_adjective(word: str) -> bool:
    """Returns whether `word` can follow "is"."""
    return _ADJECTIVE.fullmatch(word) is not None


def is_plural(noun: str) -> bool:
    """Returns whether `noun` has the ending of a regular plural."""
    return re.fullmatch(r"[a-z]{2,}[^sui]s", noun) is not None


def add_indefinite_article(words: list[str]) -> str:
    """Returns `words` after "a" or "an", or after "the" where neither is certain to fit."""
    text = " ".join(words)
    if is_plural(words[-1]) or words[-1] in ("data", "info") or not re.match(r"[a-tv-z]", text):
        return f"the {text}"
    return f"{'an' if text[0] in 'aeio' else 'a'} {text}"


def _get_last_stem(name: str) -> str:
    return stem_word(extract_words(name)[-1]) if extract_words(name) else ""
