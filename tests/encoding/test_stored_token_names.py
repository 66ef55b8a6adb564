"""Pins the tokens and file names that a model directory stores."""

from glossator.encoding.encoder_inputs import SPECIAL_WORDS
from glossator.encoding.word_vocabulary import get_vocabulary_file_names
from glossator.presets.preset import Preset

EXPECTED_SPECIAL_WORDS = """
    <title> <upper> <flip> <flip-title> <flip-upper>
    <summary> <param> <typeparam> <return> <throws>
    <type> <method> <constructor> <field> <snippet> <str> <num> <stop> <blank> <mask>
"""


def test_special_words_keep_their_spelling_and_order():
    styles = [f"<detail{detail}-novelty{novelty}>" for detail in range(4) for novelty in range(3)]
    assert list(SPECIAL_WORDS) == EXPECTED_SPECIAL_WORDS.split() + styles


def test_vocabulary_file_names():
    assert get_vocabulary_file_names(Preset.load("glossator")) == ("vocabulary.model", "types.json")
    assert get_vocabulary_file_names(Preset.load("rnn")) == ("words.json",)
