"""Comments match the style of their file, and pass common formatters and linters."""

from pathlib import Path

import pytest

from glossator import SourceError
from glossator.edit import rendering
from glossator.java.sites import Tag
from glossator.project.line_width import resolve_line_width

UNDOCUMENTED_METHOD = "  int size(int maxDepth) { return n; }\n}\n"


def test_a_markdown_file_gets_markdown_once(annotate_with):
    text = "gives *all* of a[0] or null, as MAX_DEPTH and _x_ allow"
    first = annotate_with(text, f"/// A bin.\nclass Bin {{\n{UNDOCUMENTED_METHOD}".encode())
    expected = "&#42;all&#42; of a&#91;0&#93; or `null`, as `MAX_DEPTH` and &#95;x&#95; allow"
    assert first.comments[0].text.split("\n")[:2] == [f"  /// Gives {expected}.", "  ///"]
    assert not annotate_with(text, first.content).comments


@pytest.mark.parametrize(
    "member",
    [
        "/// ---- Sizes ----\nint a;",
        "/// Sizes ///\nint a;",
        "///\nint a;",
        "////////\nint a;",
        "/// Sizes\n\nint a;",
        "/// int old;\nint a;",
        "/// <summary>The size.</summary>\nint a;",
        "int a; /// The size.\nint b;",
        "static {\n/// Wake up.\nSystem.gc();\n}",
        'String a = """\n/// Not a comment.\n""";',
        "/// One.\nint a;\n/** Two. */\nint b;\n/** Three. */\nint c;",
    ],
)
def test_other_uses_of_three_slashes_are_not_markdown(annotate_with, member):
    annotation = annotate_with("it", f"class Bin {{\n{member}\n\n{UNDOCUMENTED_METHOD}".encode())
    assert annotation.comments[-1].text.startswith("  /**\n")


def test_explain_writes_markdown_too(glossator):
    explanation = glossator.explain(f"/// A bin.\nclass Bin {{\n{UNDOCUMENTED_METHOD}", 3)
    assert explanation.comment.text.startswith("  /// ")


def test_lines_are_filled_as_google_java_format_fills_them():
    lines = rendering.render_javadoc("tells if the next part is null", [], "", 38)
    assert lines[1:3] == [" * Tells if the next part is {@code", " * null}."]
    lines = rendering.render_javadoc("it", [(Tag("param", "a" * 28), "the depth")], "", 40)
    assert lines[3:5] == [f" * @param {'a' * 28}", " *     the depth"]


def test_a_summary_that_checkstyle_forbids_loses_its_markup():
    assert rendering.render_javadoc("a TimeSlot is a range", [], "", 100) == [
        "/** A TimeSlot is a range. */"
    ]


def test_documented_field_is_separated_by_blank_lines(annotate_with):
    source = "class Bin {\nint a; // kept\n/** B. */\nint b;\n// C.\nint c;\nint d;\nint e;\n}\n"
    assert annotate_with("it", source.encode()).text == (
        "/** It. */\nclass Bin {\n/** It. */\nint a; // kept\n\n/** B. */\nint b;\n// C.\nint c;\n"
        "\n/** It. */\nint d;\n\n/** It. */\nint e;\n}\n"
    )
    annotation = annotate_with("it", b"enum Way {\nIN,\nOUT;\nint a;\n}\n")
    assert annotation.text.endswith("IN,\n/** It. */\nOUT;\n\n/** It. */\nint a;\n}\n")


@pytest.mark.parametrize(
    ("config", "width"),
    [
        (b"[*]\nmax_line_length = 72\n[*.java]\nmax_line_length = 120", 120),
        (b"\xef\xbb\xbf[src/**.{java,kt}]\r\nMAX_LINE_LENGTH=80\r\n", 80),
        (b"[*.py]\nmax_line_length = 72", 100),
        (b"[*]\nmax_line_length = off", 100),
        (b"[*]\nmax_line_length = 10", 40),
    ],
)
def test_the_width_comes_from_editorconfig(tmp_path, monkeypatch, config, width):
    monkeypatch.chdir(tmp_path)
    Path(".editorconfig").write_bytes(config)
    assert resolve_line_width(None, Path("src/a/Bin.java")) == width
    assert resolve_line_width(55, Path("src/a/Bin.java")) == 55


@pytest.mark.parametrize("config", [b"[*\n", b"# caf\xe9\n", b"[[z-a].java]\n"])
def test_malformed_editorconfig_is_reported(tmp_path, config):
    (tmp_path / ".editorconfig").write_bytes(config)
    with pytest.raises(SourceError, match=r"\.editorconfig.*--width"):
        resolve_line_width(None, tmp_path / "Bin.java")
