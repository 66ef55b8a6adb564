"""The elements that a loop visits: their name, and the terms that depend on them."""

import re
from functools import cached_property

from glossator.rules.actions.context import Context
from glossator.rules.actions.iteration import Iteration
from glossator.rules.actions.terms import (
    Call,
    Term,
    Variable,
)
from glossator.rules.actions.wording import (
    format_code,
    format_name,
    get_property_name,
    singularize_noun,
    split_words,
    try_format_code,
)

_VAGUE_NAME = re.compile(
    r"(?:.{1,2}|[^aeiouyAEIOUY]+|an?[A-Z]\w*|\w+ed|obj|tmp|temp|elt|elem|cur|curr|current|next"
    r"|each|other|val|str|idx|res|one)\d*"
)
#: A name with a word of one letter, such as `cID`, does not read as a noun phrase.
_SINGLE_LETTER = re.compile(r"\b[A-Za-z]\b")
_VAGUE_TYPE = re.compile(r"[A-Z]\d?|Object|Integer|Long|Double|Float|Short|Boolean|[a-z]+|\[\]|")
_TYPE_NOUNS = {"char": "character", "Character": "character", "byte": "byte"}
_NAMED_GETTER = re.compile(r"get([A-Z][A-Za-z]+?)(?:At|Internal)?")
_NUMBER_NOUN = re.compile(r"\b(?:int|long|short|float|double|boolean|packed)\b")


class Elements:
    """The elements of `iteration`, a loop of the anchor of `context`."""

    def __init__(self, context: Context, iteration: Iteration) -> None:
        self.context, self.fragment, self.iteration = context, context.fragment, iteration

    @property
    def is_index(self) -> bool:
        """Whether the loop only counts, without a sequence that supplies its elements."""
        return self.iteration.noun == "index"

    @property
    def first_ordinal(self) -> str:
        """The ordinal, in the sequence, of the first match that the loop reaches."""
        return "last" if self.iteration.is_descending else "first"

    @cached_property
    def noun(self) -> str:
        """What one element is called."""
        variables = [term for term in self.iteration.elements if isinstance(term, Variable)]
        source = self.iteration.source or Term()
        if source.name == "entrySet":
            return "entry"
        # Several aliases are casts in different branches, and each fits only some of the elements.
        variables = variables[:1] if len(variables) == 1 or self.iteration.cursor is None else []
        for variable in variables:
            if not _VAGUE_NAME.fullmatch(variable.name):
                words = " ".join(split_words(variable.name.rstrip("0123456789")))
                if not (singularize_noun(words) or _SINGLE_LETTER.search(words)):
                    return words
        if noun := self.iteration.noun or ("key" if source.name == "keySet" else ""):
            return noun
        source_name = get_source_name(source)
        is_readable = len(source_name) > 3 and not _SINGLE_LETTER.search(source_name)
        if is_readable and (singular := singularize_noun(source_name)):
            return singular.removeprefix("all ")
        getter = next((term for term in self.iteration.elements if isinstance(term, Call)), None)
        if getter and (match := _NAMED_GETTER.fullmatch(getter.name)):
            noun = " ".join(split_words(match[1]))
            return "value" if _NUMBER_NOUN.search(noun) else noun
        for type_name in map(self.context.find_type, variables):
            if type_name in _TYPE_NOUNS or not _VAGUE_TYPE.fullmatch(type_name):
                name = format_name(type_name).removesuffix("Impl")
                words = name if re.search("[A-Z]{2}", name) else " ".join(split_words(name))
                return _TYPE_NOUNS.get(type_name, words)
        return "element"

    def is_element(self, term: Term) -> bool:
        """Returns whether `term` denotes the current element."""
        return term in self.iteration.elements

    def depends_on_element(self, term: Term) -> bool:
        """Returns whether `term` reads the current element or the cursor."""
        inputs = self.fragment.find_inputs(term)
        return self.iteration.cursor in inputs or not inputs.isdisjoint(self.iteration.elements)

    def is_invariant(self, term: Term) -> bool:
        """Returns whether `term` denotes the same variable or object in every iteration."""
        inputs = self.fragment.find_inputs(term)
        is_local = not inputs.isdisjoint(self.fragment.local_types)
        is_moved = not (inputs - {term}).isdisjoint(self.fragment.write_counts)
        return not (is_local or is_moved or self.depends_on_element(term))

    def get_property(self, term: Term) -> str | None:
        """Returns the name of the property of the element that `term` is; empty for the element."""
        if self.is_element(term):
            return ""
        if term in self.fragment.definitions:
            return self.get_property(self.fragment.definitions[term])
        if not (name := get_property_name(term)) or self.is_index:
            return None
        owner = self.get_property(term.operands[0])
        if owner is None or " " in owner:
            return None
        return name if owner in name.split() else f"{owner} {name}".lstrip()

    def get_measure(self, term: Term) -> str:
        """Returns a name for the number `term`: its property, its variable, or its source."""
        if (name := self.get_property(term)) is not None:
            return name
        if term in self.fragment.definitions and _VAGUE_NAME.fullmatch(term.name):
            term = self.fragment.definitions[term]
        return try_format_code(term) or get_property_name(term) or format_code(term)


def get_source_name(source: Term) -> str:
    """Returns the words of the variable or the property `source`; empty for another expression."""
    is_variable = isinstance(source, Variable)
    return " ".join(split_words(source.name)) if is_variable else get_property_name(source) or ""
