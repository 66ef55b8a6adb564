"""A survey is sent to external raters, so it must not contain literal values."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.evaluation.runs import Case, Runs
from glossator.evaluation.survey import mask_literals, write_survey
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('login("admin", "a\\"b", "");', 'login("…", "…", "");'),
        ("split('\"', '\\'');", "split('…', '…');"),
        ('sql = """\n  key\n  """;\nrun();', 'sql = """…\n\n""";\nrun();'),
        ("sha256(utf8, 42, 4111111111111111L, 0xCAFE);", "sha256(utf8, 42, …, …);"),
        ('open(); // "key"\nclose("http://host");', 'open();  \nclose("…");'),
        ('f("a"); g("cut off', 'f("…"); g(…'),
        ('f("""\n  cut off', 'f(""…'),
    ],
)
def test_literal_values_are_masked(code, expected):
    assert mask_literals(code) == expected


@given(
    st.lists(st.sampled_from(['"key"', '"""\nkey"""', "'\"'", '"\\\\"', "/* key */", "\n", "x"]))
)
def test_masking_keeps_the_line_count_and_no_value(parts):
    code = " ".join(parts)
    masked = mask_literals(code)
    assert "key" not in masked
    assert (masked.count("\n"), masked.count("x")) == (code.count("\n"), code.count("x"))


def test_the_page_holds_no_literal(tmp_path):
    excerpt = Excerpt(Kind.METHOD, "", "", 'void connect() { login("hunter2"); }')
    runs = Runs([Case("Logs in.", excerpt)], {"system": ["Connects."]})
    write_survey(tmp_path / "survey", runs, 1, ["relevance"])
    page = (tmp_path / "survey" / "survey.html").read_text("utf-8")
    assert "connect()" in page
    assert "hunter2" not in page
