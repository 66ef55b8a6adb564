"""The review page in a real browser. Its patches are applied with git."""

import codecs
import random
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from review_driver import ReviewDriver

from glossator import Annotation, Comment
from glossator.edit.insertions import Insertion, apply_insertions
from glossator.java.sites import Kind
from glossator.project.source_file import DecodedSource
from glossator.review.page import review_page

GATE = """\
public class Gate {
    int width;
    int height;

    // NOTE
    /* The rest is about moving. */

    String label = "NOTE";
    void open() { f(); g(); }
    void shut() { f(); g(); }
}
"""
PLAIN = GATE.encode()
LATIN = GATE.replace("NOTE", "entrée").encode("latin-1")
JAPANESE = GATE.replace("NOTE", "表示ソ")
#: Files in various encodings and layouts: the bytes, and the encoding to read them in.
ENCODED_FILES = {
    "Plain.java": (PLAIN, "utf-8"),
    "Crlf.java": (PLAIN.replace(b"\n", b"\r\n"), "utf-8"),
    "Cr.java": (PLAIN.replace(b"\n", b"\r"), "utf-8"),
    "Mixed.java": (PLAIN.replace(b";\n", b";\r\n"), "utf-8"),
    "Mark.java": (codecs.BOM_UTF8 + PLAIN, "utf-8"),
    "Unended.java": (PLAIN.rstrip(), "utf-8"),
    "Tabs.java": (PLAIN.replace(b"    ", b"\t"), "utf-8"),
    "Unnamed.java": (LATIN, "utf-8"),
    "Latin.java": (LATIN, "latin-1"),
    "Japanese.java": (JAPANESE.encode("shift_jis"), "shift_jis"),
    "Little.java": (codecs.BOM_UTF16_LE + JAPANESE.encode("utf-16-le"), "utf-16"),
    "Big.java": (codecs.BOM_UTF16_BE + JAPANESE.encode("utf-16-be"), "utf-16"),
    "my app/Entrée one.java": (GATE.replace("NOTE", "🚪").encode(), "utf-8"),
}


def build_annotation(raw, rows, opener="/** About {}. */", kind=Kind.FIELD):
    """Returns an annotation of `raw` with a comment above each of the zero-based `rows`."""
    lines = raw.splitlines(keepends=True)
    comments = []
    for row in rows:
        text = "    " + opener.format(row)
        insertion = Insertion(sum(map(len, lines[:row])), f"{text}\n".encode())
        fields = (row + 1, row + 1, kind, f"name{row}")
        comments.append(Comment(*fields, text, row % 10 / 10, text, (insertion,)))
    return Annotation(DecodedSource.decode(raw), tuple(comments))


def apply_comments(annotation, comments):
    """Returns the file's bytes with only `comments` inserted."""
    return replace(annotation, comments=tuple(comments)).content


@pytest.fixture
def apply_patch(tmp_path, git_apply):
    """A function that applies a patch to the original files with git, and returns their bytes."""

    def apply_patch(patch, annotations):
        for name, annotation in annotations.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(annotation.source.raw)
        git_apply(patch, tmp_path)
        return {name: (tmp_path / name).read_bytes() for name in annotations}

    return apply_patch


@pytest.fixture(scope="module")
def encoded_annotations(glossator):
    options = {"min_confidence": 0, "visibility": "private", "only": "headers"}
    return {
        name: glossator.annotate(raw, encoding=encoding, **options)
        for name, (raw, encoding) in ENCODED_FILES.items()
    }


@pytest.fixture
def gate_annotations(annotate_with):
    return {"Gate.java": annotate_with("does its part", PLAIN)}


def test_any_subset_applies_in_each_encoding_and_layout(
    open_review, apply_patch, encoded_annotations
):
    driver, rng = open_review(encoded_annotations), random.Random(5)
    comments = [
        comment for annotation in encoded_annotations.values() for comment in annotation.comments
    ]
    assert len(comments) == 6 * len(encoded_annotations)
    driver.press_keys("Shift+A")
    assert apply_patch(driver.read_patch(), encoded_annotations) == {
        name: annotation.content for name, annotation in encoded_annotations.items()
    }
    driver.press_keys("u")
    keys = {
        name: [rng.choice("ar") for _ in annotation.comments]
        for name, annotation in encoded_annotations.items()
    }
    for selected_key in "ar":  # A subset, and then its complement.
        driver.press_keys(
            "Home",
            *(
                "a" if key == selected_key else "r"
                for file_keys in keys.values()
                for key in file_keys
            ),
        )
        assert apply_patch(driver.read_patch(), encoded_annotations) == {
            name: apply_comments(
                annotation,
                (
                    comment
                    for comment, key in zip(annotation.comments, keys[name], strict=True)
                    if key == selected_key
                ),
            )
            for name, annotation in encoded_annotations.items()
        }


