"""Validates a candidate against the code that it describes, regardless of its probability."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from glossator.backends.fallback import has_several_names
from glossator.backends.protocol import Candidate
from glossator.generation.claims import has_unproven_contract
from glossator.generation.misdescriptions import is_misdescription
from glossator.generation.postprocessing import correct_grammar
from glossator.java import lexing
from glossator.java.comments import DIRECTIVE
from glossator.java.excerpts import Excerpt
from glossator.java.junit import is_test_excerpt
from glossator.java.sites import Kind, Tag
from glossator.text.identifiers import extract_words, split_subwords
from glossator.text.lexicon import (
    COMMON_WORDS,
    has_antonym_conflict,
    is_abbreviation_of,
    stem_word,
    strip_variable_prefix,
)

_WORD = re.compile(r"\w+")
_LOWERCASE_WORD = re.compile(r"[a-z]+")
_IDENTIFIER = re.compile(rf"{lexing.LITERAL}|(\d+)[\w.]*|(\w+)", re.DOTALL)
#: Capitalized words that are English, not identifiers.
_COMMON_NAMES = frozenset({"I", "O", "IO", "Java"})
_FORBIDDEN_PHRASE = re.compile(
    r"^this (?:method|class) |\b(?:todo|fixme|deprecated)\b|[<>{}\\@]|\.[\s\d]"
    r"|\b(?:is|are) (?:exists?|contains?|has|equals|supports|matches)\b|\bthe (?:a|an)\b"
    r"|^tests? of |\b(?:for|of) \w+(?-i:Tests?)$",
    re.IGNORECASE,
)
_NAME_OF = re.compile(r"(?:the )?name of ")
_THROWS_CONDITION = re.compile(r"(?:thrown )?(?:if|when|on|in case|for|upon) ")
_QUALIFIED_NAME = re.compile(r"\b\w\w+(?:\.\w+)+")
_TESTED_METHOD = re.compile(r"^tests? (?:for )?(?:the )?(\w+) method")
_TESTED_NAME = re.compile(r"^(?:unit )?tests? (?:for )?(?:the )?(\w+)(?:\(\)| class)?$")
_MENTIONED_METHOD = re.compile(r"(\w+)\(\)")
_METHOD_NAME = re.compile(r"(?<!new )\b(\w+)(?=\()")
_CREATED_CLASS = re.compile(
    r"^(?:creates|constructs) an? (?:new )?(?:instance of )?(?:the |an? )?([A-Z]\w*[a-z][A-Z]\w*)"
)
_QUERY_METHOD = re.compile(
    r"equals|hashCode|toString|size|length|get|contains\w*|isEmpty|isPresent"
)
#: A call on a variable, a class or a new object.
_DIRECT_CALL = re.compile(r"(?:\w|\bnew [\w.<>]+\([^()]*\))\s*\.\s*(\w+)(?=\()")
_TEST_VERB = re.compile(
    r"(?:unit )?test|check|verif|ensure|assert|make|confirm|validate|regression"
)
_UNITS = frozenset({"nanoseconds", "microseconds", "milliseconds", "seconds", "pixels", "radians"})
_MIN_ABBREVIATION_LENGTH = 3


class GroundingFeatures(NamedTuple):
    """Word counts that measure how far a text departs from its code."""

    #: Words of the text that do not occur in the code.
    ungrounded: int
    #: Content words of the name that the text omits.
    omitted: int
    #: Common words of the name that the text omits, such as the `by` of `sortBySize`.
    dropped: int = 0
    #: Words of the text that are in neither the declaration's header nor its class name.
    foreign: int = 0
    #: Repetitions of a word other than `the`.
    repeated: int = 0
    #: Occurrences of `that`, each of which starts a further claim.
    clauses: int = 0


@dataclass(frozen=True, kw_only=True)
class ValidCandidate(Candidate):
    """A candidate that has passed validation."""

    grounding: GroundingFeatures


class _Vocabulary(NamedTuple):
    #: Identifiers and numbers.
    names: frozenset[str]
    #: The stems of the subwords of `names`.
    stems: frozenset[str]


class CandidateValidator:
    """Validates texts against the identifiers and words of one excerpt."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        self._code_vocabulary = _extract_vocabulary(excerpt.code)
        name_vocabulary = _extract_vocabulary(f"{excerpt.owner} {excerpt.name}")
        self._vocabularies = self._code_vocabulary, name_vocabulary
        self._header_stems = name_vocabulary.stems | _extract_vocabulary(excerpt.header).stems
        self._is_test = is_test_excerpt(excerpt, match_name=False)

    def validate_candidates(
        self, candidates: Iterable[Candidate], tag: Tag | None
    ) -> Iterator[ValidCandidate]:
        """Corrects the grammar of each of `candidates`, and yields those that are then valid."""
        for candidate in candidates:
            text = correct_grammar(candidate.text, self._excerpt, tag)
            if grounding := self.validate_text(text, tag):
                yield ValidCandidate(**vars(replace(candidate, text=text)), grounding=grounding)

    def validate_text(self, text: str, tag: Tag | None = None) -> GroundingFeatures | None:
        """Returns the features of a summary, or of a text for `tag`; None if `text` is invalid."""
        if not _is_well_formed(text, tag) or not all(map(self._is_known_word, _WORD.findall(text))):
            return None
        if has_several_names(self._excerpt) or has_unproven_contract(text, self._excerpt, tag):
            return None
        if is_misdescription(text, self._excerpt, tag):
            return None
        words, subject = extract_words(text), get_subject_words(self._excerpt, tag)
        word_set = set(words)
        if self._has_unknown_identifier(text, word_set) or has_antonym_conflict(word_set, subject):
            return None
        if self._restates_code(word_set) or self._guesses_literal(text, subject):
            return None
        if tag is None and self._misdescribes_test(text):
            return None
        return self._compute_grounding(words, subject)

    def _compute_grounding(self, words: Sequence[str], subject: Sequence[str]) -> GroundingFeatures:
        missing = {
            part for part in subject if not any(self._is_expansion(part, word) for word in words)
        }
        content_words = set(words) - COMMON_WORDS
        foreign_words = [
            word
            for word in content_words
            if stem_word(word) not in self._header_stems
            and not any(is_abbreviation_of(part, word) for part in subject)
        ]
        stems = [stem_word(word) for word in words if word != "the"]
        return GroundingFeatures(
            ungrounded=sum(not self._is_grounded(word) for word in content_words),
            omitted=len(missing - COMMON_WORDS),
            # A first word such as `get` has many synonyms.
            dropped=len(missing.intersection(subject[1:], COMMON_WORDS)),
            foreign=len(foreign_words),
            repeated=len(stems) - len(set(stems)),
            clauses=words.count("that"),
        )

    def _is_expansion(self, abbreviation: str, word: str) -> bool:
        """Returns whether `word` expands `abbreviation`. One letter needs `word` in the code."""
        is_guess = len(abbreviation) == 1 and word != abbreviation and not self._is_grounded(word)
        return is_abbreviation_of(abbreviation, word) and not is_guess

    def _has_unknown_identifier(self, text: str, words: set[str]) -> bool:
        """Returns whether `text` names a member, a created class or a unit that the code lacks."""
        code, own_name = self._excerpt.code, self._excerpt.name
        created = _CREATED_CLASS.findall(text) if self._excerpt.kind is Kind.CONSTRUCTOR else ()
        tested_methods = _TESTED_METHOD.findall(text)
        methods = (*tested_methods, *_MENTIONED_METHOD.findall(text))
        return (
            any(name not in code for name in _QUALIFIED_NAME.findall(text))
            or own_name in tested_methods
            or any(name not in _find_method_names(code) for name in methods)
            or any(name != own_name for name in created)
            or not all(map(self._is_grounded, words & _UNITS))
        )

    def _misdescribes_test(self, text: str) -> bool:
        """Returns whether `text` names a wrong test subject, or describes a test as an action."""
        code, own_name = self._excerpt.code, self._excerpt.name
        tested = _TESTED_NAME.findall(text)
        is_circular = own_name in tested and f".{own_name}(" not in code
        is_unknown_class = any(
            name.istitle() and name not in self._code_vocabulary.names for name in tested
        )
        is_inspector = any(
            _only_inspects_results(name, code) for name in (*tested, *_TESTED_METHOD.findall(text))
        )
        is_action = self._is_test and not _TEST_VERB.match(text)
        return is_circular or is_unknown_class or is_inspector or is_action

    def _guesses_literal(self, text: str, subject: Sequence[str]) -> bool:
        """Returns whether `text` quotes a string, or says what a string constant names.

        Literals are masked, so the model cannot tell a directory's name from a property's key.
        """
        is_string_field = self._excerpt.kind is Kind.FIELD and '"' in self._excerpt.code
        return '"' in text or bool(
            is_string_field and _NAME_OF.match(text) and "name" not in subject
        )

    def _restates_code(self, words: set[str]) -> bool:
        """Returns whether the excerpt is a one-statement snippet that contains all of `words`."""
        if self._excerpt.kind is not Kind.SNIPPET:
            return False
        code = self._excerpt.own_code
        if "{" in code or code.count(";") > 1:
            return False
        return set(map(stem_word, words - COMMON_WORDS)) <= _extract_vocabulary(code).stems

    def _is_known_word(self, word: str) -> bool:
        """Returns whether `word` is English, or an identifier or a number of the code."""
        if _LOWERCASE_WORD.fullmatch(word) or word in _COMMON_NAMES:
            return True
        singular = word.removesuffix("s")
        if len(split_subwords(singular)) == 1 and not word.isdigit():
            return any(self._has_stem(stem_word(form.lower())) for form in (word, singular))
        return any(word in vocabulary.names for vocabulary in self._vocabularies)

    def _is_grounded(self, word: str) -> bool:
        """Returns whether the code has the stem of `word`, or an abbreviation of `word`."""
        prefixes = (word[:end] for end in range(_MIN_ABBREVIATION_LENGTH, len(word)))
        return any(map(self._has_stem, (stem_word(word), *prefixes)))

    def _has_stem(self, stem: str) -> bool:
        return any(stem in vocabulary.stems for vocabulary in self._vocabularies)


