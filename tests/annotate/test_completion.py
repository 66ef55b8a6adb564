"""`--complete`: tags are added to existing comments of any layout."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossator import SourceError
from glossator.check.rules import check_file
from glossator.edit.verification import assert_only_tags_added
from glossator.java.parsing import MAX_BYTES, parse_java
from glossator.project.settings import Settings
from glossator.project.source_file import DecodedSource

CLASS_HEADER = "/** A gate. */\nclass Gate {\n"
METHOD = "  int swing(int from, int to) { return from ^ to; }\n}\n"
ALL_TAGS = "   * @param from it\n   * @param to it\n   * @return it\n"
LAYOUTS = {
    "one line": ("  /** Swings. */\n", f"  /**\n   * Swings.\n   *\n{ALL_TAGS}   */\n"),
    "no spaces": ("  /**Swings.*/\n", f"  /**\n   * Swings.\n   *\n{ALL_TAGS}   */\n"),
    "many lines": ("  /**\n   * Swings.\n   */\n", f"  /**\n   * Swings.\n   *\n{ALL_TAGS}   */\n"),
    "an extra blank line": (
        "  /**\n   * Swings.\n   *\n   */\n",
        f"  /**\n   * Swings.\n   *\n{ALL_TAGS}   */\n",
    ),
    "text beside both ends": (
        "  /** Swings\n   * wide. */\n",
        f"  /** Swings\n   * wide.\n   *\n{ALL_TAGS}   */\n",
    ),
    "one tag on one line": (
        "  /** @param to where */\n",
        "  /**\n   * @param from it\n   * @param to where\n   * @return it\n   */\n",
    ),
    "other tags": (
        "  /**\n   * Swings.\n   *\n   * @author A\n   * @since 2\n   * @deprecated No.\n   */\n",
        f"  /**\n   * Swings.\n   *\n   * @author A\n{ALL_TAGS}   * @since 2\n"
        "   * @deprecated No.\n   */\n",
    ),
    "a long tag, and a stale one": (
        "  /**\n   * @param from a\n   *     b\n   *\n   * @param <G> c\n   * @return d\n   */\n",
        "  /**\n   * @param from a\n   *     b\n   *\n   * @param <G> c\n   * @param to it\n"
        "   * @return d\n   */\n",
    ),
    "a tag inside code": (
        "  /**\n   * {@code\n   * @param to x\n   * }\n   */\n",
        f"  /**\n   * {{@code\n   * @param to x\n   * }}\n   *\n{ALL_TAGS}   */\n",
    ),
    "an inline return": (
        "  /** {@return the angle} */\n",
        "  /**\n   * {@return the angle}\n   *\n   * @param from it\n   * @param to it\n   */\n",
    ),
    "hidden, which doclint still checks": (
        "  /** @hidden */\n",
        f"  /**\n   * @hidden\n{ALL_TAGS}   */\n",
    ),
    "its own margin": (
        "\t/**\n\t* Swings.\n\t*/\n",
        f"\t/**\n\t* Swings.\n\t*\n{ALL_TAGS.replace('   ', chr(9))}\t*/\n",
    ),
    "markdown": ("  /// Swings.\n", f"  /// Swings.\n  ///\n{ALL_TAGS.replace(' *', '///')}"),
    "markdown with tags": (
        "  /// @param to where\n",
        "  /// @param from it\n  /// @param to where\n  /// @return it\n",
    ),
}


@pytest.fixture(scope="module")
def complete(annotate_with):
    def complete(source, text="it", **options):
        return annotate_with(text, source, only="headers", complete=True, **options)

    return complete


def list_missing_tags(content):
    findings = check_file(parse_java(content), Settings(visibility="private")).findings
    return [finding.message for finding in findings if finding.rule == "missing-tag"]


@pytest.mark.parametrize(
    ("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16-le"), ("\r", "utf-8")]
)
@pytest.mark.parametrize("name", LAYOUTS)
def test_tags_are_inserted_in_order_for_each_layout(complete, name, ending, encoding):
    before, after = (
        f"{CLASS_HEADER}{layout}{METHOD}".replace("\n", ending).encode(encoding)
        for layout in LAYOUTS[name]
    )
    annotation = complete(before, encoding=encoding)
    assert annotation.content == after
    assert [comment.text for comment in annotation.comments] == [LAYOUTS[name][1].rstrip("\n")]
    assert not complete(after, encoding=encoding).comments


@pytest.mark.parametrize(
    "comment",
    [
        "/** {@inheritDoc} */",
        "/** Swings. */ @Override",
        "/** Swings. */ @Generated",
        "/** */",
        "// Swings.",
        "/// ---- Moving ----",
        "/// Helpers\n",
        "/** Opens {@code and never closes. */",
        "/// Like so:\n/// ```\n/// swing(1, 2)",
    ],
)
def test_ineligible_comment_is_not_completed(complete, comment):
    assert not complete(f"{CLASS_HEADER}{comment}\n{METHOD}".encode()).comments


def test_a_licence_is_not_completed(complete):
    annotation = complete(b"/** Copyright the depot. */\nclass Box<T> {}\n")
    assert annotation.text.startswith("/** Copyright the depot. */\n/**\n * It.\n")


def test_completion_needs_the_option_and_headers(annotate_with):
    source = f"{CLASS_HEADER}/** Swings. */\n{METHOD}".encode()
    assert not annotate_with("it", source).comments
    assert not annotate_with("it", source, only="snippets", complete=True).comments


@pytest.mark.parametrize("min_confidence", [None, 0])
def test_all_tags_are_added_without_a_minimum_confidence(glossator, min_confidence):
    source = f"{CLASS_HEADER}/** Swings. */\n{METHOD}"
    options = {"complete": True, "visibility": "private", "min_confidence": min_confidence}
    annotation = glossator.annotate(source, only="headers", **options)
    [comment] = annotation.comments
    assert (comment.summary, len(comment.added_tags)) == ("Swings.", 3)
    assert not list_missing_tags(annotation.content)


def test_min_confidence_holds_back_each_tag_below_it(glossator):
    source = (
        f"{CLASS_HEADER}/** Reads. */\nint read(int a, int b, String name) throws IOException;\n}}"
    )
    options = {"complete": True, "visibility": "private", "only": "headers"}
    annotation = glossator.annotate(source, min_confidence=1, **options)
    assert (annotation.text, annotation.held_back) == (source, 1)
    for min_confidence in (0.01, 0.5, 0.9):
        annotation = glossator.annotate(source, min_confidence=min_confidence, **options)
        [comment] = annotation.comments
        assert comment.confidence >= min_confidence
        assert "@throws IOException if an I/O error occurs" in comment.text
        assert "the a value" not in comment.text
        second_run = glossator.annotate(annotation.text, min_confidence=min_confidence, **options)
        assert not second_run.comments


def test_tags_past_the_decoding_limit_get_fallback_texts(glossator):
    parameters = ", ".join(f"int size{index}" for index in range(5000))
    source = f"{CLASS_HEADER}/** Swings. */\nvoid swing({parameters});\n}}"
    options = {"complete": True, "visibility": "private", "only": "headers"}
    [comment] = glossator.annotate(source, **options).comments
    assert len(comment.added_tags) == 5000
    assert not glossator.annotate(source, min_confidence=0.01, **options).comments


MIXED_SOURCE = b"""\
import java.io.IOException;

