"""The findings of each `check` rule, compared with doclint where it has the same rule."""

import shutil
import subprocess
import textwrap
from collections import Counter

import pytest
from doclint import SETTINGS, copy_without_comments, run_check, run_doclint
from hypothesis import given
from hypothesis import strategies as st

from glossator.annotate.site_selection import find_undocumented_sites
from glossator.check.findings import Coverage
from glossator.check.rules import check_file
from glossator.java.declarations import find_declarations
from glossator.java.doc_tags import parse_attached_doc
from glossator.java.parsing import parse_java
from glossator.project.settings import Settings

SAMPLE = """\
import java.io.FileNotFoundException;
import java.io.IOException;

/** A shelf. */
public abstract class Shelf {
  public int bare;
  int hidden;
  // Not Javadoc.
  public Shelf() {}
  @Deprecated /** Too late. */ public void late() {}
  /** */
  public void empty() {}
  /**
   * @return the size
   */
  public abstract int size();
  /** @deprecated use another */
  @Deprecated public void old() {}
  /** Puts it. */
  public abstract <T> int put(T item, int... slots) throws IOException, IllegalStateException;
  /**
   * Drops it.
   * @param gone a parameter of old
   * @param slot
   * @return nothing
   * @throws IOException never
   */
  protected abstract void drop(int slot);
  /**
   * Opens it.
   * @throws FileNotFoundException if it is absent
   * @throws IllegalArgumentException if it is odd
   */
  public abstract Void open() throws IOException;
  /** {@return the depth} */
  public abstract int depth();
  /**
   * Shows <pre>{@code
   * @param example { not a tag }
   * }</pre>
   */
  public abstract void show();
  @Override public String toString() { return ""; }
  /**
   * Compares.
   * @param that the other
   */
  @Override public boolean equals(Object other) { return false; }
  /** Sides. */
  public enum Side {
    LEFT,
    /** The right. */ RIGHT
  }
  private static class Inner { public void unseen() {} }
}
"""


def list_messages(members, **options):
    source = f"/** A. */\npublic class A {{\n{textwrap.dedent(members)}\n}}"
    return [
        finding.message
        for finding in check_file(parse_java(source.encode()), SETTINGS, **options).findings
    ]


def test_sample_findings_and_coverage():
    report = check_file(parse_java(SAMPLE.encode()))
    assert [(entry.start.line, entry.rule, entry.message) for entry in report.findings] == [
        (6, "missing-comment", "field Shelf.bare has no Javadoc"),
        (9, "not-javadoc", "constructor Shelf has a plain comment, but no Javadoc"),
        (
            10,
            "not-javadoc",
            "method Shelf.late has Javadoc after an annotation or modifier; move it up",
        ),
        (12, "missing-description", "method Shelf.empty has empty Javadoc"),
        (14, "missing-description", "method Shelf.size has no description before its tags"),
        (20, "missing-tag", "method Shelf.put has no @param <T>"),
        (20, "missing-tag", "method Shelf.put has no @param item"),
        (20, "missing-tag", "method Shelf.put has no @param slots"),
        (20, "missing-tag", "method Shelf.put has no @return"),
        (20, "missing-tag", "method Shelf.put has no @throws IOException"),
        (23, "stale-tag", "method Shelf.drop has @param gone, but no such parameter"),
        (24, "empty-tag", "method Shelf.drop has no text for @param slot"),
        (25, "stale-tag", "method Shelf.drop has @return, but returns void"),
        (26, "stale-tag", "method Shelf.drop has @throws IOException, but does not throw it"),
        (46, "stale-tag", "method Shelf.equals has @param that, but no such parameter"),
        (51, "missing-comment", "field Side.LEFT has no Javadoc"),
    ]
    assert report.coverage == Coverage(declarations=15, documented=10, complete=7)


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
@pytest.mark.parametrize("comments", [True, False])
def test_agrees_with_doclint(tmp_path, comments):
    directory = tmp_path / "with"
    directory.mkdir()
    (directory / "Shelf.java").write_text(SAMPLE)
    if not comments:
        directory = copy_without_comments(directory, tmp_path / "without")
    expected, actual = run_doclint(directory), run_check(directory)
    if subprocess.check_output(["javac", "--version"], text=True).startswith("javac 17"):
        # javac 17 does not report a missing description; later versions do.
        actual = Counter(
            {key: count for key, count in actual.items() if key[2] != "missing-description"}
        )
    assert expected
    assert actual == expected


