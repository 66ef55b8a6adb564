"""The keys of the browser storage, which must still match what users have stored."""

from test_review_persistence import build_format_1_annotation

from glossator.review.storage_keys import compute_proposal_keys

FIRST_KEYS = {"siteKey": "06331c777744c2d4", "textKey": "90768c67f37d8b56"}


def test_proposal_keys_are_stable():
    assert compute_proposal_keys("Gate.java", build_format_1_annotation())[0] == FIRST_KEYS


def test_format_2_record_is_read_and_written(open_review):
    driver = open_review({"Gate.java": build_format_1_annotation()})
    decision = {"state": "accepted", "text": "/** Edited. */", "textKey": FIRST_KEYS["textKey"]}
    record = {"format": 2, "decisions": {FIRST_KEYS["siteKey"]: decision}, "patches": []}
    driver.page.evaluate(
        "record => localStorage['glossator-review'] = JSON.stringify(record)", record
    )
    driver.page.reload()
    assert b"+/** Edited. */" in driver.read_patch()
    stored = driver.page.evaluate("JSON.parse(localStorage['glossator-review'])")
    assert stored | {"patches": []} == record
    [patch] = stored["patches"]
    assert patch.keys() == {"runId", "name", "time", "snapshot"}
    assert patch["snapshot"] == [[0, "/** Edited. */"]]
