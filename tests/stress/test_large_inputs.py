"""Very long and very deeply nested Java, in the per-file code of each command."""

import json
from collections import Counter

import pytest
from lsprotocol import types

from glossator.check.rules import check_file
from glossator.corpus.extraction import extract_source_examples
from glossator.java.parsing import parse_java
from glossator.lsp.buffers import Buffer
from glossator.lsp.code_actions import ActionType, find_action_candidates
from glossator.lsp.diagnostics import compute_diagnostics
from glossator.lsp.projects import Project
from glossator.project.settings import Settings

DEPTH = 2000
TOO_LARGE = "the file is larger than the limit of 10 MB"


def repeat_pattern(pattern, count):
    return "".join(pattern.replace("#", str(index)) for index in range(count))


def build_class(text):
    return f"/** Holds the sums. */\npublic class Big {{\n\n{text}\n}}\n"


def build_method(body):
    return build_class(f"public int run(int x) {{\n{body}\n}}")


#: Each has an undocumented declaration on line 4, and a statement or another declaration on line 5.
SHAPES = {
    "statements": build_method(repeat_pattern("x = Math.max(x, #) + x;\n\n", 5000)),
    "methods": build_class(repeat_pattern("public void run#() {}\n", 10_000)),
    "blocks": build_method("if (x > 0) {\nx = Math.abs(x) - 1;\n\n" * DEPTH + "}\n" * DEPTH),
    "expressions": build_method("return " + "(x +\n" * DEPTH + "x" + ")" * DEPTH + ";"),
    "classes": build_class(repeat_pattern("public class Part# {\n", DEPTH) + "}\n" * DEPTH),
    "anonymous classes": build_method("new Object() {\nvoid go() {\n" * DEPTH + "}\n};\n" * DEPTH),
    "lambdas": build_method(repeat_pattern("go(a# -> {\n", DEPTH) + "});\n" * DEPTH),
    "else-ifs": build_method(repeat_pattern("if (x == #) {\nx++;\n} else ", DEPTH) + "{\n}"),
    "call chains": build_method("return this" + repeat_pattern("\n.add(x, #)", DEPTH) + ";"),
    "type arguments": build_method("List<" * DEPTH + "T" + ">" * DEPTH + " all = null;"),
}
UNDOCUMENTED_COUNTS = dict.fromkeys(SHAPES, 1) | {"methods": 10_000, "classes": DEPTH}
#: `Big`, and each public class in it, declares no constructor.
FINDING_COUNTS = {
    shape: {
        "missing-comment": count,
        "implicit-constructor": 1 + (DEPTH if shape == "classes" else 0),
    }
    for shape, count in UNDOCUMENTED_COUNTS.items()
}
parametrize_shapes = pytest.mark.parametrize("shape", SHAPES)


@parametrize_shapes
def test_annotate_documents_each_declaration(annotate_with, shape):
    comments = annotate_with("does it", SHAPES[shape].encode(), min_confidence=0).comments
    assert sum(comment.kind != "snippet" for comment in comments) == UNDOCUMENTED_COUNTS[shape]


@parametrize_shapes
def test_explain_finds_the_site(glossator, shape):
    for line in (4, 5):
        assert glossator.explain(SHAPES[shape], line).comment.line == line


@parametrize_shapes
def test_check_reports_each_declaration(shape):
    findings = check_file(parse_java(SHAPES[shape].encode())).findings
    assert Counter(finding.rule for finding in findings) == FINDING_COUNTS[shape]


@parametrize_shapes
def test_mine_extracts_the_class_comment(shape):
    source = SHAPES[shape].replace("\n\n", "\n// Start with the first part\n", 2)
    [example, *_] = extract_source_examples("big", "Big.java", source.encode(), Counter())
    assert example.summary == "holds the sums"


@parametrize_shapes
def test_language_server_lists_diagnostics_and_actions(shape):
    buffer = Buffer.from_text("untitled:Big.java", 1, SHAPES[shape], "utf-16")
    diagnostics = compute_diagnostics(buffer, Project(None, Settings()))
    assert Counter(diagnostic.code for diagnostic in diagnostics) == FINDING_COUNTS[shape]
    for line in (3, 4):
        selection = types.Range(types.Position(line, 0), types.Position(line + 1, 0))
        assert (
            find_action_candidates(buffer.analyze_text(Project(None, Settings())), selection)[
                0
            ].action_type
            != ActionType.FILE
        )


@pytest.mark.parametrize("shape", ["blocks", "classes", "expressions", "lambdas"])
def test_language_server_reports_unclosed_nesting(shape):
    text = SHAPES[shape]
    buffer = Buffer.from_text("untitled:Big.java", 1, text[: len(text) // 2], "utf-16")
    assert "unchecked" in {
        diagnostic.code for diagnostic in compute_diagnostics(buffer, Project(None, Settings()))
    }


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (["annotate", ".", "--format", "json", "--min-confidence", "0"], 2),
        (["explain", "Huge.java:1", "Small.java:4", "--format", "json"], 2),
        (["check", ".", "--format", "json"], 2),
        (["mine", ".", "--out", "corpus"], 0),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_file_above_the_size_limit_is_reported_and_not_read(run, tmp_path, arguments, exit_code):
    members = "public int run(int x) {\nreturn x;\n}\n\nprivate Big() {}"
    (tmp_path / "Small.java").write_text(build_class(members))
    with (tmp_path / "Huge.java").open("wb") as file:
        file.truncate(10**12)  # A sparse file, too large to read into memory.
    result = run(*arguments, cwd=tmp_path)
    (tmp_path / "Huge.java").unlink()
    message = result.stderr.decode().splitlines()[0]
    assert (message.replace("skipped: ", ""), result.returncode) == (
        f"Huge.java: {TOO_LARGE}",
        exit_code,
    )
    first_line = result.stdout.splitlines()[0]
    assert (
        json.loads(first_line)["name"] == "run"
        if exit_code
        else first_line == b"train: 1 project, 1 type"
    )
