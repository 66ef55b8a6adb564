"""`annotate --doclint`: javadoc is satisfied, and the class files stay the same."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from glossator.edit.insertions import Insertion, Replacement
from glossator.edit.verification import Edit, verify_edits
from glossator.errors import GlossatorError, SourceError
from glossator.project.settings import load_settings
from glossator.project.source_file import DecodedSource

PROJECT = Path(__file__).parent / "project"
CART = (PROJECT / "shop" / "Cart.java").read_text()
OPTIONS = {"doclint": True, "add_constructors": True}


@pytest.fixture(scope="module")
def repaired(glossator, tmp_path_factory):
    """A repaired copy of the project, and the findings that were left."""
    root = shutil.copytree(PROJECT, tmp_path_factory.mktemp("repair") / "project")
    remaining = []
    for result in glossator.annotate_files(root, **OPTIONS):
        result.write()
        remaining += [(str(result.path), item.start.line) for item in result.annotation.remaining]
    return root, remaining


@pytest.fixture
def repair(annotate_with):
    """Repairs the members of an interface, or a whole file, with a fixed text."""
    return lambda source, **options: annotate_with("it", source.encode(), **OPTIONS, **options)


def test_javadoc_reports_only_what_is_listed_as_left(repaired, read_javadoc_messages):
    root, remaining = repaired
    messages = read_javadoc_messages(root)
    assert sorted(message.rule for message in messages) == ["broken-reference", "malformed-html"]
    assert [(message.path, message.line) for message in messages] == remaining


@pytest.mark.skipif(not shutil.which("javac"), reason="needs javac")
def test_class_files_stay_the_same(repaired, tmp_path):
    def compile_classes(root, output_directory):
        command = ["javac", "-J-XX:TieredStopAtLevel=1", "-g:source,vars", "-parameters"]
        subprocess.run([*command, "-d", output_directory, *root.rglob("*.java")], check=True)
        return {path.name: path.read_bytes() for path in output_directory.rglob("*.class")}

    before = compile_classes(PROJECT, tmp_path / "before")
    assert compile_classes(repaired[0], tmp_path / "after") == before
    command = ["javap", "-p", *(tmp_path / "after").rglob("*.class")]
    members = subprocess.check_output(command, text=True)
    text = "".join(path.read_text() for path in repaired[0].rglob("*.java"))
    for access, name in (("public", "Cart"), ("protected", "Line"), ("public", "Adapter")):
        assert f"{access} {name}() {{}}" in text
        assert any(line.split()[0] == access for line in members.split("\n") if f"{name}()" in line)


def test_second_run_adds_nothing(repaired, glossator):
    results = glossator.annotate_files(repaired[0], **OPTIONS)
    assert [item for result in results for item in result.annotation.comments] == []


def test_command_prints_a_patch_and_what_is_left(repaired, run, git_apply, tmp_path):
    root = shutil.copytree(PROJECT, tmp_path / "project")
    result = run("annotate", ".", "--doclint", "--add-constructors", cwd=root)
    git_apply(result.stdout, root)
    for path in root.rglob("*.java"):
        assert path.read_bytes() == (repaired[0] / path.relative_to(root)).read_bytes()
    *left, summary = result.stderr.decode().splitlines()
    assert [line.partition(": ")[0] for line in left] == [f"shop/Cart.java:{repaired[1][0][1]}"] * 2
    assert "6 constructors" in summary
    assert (result.returncode, summary.rpartition("; ")[2]) == (0, "2 findings left.")


def test_settings_file_enables_doclint_but_never_constructors(run, tmp_path):
    (tmp_path / ".glossator.toml").write_text("doclint = true")
    source = b"/** @author A */\npublic class A {}\n"
    result = run("annotate", "-", "--format", "json", input=source, cwd=tmp_path)
    assert [json.loads(line)["action"] for line in result.stdout.splitlines()] == ["complete"]
    assert b"-:6: type A has an implicit constructor; --add-constructors" in result.stderr
    (tmp_path / ".glossator.toml").write_text("add-constructors = true")
    with pytest.raises(GlossatorError, match="add-constructors"):
        load_settings(tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"add_constructors": True}]
    + [
        {"doclint": True, **x}
        for x in ({"complete": True}, {"informative": True}, {"only": "snippets"})
    ],
)
def test_contradicting_options_are_rejected(glossator, options):
    with pytest.raises(GlossatorError, match="--doclint"):
        glossator.annotate("class A {}", **options)


def test_text_without_confidence_only_names_the_declaration(glossator):
    source = "public enum Knob {\n  ZORK;\n  public void frob(int size) { spin(size); }\n}\n"
    comments = glossator.annotate(source, doclint=True, min_confidence=1).comments
    assert [(comment.summary, comment.source, comment.confidence) for comment in comments] == [
        ("The Knob enum.", "fallback", 0),
        ("The ZORK constant.", "fallback", 0),
        ("The frob method.", "fallback", 0),
    ]


@pytest.mark.parametrize(
    ("convert", "encoding"),
    [
        (lambda text: text.replace("\n", "\r\n"), "utf-8"),
        (lambda text: text.replace("\n", "\r"), "utf-8"),
        (lambda text: f"\ufeff{text}".rstrip(), "utf-8"),
        (lambda text: text.replace("cents", "円"), "shift_jis"),
        (lambda text: text.replace("\n", "\r\n"), "utf-16-le"),
    ],
)
def test_variants_of_a_file_give_the_same_result(annotate_with, convert, encoding):
    expected = annotate_with("it", CART.encode(), **OPTIONS).text
    annotation = annotate_with("it", convert(CART).encode(encoding), encoding, **OPTIONS)
    assert annotation.text == convert(expected)


def test_bytes_that_are_not_utf8_survive_a_promotion(annotate_with):
    source = b"/** A. */\ninterface A {\n  int SIZE = 1; // die Gr\xf6\xdfe in bytes\n}\n"
    content = annotate_with("it", source, **OPTIONS).content
    assert b"  /** Die Gr\xf6\xdfe in bytes. */\n  int SIZE = 1;\n" in content


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("// stops the motor at once", "/** Stops the motor at once. */"),
        ("/* Stops <b>all</b> motors. */", "/** Stops <b>all</b> motors. */"),
        ("// stops if a < b -> c", "/** Stops if a &lt; b -&gt; c. */"),
        ("// stops at */ and @tags", "/** Stops at *&#47; and &#64;tags. */"),
        ("// Stops {@link #gone} now", "/** Stops {&#64;link #gone} now. */"),
        *(
            (comment, f"{comment}\n/** It. */")
            for comment in (
                *("// Lifecycle methods", "// ---- stop ----", "// void stop(int now);"),
                *("// TODO stop the motor", "// should we stop here?", "// from Runnable"),
                *("/* Stops it. @deprecated */", "// stops at \\u0041 too", "// Copyright 2020 A"),
                "/* Stops it.\n@param gone x */",
            )
        ),
        ("//noinspection unused", "/** It. */\n//noinspection unused"),
    ],
)
def test_only_a_description_is_promoted(repair, comment, expected):
    template = "/** A. */\ninterface A {{\n{}\nvoid stop();\n}}\n"
    assert repair(template.format(comment)).text == template.format(expected)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("@lombok.Data class A {}", "Lombok's @Data"),
        ("import lombok.*; @NoArgsConstructor class A {}", "Lombok's @NoArgsConstructor"),
        ("@lombok.Builder record A() { static class ABuilder {} }", "Lombok's @Builder"),
        ("@Immutable class A { final int size; }", "a final field"),
        ("class B { B(int size) {} } class A extends B {}", "its superclass"),
    ],
)
def test_class_with_a_generated_constructor_gets_none(repair, source, reason):
    annotation = repair(source)
    assert "add-constructor" not in [comment.action for comment in annotation.comments]
    [finding] = annotation.remaining
    assert reason in finding.message


@pytest.mark.parametrize(
    ("old", "content"),
    [
        (b"int a;", b""),
        (b"// keep all words\n", b"/** Keep words. */\n"),
        (b"// keep all words\n", b"/** Keep all words. @deprecated */\n"),
        (b"// keep all words\n", b"/** Keep all words.\n"),
        (b"/* x */", b"/** x */ int b;"),
        (b"/* x */", b"/** x */ A() {}"),
        (b"/* x */", b"/** x */ public B() {}"),
        (b"/* x */", b"/** x */ public A() { run(); }"),
        (b"/* y */", b"/** y */ C() {}"),
        (b"/* z */", b"/** z */ public A() {}"),
        (b" ", b""),
    ],
)
def test_safety_check_rejects_any_other_restructuring(old, content):
    data = b"""public class A { // keep all words
        int a; /* x */ class C { C(int c) {} /* y */ } void run() { /* z */ } }"""
    source, start = DecodedSource.decode(data), data.index(old)
    valid = Edit([Insertion(data.index(b"int a"), b"/** It. */ public A() {}")], False, True)
    assert verify_edits(source, [valid])
    with pytest.raises(SourceError, match="safety check"):
        verify_edits(source, [Edit([Replacement(start, content, start + len(old))], False, True)])