def test_each_file_is_decoded_with_its_encoding(open_review, encoded_annotations):
    driver = open_review(encoded_annotations)
    notes = {"Latin.java": "entrée", "Unnamed.java": "entr\ufffde", "Cr.java": "NOTE"}
    notes |= dict.fromkeys(("Japanese.java", "Little.java", "Big.java"), "表示ソ")
    for name, note in notes.items():
        driver.page.get_by_role("searchbox").fill(name)
        assert driver.get_text("#view .s") == f'"{note}"'
        assert driver.page.locator(".described code").first.text_content() == "public class Gate {"


def test_two_thousand_proposals(open_review, apply_patch):
    rng = random.Random(2)
    raw = b"class Big {\n%s}\n" % b"".join(b"    int field%d;\n" % index for index in range(400))
    files = {
        f"Big{index}.java": build_annotation(raw, sorted(rng.sample(range(401), 100)))
        for index in range(20)
    }
    driver = open_review(files)
    assert driver.get_totals() == ("0", "0", "2,000")
    driver.press_keys("End", "r")
    expect(driver.page.locator("[aria-selected=true][aria-posinset='2000']")).to_be_in_viewport()
    assert driver.page.locator("#app *").count() < 400
    driver.page.get_by_role("slider").fill("60")
    driver.press_keys("Shift+A")
    driver.page.reload()
    last = files["Big19.java"].comments[-1]
    assert apply_patch(driver.read_patch(), files) == {
        name: apply_comments(
            annotation,
            (
                comment
                for comment in annotation.comments
                if comment.confidence >= 0.6 and comment is not last
            ),
        )
        for name, annotation in files.items()
    }


def test_keys_decide_move_and_undo(open_review, gate_annotations):
    driver = open_review(gate_annotations)
    driver.press_keys("s")
    assert "Nothing is accepted" in driver.get_text("#status")
    driver.press_keys("a", "r", "j", "ArrowDown", "k")
    assert (driver.get_text("#name"), driver.get_totals()) == ("label", ("1", "1", "4"))
    driver.press_keys("Shift+R")
    assert driver.get_totals() == ("1", "5", "0")
    driver.press_keys("u", "u")
    assert (driver.get_text("#name"), driver.get_totals()) == ("width", ("1", "0", "5"))
    driver.press_keys("A")  # Caps Lock.
    assert driver.get_totals() == ("2", "0", "4")
    driver.page.get_by_label("Letter keys").uncheck()
    driver.press_keys("a")
    driver.page.get_by_role("option", name="shut").click()
    expect(driver.page.locator("#name")).to_have_text("shut")
    driver.page.get_by_role("button", name="Reject r", exact=True).click()
    assert driver.get_totals() == ("2", "1", "3")


def test_filters_and_order(open_review):
    driver = open_review(
        {
            "a/One.java": build_annotation(PLAIN, [1, 2, 7]),
            "b/Two.java": build_annotation(PLAIN, [8], kind=Kind.METHOD),
        }
    )
    names = driver.page.locator(".row .name")
    driver.press_keys("/", *"a/", "Space", *"about")
    expect(names).to_have_text(["name1", "name2", "name7"])
    assert driver.get_totals() == ("0", "0", "4")
    driver.page.get_by_label("Order").select_option("Most confident first")
    driver.page.get_by_label("Decision").select_option("Undecided")
    driver.press_keys("Enter", "a")
    expect(names).to_have_text(["name2", "name1"])
    assert driver.get_text("#confidence") == "20%"
    driver.page.get_by_label("Kind").select_option("Methods")
    assert driver.get_text("#emptyMessage") == "No proposal matches these filters."
    driver.press_keys("a", "e", "j")
    driver.page.get_by_role("searchbox").fill("")
    expect(names).to_have_text(["name8"])


def test_decisions_survive_a_reload_and_apply_to_no_other_file(
    open_review, apply_patch, gate_annotations
):
    driver = open_review(gate_annotations)
    assert not driver.submit_edit("/** A way in. */")
    driver.press_keys("r", "a")
    before = driver.read_patch()
    driver.page.reload()
    assert (driver.get_text("#name"), driver.get_totals()) == ("label", ("2", "1", "3"))
    assert driver.read_patch() == before
    assert apply_patch(before, gate_annotations)["Gate.java"].startswith(
        b"/** A way in. */\npublic"
    )
    assert open_review({"Other.java": gate_annotations["Gate.java"]}).get_totals() == (
        "0",
        "0",
        "6",
    )


