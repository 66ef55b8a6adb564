"""The review page's keys, buttons, filters and narrow layout, in a real browser."""

import pytest
from playwright.sync_api import expect

SOURCE = b"""\
class Gate {
    int width;

    int height;

    boolean open(int angle, int speed) throws Exception {
        return angle > speed;
    }
}
"""


@pytest.fixture(scope="module")
def annotation(annotate_with):
    return annotate_with("does its part", SOURCE, only="headers")


@pytest.fixture
def driver(open_review, annotation):
    return open_review({"Gate.java": annotation})


@pytest.mark.parametrize("label", ["Kind", "Decision", "Order"])
def test_letters_in_a_drop_down_decide_nothing(driver, label):
    driver.page.get_by_label(label).focus()
    driver.press_keys("Shift+A", "Shift+R", "a", "r", "e", "s")
    assert (driver.get_totals(), driver.get_text("#status")) == (("0", "0", "4"), "")
    driver.press_keys("Escape")
    expect(driver.page.get_by_role("listbox")).to_be_focused()


def test_double_click_decides_one_proposal(driver):
    driver.page.locator("#accept").dblclick()
    assert driver.get_totals() == ("1", "0", "3")
    driver.page.locator("#reject").dblclick()
    assert driver.get_totals() == ("1", "1", "2")
    driver.page.locator("#undo").dblclick()
    assert driver.get_totals() == ("1", "0", "3")


def test_key_repeat_decides_one_proposal(driver):
    for _ in range(3):
        driver.page.keyboard.down("a")
    assert driver.get_totals() == ("1", "0", "3")
    driver.page.locator("#reject").focus()
    for _ in range(3):
        driver.page.keyboard.down("Enter")
    assert driver.get_totals() == ("1", "1", "2")


def test_undo_is_visible_when_no_proposal_matches_the_filters(driver):
    driver.page.get_by_label("Decision").select_option("Undecided")
    driver.page.get_by_role("button", name="Accept rest").click()
    expect(driver.page.get_by_text("No proposal matches")).to_be_visible()
    driver.page.get_by_role("button", name="Undo").click()
    assert driver.get_totals() == ("0", "0", "4")


def test_mark_undecided_works_after_a_reload_and_keeps_the_edit(driver, annotation):
    assert not driver.submit_edit("/** A way in. */")
    driver.press_keys("r")
    driver.page.reload()
    driver.press_keys("Home")
    driver.page.get_by_role("button", name="Mark undecided").click()
    assert (driver.get_text("#stateBadge"), driver.get_totals()) == (
        "undecided, edited",
        ("0", "1", "3"),
    )
    driver.press_keys("j", "x")
    driver.page.reload()
    assert driver.get_totals() == ("0", "0", "4")
    driver.press_keys("e")
    driver.page.get_by_role("button", name="Restore proposal").click()
    driver.press_keys("Control+Enter", "Home")
    assert driver.get_text("#stateBadge") == "accepted"
    # The page lists the informative proposal first.
    [comment] = (comment for comment in annotation.comments if comment.informative)
    assert list(map(str.strip, driver.page.locator("#view ins").all_text_contents())) == list(
        map(str.strip, comment.text.splitlines())
    )


def test_file_name_filter_matches_whole_path_segments(open_review, annotate_with):
    names = ["Record.java", "dns/Record.java", "dns/ARecord.java", "mdns/Record.java", "A.java"]
    annotation = annotate_with("see Record.java", b"class Record {}\n")
    driver = open_review(dict.fromkeys(names, annotation))
    expected_counts = {
        "Record.java": 3,
        "dns/record.java": 1,
        "./dns/ARecord.java": 1,
        "Record.java:1": 3,
        "Record.java:2": 0,
        "Record": 5,
    }
    for query, expected_count in expected_counts.items():
        driver.page.get_by_role("searchbox").fill(query)
        assert (query, driver.get_text("#visibleCount")) == (query, f"{expected_count} shown")


@pytest.mark.parametrize(("width", "height"), [(420, 800), (420, 600), (320, 568), (800, 420)])
def test_proposal_buttons_and_status_are_in_a_small_viewport(driver, width, height):
    driver.page.set_viewport_size({"width": width, "height": height})
    driver.press_keys("a", "a", "a")
    for selector in ("#name", "#accept", "#reset", "#undo", "#save", "#status", ".added"):
        expect(driver.page.locator(selector).first).to_be_in_viewport(ratio=0.95)
    assert driver.page.evaluate("document.documentElement.scrollWidth") <= width
    driver.press_keys("e", "Control+a", "Delete", "Control+Enter")
    expect(driver.page.locator("#editError")).to_be_in_viewport(ratio=0.95)
    driver.press_keys("Escape")
    driver.page.get_by_role("button", name="More filters").click()
    expect(driver.page.get_by_label("Kind")).to_be_in_viewport()
