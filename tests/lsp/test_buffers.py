import re

from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from glossator.lsp.buffers import Buffer

TEXTS = st.text("ab\r\n", max_size=8)
POSITIONS = st.tuples(st.integers(0, 5), st.integers(0, 3))


def build_change(start, end, text):
    span = types.Range(types.Position(*start), types.Position(*end))
    return types.TextDocumentContentChangePartial(range=span, text=text)


def get_offset(text, line, column):
    lines = list(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", text))
    return min(lines[line].start() + column, lines[line].end(1)) if line < len(lines) else len(text)


@settings(max_examples=200)
@given(TEXTS, st.lists(st.tuples(POSITIONS, POSITIONS, TEXTS), max_size=4))
def test_each_change_applies_to_the_result_of_the_previous_one(text, edits):
    buffer, changes = Buffer.from_text("untitled:A.java", 1, text, "utf-16"), []
    for *positions, new_text in edits:
        start, end = sorted(positions)
        changes.append(build_change(start, end, new_text))
        text = text[: get_offset(text, *start)] + new_text + text[get_offset(text, *end) :]
    assert buffer.apply_changes(2, changes).text == text


def test_one_notification_changes_every_line():
    line_count = 20_000
    buffer = Buffer.from_text("untitled:A.java", 1, "int a;\n" * line_count, "utf-16")
    changes = [build_change((line, 0), (line, 0), "\n  ") for line in reversed(range(line_count))]
    assert buffer.apply_changes(2, changes).text == "\n  int a;\n" * line_count
