"""Properties that hold for any model output, any corrupted input and any input size."""

import re
from contextlib import suppress

import pytest
from comment_assertions import check_comment
from hypothesis import example, given, settings
from hypothesis import strategies as st

from glossator import SourceError
from glossator.analysis.comment_scope import load_scope_model
from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.edit import rendering
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.java import lexing, snippets
from glossator.java.declarations import find_members
from glossator.java.excerpts import extract_excerpt
from glossator.java.locations import SiteLocator
from glossator.java.parsing import MAX_BYTES, parse_java
from glossator.java.sites import Tag

SAMPLE = """\
package depot;

import java.util.List;

public class Depot<T> {
    enum State {
        OPEN(1) { },
        SHUT(0);

        State(int doors) {}
    }

    record Slot(int row, int... bays) {
        Slot {}
    }

    static final String SIGN = "/* // " + '"';

    static {
        System.gc();
    }

    @SafeVarargs
    public final <R> int load(List<T> parcels, R... labels) throws Exception {
        int count = 0;
        int limit = parcels.size();
        Runnable done = () -> { System.gc(); };

        for (T parcel : parcels) {
            switch (count) {
                case 0:
                    count += 2;
                default:
                    count++;
            }
        }
        return count + limit;
    }
}
"""
SAMPLE_TOKENS = re.findall(r"\w+|\s+|.", SAMPLE)
SPECIAL_STRINGS = [
    *[
        "*/",
        "/*",
        "*",
        "/",
        "\\u000a",
        "\\",
        "u",
        "@deprecated",
        "@",
        "{@link",
        "{@code",
        "}",
        "<b>",
        "&",
        "<",
        "&lt;",
        ".",
        "null",
        "maxSize",
        *"`_[]#-+=|~",
        "1.",
    ],
    *" \n\r\t\0\x1a\x85\u2028\u202e",
]
TEXTS = st.lists(st.sampled_from(SPECIAL_STRINGS) | st.text(max_size=6), max_size=30).map("".join)
REPLACEMENT_TOKENS = [
    "",
    "",
    *[
        "{",
        "}",
        "(",
        ")",
        ";",
        ",",
        "<",
        ">",
        "@",
        "'",
        '"',
        "/*",
        "//",
        "class",
        "enum",
        "int",
        "é",
        "\\u000a",
    ],
    "\n",
    "\0",
]


@st.composite
def draw_damaged_source(draw):
    tokens = list(SAMPLE_TOKENS)
    indexes = st.sampled_from(range(len(tokens)))
    for index, replacement in draw(
        st.lists(st.tuples(indexes, st.sampled_from(REPLACEMENT_TOKENS)), max_size=3)
    ):
        tokens[index] = replacement
    return "".join(tokens[: draw(st.one_of(st.none(), st.none(), indexes))]).encode()


@pytest.fixture(scope="module")
def preset():
    return ModelDirectory.read(BUNDLED_MODEL_DIRECTORY).preset


def list_input_tokens(site, preset):
    return [
        [list(part.tokens) for part in stream]
        for stream in build_encoder_inputs(extract_excerpt(site), preset)
    ]


@settings(max_examples=200)
@given(TEXTS, TEXTS, st.sampled_from(["", "\t", " " * 60]), st.integers(40, 120))
@example("", "`1.`", "", 40)
def test_any_text_renders_to_a_comment_and_nothing_more(summary, description, indent, width):
    tags = [(Tag("param", "<T>"), description), (Tag("return"), summary)]
    for lines, expected in (
        (rendering.render_javadoc(summary, [], indent, width), []),
        (rendering.render_javadoc(summary, tags, indent, width), ["@param <T>", "@return"]),
        (rendering.render_javadoc(summary, tags, indent, width, True), ["@param <T>", "@return"]),
        (rendering.render_line_comment(summary, indent, width), []),
    ):
        text = "\n".join(lines)
        assert check_comment(text, indent) == expected
        assert lexing.split_code_and_comments(f"{text}\nint x;")[0] == ["int", "x;"]


@given(TEXTS)
@example("copyright of the depot")
@example("fall through")
def test_any_text_passes_the_safety_check_and_is_written_once(annotate_with, text):
    first = annotate_with(text, SAMPLE[SAMPLE.index("public class") :].encode())
    assert first.comments
    assert "// Fall through" not in first.text
    assert not annotate_with(text, first.content).comments


