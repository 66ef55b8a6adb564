"""Every edit that the review page accepts passes `javadoc -Xdoclint:all`."""

import random
import subprocess

import pytest

EDIT_COUNT = 100
TAGS = "\n\n@param <T> the type\n@param size the size\n@return the result\n@throws Exception always"
FRAGMENTS = [
    *(f"<{slash}{name}>" for name in ("b", "code", "p", "pre", "ul", "li") for slash in ("", "/")),
    *("<b>bold</b>", "<i>it</i>", "<ul><li>one<li>two</ul>", "<ol>\n<li>one</li>\n</ol>", "<br>"),
    *('<a href="https://example.org/a">', "</a>", "<a>", "<h1>", "<!--", "<T>", "<script>"),
    *("a < b", ">", "&", "&amp;", "&bogus;", "&#0;", "&#233;", "List<String>", "Map<K, List<V>>"),
    *("{@code a<b}", "{@code }", "{@link List}", "{@literal @}", "{", "}", "a@b", "*", "."),
    *("`a<b`", "`", "[Missing]", "a[i]", "\n```\nList<T> a[i]\n```\n", "[a](https://example.org)"),
    *("\n", "\n\n", "\n    ", " ", " ", "word", "word", "word", "word", "\n@since 2", "\n@foo"),
]
#: Enters each text as an edit of the next proposal, and returns the error messages.
ENTER_EDITS = """texts => texts.map(text => {
    const click = id => document.getElementById(id).click();
    click("edit");
    document.getElementById("text").value = text;
    click("acceptEdit");
    const error = document.getElementById("editError")?.textContent;
    if (error) click("cancelEdit");
    return error ?? "";
})"""


def build_source(method_count, is_markdown=False):
    header = "/// A gate." if is_markdown else "/** A gate. */"
    methods = "".join(
        f"    <T> T open{index}(int size) throws Exception;\n" for index in range(method_count)
    )
    return f"import java.util.List;\n\n{header}\npublic interface Gate {{\n{methods}}}\n".encode()


def format_comment(body, is_markdown=False):
    if is_markdown:
        return "/// " + body.replace("\n", "\n/// ")
    return "/**\n * " + body.replace("\n", "\n * ") + "\n */"


@pytest.fixture
def assert_passes_doclint(tmp_path, git_apply):
    def assert_passes_doclint(driver, source):
        driver.press_keys("Shift+A")
        (tmp_path / "Gate.java").write_bytes(source)
        git_apply(driver.read_patch(), tmp_path)
        command = ["javadoc", "-J-XX:TieredStopAtLevel=1", "-quiet", "-Xdoclint:all", "-Werror"]
        command += ["-noindex", "-encoding", "utf-8", "-d", "api", "Gate.java"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return (tmp_path / "Gate.java").read_text("utf-8")

    return assert_passes_doclint


def test_invalid_markup_is_escaped_and_valid_markup_is_kept(
    open_review, annotate_with, assert_passes_doclint
):
    unchanged = [
        "Is <b>bold</b> &amp; {@code a < b && c}, caf&eacute; &#64; a {@link List list}.",
        'Has parts.\n<p>See <a href="https://example.org/">this</a>.\n<ul>\n<li>one\n</ul>',
    ]
    expected = {
        "Is <b> bold.": "Is &lt;b&gt; bold.",
        "Holds if a < b && c > d.": "Holds if a &lt; b &amp;&amp; c &gt; d.",
        "Makes a List<String>.": "Makes a {@code List<String>}.",
        "Makes a Map<K, List<V>>.": "Makes a {@code Map<K, List<V>>}.",
    } | {text: text for text in unchanged}
    source = build_source(len(expected))
    driver = open_review({"Gate.java": annotate_with("opens", source)})
    for text in expected:
        assert not driver.submit_edit(format_comment(text + TAGS))
        assert ("Escaped" in driver.get_text("#status")) == (text not in unchanged)
    patched = assert_passes_doclint(driver, source)
    for text in expected.values():
        assert text.replace("\n", "\n     * ") in patched


def test_invalid_javadoc_tags_are_rejected(open_review, annotate_with):
    driver = open_review({"Gate.java": annotate_with("opens", build_source(1))})
    expected_errors = {
        "Opens {@link Missing}.": "resolves Missing",
        "Opens.\n@see Missing": "resolves Missing",
        "Opens {@code a.": "no closing }",
        "{@inheritDoc}": "not supported",
        "Opens.\n@param width the width": "@param width is not a known tag",
        "Opens.\n@throws IOException always": "@throws IOException is not a known tag",
        "Opens.\n@Override is absent": "@Override is not a known tag",
        "Opens.\n@param size": "needs a description",
        "Opens.\n@return one\n@return two": "more than once",
        "@return the result": "before its first tag",
    }
    for text, expected_error in expected_errors.items():
        assert expected_error in driver.submit_edit(format_comment(text))
    assert not driver.submit_edit(
        format_comment("Opens.\n@param size it\n@throws IllegalStateException no")
    )
    assert "omits @param <T>, @return, @throws Exception" in driver.get_text("#status")


@pytest.mark.parametrize("is_markdown", [False, True], ids=["html", "markdown"])
def test_random_edits_pass_doclint(open_review, annotate_with, assert_passes_doclint, is_markdown):
    if is_markdown and int(subprocess.check_output(["javac", "--version"])[6:8]) < 23:
        pytest.skip("Markdown comments need JDK 23 or later")
    generator, source = (
        random.Random(7),
        build_source(EDIT_COUNT, is_markdown),
    )

    def generate_text():
        return "".join(generator.choices(FRAGMENTS, k=generator.randint(1, 7)))

    bodies = [f"{generate_text()}{TAGS} {generate_text()}" for _ in range(EDIT_COUNT)]
    driver = open_review({"Gate.java": annotate_with("opens", source)})
    error_messages = driver.page.evaluate(
        ENTER_EDITS, [format_comment(body, is_markdown) for body in bodies]
    )
    assert error_messages.count("") > EDIT_COUNT / 2
    driver.page.reload()
    assert driver.get_totals()[0] == str(error_messages.count(""))
    assert_passes_doclint(driver, source)
