"""`explain` shows what `annotate` writes, what produced it, and how much the model read."""

import json
import re
from dataclasses import replace

import pytest

from glossator import Location
from glossator.annotate.truncation import find_truncation
from glossator.cli.explain import _format_text
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.generation.generator import CommentGenerator
from glossator.generation.validation import CandidateValidator
from glossator.java.excerpts import extract_excerpt
from glossator.java.locations import SiteLocator
from glossator.java.parsing import parse_java
from glossator.review.explanations import render_explanation_page

SOURCE = """\
public class GateTest {
    private int width;

    /** Returns the maximum angle of the gate. */
    public int getMaxAngle() {
        return maxAngle;
    }

    public int getMinAngle() {
        return minAngle;
    }

    /** Resizes the gate. */
    public void resize(int newWidth) {
        width = newWidth;
    }

    public void swap(int[] values, int first, int second) {
        int previous = values[first];
        values[first] = values[second];
        values[second] = previous;
    }

    @Test
    public void testIsOpen_attributeSet() throws Exception {
        assertTrue(gate.isOpen(attributes));
    }

    @Test(expected = IllegalStateException.class)
    public void testQzx_closedTwice() throws Exception {
        gate.close();
    }
}
"""
NAMES = [f"width{index}" for index in range(150)]
STATEMENTS = "".join(f'\t\t/* é */ use({name}, "é");\r\n' for name in NAMES)
LONG_SOURCES = {
    "method": (f"class Gate {{\r\n\tvoid open() {{\r\n{STATEMENTS}\t}}\r\n}}", 2, None),
    "one line": (f"class Gate {{ void open() {{ use({', '.join(NAMES)}); }} }}", 1, None),
    "snippet": (f"class Gate {{\r\n\tvoid open() {{\r\n{STATEMENTS}\t}}\r\n}}", 5, 140),
    "type": (
        "class Gate {\n"
        + "".join(f"  void {name}(Hinge leftHinge, Bolt bolt) {{ use(); }}\n" for name in NAMES)
        + "}",
        1,
        None,
    ),
    "enum": ("enum Gate {\n" + "".join(f"  {name}(1),\n" for name in NAMES) + "}", 1, None),
}


@pytest.fixture(scope="module")
def model():
    return CommentGenerator()


@pytest.mark.parametrize(
    "settings", ["", "min-confidence = 0", "min-confidence = 0.8", "complete = true\nwidth = 40"]
)
def test_explain_shows_the_comment_that_annotate_writes(glossator, tmp_path, settings):
    path = tmp_path / "GateTest.java"
    path.write_text(SOURCE)
    (tmp_path / ".glossator.toml").write_text(settings)
    [result] = glossator.annotate_files(path)
    expected = [replace(comment, insertions=()) for comment in result.annotation.comments]
    explanations = list(
        glossator.explain_locations(Location(path, comment.line) for comment in expected)
    )
    assert [explanation.comment for explanation in explanations] == expected
    assert any(comment.added_tags for comment in expected) == ("complete" in settings)
    swap = next(item for item in explanations if item.comment.line == 19)
    assert (swap.comment.end_line, swap.source) == (21, "rule")


def test_completion_below_the_minimum_confidence_is_not_shown(glossator, tmp_path):
    (tmp_path / "GateTest.java").write_text(SOURCE)
    (tmp_path / ".glossator.toml").write_text("complete = true\nmin-confidence = 1")
    [explanation] = glossator.explain_locations([Location(tmp_path / "GateTest.java", 14)])
    assert (explanation.comment.name, explanation.comment.added_tags) == ("resize", ())


def test_source_distinguishes_the_model_from_a_rule(glossator):
    generated = glossator.explain(SOURCE, 18, min_confidence=0)
    assert generated.source == "model"
    assert "The model wrote the summary." in _format_text("", generated)
    assert "A rule wrote the summary." in _format_text("", glossator.explain(SOURCE, (19, 21)))
    assert glossator.explain(SOURCE, (19, 19)).comment.end_line == 19