def test_two_tabs_share_their_decisions(open_review, gate_annotations):
    driver = open_review(gate_annotations)
    other = driver.page.context.new_page()
    other.goto(driver.file.as_uri())
    other.keyboard.press("r")
    expect(driver.page.locator("#rejected")).to_have_text("1")


def test_full_storage_is_reported(open_review, gate_annotations):
    driver = open_review(gate_annotations)
    driver.page.evaluate(
        """for (let size = 1 << 22, n = 0; size; n++) {
             try { localStorage.setItem(n, "x".repeat(size)); } catch { size >>= 1; }
           }"""
    )
    driver.press_keys("a")
    expect(driver.page.get_by_text("cannot store your decisions")).to_be_visible()
    assert b"+/** Does its part. */" in driver.read_patch()


@pytest.mark.parametrize(
    ("opener", "expected_errors"),
    [
        (
            "/** {} */",
            {
                "/** One. */ int two; /** Three. */": "only at the very end",
                "/** One. */\nint two;": "only at the very end",
                "/**/ int two; /* */": "only at the very end",
                "int two; /** One. */": "must start with /**",
                "/** One.": "must end with */",
                r"/** \u002a/ int two; /* */": "Unicode escape",
                "/** One.\n * @deprecated\n */": "class file",
                "/** One \u202e two. */": "U+202E",
                "/** One \x1b two. */": "U+001B",
                "/** */": "empty",
                "": "empty",
            },
        ),
        (
            "// {}",
            {
                "// One.\ntwo();": "Line 2 must start with //",
                "// One.\n\u3000// Two.": "Line 2 must start with //",
                "// One.\u2028two();": "U+2028",
                r"// C:\users": "Unicode escape",
                "// One */ two.": "*/ is not allowed",
            },
        ),
        ("/// {}", {"// One.": "must start with ///", "/// @deprecated": "class file"}),
    ],
    ids=["javadoc", "inline", "markdown"],
)
def test_edit_that_is_not_exactly_one_comment_is_rejected(open_review, opener, expected_errors):
    driver = open_review({"Gate.java": build_annotation(PLAIN, [1], opener)})
    for text, reason in expected_errors.items():
        assert reason in driver.submit_edit(text)
    assert driver.get_totals() == ("0", "0", "1")


def test_accepted_edits_leave_the_class_file_unchanged(open_review, apply_patch, tmp_path):
    raw = b"class Gate {\n%s}\n" % b"".join(b"    int field%d;\n" % index for index in range(40))
    files = {"Gate.java": build_annotation(raw, range(1, 41))}
    driver, rng = open_review(files), random.Random(3)
    fragments = [
        "*",
        "/",
        "\\",
        "u",
        "000a",
        "\n",
        "\r",
        " ",
        "@",
        "deprecated",
        "int x;",
        '"',
        "é",
    ]
    texts = [f"/**{''.join(rng.choices(fragments, k=10))}*/" for _ in range(25)]
    accepted = [text for text in texts if not driver.submit_edit(text)]
    assert 0 < len(accepted) < len(texts)

    def compile_gate():
        subprocess.run(
            ["javac", "-g:none", "-encoding", "utf-8", "Gate.java"], cwd=tmp_path, check=True
        )
        return (tmp_path / "Gate.class").read_bytes()

    assert apply_patch(driver.read_patch(), files)["Gate.java"].count(b"    /**") == len(accepted)
    edited = compile_gate()
    (tmp_path / "Gate.java").write_bytes(raw)
    assert compile_gate() == edited


def test_an_edit_is_written_in_the_files_encoding_and_layout(
    open_review, apply_patch, encoded_annotations
):
    words = {
        "Crlf.java": "Größe 🚪",
        "Mark.java": "Größe",
        "Cr.java": "Size",
        "Tabs.java": "Size",
        "Latin.java": "Größe",
        "Unnamed.java": "Size",
        "Japanese.java": "表の幅",
        "Little.java": "上 🚪",
        "Big.java": "上 🚪",
    }
    files = {
        name: replace(encoded_annotations[name], comments=encoded_annotations[name].comments[1:2])
        for name in words
    }
    driver = open_review(files)
    for word in words.values():
        assert not driver.submit_edit(f"\n/**\n * {word}.  \n */\n")
    for name, content in apply_patch(driver.read_patch(), files).items():
        source, ending = files[name].source, {"Crlf.java": "\r\n", "Cr.java": "\r"}.get(name, "\n")
        indent = "\t" if name == "Tabs.java" else "    "
        text = "".join(indent + line + ending for line in ("/**", f" * {words[name]}.", " */"))
        (offset, _), *blanks = files[name].insertions
        edited = Insertion(offset, text.encode(source.encoding))
        assert content == apply_insertions(source.raw, [edited, *blanks])