@settings(max_examples=300)
@given(draw_damaged_source())
@example(SAMPLE.replace("Depot<", "Depotint").replace("static final", "enum final").encode())
def test_damaged_source_is_refused_or_annotated_once(annotate_with, source):
    try:
        first = annotate_with("does it", source)
    except SourceError as error:
        assert error.line
    else:
        assert not annotate_with("does it", first.content).comments


@given(draw_damaged_source())
def test_every_line_of_damaged_source_is_refused_or_gives_the_model_its_input(preset, source):
    with suppress(SourceError):
        locator = SiteLocator(parse_java(source), load_scope_model().predict_scope)
        for line in range(SAMPLE.count("\n") + 2):
            with suppress(SourceError):
                site = locator.find_site(line, None if line % 3 else line + 2)
                assert list_input_tokens(site, preset)


@settings(max_examples=20)
@given(draw_damaged_source(), st.integers(20, 38))
def test_the_model_runs_on_damaged_source(glossator, source, line):
    with suppress(SourceError):
        assert 0 <= glossator.explain(source, line).comment.confidence <= 1


@given(st.data())
def test_comments_never_change_what_the_model_reads(preset, data):
    def list_model_inputs(text):
        sites = list(find_members(parse_java(text.encode())))
        sites += [
            snippets.build_snippet_site(site, block)
            for site in sites
            for block in snippets.find_blocks(site)
        ]
        return [list_input_tokens(site, preset) for site in sites]

    lines = SAMPLE.split("\n")
    comments = st.sampled_from(['// a "quote', "/** It's {\n * long. */", "/**/", "/// int x;"])
    for index in data.draw(st.sets(st.sampled_from(range(len(lines))), min_size=1, max_size=12)):
        comment = data.draw(comments)
        above = data.draw(st.booleans())
        lines[index] = f"{comment}\n{lines[index]}" if above else f"{lines[index]} {comment}"
    assert list_model_inputs("\n".join(lines)) == list_model_inputs(SAMPLE)


def wrap_in_method(body):
    return f"class Big {{\n  int run(int x) {{\n{body}\n  }}\n}}\n"


LARGE_SOURCES = {
    "5 MB": (wrap_in_method(f'x += "{"x" * 1000}".length();\n' * 5000), 2),
    "5,000 terms": (wrap_in_method("return x" + "\n+ x" * 5000 + ";"), 2),
    "5,000 statements": (wrap_in_method("x++;\n" * 5000), 2),
    "10,000 methods": ("class Big {\n" + "void run() {}\n" * 10_000 + "}\n", 10_001),
    "blocks 2,000 deep": (wrap_in_method("if (x > 0) {\n" * 2000 + "}\n" * 2000), 2),
    "classes 2,000 deep": ("class Big {\n" * 2000 + "}\n" * 2000, 2000),
    "a tall banner": ("/*" + " *\n" * 100_000 + "*/\n\n" + wrap_in_method("x++;"), 2),
    "many comments": ("/** A note. */\n" * 20_000 + wrap_in_method("x++;"), 1),
    "a dotted Javadoc": ("/** " + "a." * 100_000 + " */\n" + wrap_in_method("x++;"), 1),
    "an endless entity": ("/** &#" + "9" * 100_000 + "; */\n" + wrap_in_method("x++;"), 1),
    "many quotes": (wrap_in_method('x += "' + '\\"' * 100_000 + '".length();'), 2),
}


@pytest.mark.parametrize("name", LARGE_SOURCES)
def test_large_source_gets_all_headers(annotate_with, name):
    source, header_count = LARGE_SOURCES[name]
    comments = annotate_with("does it", source.encode()).comments
    assert sum(comment.kind != "snippet" for comment in comments) == header_count


@pytest.mark.parametrize("name", ["5,000 terms", "5,000 statements", "blocks 2,000 deep"])
def test_the_model_explains_a_statement_of_a_large_method(glossator, name):
    assert glossator.explain(LARGE_SOURCES[name][0], 3).comment.kind == "snippet"


@pytest.mark.parametrize("opening", ["/* ", '\\"'])
def test_many_unclosed_delimiters_are_refused(annotate_with, opening):
    with pytest.raises(SourceError, match=r"line 3: .* never closed"):
        annotate_with("does it", wrap_in_method(opening * 100_000).encode())


def test_source_past_the_limit_is_refused(glossator):
    with pytest.raises(SourceError, match="limit of 10 MB"):
        glossator.annotate(b" " * (MAX_BYTES + 1))