def test_no_valid_output_is_reported_instead_of_a_comment(glossator, monkeypatch):
    monkeypatch.setattr(CandidateValidator, "validate_text", lambda *_: None)
    snippet, method = glossator.explain(SOURCE, 20), glossator.explain(SOURCE, 18)
    assert (snippet.source, snippet.comment.summary, snippet.comment.text) == ("fallback", "", "")
    assert _format_text("", snippet).splitlines()[1].startswith("No valid summary")
    assert method.source == "fallback"
    assert "only repeats words of the code" in _format_text("", method)


def test_text_output_escapes_control_codes(run, tmp_path):
    name = "\x1b[2J\nGate\u202e.java"
    (tmp_path / name).write_text("class Gate {\n  void open\u200b(int a) {}\n}\n", "utf-8")
    result = run("explain", f"{name}:1", f"{name}:2", f"{name}:9", name, cwd=tmp_path)
    output = (result.stdout + result.stderr).decode()
    assert output.startswith(r"\x1b[2J\nGate\u202e.java:1: type Gate")
    assert output.replace("\n", "").isprintable()


def test_json_has_the_source_and_the_truncation(run, glossator, tmp_path):
    source, line, _ = LONG_SOURCES["method"]
    (tmp_path / "Gate.java").write_bytes(source.encode())
    locations = (f"Gate.java:{line}", "Gate.java:3-3")
    result = run("explain", *locations, "--format=json", "--min-confidence=0.5", cwd=tmp_path)
    method, snippet = map(json.loads, result.stdout.splitlines())
    expected = glossator.explain(source, line, min_confidence=0.5)
    assert method["source"] == expected.source
    assert method["truncated_at"] == expected.truncated_at._asdict()
    assert snippet["truncated_at"] is None


@pytest.mark.parametrize("code_tokens", [40, 96, 192])
@pytest.mark.parametrize("shape", LONG_SOURCES)
def test_only_code_before_the_truncation_affects_the_input(model, monkeypatch, shape, code_tokens):
    monkeypatch.setattr(model, "preset", replace(model.preset, code_tokens=code_tokens))
    source, first, last = LONG_SOURCES[shape]

    def locate_site(text):
        return SiteLocator(parse_java(text.encode())).find_site(first, last)

    def encode_code(text):
        segments = build_encoder_inputs(extract_excerpt(locate_site(text)), model.preset)[0]
        return model.vocabulary.encode_stream(segments[:3])

    def rename_identifier(match):
        return f"{source[: match.start()]}other{source[match.end() :]}"

    site = locate_site(source)
    line, column = find_truncation(model, site, extract_excerpt(site))
    offset = len("".join(source.splitlines(keepends=True)[: line - 1])) + column - 1
    identifiers = list(re.finditer(r"width\d+", source))
    last_read = [match for match in identifiers if match.end() <= offset][-1]
    first_unread = next(match for match in identifiers if match.start() > offset)
    assert encode_code(rename_identifier(last_read)) != encode_code(source)
    assert encode_code(rename_identifier(first_unread)) == encode_code(source)


@pytest.mark.parametrize("shape", LONG_SOURCES)
def test_page_marks_the_truncation(glossator, tab, tmp_path, shape):
    source, first, last = LONG_SOURCES[shape]
    explanation = glossator.explain(source, (first, last) if last else first, detailed=True)
    (tmp_path / "why.html").write_bytes(b"".join(render_explanation_page([("", explanation, [])])))
    tab.goto((tmp_path / "why.html").as_uri())
    line, column = explanation.truncated_at
    unread_text = tab.locator("mark + .u").text_content()
    assert unread_text[:30] == source.splitlines()[line - 1][column - 1 :][:30]
    assert tab.locator(".line:has(mark) .gutter").text_content() == str(line)