def accept_candidates(candidates: Iterable[Candidate]) -> Iterator[ValidCandidate]:
    """Accepts all `candidates` unchanged, for a preset that disables validation."""
    for candidate in candidates:
        yield ValidCandidate(**vars(candidate), grounding=GroundingFeatures(0, 0))


def get_subject_words(excerpt: Excerpt, tag: Tag | None) -> Sequence[str]:
    """Returns the words of the name that a summary, or a text for `tag`, describes."""
    if tag:
        return extract_words(strip_variable_prefix(tag.subject)) if tag.name == "param" else ()
    is_named = excerpt.kind not in (Kind.SNIPPET, Kind.CONSTRUCTOR)
    return extract_words(strip_variable_prefix(excerpt.name)) if is_named else ()


def _only_inspects_results(name: str, code: str) -> bool:
    """Returns whether `code` only calls the query `name` on a result: `total().toString()`."""
    return (
        _QUERY_METHOD.fullmatch(name) is not None
        and re.search(rf"\)\s*\.\s*{name}\(", code) is not None
        and name not in _DIRECT_CALL.findall(code)
    )


@lru_cache(maxsize=8)
def _extract_vocabulary(code: str) -> _Vocabulary:
    names = frozenset(number or name for number, name in _IDENTIFIER.findall(code))
    stems = frozenset(stem_word(word.lower()) for name in names for word in split_subwords(name))
    return _Vocabulary(names, stems)


@lru_cache(maxsize=2)
def _find_method_names(code: str) -> frozenset[str]:
    """Returns the names of the methods that `code` declares or calls."""
    return frozenset(_METHOD_NAME.findall(code))


def _is_well_formed(text: str, tag: Tag | None) -> bool:
    words = _WORD.findall(text)
    if len(words) < 2 or not text[0].isalpha() or not (text[-1].isalnum() or text[-1] in ")]'"):
        return False
    if tag is None and text[0].islower() and not _LOWERCASE_WORD.fullmatch(words[0]):
        return False  # Capitalizing the summary would misspell this identifier.
    if tag and tag.name == "throws" and not _THROWS_CONDITION.match(text):
        return False
    is_balanced = all(
        text.count(opening) == text.count(closing) for opening, closing in ("()", "[]")
    )
    return is_balanced and not (_FORBIDDEN_PHRASE.search(text) or DIRECTIVE.search(text))
