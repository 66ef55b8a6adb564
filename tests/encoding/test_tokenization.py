"""Subword splitting, case markers, code tokenization and the subword vocabulary."""

import string
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glossator.encoding.code_stream import tokenize_code
from glossator.encoding.encoder_inputs import Segment
from glossator.encoding.subword_vocabulary import PAD, UNKNOWN, SubwordVocabulary
from glossator.encoding.traversals import Token
from glossator.java.sites import Tag
from glossator.text.comment_tokens import (
    CASE_MARKERS,
    decapitalize_sentence,
    detokenize_text,
    tokenize_text,
)
from glossator.text.identifiers import split_subwords
from glossator.text.lexicon import conjugate_third_person

PARTS = ["max", "Life", "URL", "s", "A", "42", " ", " ", "<title>", *string.punctuation]
sentences = (
    st.lists(st.sampled_from(PARTS), max_size=12).map("".join) | st.text(string.printable[:95])
).map(lambda text: " ".join(text.split()))


@pytest.fixture(scope="module")
def vocabulary():
    return SubwordVocabulary.train(
        Counter(["max", "life", "size", "gr\xf6\xdfe"]), Counter(["l"]), 500
    )


@pytest.mark.parametrize(
    ("identifier", "parts"),
    [
        ("maxLifetime", "max Lifetime"),
        ("MAX_POOL_SIZE", "MAX POOL SIZE"),
        ("parseHTTPResponse", "parse HTTP Response"),
        ("getURLs", "get URL s"),
        ("URLsByHost", "URL s By Host"),
        ("utf8Bytes", "utf 8 Bytes"),
        ("_x$inner", "x inner"),
        ("gr\xf6\xdfeMax", "gr\xf6\xdfe Max"),
        ("__", ""),
    ],
)
def test_splits_identifier_into_subwords(identifier, parts):
    assert split_subwords(identifier) == tuple(parts.split())


@given(st.text(string.ascii_letters + string.digits + "_$"))
def test_splitting_loses_only_separators(identifier):
    assert "".join(split_subwords(identifier)) == identifier.replace("_", "").replace("$", "")


@given(sentences)
def test_detokenization_restores_sentence(sentence):
    words = tokenize_text(sentence)
    assert detokenize_text(words) == sentence
    assert all(word == word.lower() for word in words)


@given(sentences)
def test_vocabulary_round_trips_any_ascii_sentence(vocabulary, sentence):
    token_ids = vocabulary.encode_text(sentence)
    assert UNKNOWN not in token_ids
    assert vocabulary.decode_text(token_ids) == sentence


def test_identifier_and_phrase_differ_only_by_a_marker():
    assert tokenize_text("maxLifetime") == ["max", "<flip-title>", "lifetime"]
    assert not CASE_MARKERS.keys() & tokenize_text("the max lifetime (in seconds), if any")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Returns it", "returns it"),
        ("A key", "a key"),
        ("URL of", "URL of"),
        ("HashMap", "HashMap"),
    ],
)
def test_decapitalization_preserves_acronyms_and_identifiers(text, expected):
    assert decapitalize_sentence(text) == expected


def test_conjugates_third_person():
    verbs = ["copy", "destroy", "flush", "do", "get"]
    assert list(map(conjugate_third_person, verbs)) == [
        "copies",
        "destroys",
        "flushes",
        "does",
        "gets",
    ]


def test_punctuation_is_encoded_in_type_of_next_token():
    assert [token[:2] for token in tokenize_code('public final int maxSize = of("x", 12);')] == [
        ("int", "l"),
        ("max", "l"),
        ("size", "~t"),
        ("of", "=l"),
        ("<str>", "(l"),
        ("12", ",l"),
        ("<stop>", ");l"),
    ]


def test_each_segment_uses_its_reserved_positions(vocabulary):
    segments = [Segment([Token("max")] * 5, 2), Segment([], 3), Segment([Token("size")], 4)]
    assert [position for _, _, position in vocabulary.encode_stream(segments)] == [0, 1, 5]


def test_prompt_has_role_and_last_subwords_of_subject(vocabulary):
    def decode_prompt(tag):
        return vocabulary.decode_words(
            [token_id for token_id in vocabulary.encode_prompt(tag) if token_id != PAD]
        )

    assert decode_prompt(None) == ["<summary>"]
    assert decode_prompt(Tag("param", "sizeMaxLifeSize")) == ["<param>", "max", "life", "size"]
    assert decode_prompt(Tag("throws", "size.Life")) == ["<throws>", "life"]
    assert decode_prompt(Tag("param", "<Max>")) == ["<typeparam>", "max"]
