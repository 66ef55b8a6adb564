"""Runs each file in tests/cases with the bundled model, commenting every eligible site.

A case is TOML, the line `--- input ---`, and then the source's own bytes. Its keys:

headers       each Javadoc expected, as "LINE KIND NAME TAG...", and no other may be written
blank_above   lines above which a blank line goes, to separate a documented field from another
never_inline  lines above which no inline comment may go
problems      how each message starts, as "LINE: CAUSE"
options, skipped, crowded, file, compiles (false where javac 17 cannot compile the input)
"""

import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest
from comment_assertions import check_comment

CASES_DIRECTORY = Path(__file__).parent.parent / "cases"


@dataclass(eq=False)
class Case:
    name: str
    source: bytes
    headers: list
    blank_above: list = field(default_factory=list)
    never_inline: list = field(default_factory=list)
    problems: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    skipped: str | None = None
    crowded: int = 0
    file: str = "Case.java"
    compiles: bool = True

    def decode(self, content):
        """Returns the text that an editor shows; bytes that are not UTF-8 become question marks."""
        text = content.decode(self.options.get("encoding", "utf-8"), "replace")
        return text.removeprefix("\ufeff").replace("\ufffd", "?")

    def split_lines(self, content):
        return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", self.decode(content))


def read_case(path):
    header, source = path.read_bytes().split(b"--- input ---\n", 1)
    return Case(path.stem, source, **tomllib.loads(header.decode()))


CASES = [read_case(path) for path in sorted(CASES_DIRECTORY.glob("*.case"))]


def parametrize_cases(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@pytest.fixture(scope="module")
def annotate(glossator, tmp_path_factory):
    """Returns a function that writes a case's comments, and returns the annotation and bytes."""

    @cache
    def annotate(case, source=None):
        path = tmp_path_factory.mktemp(case.name) / case.file
        path.write_bytes(source or case.source)
        [result] = glossator.annotate_files(path, min_confidence=0, **case.options)
        result.write()
        return result.annotation, path.read_bytes()

    return annotate


@parametrize_cases(CASES)
def test_expected_comments_are_written_and_well_formed(case, annotate):
    annotation, _ = annotate(case)
    lines, headers = case.split_lines(case.source), []
    for comment in annotation.comments:
        tags = check_comment(comment.text, re.match(r"[ \t]*", lines[comment.line - 1])[0])
        if comment.kind == "snippet":
            assert comment.line not in case.never_inline
        else:
            headers.append(" ".join([str(comment.line), comment.kind, comment.name, *tags]))
        for line in comment.text.split("\n"):
            # A line may exceed the width only if it has no break point.
            words = re.sub(r"(@param|@throws) ", r"\1", line).split()
            assert len(line.expandtabs(4)) <= case.options.get("width", 100) or len(words) == 2
    assert headers == case.headers
    assert (annotation.skipped, annotation.crowded) == (case.skipped, case.crowded)
    messages = [f"{problem.line}: {problem.cause}" for problem in annotation.problems]
    assert len(messages) == len(case.problems), messages
    assert all(map(str.startswith, messages, case.problems, strict=False)), messages


@parametrize_cases(CASES)
def test_only_whole_lines_are_inserted(case, annotate):
    annotation, written = annotate(case)
    lines = case.split_lines(case.source)
    expected = list(lines)
    added = [(line, "") for line in case.blank_above]
    added += [(comment.line, comment.text) for comment in annotation.comments]
    for below, text in sorted(added, reverse=True):
        ending = re.search(r"[\r\n]+", lines[max(below - 2, 0)])[0]
        expected[below - 1 : below - 1] = [line + ending for line in text.split("\n")]
    assert case.split_lines(written) == expected
    remaining = iter(written)
    assert all(byte in remaining for byte in case.source)
    assert annotation.comments or written == case.source


@parametrize_cases(CASES)
def test_a_second_run_adds_nothing(case, annotate):
    first, written = annotate(case)
    second, rewritten = annotate(case, written)
    assert rewritten == written
    assert [problem.cause for problem in second.problems] == [
        problem.cause for problem in first.problems
    ]


def test_the_diffs_apply_to_the_same_bytes(annotate, git_apply, tmp_path):
    for case in CASES:
        (tmp_path / case.name).write_bytes(case.source)
    git_apply(b"".join(annotate(case)[0].diff(case.name) for case in CASES), tmp_path)
    applied = {case.name: (tmp_path / case.name).read_bytes() for case in CASES}
    assert applied == {case.name: annotate(case)[1] for case in CASES}


def compile_sources(sources, directory, *flags):
    """Compiles all `sources` in one javac call; returns the class files and the warnings."""
    for case, content in sources.items():
        text = case.decode(content)
        public = re.search(r"public [\w @]*?(?:class|interface|enum|record) (\w+)", text)
        path = directory / case.name / (f"{public[1]}.java" if public else case.file)
        path.parent.mkdir(parents=True)
        path.write_bytes(text.encode())
    command = ["javac", "-J-XX:TieredStopAtLevel=1", "-g:none", "-encoding", "UTF-8", *flags]
    result = subprocess.run(
        [*command, "-d", directory / "out", *directory.glob("*/*.java")],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return {
        path.name: path.read_bytes() for path in (directory / "out").rglob("*.class")
    }, result.stderr


@pytest.mark.skipif(not shutil.which("javac"), reason="needs javac")
def test_class_files_are_identical_and_doclint_passes(annotate, tmp_path):
    cases = [case for case in CASES if case.compiles]
    before, _ = compile_sources({case: case.source for case in cases}, tmp_path / "before")
    written = {case: annotate(case)[1] for case in cases}
    lint = ("-Xdoclint:all/private", "-Xmaxwarns", "9999")
    after, warnings = compile_sources(written, tmp_path / "after", *lint)
    assert len(before) > 50
    assert after == before
    assert not re.findall(r"warning: (?:no @|no description|empty|invalid).*", warnings)
