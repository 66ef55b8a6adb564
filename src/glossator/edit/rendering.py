"""Renders text as a Java comment, escaping whatever javac or javadoc would interpret."""

import html
import re
import textwrap
from collections.abc import Sequence

from glossator.java.sites import Tag

_CODE_WORD = re.compile(
    r"(`[\w.(), :-]+`|`[\w.]*#\w+(?:\([\w.\[\], ]*\))?`"
    r"|(?<![\w.#&-])(?:true|false|null|[A-Za-z]*[a-z][A-Z]\w*|[A-Z]+_\w+)(?![\w-]|\.\w))",
    re.ASCII,
)
#: Marked code with a `#` is a reference to a member.
_LINK_OWNER = re.compile(r"`([\w.]*)#")
#: `@` could start a tag, `*/` end the comment, and a backslash start a Unicode escape.
_ENTITIES = {"@": "&#64;", "*/": "*&#47;", "\\": "&#92;"}
#: A `//` comment has no entities, and the safety check rejects both of these.
_UNSAFE_IN_LINE_COMMENT = re.compile(r"\\|@(?=deprecated)")
#: Inline Markdown markup, and the space before a word that would start a block on a new line.
_MARKDOWN_MARKUP = re.compile(r"[*`\[\]|~]|(?<![^\W_])_|_(?![^\W_])")
_SPACE_BEFORE_BLOCK = re.compile(r" (?=[-+=#:]|\d+[.)](?: |$))")
#: Checkstyle's Google rules forbid this opening, but only with its markup.
_FORBIDDEN_OPENING = re.compile(r"^A \{@code (\w+)\}(?= is a )")
TAB_WIDTH = 4
#: A space at which no line may break.
_NO_BREAK_SPACE = "\0"


def format_sentence(text: str) -> str:
    """Formats `text` as a sentence: one line, an initial capital and a final period."""
    plain = _collapse_whitespace(text).rstrip(" .,:;") or "undocumented"
    capital = plain[0].upper()
    return f"{capital}{plain[1:]}." if capital[0].isupper() else f"The {plain}."


def strip_backticks(text: str) -> str:
    """Removes the backticks that mark code in `text`, and spells a link as a plain name."""
    return _LINK_OWNER.sub(lambda match: match[1] and f"{match[1]}.", text).replace("`", "")


def render_javadoc(
    summary: str, tags: Sequence[tuple[Tag, str]], indent: str, width: int, markdown: bool = False
) -> list[str]:
    """Returns the lines of a doc comment, with `indent` and without line endings."""
    first_word, _, rest = format_sentence(summary).partition(" ")
    text = f"{_escape_text(first_word, markdown)} {_mark_up_code(rest, markdown)}".rstrip()
    text = _FORBIDDEN_OPENING.sub(r"A \1", text)
    margin = indent + ("///" if markdown else " *")
    lines = _wrap_lines(text, margin, width, markdown)
    lines += [margin, *render_tag_lines(tags, margin, width, markdown)] if tags else []
    if markdown:
        return lines
    one_line = f"{indent}/** {text} */"
    if not tags and len(one_line.expandtabs(TAB_WIDTH)) <= width:
        return [one_line]
    return [f"{indent}/**", *lines, f"{indent} */"]


def render_tag_lines(
    tags: Sequence[tuple[Tag, str]], margin: str, width: int, markdown: bool
) -> list[str]:
    """Returns the lines of the block `tags`, each starting with `margin`."""
    lines = []
    for tag, description in tags:
        start = f"@{tag.name}{_NO_BREAK_SPACE}{tag.subject}".rstrip(_NO_BREAK_SPACE)
        text = _mark_up_code(_collapse_whitespace(description), markdown) or "undocumented"
        lines += _wrap_lines(f"{start} {text}", margin, width, markdown, hanging_indent="    ")
    return lines


def render_text_lines(
    text: str, margin: str, width: int, markdown: bool, prefix: str = "", hanging_indent: str = ""
) -> list[str]:
    """Returns the lines of `prefix` and `text` in a doc comment, each starting with `margin`."""
    marked_up = _mark_up_code(_collapse_whitespace(text), markdown)
    return _wrap_lines(prefix + marked_up, margin, width, markdown, hanging_indent)


def render_line_comment(summary: str, indent: str, width: int) -> list[str]:
    """Returns the lines of a `//` comment, with `indent` and without line endings."""
    return _wrap_lines(format_sentence(_escape_plain_text(summary)), f"{indent}//", width)


def render_plain_lines(text: str, margin: str, width: int) -> list[str]:
    """Returns the lines of `text` in a comment that is not Javadoc, each starting with `margin`."""
    return _wrap_lines(_collapse_whitespace(_escape_plain_text(text)), margin, width)


def _escape_plain_text(text: str) -> str:
    return _UNSAFE_IN_LINE_COMMENT.sub(" ", text).replace("*/", "* /")


def _collapse_whitespace(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _escape_text(text: str, markdown: bool) -> str:
    text = html.escape(text, quote=False)
    for unsafe, entity in _ENTITIES.items():
        text = text.replace(unsafe, entity)
    return _MARKDOWN_MARKUP.sub(lambda match: f"&#{ord(match[0])};", text) if markdown else text


def _mark_up_code(text: str, markdown: bool) -> str:
    parts = enumerate(_CODE_WORD.split(text))
    return "".join(
        _format_code(part.strip("`"), markdown) if index % 2 else _escape_text(part, markdown)
        for index, part in parts
    )


def _format_code(code: str, markdown: bool) -> str:
    if "#" in code:
        return f"{{@link {code}}}"
    return f"`{code}`" if markdown else f"{{@code {code}}}"


def _wrap_lines(
    text: str, margin: str, width: int, markdown: bool = False, hanging_indent: str = ""
) -> list[str]:
    """Fills lines as google-java-format does, which breaks at the space in `{@code x}` too."""
    lines = textwrap.wrap(
        _SPACE_BEFORE_BLOCK.sub(_NO_BREAK_SPACE, text) if markdown else text,
        max(width - len(margin.expandtabs(TAB_WIDTH)) - 1, 20),
        subsequent_indent=hanging_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [f"{margin} {line}".replace(_NO_BREAK_SPACE, " ") for line in lines]
