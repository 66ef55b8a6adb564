import pytest

from glossator.java import lexing
from glossator.java.declarations import find_declarations
from glossator.java.parsing import parse_java


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('a / b /* "x */ // \'\n "/*" \'"\'', None),
        ('"""\n " "" \\""" /*\n""" /***/', None),
        ("a /*/ b", "/*/ b"),
        ("/** a * / **", "/** a * / **"),
        ('x = "a\\";\n"b";', '"a\\";'),
        ("// fine\n'' x", "'' x"),
    ],
)
def test_finds_first_unterminated_token(code, expected):
    match = lexing.find_unterminated_token(code)
    assert (match and match[0]) == expected


@pytest.mark.parametrize("text", ["/* a", "a\\n/* b", "/** a */", '"a" /* b', "// a", "é /*"])
def test_comment_delimiters_in_text_block_are_ignored(text):
    block = f'"""\n  {text}\n  """'
    source = f'class A {{ String a = {block};\n/** B. */ int b;\nString c = """\n*/"""; }}'
    file = parse_java(source.encode())
    assert [site.name for site in find_declarations(file)] == ["A", "a", "b", "c"]
    assert (file.problems, str(file.root).count("comment")) == ((), 1)
