"""A Java lexer based on regular expressions, which also works on source that does not parse."""

import re
import unicodedata
from collections.abc import Iterator

TERMINATED_COMMENT = r"//[^\r\n]*+|/\*[^*]*+\*++(?>[^*/][^*]*+\*++)*+/"
_COMMENT = rf"{TERMINATED_COMMENT}|/\*.*"
#: Either character of an escape sequence can be spelled as a Unicode escape.
_ESCAPE_SEQUENCE = r"(?>\\u+005[cC](?>\\u+[0-9a-fA-F]{4}|.)|\\.)"
LITERAL = (
    rf'"""(?>[^"\\]++|{_ESCAPE_SEQUENCE}|"(?!""))*+"""|"(?>[^"\\\r\n]++|{_ESCAPE_SEQUENCE})*+"'
    rf"|'(?>[^'\\\r\n]|{_ESCAPE_SEQUENCE})++'"
)
NUMBER = r"\d(?:[eEpP][+-]|[\w.])*"
#: An unterminated literal consumes its line, so that later quotes do not restart the search.
_COMMENT_OR_STRING = re.compile(rf"""(?=[/"'])(?:({_COMMENT})|{LITERAL}|["'][^\r\n]*)""", re.DOTALL)
#: This runs on every file, so it is a single match instead of one for each comment or literal.
_TERMINATED_PREFIX = re.compile(
    rf"""(?>[^/"']++|{TERMINATED_COMMENT}|{LITERAL}|/(?!\*))*+""", re.DOTALL
)
_TOKEN = re.compile(
    rf"(?P<comment>{_COMMENT})|(?P<string>{LITERAL})"
    rf"|(?P<number>{NUMBER})|(?P<word>[\w$]+)|(?P<symbol>\S)",
    re.DOTALL,
)
_UNICODE_ESCAPE = re.compile(r"\\\\|\\u+([0-9a-fA-F]{4})")
_ASCII_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*", re.ASCII)
_IDENTIFIER_CHARACTER = re.compile(r"\\u+[0-9a-fA-F]{4}|.")
#: Unicode categories (JLS 3.8). `Cs` stands for a byte that is not UTF-8.
_IDENTIFIER_STARTS = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Nl", "Sc", "Pc", "Cs"})
_IDENTIFIER_PARTS = _IDENTIFIER_STARTS | {"Nd", "Mn", "Mc", "Cf"}
LINE_END = re.compile(r"\r\n|\r|\n")


def scan_tokens(code: str) -> Iterator[re.Match[str]]:
    """Yields each token. Its `lastgroup` is `comment`, `string`, `number`, `word` or `symbol`."""
    return _TOKEN.finditer(code)


def find_comments_and_literals(code: str) -> Iterator[re.Match[str]]:
    """Finds each comment, for which group 1 is set, and each string or character literal."""
    return _COMMENT_OR_STRING.finditer(code)


def find_identifier_end(text: str, start: int) -> int:
    """Finds the end of the Java identifier at `start`, which is `start` if there is none."""
    prefix = _ASCII_IDENTIFIER.match(text, start)
    end = prefix.end() if prefix else start
    while match := _IDENTIFIER_CHARACTER.match(text, end):
        category = unicodedata.category(translate_unicode_escapes(match[0])[0])
        if category not in (_IDENTIFIER_PARTS if end > start else _IDENTIFIER_STARTS):
            break
        end = match.end()
    return end


def find_unterminated_token(code: str) -> re.Match[str] | None:
    """Returns the first unterminated comment or literal in `code`, or None."""
    prefix = _TERMINATED_PREFIX.match(code)
    return prefix and _COMMENT_OR_STRING.match(code, prefix.end())


def strip_comments(code: str) -> str:
    """Removes the comments from `code`, preserving its line numbers."""

    def blank_comment(match: re.Match[str]) -> str:
        return "\n" * len(LINE_END.findall(match[1])) or " " if match[1] else match[0]

    return _COMMENT_OR_STRING.sub(blank_comment, code) if "//" in code or "/*" in code else code


def mask_text_block_slashes(code: str) -> str:
    """Replaces each `/` in a text block with `_`, so that it cannot start a comment."""

    def mask_slashes(match: re.Match[str]) -> str:
        return match[0].replace("/", "_") if match[0].startswith('"""') else match[0]

    return _COMMENT_OR_STRING.sub(mask_slashes, code)


def split_code_and_comments(code: str) -> tuple[list[str], list[str]]:
    """Returns the code, split at white space outside literals, and the comments, as javac would.

    javac translates Unicode escapes before it reads tokens (JLS 3.3), and tree-sitter does not.
    """
    text = translate_unicode_escapes(code)
    fragments: list[str] = []
    comments: list[str] = []
    offset = 0
    for match in _COMMENT_OR_STRING.finditer(text):
        fragments += text[offset : match.start()].split()
        (comments if match[1] else fragments).append(match[0])
        offset = match.end()
    return fragments + text[offset:].split(), comments


def translate_unicode_escapes(code: str) -> str:
    """Replaces each Unicode escape in `code` with its character."""
    if "\\u" not in code:
        return code
    return _UNICODE_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else match[0], code)
