"""The class context of a header, and the style token of a text."""

import random
from collections import Counter

import pytest

from glossator.corpus.extraction import extract_file_examples
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.encoding.style import STYLE_TOKENS, classify_style, extract_stems
from glossator.encoding.subword_vocabulary import PAD, SubwordVocabulary
from glossator.java.declarations import find_declarations
from glossator.java.excerpts import extract_excerpt
from glossator.java.parsing import parse_java
from glossator.presets.preset import Preset
from glossator.training.preparation import encode_examples

SOURCE = """\
package org.example.boiler.control;

public class Gauge extends Sensor implements Readable {
    private volatile int limit;

    /** Returns the pressure at which the valve opens. */
    public int getLimit() {
        return limit;
    }

    public void check(int pressure) {
        if (pressure > limit) {
            vent("swordfish");
        }
    }

    private void vent(String reason) {
        valve.open(reason);
    }
}
"""
CONTEXT_PREFIX = "boiler.control;extends Sensor implements Readable"


def build_contexts(source):
    sites = find_declarations(parse_java(source.encode()))
    return {site.name: " ".join(extract_excerpt(site).class_context.split()) for site in sites}


def test_context_has_package_supertypes_fields_usages_and_one_callee():
    contexts = build_contexts(SOURCE)
    assert contexts["Gauge"] == "boiler.control"
    assert (
        contexts["limit"]
        == f"{CONTEXT_PREFIX};getLimit: return limit;check: if (pressure > limit) {{"
    )
    assert contexts["getLimit"].startswith(f"{CONTEXT_PREFIX}; int limit;")
    assert contexts["check"].endswith("vent(String reason) { valve.open(reason); }")
    assert contexts["vent"] == f'{CONTEXT_PREFIX};check: vent("")'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("seed", range(5))
def test_comments_and_line_ends_do_not_change_the_context(seed, line_end):
    rng = random.Random(seed)
    comments = ["", "// limit vent(check)", "/* getLimit() { */", "// " + "long " * 3000]
    lines = [part for line in SOURCE.splitlines() for part in (line, rng.choice(comments))]
    assert build_contexts(line_end.join(lines)) == build_contexts(SOURCE)


@pytest.mark.parametrize(("name", "is_read"), [("glossator", False), ("glossator-base", True)])
def test_only_a_preset_with_class_context_reads_it(name, is_read):
    site = next(
        site for site in find_declarations(parse_java(SOURCE.encode())) if site.name == "check"
    )
    [segments] = build_encoder_inputs(extract_excerpt(site), Preset.load(name))
    assert ("valve" in {token.value for part in segments for token in part.tokens}) == is_read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("returns the limit", "<detail0-novelty0>"),
        ("returns the pressure limit", "<detail1-novelty0>"),
        ("returns the pressure at which the safety valve opens", "<detail2-novelty2>"),
    ],
)
def test_style_counts_words_beyond_the_name_and_the_input(text, expected):
    assert classify_style(text, extract_stems("getLimit"), extract_stems("pressure")) == expected


def test_training_prompts_have_a_style_token_or_padding():
    """With `style_dropout=0`, the encoding omits the style token, not each training step."""
    preset = Preset.load(
        "glossator-base",
        ["ownerless_share=0", "context_dropout=0", "style_dropout=0", "exemplar_share=0"],
    )
    [example] = extract_file_examples(
        "boiler", "Gauge.java", parse_java(SOURCE.encode()), Counter()
    )
    vocabulary = SubwordVocabulary.train(Counter(example.summary.split()), Counter(), 500)
    targets = encode_examples([example] * 100, preset, vocabulary, "boiler").fields[-1]
    assert targets.shape[1] == 2 + preset.cue_length
    [style] = set(targets[:, 3].tolist()) - {PAD}
    assert vocabulary.subwords[style] in STYLE_TOKENS
    assert 0.2 < (targets[:, 3] == PAD).mean() < 0.5
