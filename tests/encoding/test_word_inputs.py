"""The inputs and targets of the published systems: whole words, and SCGen's context modes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.encoding.comment_normalization import normalize_comment, tokenize_comment
from glossator.encoding.encoder_inputs import build_encoder_inputs, expand_excerpt
from glossator.encoding.subword_vocabulary import PAD, UNKNOWN
from glossator.encoding.word_vocabulary import WordVocabulary
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind
from glossator.presets.preset import Preset
from glossator.text.comment_tokens import detokenize_text

BREW = """\
void brew(int cups) {
    int grams = 7;
    int beans = grams * cups;
    rinse();
    if (ready) {
        grind(beans);
        log(beans);
    } else if (late) hurry();
    serve();
}"""
AMBIGUOUS_WORDS = "us an me Left saw bases ids data's I/O (x) a.b 2 , is won't ' ts"
GRIND = Excerpt(Kind.SNIPPET, "brew", "Pot", BREW, (6, 6))


def load_preset(variant):
    name, *settings = variant.split()
    return Preset.load(name, settings)


def format_streams(code, variant):
    streams = build_encoder_inputs(Excerpt(Kind.METHOD, "f", "Pot", code), load_preset(variant))
    return [" ".join(token.value for token in segment.tokens) for [segment] in streams]


def test_code_stream_has_subwords_operators_and_placeholders():
    [code] = format_streams('boolean isHot() { return MAX_HEAT >= 9 && !"tea".isEmpty(); }', "rnn")
    assert code == "boolean is hot ( ) { return max heat >= <num> && ! <str> . is empty ( ) ; }"


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("sbt-types", "( method_declaration ( void_type ) void_type"),
        ("sbt", "( method_declaration ( void_type_void ) void_type_void"),
        ("sbt-values", "( method_declaration_f ( void_type_void ) void_type_void"),
    ],
)
def test_sbt_variants_include_different_values(tree, expected):
    [streams] = format_streams("void f() {}", f"deepcom tree={tree}")
    assert streams.startswith(expected)


@pytest.mark.parametrize("tree", ["sbt", "sbt-types", "sbt-values", "isbt", "mbt"])
@pytest.mark.parametrize(
    ("first", "second"),
    [('"hunter"', '"sword fish"'), ('"""\n a " """', '"""\n b"""'), ("7", "8"), (".5", ".25")],
)
def test_no_literal_reaches_a_stream(tree, first, second):
    streams = [
        format_streams(f"void f() {{ send({literal}); }}", f"scgen tree={tree}")
        for literal in (first, second)
    ]
    assert streams[0] == streams[1]


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ("context=none", []),
        ("context=structure", [1, 5]),
        ("context=preceding", [3, 5]),
        ("context=following", [7]),
        ("context=both", [3, 5, 7]),
        ("context_levels=2", [1, 2, 3, 5, 7]),
        ("context_nodes=8", [5, 7]),
        ("context=method", [1, 2, 3, 4, 5, 7, 8, 9]),
    ],
)
def test_context_settings_select_lines(settings, lines):
    assert expand_excerpt(GRIND, load_preset(f"scgen {settings}")).get_context_lines() == lines


def test_following_context_has_no_header_from_before_the_snippet():
    code = "void f() {\nif (ready) {\ngrind(beans);\n}\nlog(beans);\n}"
    excerpt = Excerpt(Kind.SNIPPET, "f", "Pot", code, (3, 3))
    assert expand_excerpt(excerpt, load_preset("scgen context=following")).get_context_lines() == [
        5
    ]


def test_only_scgen_normalizes_to_lemmas():
    comment = "Reads the maxItems that were sent, using URLs."
    assert (
        normalize_comment(comment, load_preset("scgen"))
        == "read the max item that be send , use url s"
    )
    assert (
        normalize_comment(comment, load_preset("rnn"))
        == "reads the max items that were sent , using url s"
    )
    assert normalize_comment(comment, load_preset("glossator")) == comment


def test_contractions_are_not_lemmatized():
    words = tokenize_comment("It doesn't, won't and we've sent 'items'.", load_preset("scgen"))
    assert detokenize_text(words) == "it doesn't, won't and we've send'item'"


@given(st.lists(st.sampled_from(AMBIGUOUS_WORDS.split())))
def test_normalization_is_idempotent(parts):
    words = tokenize_comment(" ".join(parts), load_preset("scgen"))
    assert normalize_comment(f"{detokenize_text(words)}.", load_preset("scgen")) == " ".join(words)


def train_vocabulary(variant, comment="grinds the beans"):
    preset = load_preset(variant)
    return WordVocabulary.train(WordVocabulary.count_tokens([(GRIND, comment)], preset), preset)


def test_comment_vocabulary_excludes_long_numbers_and_non_ascii():
    comment = "dials 4711 or 12 < caf\xe9"
    known = [
        number != UNKNOWN
        for number in train_vocabulary("rnn", comment).encode_words(comment.split())
    ]
    assert known == [True, False, True, True, False, False]


def test_unknown_words_are_copyable_and_placeholders_are_not():
    vocabulary = train_vocabulary("full-model")
    encoded = vocabulary.encode_excerpt(Excerpt(Kind.FIELD, "a", "Pot", 'mill beans "x" 5 mill'))
    mill, beans = vocabulary.encode_words(["mill", "beans"], encoded.copyable)
    assert [output_id for _, output_id, _ in encoded.rows[0]] == [mill, beans, PAD, PAD, mill]
    assert vocabulary.decode_text([mill, beans], encoded.copyable) == "mill beans"


def test_rare_sbt_leaf_falls_back_to_its_type():
    vocabulary = train_vocabulary("deepcom")
    first, second, seen = (
        vocabulary.encode_excerpt(
            Excerpt(Kind.SNIPPET, "f", "Pot", f"void f() {{\ng({name});\n}}", (2, 2))
        ).code
        for name in ("tea", "milk", "beans")
    )
    assert first == second != seen
    assert UNKNOWN not in first