def test_unencodable_edit_is_rejected(open_review, encoded_annotations):
    driver = open_review(encoded_annotations)
    for name, word, reason in [
        ("Unnamed.java", "é", "not UTF-8"),
        ("Latin.java", "€", "iso8859-1"),
        ("Japanese.java", "🚪", "U+1F6AA"),
        ("Japanese.java", "¥u000a", "U+00A5"),
        ("Japanese.java", "表u000a", "contain \\u"),
    ]:
        driver.page.get_by_role("searchbox").fill(name)
        driver.press_keys("Enter")
        assert reason in driver.submit_edit(f"/** {word} */")


@pytest.mark.parametrize(
    "doc",
    [
        "/** Opens 🚪. */",
        "/**\r\n   * Opens.\r\n   *\r\n   * @return whether it did\r\n   */",
        "/// Opens.",
    ],
    ids=["one line", "block", "markdown"],
)
def test_a_completion_is_shown_before_and_after(open_review, apply_patch, glossator, doc):
    code = f"class Gate {{\r\n  {doc}\r\n  boolean open(int by) throws Exception {{}}\r\n}}"
    annotation = glossator.annotate(code, complete=True, min_confidence=0, visibility="package")
    files = {"Gate.java": replace(annotation, comments=annotation.comments[-1:])}
    driver = open_review(files)
    before, after = (
        block.locator("code").all_text_contents() for block in driver.page.locator(".code").all()
    )
    assert before == code.splitlines()[1:-1]
    assert after == files["Gate.java"].text.splitlines()[1:-1]
    assert "@param by" in "".join(driver.page.locator("ins").all_text_contents())
    driver.press_keys("e")
    assert "not edited" in driver.get_text("#status")
    driver.press_keys("a")
    assert apply_patch(driver.read_patch(), files) == {"Gate.java": files["Gate.java"].content}


def test_blank_lines_around_a_field_are_shown_and_survive_an_edit(
    open_review, apply_patch, annotate_with
):
    raw = b"class Gate {\n  /** Wide. */\n  int a;\n  int b;\n  /** Deep. */\n  int c;\n}\n"
    files = {"Gate.java": annotate_with("high", raw)}
    driver = open_review(files)
    driver.press_keys("j")
    assert driver.page.locator("ins").all_text_contents() == ["", "  /** High. */", ""]
    assert not driver.submit_edit("/** Tall. */")
    expected = raw.replace(b"  int b;\n", b"\n  /** Tall. */\n  int b;\n\n")
    assert apply_patch(driver.read_patch(), files) == {"Gate.java": expected}


def test_markup_in_code_comments_and_paths_is_shown_as_text(open_review, apply_patch):
    markup = "</script><!--<script><img src=x>$script&amp;"
    raw = f'class Gate {{\n    String text = "{markup}\u202e";\n}}\n'.encode()
    name = '<img src=x> "$data"\n\\.java'
    files = {name: build_annotation(raw, [1], f"/** {markup} */")}
    driver = open_review(files)
    assert driver.get_text("#view .s") == f'"{markup}[U+202E]"'
    assert driver.get_text("#view ins") == f"    /** {markup} */"
    assert driver.get_text("#location") == name.replace("\n", "[U+000A]") + ":2"
    assert driver.page.locator("img").count() == 0
    driver.press_keys("a")
    assert apply_patch(driver.read_patch(), files) == {name: files[name].content}


def test_security_policy_blocks_other_scripts(browser, tmp_path):
    driver = ReviewDriver(browser.new_page(), tmp_path, {})
    assert "No comments were proposed" in driver.get_text("#emptyMessage")
    driver.file.write_text(driver.file.read_text() + "<script>document.title = 'ran'</script>")
    driver.page.reload()
    assert driver.page.title() == "Glossator review"


def test_truncated_page_shows_a_message(open_review, gate_annotations):
    driver = open_review(gate_annotations)
    driver.file.write_bytes(b"".join(list(review_page(gate_annotations.items()))[:2]))
    driver.page.reload()
    expect(driver.page.get_by_text("interrupted before the page was complete")).to_be_visible()


def test_only_code_near_a_proposal_is_embedded():
    raw = b"class Big {\n%s}\n" % b"".join(b"    int field%d;\n" % index for index in range(1, 100))
    files = {"Big.java": build_annotation(raw, [50]), "Quiet.java": build_annotation(PLAIN, [])}
    page = b"".join(review_page(files.items()))
    assert [index for index in range(1, 100) if b"field%d;" % index in page] == list(range(47, 53))
    assert b"Quiet" not in page


def test_page_is_streamed_one_file_at_a_time(gate_annotations):
    remaining = iter([*gate_annotations.items()] * 3)
    assert any(b"Gate.java" in chunk for chunk in review_page(remaining))
    assert len(list(remaining)) == 2
