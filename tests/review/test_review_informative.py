"""The review page lists informative proposals first, filters by them, and keeps their links."""

from dataclasses import replace

from playwright.sync_api import expect
from test_review_page import PLAIN, build_annotation

LINK = "{@link #open(int, byte[])}"


def test_informative_proposals_are_listed_first_and_can_be_filtered(open_review):
    annotation = build_annotation(
        PLAIN, [1, 2, 7], opener="/** Calls {{@link #open(int, byte[])}}. */"
    )
    first, second, third = annotation.comments
    comments = (first, replace(second, informative=True), third)
    driver = open_review({"Gate.java": replace(annotation, comments=comments)})
    page, names = driver.page, driver.page.locator(".row .name")
    expect(names).to_have_text(["name2", "name1", "name7"])
    assert driver.get_text("#name") == "name2"
    expect(page.locator("#informativeBadge")).to_be_visible()
    page.get_by_label("Order").select_option("In source order")
    expect(names).to_have_text(["name1", "name2", "name7"])
    expect(page.locator("#informativeBadge")).to_be_hidden()
    page.get_by_label("Informative only").check()
    expect(names).to_have_text(["name2"])

    assert "cannot verify" in driver.submit_edit("/** See {@link #shut(int)}. */")
    assert not driver.submit_edit(f"/** See {LINK}. */")
    assert f"+    /** See {LINK}. */".encode() in driver.read_patch()
