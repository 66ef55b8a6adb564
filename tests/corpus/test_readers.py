import gzip
import json

import pytest

from glossator.corpus.examples import Example
from glossator.corpus.readers import read_examples
from glossator.encoding.code_stream import tokenize_code
from glossator.errors import GlossatorError
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

ROW = {
    "repo": "acme/depot",
    "url": "https://example.org/acme/depot/blob/0a1b/src/Depot.java#L12-L15",
    "code": "int load() {\r\n  return crates; // in tonnes\r\n}",
    "docstring": "Weighs the {@code crates}. Slow.\n@return tonnes",
    "docstring_tokens": ["Weighs", "the", "crates", "."],
}
EXCERPT = Excerpt(Kind.METHOD, "load", "", "int load() {\n  return crates;  \n}")
EXAMPLE = Example("acme/depot", "src/Depot.java", 12, EXCERPT, "weighs the crates")


def read_with_problems(path):
    problems = []
    examples = list(
        read_examples(path, lambda file, problem: problems.append(problem.at(file.name)))
    )
    return examples, problems


def read_rows(directory, *rows):
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    (directory / "data.jsonl").write_text("\n".join(lines))
    return read_with_problems(directory / "data.jsonl")


def test_method_has_no_owner_and_no_comments(tmp_path):
    assert read_rows(tmp_path, ROW) == ([EXAMPLE], [])


def test_lone_surrogate_becomes_question_mark(tmp_path):
    overrides = {"repo": "a\ud800", "path": "b\ud800", "docstring_tokens": ["weighs", "\ud800"]}
    [example], _ = read_rows(tmp_path, ROW | overrides)
    assert (example.project, example.path, example.summary) == ("a?", "b?", "weighs ?")


def test_constructor_without_source_location_uses_row_number(tmp_path):
    row = {"code": "/** Secret. */ Depot(int bays) {} // done", "reference": "Opens a depot ."}
    excerpt = Excerpt(Kind.CONSTRUCTOR, "Depot", "", "Depot(int bays) {}")
    assert read_rows(tmp_path, "", row) == ([Example("", "", 2, excerpt, "opens a depot")], [])


def test_docstring_without_tokens_yields_first_sentence(tmp_path):
    assert read_rows(tmp_path, ROW | {"docstring_tokens": None}) == ([EXAMPLE], [])


def test_gzip_bom_and_crlf_are_accepted(tmp_path):
    path = tmp_path / "data.jsonl.gz"
    path.write_bytes(gzip.compress(f"\ufeff{json.dumps(ROW)}\r\n\r\n".encode()))
    assert read_with_problems(path) == ([EXAMPLE], [])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"code": ', "not a JSON object"),
        ("[1]", "not a JSON object"),
        (ROW | {"code": 3}, '"code" is missing or is not a string'),
        (ROW | {"code": "int f( {}"}, "the code does not parse as Java"),
        (ROW | {"code": "int f() {"}, "the code does not parse as Java"),
        (ROW | {"code": ""}, "the code is not one method or constructor"),
        (ROW | {"code": "int size;"}, "the code is not one method or constructor"),
        (ROW | {"code": "void f() {} void g() {}"}, "the code is not one method or constructor"),
        (ROW | {"language": "ruby"}, "the language is ruby, not Java"),
        (ROW | {"docstring_tokens": [1]}, '"docstring_tokens" is not a list of strings'),
        (ROW | {"reference": " . "}, "the comment is empty"),
        ({"code": "void f() {}"}, 'there is no "reference", "docstring_tokens" or "docstring"'),
    ],
)
def test_malformed_row_is_reported_and_other_rows_are_read(tmp_path, row, cause):
    assert read_rows(tmp_path, ROW, row, ROW) == ([EXAMPLE] * 2, [f"data.jsonl:2: {cause}"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("data.csv", b"", "unsupported file type"),
        ("data.jsonl", json.dumps(ROW).encode("utf-16"), "not UTF-8"),
        ("data.jsonl.gz", b"plain", "corrupt gzip"),
        ("data.jsonl.gz", gzip.compress(b"\n" * 99, mtime=0)[:-9], "corrupt gzip"),
    ],
    ids=["kind", "utf-16", "not-gzip", "cut-gzip"],
)
def test_unreadable_file_is_rejected(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GlossatorError, match=cause):
        read_with_problems(tmp_path / name)


def test_tl_codesum_joins_by_id_and_restores_java(tmp_path):
    (tmp_path / "a.token.code").write_text(
        "7\tint half ( List < Set < T > > n ) { log ( _STR ) ; return n > > > _NUM ; }\n"
        "8\tpublic Depot ( ) { }\n"
    )
    (tmp_path / "a.token.nl").write_text("8\topens a depot .\n7\thalves it . rounds down .\n")
    (half, depot), problems = read_with_problems(tmp_path / "a.token.nl")
    assert (half.summary, depot.summary) == ("halves it . rounds down", "opens a depot")
    assert (half.excerpt.name, depot.excerpt.kind, problems) == ("half", Kind.CONSTRUCTOR, [])
    assert {"<str>", "<num>"} <= {token.value for token in tokenize_code(half.excerpt.code)}


def test_tl_codesum_problems_name_file_and_line(tmp_path):
    valid_code = "void f ( ) { }"
    (tmp_path / "a.code").write_text(
        f"1\t{valid_code}\n1\t{valid_code}\nx\n2\t{valid_code}\n3\tvoid (\n4\t{valid_code}\n"
    )
    (tmp_path / "a.nl").write_text("1\truns\n3\truns\n4\t\n5\truns\n")
    examples, problems = read_with_problems(tmp_path / "a.code")
    assert [example.line for example in examples] == [1]
    assert problems == [
        "a.code:2: id 1 is on line 1 too",
        "a.code:3: expected an id, a tab and text",
        "a.code:4: id 2 is not in a.nl",
        "a.code:5: the code does not parse as Java",
        "a.nl:3: the comment is empty",
        "a.nl:4: id 5 is not in a.code",
    ]
