"""Assertions on the text of a generated comment."""

import re

_TAG = re.compile(r"@(param \S+|return|throws \S+)(?: |\n {4})\S")
#: The Markdown form of `{@code ...}`. It can span lines, but not a blank line or a tag.
_CODE_SPAN = re.compile(r"`(?:[\w.(), -]|\n(?!\n))+`")
_MARKUP = r"\{@code\s[\w\s.(),:-]+\}|\{@link\s+[\w.]*#[\w\s.(),\[\]]+\}|&(?:lt|gt|amp|#\d+);"


def check_comment(text, indent):
    """Checks a doc comment or a line comment that starts with `indent`, and returns its tags."""
    lines = text.split("\n")
    assert all(line.startswith(indent) and line == line.rstrip() for line in lines)
    lines = [line.removeprefix(indent) for line in lines]
    assert "\\" not in text
    assert all(line.isprintable() for line in lines)
    if lines[0].startswith("///"):
        return _check_markdown(lines)
    if lines[0].startswith("//"):
        assert "*/" not in text
        assert all(re.match(r"// \S", line) for line in lines)
        _check_summary(" ".join(line[3:] for line in lines))
        return []
    return _check_javadoc(lines)


def _check_markdown(lines):
    assert all(line == "///" or line.startswith("/// ") for line in lines)
    body = [line[4:] for line in lines]
    assert not any(
        re.match(r"\s*(?:[-+=#]|\d+[.)](?: |$))", line) for line in body if "@" not in line
    )
    plain = _CODE_SPAN.sub("X", "\n".join(body))
    assert not re.search(r"[*`\[\]|~]|\b_|_\b|\{@", plain)
    return _check_body(plain.split("\n"))


def _check_javadoc(lines):
    if len(lines) == 1:
        body = [re.fullmatch(r"/\*\* (.*) \*/", lines[0])[1]]
    else:
        assert (lines[0], lines[-1]) == ("/**", " */")
        assert all(line == " *" or line.startswith(" * ") for line in lines[1:-1])
        body = [line[3:] for line in lines[1:-1]]
    return _check_body(body)


def _check_body(body):
    summary, _, block = "\n".join(body).partition("\n\n")
    _check_summary(summary)
    tags, prose = [], [summary]
    for lines in re.split(r"\n(?! {4}\S)", block) if block else ():
        tag = _TAG.match(lines)
        assert tag
        tags.append(f"@{tag[1]}")
        prose.append(lines[tag.end(1) :])
    plain = re.sub(_MARKUP, " ", "\n".join(prose))
    assert not re.search(r"[<>&@]|\*/", plain)
    return tags


def _check_summary(summary):
    assert summary[0].isupper()
    assert summary.endswith(".")
    assert not summary.startswith("This method returns")
