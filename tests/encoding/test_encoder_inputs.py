"""The encoder input is independent of layout, and never contains a literal's content."""

import pytest

from glossator.analysis import exemplars
from glossator.analysis.exemplars import ExemplarIndex
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.java import snippets
from glossator.java.declarations import find_members
from glossator.java.excerpts import Excerpt, extract_excerpt
from glossator.java.parsing import parse_java
from glossator.java.sites import Kind
from glossator.presets.preset import Preset

SOURCE = """\
class Tank {
    int level = 3;
    int fill(int litres, int spare) {
        int room = capacity - level;
        if (litres > room) {
            spill(litres - room, spare);
        }
        level += litres;
        return level + spare;
    }
}
"""


@pytest.fixture(params=["none", "sbt", "isbt", "mbt"])
def preset(request):
    return Preset.load("glossator", [f"tree={request.param}"])


def extract_excerpts(source):
    """Yields the excerpt of every declaration and every statement in `source`."""
    for member in find_members(parse_java(source.encode())):
        yield extract_excerpt(member)
        for block in snippets.find_blocks(member):
            yield from (
                extract_excerpt(snippets.build_snippet_site(member, [statement]))
                for statement in block
            )


def list_tokens(excerpt, preset, exemplar=None):
    segments = (
        segment for stream in build_encoder_inputs(excerpt, preset, exemplar) for segment in stream
    )
    return [list(segment.tokens) for segment in segments]


def build_inputs(source, preset):
    return [list_tokens(excerpt, preset) for excerpt in extract_excerpts(source)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " // remark, \xe9\n\n"),
        (" ", " /* remark\n */ "),
        (" ", "\n\t"),
        (" {\n", "\n{\n"),
        (" - ", "-"),
    ],
)
def test_input_is_independent_of_comments_and_layout(preset, old, new):
    assert build_inputs(SOURCE.replace(old, new), preset) == build_inputs(SOURCE, preset)


def test_input_is_independent_of_set_order(preset):
    # Nodes hash by address, and each variant is parsed again.
    variants = [SOURCE.replace("return", "return" + " " * n) for n in range(12)]
    assert len({repr(build_inputs(source, preset)) for source in variants}) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ('"hunter"', '"swordfish"'),
        ('"a\\"hunter"', '"b\\"swordfish"'),
        ('"hunter=1;{"', '"swordfish=2;{"'),
        ('"// hunter ("', '"// swordfish ("'),
        (f'"{"hunter " * 50}"', f'"{"swordfish " * 50}"'),
        ('"""\n hunter " """', '"""\n swordfish " """'),
        ("'h'", "'s'"),
        ("4711", "90210"),
        ("4_711L", "90_210L"),
        ("0xCAFE12", "0xBEEF34"),
        ("3.14159", "2.71828"),
        (".4711e3", ".9021e4"),
    ],
)
def test_no_secret_reaches_any_stream(preset, first, second):
    template = """enum Vault { KEY(@), SPARE(@); Object key = @;
        Object open() {
            Object token = @;
            if (token == @) { send(token, @); }
            return token;
        }}"""

    def build_all_inputs(literal):
        excerpts = list(extract_excerpts(template.replace("@", literal)))
        index = ExemplarIndex()
        index.add(excerpts[1], "Vault.java", 1, "the key")
        exemplar = index.find_nearest(excerpts[2], "Vault.java", 2)
        assert exemplar
        return [list_tokens(excerpt, preset, exemplar) for excerpt in excerpts]

    assert build_all_inputs(first) == build_all_inputs(second)


@pytest.mark.parametrize(
    "body",
    [
        "return " + "n + " * 3000 + "n;",
        "return " + "g(" * 3000 + "n" + ")" * 3000 + ";",
        "n = n" + ".next()" * 3000 + ";",
    ],
    ids=["sum", "calls", "chain"],
)
def test_deep_expressions_do_not_recurse(preset, body):
    code = f"int f(int n) {{\nuse(n);\n{body}\n}}"
    for scope in (None, (2, 2)):
        excerpt = Excerpt(Kind.SNIPPET if scope else Kind.METHOD, "f", "Deep", code, scope)
        assert list_tokens(excerpt, preset)[2][0].value == ("use" if scope else "int")


def build_method_excerpt(name, body="return size;"):
    return Excerpt(Kind.METHOD, name, "Pool", f"@Pure int {name}(int unit) {{ {body} }}")


def test_the_exemplar_is_the_most_similar_site_of_the_same_kind():
    index = ExemplarIndex()
    assert index.find_nearest(build_method_excerpt("getMaxSize"), "A.java", 9) is None
    index.add(Excerpt(Kind.FIELD, "getMaxSize", "Pool", "int getMaxSize;"), "A.java", 1, "a field")
    index.add(build_method_excerpt("close", "stop();"), "A.java", 2, "closes it")
    index.add(build_method_excerpt("getMinSize"), "B.java", 3, "returns the least size")
    exemplar = index.find_nearest(build_method_excerpt("getMaxSize"), "A.java", 9)
    assert (exemplar.signature, exemplar.summary) == (
        "getMinSize(int unit)",
        "returns the least size",
    )
    assert index.find_nearest(build_method_excerpt("paint", "draw();"), "C.java", 1) is None


def test_exemplar_excludes_own_site_and_prefers_same_file():
    index = ExemplarIndex()
    for path, line in (("B.java", 1), ("A.java", 1), ("A.java", 5)):
        index.add(build_method_excerpt("size"), path, line, "returns the size")
    exemplar = index.find_nearest(build_method_excerpt("size"), "A.java", 1)
    assert (exemplar.path, exemplar.line) == ("A.java", 5)


def test_exemplar_index_size_is_bounded(monkeypatch):
    monkeypatch.setattr(exemplars, "MAX_EXEMPLAR_COUNT", 3)
    index = ExemplarIndex()
    for line in range(9):
        index.add(build_method_excerpt("size"), "A.java", line, "returns the size")
    assert len(index) == 3
