"""The review page shows no confidence for the text of an LLM."""

from llm_mock import SOURCE


def test_proposal_of_an_llm_has_no_percentage(open_review, llm_server):
    annotation = llm_server.create_glossator().annotate(SOURCE, min_confidence=1)
    assert {comment.source for comment in annotation.comments} == {"llm"}
    review = open_review({"Tank.java": annotation})
    assert review.get_text("#confidence") == "LLM"
    assert not review.page.locator("#meter").is_visible()
