"""Finds and edits the parts of a comment that have the form of one of Glossator's facts."""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from glossator.check.findings import Repair
from glossator.check.staleness.prose import Sentence, Span
from glossator.check.staleness.subjects import Subject
from glossator.edit.insertions import Replacement
from glossator.edit.rendering import render_text_lines, strip_backticks
from glossator.java.javadoc import unqualify_tag
from glossator.java.sites import Tag
from glossator.rules.templates import Fact, Position, Template, parse_fact

_WORD = re.compile(r"(?:(?<![\w-])-)?[\w$\ufffd]+")
_VALUE = re.compile(r"\d|true|false|null|[A-Z]{2}")
_TAG_HEAD = re.compile(r"\s*+(?:@return\b|@(?:param|throws|exception)\s++\S++)")
_CLAUSE = re.compile(r"[^;]++")
_MARKED_CODE = re.compile(r"`([^`]*+)`")
#: No fact is longer, and the patterns of the templates are superlinear.
_MAX_LENGTH = 400


class Statement(NamedTuple):
    """A sentence, a tag's text or a note."""

    #: None for a summary.
    template: Template | None
    sentence: Sentence
    #: With its markup, and without its full stop.
    span: Span
    #: The result of `list_words`, and the offsets of each word.
    words: list[str]
    spans: list[Span]

    @property
    def tag(self) -> Tag | None:
        """The tag that it belongs to, as a `Fact` names it."""
        return self.sentence.tag and unqualify_tag(self.sentence.tag)

    def select_texts(self, facts: list[Fact]) -> list[str]:
        """Returns the texts of those `facts` that have its template and its tag."""
        return [
            fact.text for fact in facts if (fact.template, fact.tag) == (self.template, self.tag)
        ]


def find_statements(subject: Subject, needs_value: bool) -> Iterator[Statement]:
    """Yields the parts that match a template; with `needs_value`, only if they have one."""
    for sentence in subject.comment.sentences if subject.comment.doc else ():
        head = _TAG_HEAD.match(sentence.text)
        if (sentence.tag and not head) or (needs_value and not _VALUE.search(sentence.text)):
            continue
        clauses = (
            [clause.span() for clause in _CLAUSE.finditer(sentence.text, head.end())]
            if head
            else [(0, len(sentence.text))]
        )
        for start, end in clauses:
            text = " ".join(sentence.text[start:end].split()).rstrip(" .").replace(" ,", ",")
            tag = sentence.tag and unqualify_tag(sentence.tag)
            if 0 < len(text) <= _MAX_LENGTH and (fact := parse_fact(_decapitalize(text), tag)):
                yield build_statement(subject, fact.template, sentence, start, end)


def build_statement(
    subject: Subject, template: Template | None, sentence: Sentence, start: int, end: int
) -> Statement:
    """Builds the statement from `start` to `end` in the text of `sentence`."""
    span = subject.comment.trim_span(Span(sentence.start + start, sentence.start + end))
    spans = [sentence.get_span(match) for match in _WORD.finditer(sentence.text, start, end)]
    return Statement(template, sentence, span, list_words(sentence.text[start:end]), spans)


def list_words(text: str) -> list[str]:
    """Returns the words of `text`, without the capital that starts a sentence."""
    words = _WORD.findall(text)
    return [*map(_decapitalize, words[:1]), *words[1:]]


def list_link_words(text: str) -> set[str]:
    """Returns the words in the links of the fact `text`."""
    links = (code for code in _MARKED_CODE.findall(text) if "#" in code)
    return set(_WORD.findall(" ".join(links)))


def build_rewrite(subject: Subject, statement: Statement, text: str) -> Repair:
    """Returns the repair that turns `statement` into `text`, word by word if that is possible."""
    comment, words = subject.comment, list_words(text)
    marked_words = _WORD.findall(" ".join(_MARKED_CODE.findall(_render_text(text, markdown=True))))
    marked_words += list_link_words(text)
    changes = [
        (span, new_word)
        for word, span, new_word in zip(statement.words, statement.spans, words, strict=False)
        if word != new_word
    ]
    is_same_form = len(words) == len(statement.words) and all(
        span != statement.spans[0]
        and (not comment.doc or (word in marked_words) == bool(comment.find_markup(span.start)))
        for span, word in changes
    )
    if not is_same_form:
        text = text if statement.tag else text[0].upper() + text[1:]
        content = _render_text(text, comment.doc.markdown) if comment.doc else strip_backticks(text)
        changes = [(statement.span, content)]
    replacements = (Replacement(start, word.encode(), end) for (start, end), word in changes)
    return Repair("Refresh the fact", tuple(replacements))


def build_removal(subject: Subject, statement: Statement) -> Repair | None:
    """Returns the repair that removes a note, or a remark that follows another sentence."""
    position = statement.template and statement.template.position
    data, start, end = subject.site.file.data, statement.sentence.start, statement.span.end
    if position is Position.NOTE:
        start = data.rfind(b";", start, statement.span.start)
    elif position is Position.REMARK and data.endswith(b".", 0, start):
        end += data.startswith(b".", end)
    else:
        return None
    return Repair("Remove the fact", (Replacement(start, b"", end),)) if start > 0 else None


def _render_text(text: str, markdown: bool) -> str:
    return render_text_lines(text, "", sys.maxsize, markdown)[0].strip()


def _decapitalize(text: str) -> str:
    return text[0].lower() + text[1:]
