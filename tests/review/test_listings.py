from hypothesis import given
from hypothesis import strategies as st

from glossator.review.listings import build_listing


def test_lines_after_the_first_are_dedented():
    rows = build_listing(
        "void f() {\r\n\t\tg();\r\n\r\n\t}", 9, first_line=7, snippet=(8, 8), context=[7]
    )
    assert [
        (line_number, "".join(run[1:] for run in runs), role) for line_number, runs, role in rows
    ] == [
        (7, "void f() {", "context"),
        (8, "\tg();", "described"),
        (9, "", ""),
        (10, "}", ""),
    ]


@given(st.integers(1, 300), st.integers(0, 300), st.sets(st.integers(1, 300), max_size=3))
def test_relevant_lines_are_shown_and_omitted_lines_are_counted(start, length, context):
    rows = build_listing("f();\n" * 300, 20, snippet=(start, start + length), context=context)
    visible_lines, line_number = set(), 0
    for row in rows:
        line_number += row if isinstance(row, int) else 1
        if not isinstance(row, int):
            assert row[0] == line_number
            visible_lines.add(line_number)
    assert line_number == 300
    assert {1, start, *context} <= visible_lines
    assert len(visible_lines) <= 42
