"""Successive patches, and decisions that outlive the page, in a real browser and with git."""

import json
import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from glossator import Annotation, Comment
from glossator.edit.insertions import Insertion
from glossator.java.sites import Kind
from glossator.project.source_file import DecodedSource

SOURCE = b"""\
class Gate {
    int width;
    int height;

    class Left {
        void open() { f(); g(); }
    }

    class Right {
        void open() { f(); g(); }
    }

    /** Closes. */
    int close(int speed) { return ~speed; }
}"""
#: The storage key that format 1 gave to the page for `build_format_1_annotation()`.
FORMAT_1_KEY = "glossator-review-3882578ac6eac00fc25d2b24eea55bbaefc208e63ff1e724f786c3a97f578bd4"


def build_format_1_annotation():
    lines = [b"class Gate {\n", *(b"int field%d;\n" % index for index in range(4)), b"}\n"]
    comments = []
    for line in range(2, 6):
        insertion = Insertion(sum(map(len, lines[: line - 1])), b"/** A field. */\n")
        fields = (line, line, Kind.FIELD, f"field{line - 2}", "A field.", 0.5, "/** A field. */")
        comments.append(Comment(*fields, (insertion,)))
    return Annotation(DecodedSource.decode(b"".join(lines)), tuple(comments))


@pytest.fixture
def annotate(annotate_with):
    return lambda source, text="does it": annotate_with(text, source, only="headers", complete=True)


def read_states(driver):
    rows = driver.page.get_by_role("listbox").get_by_role("option")
    return rows.evaluate_all("rows => rows.map(row => row.classList[1])")


@pytest.mark.parametrize("line_ending", [b"\n", b"\r\n", b"\r"])
def test_each_patch_applies_after_the_previous_one(
    open_review, annotate, git_apply, tmp_path, line_ending
):
    annotation = annotate(SOURCE.replace(b"\n", line_ending))
    path, rng = tmp_path / "Gate.java", random.Random(1)
    path.write_bytes(annotation.source.raw)
    driver, names = open_review({"Gate.java": annotation}), ["None"]
    for _ in range(4):
        keys = rng.choices("ar", k=len(annotation.comments))
        driver.press_keys("Home", *keys)
        download = driver.download_patch(names[-1])
        names.append(download.suggested_filename)
        assert driver.get_text("#status").endswith(f"git apply {names[-1]}")
        git_apply(download.path().read_bytes(), tmp_path)
        accepted = [
            comment for comment, key in zip(annotation.comments, keys, strict=True) if key == "a"
        ]
        assert path.read_bytes() == replace(annotation, comments=tuple(accepted)).content
        driver.page.reload()
    assert len(set(names)) == 5


def test_next_patch_replaces_an_applied_comment_with_its_edit(
    open_review, annotate, git_apply, tmp_path
):
    (tmp_path / "Gate.java").write_bytes(SOURCE)
    driver = open_review({"Gate.java": annotate(SOURCE)})
    driver.press_keys("a")
    first = driver.download_patch()
    assert driver.download_patch().suggested_filename == first.suggested_filename
    git_apply(first.path().read_bytes(), tmp_path)
    driver.press_keys("Home")
    assert not driver.submit_edit("/** A way in. */")
    with driver.page.expect_download() as second:
        driver.press_keys("s", "r", "Enter")
    git_apply(second.value.path().read_bytes(), tmp_path)
    assert (tmp_path / "Gate.java").read_bytes() == b"/** A way in. */\n" + SOURCE
    driver.press_keys("s", "Enter")
    assert "Nothing has changed since" in driver.get_text("#status")
    assert driver.get_totals()[:2] == ("1", "0")


def test_decisions_carry_over_to_a_regenerated_page(open_review, annotate, git_apply, tmp_path):
    path = tmp_path / "Gate.java"
    path.write_bytes(SOURCE)
    driver = open_review({"Gate.java": annotate(SOURCE)})
    # Gate, width, height, Left, Left.open, Right, Right.open, close.
    driver.press_keys("a", "a", "r", "j", "a", "j", "r", "r")
    git_apply(driver.read_patch(), tmp_path)
    driver.press_keys("k", "k")
    assert not driver.submit_edit("/** The right wing. */")

    driver = open_review({"Gate.java": annotate(path.read_bytes())})
    assert read_states(driver) == ["rejected", "undecided", "accepted", "rejected", "rejected"]
    git_apply(driver.read_patch(), tmp_path)
    assert b"    /** The right wing. */\n    class Right" in path.read_bytes()


def test_changed_code_or_text_resets_a_decision(open_review, annotate):
    driver = open_review({"Gate.java": annotate(SOURCE)})
    driver.press_keys("r", "r")
    assert not driver.submit_edit("/** In metres. */")
    driver = open_review({"Gate.java": annotate(SOURCE.replace(b"int width", b"long width"))})
    assert read_states(driver)[:3] == ["rejected", "undecided", "accepted"]
    driver = open_review({"Gate.java": annotate(SOURCE, "does something else")})
    assert read_states(driver)[:3] == ["undecided", "undecided", "accepted"]
    assert b"+    /** In metres. */" in driver.read_patch()


def test_format_1_decisions_are_migrated(open_review):
    annotation = build_format_1_annotation()
    driver = open_review({"Gate.java": annotation})
    decisions = [
        [0, {"state": "rejected"}],
        [1, {"state": "accepted", "text": "/** Holds a < b. */"}],
        [2, {"state": "accepted", "text": "/** See {@link Missing}. */"}],
        [3, {"state": "accepted"}],
    ]
    stored = json.dumps(decisions)
    driver.page.evaluate(
        "([key, value]) => localStorage.setItem(key, value)", [FORMAT_1_KEY, stored]
    )
    driver.page.reload()
    assert read_states(driver) == ["rejected", "accepted", "undecided", "accepted"]
    assert driver.get_text("#view ins") == "/** See {@link Missing}. */"
    driver.press_keys("Shift+A", "a")
    assert "resolves Missing" in driver.get_text("#editError")
    driver.press_keys("Escape", "Home", "x")
    assert b"+/** Holds a &lt; b. */" in driver.read_patch()
    driver.page.reload()
    assert read_states(driver) == ["undecided", "accepted", "undecided", "accepted"]
    assert driver.page.evaluate("key => localStorage.getItem(key)", FORMAT_1_KEY) == stored

    driver = open_review({"Gate.java": replace(annotation, comments=annotation.comments[1:])})
    assert read_states(driver) == ["accepted", "undecided", "accepted"]


def test_newer_storage_format_is_not_overwritten(open_review, annotate):
    driver = open_review({"Gate.java": annotate(SOURCE)})
    driver.page.evaluate("""localStorage.setItem("glossator-review", '{"format":3}')""")
    driver.page.reload()
    driver.press_keys("a", "r")
    expect(driver.page.get_by_text("cannot store your decisions")).to_be_visible()
    assert driver.get_totals()[:2] == ("1", "1")
    assert driver.page.evaluate("localStorage.getItem('glossator-review')") == '{"format":3}'
