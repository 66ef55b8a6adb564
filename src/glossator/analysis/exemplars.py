"""Finds the documented site of a project that is most similar to a given site."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from sys import intern

from glossator.encoding.code_stream import tokenize_code
from glossator.encoding.encoder_inputs import Exemplar
from glossator.java.excerpts import Excerpt
from glossator.java.lexing import LITERAL
from glossator.java.sites import Kind
from glossator.text.identifiers import compute_jaccard, extract_words
from glossator.text.lexicon import COMMON_WORDS, extract_stems, stem_word

#: The maximum number of sites in an index.
MAX_EXEMPLAR_COUNT = 100_000
_MAX_POSTING_LENGTH = 24
_MAX_CODE_TOKENS = 48
_SAME_FILE_BONUS = 0.3
#: The minimum Jaccard similarity of two close sites, for both their names and their code.
_MIN_SIMILARITY_IN_FILE, _MIN_SIMILARITY_ELSEWHERE = 1 / 3, 2 / 3
_LITERAL = re.compile(LITERAL, re.DOTALL)
_ANNOTATION = re.compile(r"@(?!interface)[\w.]+(?:\([^()]*\))?")
_WORD, _BODY = re.compile(r"[\w$]+"), re.compile("[{=;]")
#: A site kind, a file path (None for any file) and a term.
_Key = tuple[Kind, str | None, str]


@dataclass(frozen=True, slots=True)
class _Profile:
    name: Collection[str]
    code: Collection[str]

    def intern_words(self) -> _Profile:
        """Returns a copy to store: a tuple of interned words needs a tenth of a set's memory."""
        return _Profile(tuple(map(intern, self.name)), tuple(map(intern, self.code)))

    def compute_similarity(self, other: _Profile) -> float:
        return 2 * compute_jaccard(self.name, other.name) + compute_jaccard(self.code, other.code)

    def is_close(self, other: _Profile, is_same_file: bool) -> bool:
        # In another class, the same name often means something else.
        threshold = _MIN_SIMILARITY_IN_FILE if is_same_file else _MIN_SIMILARITY_ELSEWHERE
        return (
            min(compute_jaccard(self.name, other.name), compute_jaccard(self.code, other.code))
            >= threshold
        )


class ExemplarIndex:
    """The documented headers of one project."""

    def __init__(self) -> None:
        self._entries: list[tuple[Exemplar, _Profile]] = []
        self._postings: dict[_Key, tuple[int, ...]] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, excerpt: Excerpt, path: str, line: int, summary: str) -> None:
        """Indexes the header at `path` and `line`, unless the index is full."""
        if len(self._entries) >= MAX_EXEMPLAR_COUNT:
            return
        profile, entry_index = _build_profile(excerpt).intern_words(), len(self._entries)
        for key in _build_index_keys(excerpt, profile, path):
            if len(posting := self._postings.get(key, ())) < _MAX_POSTING_LENGTH:
                self._postings[key] = (*posting, entry_index)
        content_stems = map(stem_word, set(extract_words(summary)) - COMMON_WORDS)
        code_stems = tuple(sorted(extract_stems(excerpt.code).intersection(content_stems)))
        exemplar = Exemplar(path, line, extract_signature(excerpt), summary, code_stems=code_stems)
        self._entries.append((exemplar, profile))

    def find_nearest(self, excerpt: Excerpt, path: str, line: int) -> Exemplar | None:
        """Returns the most similar header of the same kind, except the one at `path`, `line`."""
        if not self._entries:
            return None
        profile = _build_profile(excerpt)
        keys = _build_index_keys(excerpt, profile, path)
        best, best_score = None, 0.0
        for entry_index in sorted(
            {entry_index for key in keys for entry_index in self._postings.get(key, ())}
        ):
            exemplar, other = self._entries[entry_index]
            is_same_file = exemplar.path == path
            score = profile.compute_similarity(other) + is_same_file * _SAME_FILE_BONUS
            if score > best_score and not (is_same_file and exemplar.line == line):
                best, best_score = self._entries[entry_index], score
        if best is None:
            return None
        exemplar, other = best
        return replace(exemplar, is_close=profile.is_close(other, exemplar.path == path))


def _build_profile(excerpt: Excerpt) -> _Profile:
    code = frozenset(token.value for token in islice(tokenize_code(excerpt.code), _MAX_CODE_TOKENS))
    return _Profile(frozenset(extract_words(excerpt.name)), code)


def _build_index_keys(excerpt: Excerpt, profile: _Profile, path: str) -> list[_Key]:
    """A candidate shares the name, a word of the name, or the file with `excerpt`."""
    terms = [f"={excerpt.name}", *profile.name]
    project_keys = [(excerpt.kind, None, term) for term in terms]
    return project_keys + [(excerpt.kind, path, term) for term in (*terms, "")]


def extract_signature(excerpt: Excerpt) -> str:
    """Returns the declaration in `excerpt` from its name to the start of its body."""
    # A truncated literal would be tokenized as code, which could expose a secret.
    code = _ANNOTATION.sub("", _LITERAL.sub('""', excerpt.code))
    start = next((word.start() for word in _WORD.finditer(code) if word[0] == excerpt.name), None)
    signature = excerpt.name if start is None else _BODY.split(code[start:], maxsplit=1)[0]
    return " ".join(signature.split())[:200]
