"""Masks string literals and long numbers, which can be secrets, before any back end sees them."""

import re
from dataclasses import replace
from functools import lru_cache

from glossator.java.excerpts import Excerpt
from glossator.java.lexing import LITERAL, NUMBER, find_unterminated_token, strip_comments
from glossator.java.syntax import NUMBER_PLACEHOLDER, mask_number

_MAX_DIGIT_COUNT = 3
_LITERAL_OR_NUMBER = re.compile(rf"({LITERAL})|(?<![\w$]){NUMBER}", re.DOTALL)
_RADIX_PREFIX = re.compile(r"0[xXbB]|0(?=\d)|")
_DIGIT, _HEXADECIMAL_DIGIT = re.compile(r"\d"), re.compile(r"[\da-fA-F]")
#: In prose, a quotation can be unterminated, and an apostrophe within a word opens none.
_QUOTATION = re.compile(r""""[^"]*"?|(?<!\w)'[^']*'?""")
_WORD = re.compile(r"\S+")
#: What an LLM sees in place of a long number.
_NUMBER_MASK = "<number>"


def mask_literals(excerpt: Excerpt) -> Excerpt:
    """Replaces the contents of literals. A long number keeps its syntax, with other digits."""
    code, class_context = _mask_code(excerpt.code), _mask_code(excerpt.class_context)
    return replace(excerpt, code=code, class_context=class_context)


def redact_code(code: str) -> str:
    """Returns `code` for a prompt: without comments, literals and long numbers, line by line."""
    # After an unterminated token, code is indistinguishable from a literal's content.
    if token := find_unterminated_token(code):
        code = code[: token.start()]
    return _LITERAL_OR_NUMBER.sub(
        lambda match: _NUMBER_MASK if _is_long_number(match) else _mask_token(match),
        strip_comments(code),
    )


def redact_prose(text: str) -> str:
    """Returns `text` for a prompt: without quotations, URLs and words of over three digits."""

    def redact_word(word: re.Match[str]) -> str:
        if "://" in word[0]:
            return "<url>"
        is_long = len(_DIGIT.findall(word[0])) > _MAX_DIGIT_COUNT
        return _NUMBER_MASK if is_long else redact_code(word[0]) if word[0][0] == "0" else word[0]

    return _WORD.sub(redact_word, _QUOTATION.sub('"..."', text))


@lru_cache(maxsize=8)
def _mask_code(code: str) -> str:
    """Keeps all line numbers. Cached, because the snippets of a member share `code`."""
    return _LITERAL_OR_NUMBER.sub(_mask_token, code)


def _mask_token(match: re.Match[str]) -> str:
    if literal := match[1]:
        return "'?'" if literal.startswith("'") else '"..."' + "\n" * literal.count("\n")
    prefix, digit, rest = _split_number(match[0])
    return prefix + digit.sub("1", rest) if _is_long_number(match) else match[0]


def _is_long_number(match: re.Match[str]) -> bool:
    if match[1] or mask_number(match[0]) != NUMBER_PLACEHOLDER:
        return False
    _, digit, rest = _split_number(match[0])
    return len(digit.findall(rest)) > _MAX_DIGIT_COUNT


def _split_number(number: str) -> tuple[str, re.Pattern[str], str]:
    """Returns the radix prefix of `number`, the pattern of its digits, and the remainder."""
    rest = _RADIX_PREFIX.sub("", number, count=1)
    prefix = number.removesuffix(rest)
    return prefix, _HEXADECIMAL_DIGIT if prefix.lower() == "0x" else _DIGIT, rest
