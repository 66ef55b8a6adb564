"""A survey's sample, key and tally. The ratings here are test input, and rate no real system."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.errors import GlossatorError
from glossator.evaluation.runs import Case, Runs
from glossator.evaluation.survey import compute_sample_size, normalize_style, write_survey
from glossator.evaluation.survey_results import tally_ratings
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

CASES = [Case(f"Item {n}.", Excerpt(Kind.METHOD, "", "", f"f({n});")) for n in range(80)]
RUNS = Runs(CASES, {"quokka": ["Good."] * 80, "wombat": ["bad ."] * 80, "numbat": ["good"] * 80})


def read_page_data(directory):
    page = (directory / "survey.html").read_text()
    return json.loads(re.search(r'class="survey-data">(.*)</script>', page)[1])


def save_ratings(directory, rater, ratings, questions=None):
    """Saves ratings as the page does, with `ratings[text]` for each candidate."""
    survey = read_page_data(directory)
    answers = [
        {"relevance": [ratings[text] for text in question["candidates"]]}
        if questions is None or n in questions
        else None
        for n, question in enumerate(survey["questions"])
    ]
    path = directory.parent / f"{rater}.json"
    path.write_text(json.dumps({"survey": survey["survey"], "rater": rater, "answers": answers}))
    return path


@pytest.fixture
def directory(tmp_path):
    write_survey(tmp_path / "survey", RUNS, 60, ["relevance"])
    return tmp_path / "survey"


def test_sample_size_matches_known_values():
    populations = (1, 10, 100, 1000, 8714, 87136, 10**9)
    assert [compute_sample_size(item) for item in populations] == [1, 10, 80, 278, 368, 383, 385]
    assert compute_sample_size(10**9, 0.01, 0.99) == 16587
    assert compute_sample_size(50, 1e-300) == 50
    assert compute_sample_size(50, 0.05, 1 - 1e-16) == 50
    with pytest.raises(GlossatorError, match="--margin must be strictly between 0 and 1, got 5"):
        compute_sample_size(100, 5, 95)


def test_normalize_style_removes_case_and_spacing():
    variants = (
        "Gets the maxAge (in ms), if it's set.",
        "gets the max age ( in ms ) , if it ' s set",
    )
    assert set(map(normalize_style, variants)) == {"gets the max age (in ms), if it's set"}


@given(st.text("abAB1 .,()'-_"))
def test_normalize_style_removes_final_period(text):
    assert normalize_style(f"{text} .") == normalize_style(f"{text}.") == normalize_style(text)


def test_page_does_not_identify_systems(directory, tmp_path):
    page, questions = (
        (directory / "survey.html").read_text(),
        read_page_data(directory)["questions"],
    )
    assert [system for system in RUNS.outputs if system in page] == []
    assert {tuple(item) for item in questions} == {("code", "reference", "candidates")}
    assert {tuple(item["candidates"]) for item in questions} == {("good", "bad"), ("bad", "good")}
    write_survey(tmp_path / "again", RUNS, 60, ["relevance"])
    second_questions = read_page_data(tmp_path / "again")["questions"]
    assert [item["reference"] for item in second_questions] == [
        item["reference"] for item in questions
    ]
    assert second_questions != questions


def test_comment_score_is_mean_of_ratings(directory):
    files = [
        save_ratings(directory, "a", {"good": 5, "bad": 2}, range(10)),
        save_ratings(directory, "b", {"good": 3, "bad": 2}, range(5)),
    ]
    results = tally_ratings(directory, files, lambda *problem: pytest.fail(str(problem)))
    assert (results.items, results.raters) == (10, {"a": 10, "b": 5})
    assert [item.score for item in results.scores["relevance"].values()] == [4.5, 2, 4.5]
    assert [
        (item.difference, item.p, item.delta) for item in results.differences["relevance"].values()
    ] == [(-2.5, pytest.approx(2 / 2**10), -1), (0, 1, 0)]


def test_invalid_rating_files_are_reported_and_others_are_tallied(directory, tmp_path):
    valid_path = save_ratings(directory, "a", {"good": 5, "bad": 1})
    text = valid_path.read_text()
    invalid_contents = {
        text.replace('"a"', '"A"'): "A is also the rater of",
        text.replace('"survey": "', '"survey": "0'): "another survey",
        text.replace("[5,", "[6,"): "a rating must be an integer from 1 to 5, got 6",
        text.replace("[5,", "[true,"): "a rating must be an integer from 1 to 5, got true",
        text.replace("[{", "[null, {"): "not a ratings file",
        text[:-9]: "not a ratings file",
        (directory / "key.json").read_text(): "not a ratings file",
    }
    valid_path.write_text(text, "utf-16")
    for content, cause in invalid_contents.items():
        (tmp_path / "x.json").write_text(content)
        problems = {}
        assert tally_ratings(
            directory, [valid_path, tmp_path / "x.json"], problems.setdefault
        ).raters == {"a": 60}
        assert cause in problems[tmp_path / "x.json"].cause
    for files in ([tmp_path / "absent"], [save_ratings(directory, "idle", {}, [])]):
        with pytest.raises(GlossatorError, match="no ratings"):
            tally_ratings(directory, files, problems.setdefault)


def test_invalid_survey_arguments_are_rejected(directory, tmp_path):
    key = (directory / "key.json").read_bytes()
    for output_directory, runs, aspect, cause in [
        (directory, RUNS, "relevance", "new or empty directory"),
        (tmp_path / "new", RUNS, "charm", "--aspect must be one of .*, got 'charm'"),
        (tmp_path / "new", Runs([Case("A.")], {"s": ["a"]}), "relevance", "raters need the code"),
    ]:
        with pytest.raises(GlossatorError, match=cause):
            write_survey(output_directory, runs, 1, [aspect])
    assert ((directory / "key.json").read_bytes(), (tmp_path / "new").exists()) == (key, False)
