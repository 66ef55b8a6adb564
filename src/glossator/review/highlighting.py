"""Syntax highlighting. The whole text is lexed at once, so a slice keeps its tokens' styles."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glossator.java.lexing import LINE_END, scan_tokens

#: Style codes, which are also CSS classes. An encoded run is a style code followed by its text.
_PLAIN, _KEYWORD, _TYPE, _ANNOTATION, _COMMENT, _UNREAD = "pktacu"
ADDED, REMOVED = "id"
_STYLE_BY_GROUP = {"comment": _COMMENT, "string": "s", "number": "n"}
_KEYWORD_PATTERN = re.compile(
    "abstract|assert|boolean|break|byte|case|catch|char|class|continue|default|do|double|else|enum"
    "|extends|false|final|finally|float|for|if|implements|import|instanceof|int|interface|long"
    "|native|new|null|package|permits|private|protected|public|record|return|sealed|short|static"
    "|strictfp|super|switch|synchronized|this|throw|throws|transient|true|try|var|void|volatile"
    "|while|yield"
)
_RUN = re.compile(r"(.)\1*+")


class HighlightedText(NamedTuple):
    """Text with one style code for each character."""

    text: str
    styles: str

    @classmethod
    def from_code(cls, code: str) -> HighlightedText:
        """Highlights the Java source `code`."""
        styles = bytearray(_PLAIN.encode() * len(code))
        for token in scan_tokens(code):
            styles[token.start() : token.end()] = _classify_token(token).encode() * len(token[0])
        return cls(code, styles.decode())

    def get_slice(self, start: int, end: int) -> HighlightedText:
        """Returns the characters from offset `start` up to `end`."""
        return HighlightedText(self.text[start:end], self.styles[start:end])

    def replace_text(self, additions: Sequence[tuple[int, str, int]]) -> HighlightedText:
        """Returns a copy with the sorted (start, text, end) `additions`, styled as added text."""
        text, styles = self
        for offset, added_text, end in reversed(additions):
            text = text[:offset] + added_text + text[end:]
            styles = styles[:offset] + ADDED * len(added_text) + styles[end:]
        return HighlightedText(text, styles)

    def mark_unread(self, start: int) -> HighlightedText:
        """Returns the same text, marked from offset `start` on as not read by the model."""
        return HighlightedText(self.text, self.styles[:start].ljust(len(self.text), _UNREAD))

    def iterate_line_spans(self) -> Iterator[tuple[int, int]]:
        """Yields the start and end offset of each line, without its terminator."""
        start = 0
        for end in LINE_END.finditer(self.text):
            yield start, end.start()
            start = end.end()
        if start < len(self.text):
            yield start, len(self.text)

    def is_comment(self) -> bool:
        """Whether the text starts inside a comment, or with one after any indentation."""
        indent = len(self.text) - len(self.text.lstrip())
        return _COMMENT in self.styles[: indent + 1]

    def encode_runs(self, max_length: int = 500) -> list[str]:
        """Encodes one line as runs, truncated to `max_length` unless it contains added text."""
        if len(self.text) > max_length and ADDED not in self.styles:
            return [
                *self.get_slice(0, max_length).encode_runs(max_length),
                f"{_PLAIN} \N{HORIZONTAL ELLIPSIS}",
            ]
        return [run[1] + self.text[run.start() : run.end()] for run in _RUN.finditer(self.styles)]


def _classify_token(token: re.Match[str]) -> str:
    word = token[0]
    if token.lastgroup in _STYLE_BY_GROUP:
        return _STYLE_BY_GROUP[token.lastgroup]
    if word == "@" or token.string[token.start() - 1 : token.start()] == "@":
        return _ANNOTATION
    if _KEYWORD_PATTERN.fullmatch(word):
        return _KEYWORD
    return _TYPE if word[0].isupper() else _PLAIN