@pytest.mark.parametrize("visibility", ["public", "protected", "package", "private"])
def test_missing_comments_are_the_ones_that_annotate_writes(visibility):
    generated = "class B { @Generated public class C { public int c; } public int b; }"
    file = parse_java((SAMPLE.replace("/** Puts it. */", "") + generated).encode())
    findings = check_file(file, Settings(visibility=visibility)).findings
    missing = [(entry.name, entry.line) for entry in findings if entry.rule == "missing-comment"]
    assert missing == [(site.name, site.line) for site in find_undocumented_sites(file, visibility)]
    assert ("put", 20) in missing


@pytest.mark.parametrize(
    ("above", "rules"),
    [
        ("/** Copyright 2020. */", ["missing-comment"]),
        ("/// Copyright 2020.", ["missing-comment"]),
        ("/** Copyright 2020. */\n/** A box. */", ["missing-tag"]),
        ("package a;\n/** A box. Copyright 2020. */", ["missing-tag"]),
        ("/// A box.\n/// Copyright 2020.\n/// @param <T> what it holds", []),
    ],
)
def test_license_header_is_not_documentation(above, rules):
    file = parse_java(f"{above}\npublic class Box<T> {{}}".encode())
    report = check_file(file, SETTINGS)
    assert [entry.rule for entry in report.findings] == rules
    assert report.coverage.documented == 1 - len(list(find_undocumented_sites(file, "public")))


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (
            "/** R. */ public record R<T>(int x) {}",
            ["type A.R has no @param <T>", "type A.R has no @param x"],
        ),
        (
            "/** F.\n@param x one\n@param x two */ public void f(int x) {}",
            ["method A.f has @param x twice"],
        ),
        ("/** F.\n@return it */ public int f;", ["field A.f has @return, but is not a method"]),
        (
            "/** F.\n@param <T> it */ public void f() {}",
            ["method A.f has @param <T>, but no such type parameter"],
        ),
        ("/** F.\n@exception java.io.IOException x */ public void f() throws IOException {}", []),
        ("/** F.\n@throws OwnException x */ public void f() {}", []),
        ("/** F.\n@throws IOException x */ public void f() throws Exception {}", []),
        (
            "/** {@inheritDoc} */ public int f(int x) {}",
            ["method A.f has {@inheritDoc}, but overrides no method"],
        ),
        ("/** F.\n * @param\n * größe the size **/ public void f(int größe) {}", []),
        ("/** F, see a@param b. */ public void f() {}", []),
        ("/** Old.\n@param y y */\n/** F. */ public void f() {}", []),
        ("/// F.\n///\n/// @param x it\npublic int f(int x) {}", ["method A.f has no @return"]),
        ("/// F.\n/// ```\n/// @param y\n/// ```\n///\n///     @return z\npublic void f() {}", []),
        ("/// @param y old\n\n/// F `{@`.\n/// @return it\npublic int f() {}", []),
    ],
)
def test_tag_findings(members, expected):
    assert list_messages(members) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("byte_order_mark", ["", "\ufeff"])
def test_ranges_count_utf16_units(line_end, byte_order_mark):
    source = "/*😀*/ public class É {\n\t/** 😀\n * @param gone x */ public void f() {}\n}"
    findings = check_file(
        parse_java((byte_order_mark + source.replace("\n", line_end)).encode()), SETTINGS
    ).findings
    assert [(entry.start, entry.end) for entry in findings] == [
        ((1, 21), (1, 22)),
        ((3, 4), (3, 15)),
    ]


def test_coverage_is_never_rounded_up():
    assert str(Coverage(10_000, 9_999)) == "99.9%"
    assert Coverage().percent == 100


@given(
    tags=st.lists(
        st.tuples(
            st.sampled_from(["@param x", "@param <T>", "@return", "@throws a.B", "@since"]),
            st.sampled_from(["", " é", " {@code\n@no {}}", " a\nb@c"]),
        )
    ),
    markdown=st.booleans(),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_offsets_delimit_each_tag(tags, markdown, line_end):
    margin = line_end + ("  /// " if markdown else "   * ")
    body = "".join(f"\n{head}{text}" for head, text in tags).replace("\n", margin)
    comment = f"/// Ä.{body}" if markdown else f"/** Ä.{body}{line_end} */"
    file = parse_java(f"{comment}{line_end}class A {{}}".encode())
    doc = parse_attached_doc(next(find_declarations(file)))
    assert [
        (
            file.get_text_between(entry.start, entry.head_end),
            file.get_text_between(entry.head_end, entry.end),
        )
        for entry in doc.tags
    ] == [(head, text.replace("\n", margin)) for head, text in tags]
    assert [entry.has_text for entry in doc.tags] == [bool(text) for _, text in tags]
