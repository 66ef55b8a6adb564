"""The pages of `compare` and `survey`, from the real commands, in a real browser."""

import json

import pytest
from playwright.sync_api import expect

MARKUP = '</script><img src="x"><!--'


@pytest.fixture
def runs(tmp_path):
    """Sixty methods and two snippets. The first system is always wrong, and the second right."""
    rows = [
        {"code": f"void f() {{ g({MARKUP}{', x' * index}); }}", "reference": f"right {MARKUP}"}
        for index in range(60)
    ]
    snippet = {"code": "void f() {\n  a();\n  b\u202e();\n}", "scope": [3, 3], "kind": "snippet"}
    rows += [rows[0] | snippet] * 2
    for name, summary in (("a", "wrong"), ("b", f"right {MARKUP}")):
        lines = (json.dumps(row | {"summary": summary, "path": MARKUP}) for row in rows)
        (tmp_path / name).write_text("\n".join(lines))
    return [f"<i>old={tmp_path / 'a'}", f"<i>new={tmp_path / 'b'}"]


def test_comparison_page_shows_scores_plots_and_examples(run, runs, tab, tmp_path):
    result = run("compare", *runs, "--metric=rouge-l", "--examples=99", "--format=html")
    (tmp_path / "report.html").write_bytes(result.stdout)
    tab.goto((tmp_path / "report.html").as_uri())
    assert tab.locator("#scores tbody tr").last.locator("td").all_inner_texts() == [
        "<i>new",
        "100.00 [100.00, 100.00]",
        "+100.00 [+100.00, +100.00]",
        "< 0.0001",
        "+1.000 large",
    ]
    assert tab.locator("figcaption").all_inner_texts() == [
        "rouge-l by code length",
        "rouge-l by comment length",
    ]
    points = tab.locator("figure").first.locator("circle")
    assert [text.split()[::3] for text in points.all_text_contents()] == [
        *[["<i>old,", "0.00"]] * 2,
        *[["<i>new,", "100.00"]] * 2,
    ]
    assert points.last.bounding_box()["y"] < points.first.bounding_box()["y"]
    examples = tab.locator("#examples article")
    assert examples.count() == 62
    assert examples.first.inner_text().count(MARKUP) == 4
    assert examples.last.locator(".described code").inner_text() == "  b[U+202E]();"
    tab.get_by_label("Items").select_option("snippets (2)")
    expect(points).to_have_count(2)
    assert tab.locator("img, i").count() == 0


def test_a_survey_is_rated_saved_and_tallied(run, runs, tab, tmp_path):
    assert run("survey", "make", *runs, "--out", tmp_path / "s").stderr.startswith(b"Drew 54 of 62")

    def start_survey(rater):
        tab.goto((tmp_path / "s" / "survey.html").as_uri())
        tab.get_by_label("Your name").fill(rater)
        tab.keyboard.press("Enter")

    def rate_candidate(text, rating):
        for scale in tab.get_by_role("group", name=text).get_by_role("radiogroup").all():
            scale.get_by_label(rating).check()

    start_survey("a/b")
    assert tab.locator("#reference").inner_text() == f"right {MARKUP}"
    assert MARKUP.replace('"x"', '"…"') in tab.locator("#code").inner_text()
    assert tab.locator("img, i").count() == 0
    for rating in "54":
        rate_candidate("right", rating)
        rate_candidate("wrong", "2")
        tab.get_by_role("button", name="Next").click()
    rate_candidate("wrong", "5")
    start_survey("someone else")
    expect(tab.locator("#progress")).to_have_text("0 of 54 answered")
    start_survey("a/b")
    expect(tab.locator("#questionNumber")).to_have_text("Question 3")
    expect(tab.get_by_role("radio", checked=True)).to_have_count(2)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Save ratings").click()
    assert download.value.suggested_filename == "ratings-a-b.json"
    results = json.loads(
        run("survey", "tally", tmp_path / "s", download.value.path(), "--format=json").stdout
    )
    assert results["raters"] == {"a/b": 2}
    assert {
        aspect: {system: entry["score"] for system, entry in scores.items()}
        for aspect, scores in results["scores"].items()
    } == {aspect: {"<i>old": 2, "<i>new": 4.5} for aspect in ("naturalness", "relevance")}