/** A crate. */
public record Crate<T>(T load, int mass) {
  static int made;
  static int lost;
  /** Weighs the caf\xc3\xa9's goods. */ public <U> int weigh(U unit) throws IOException {
    return mass;
  }

  /**
   * Packs.
   * @throws IllegalStateException if shut */
  public Crate<T> pack(T more, int... sizes) throws IOException, InterruptedException {
    return this;
  }
}
"""


def test_any_subset_of_the_comments_can_be_applied(complete, git_apply, tmp_path):
    annotation = complete(MIXED_SOURCE)
    assert [bool(comment.added_tags) for comment in annotation.comments] == [1, 0, 0, 1, 1]
    for selected in (annotation.comments, *((comment,) for comment in annotation.comments)):
        subset = replace(annotation, comments=selected)
        (tmp_path / "Crate.java").write_bytes(MIXED_SOURCE)
        git_apply(subset.diff("Crate.java"), tmp_path)
        assert (tmp_path / "Crate.java").read_bytes() == subset.content
        assert all(comment.text in subset.text for comment in selected)
        assert len(complete(subset.content).comments) == 5 - len(selected)


@pytest.mark.skipif(not shutil.which("javadoc"), reason="needs javadoc")
def test_javadoc_has_no_warning_left(glossator, tmp_path):
    def count_warnings(content):
        (tmp_path / "Crate.java").write_bytes(content)
        command = ["javadoc", "-J-XX:TieredStopAtLevel=1", "-Xdoclint:all", "-encoding", "utf-8"]
        result = subprocess.run([*command, "Crate.java"], cwd=tmp_path, capture_output=True)
        assert result.returncode == 0, result.stderr
        return result.stderr.count(b"warning:")

    source = MIXED_SOURCE.replace(b"  static", b"  public static")
    assert count_warnings(source) > 10
    assert count_warnings(glossator.annotate(source, min_confidence=0, complete=True).content) == 0


def test_renamed_parameter_gets_no_second_tag(complete):
    doc = "  /**\n   * Swings.\n   *\n   * @param from a\n   * @param end b\n   */\n"
    annotation = complete(f"{CLASS_HEADER}{doc}{METHOD}".encode())
    assert re.findall(r"@\w+ \w+", annotation.text) == ["@param from", "@param end", "@return it"]


FRAGMENTS = [
    *("\n", "\n * ", "\n *", "\r\n   * ", " ", "\t", "*", "Text.", "é", "{@code x}", "<p>", "\\"),
    *("@param to a", "@param from", "@return b", "@throws Error c", "@see Gate", "@author d"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), st.booleans())
def test_any_comment_keeps_its_words_and_gets_all_tags(complete, body, same_line):
    source = f"{CLASS_HEADER}  /** {body}*/{' ' if same_line else chr(10)}{METHOD}".encode()
    annotation = complete(source)
    remaining = iter(re.findall(r"\w+", annotation.text))
    assert all(word in remaining for word in re.findall(r"\w+", source.decode()))
    # Fragments can join to a stale name, which stands for the parameter that it resembles.
    assert not list_missing_tags(annotation.content) or re.search(r"@param from\w", body)
    assert not complete(annotation.content).comments
    trailing = re.compile(rb"[ \t][\r\n]")
    assert len(trailing.findall(annotation.content)) == len(trailing.findall(source))


@pytest.mark.parametrize(
    ("result", "added"),
    [
        ("/** Shuts it. @return x */ int f();", "@return x"),
        ("/** it. Opens @return x */ int f();", "@return x"),
        ("/** Opens it. @return x y */ int f();", "@return x"),
        ("/** Opens it. */ int x; /* */ int f();", "*/ int x; /*"),
        ("/** Opens it. @deprecated */ int f();", "@deprecated"),
        ("/** Opens it. C:\\users */ int f();", "C:\\users"),
    ],
)
def test_safety_check_rejects_lost_words_and_changed_code(result, added):
    source = DecodedSource.decode(b"/** Opens it. */ int f();")
    with pytest.raises(SourceError, match="cannot prove"):
        assert_only_tags_added(source, result.encode(), [added])


def test_result_past_the_size_limit_is_refused(complete):
    source = f"{CLASS_HEADER}/** Swings. */\n{METHOD}".encode().ljust(MAX_BYTES)
    with pytest.raises(SourceError, match="above the limit of 10 MB"):
        complete(source)
