"""Which statements an inline comment describes."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossator import SourceError
from glossator.analysis.comment_scope import ScopeModel, extract_gap_features, load_scope_model
from glossator.corpus.extraction import extract_source_examples
from glossator.java import snippets
from glossator.java.declarations import find_members
from glossator.java.locations import SiteLocator, find_scope_by_blank_line
from glossator.java.parsing import parse_java

BENCHMARK = Path(__file__).parents[3] / "shared" / "benchmarks" / "scope" / "test.jsonl"
SOURCE = """\
class Kiln {
    Batch fire(List<Pot> pots, Timer timer) {
        timer.reset();

        // Weigh the load.
        int grams = 0;
        for (Pot pot : pots) {
            grams += pot.grams();
        }

        // Refuse a load that is too heavy for the shelf.
        if (grams > LIMIT) {
            throw new Overload(grams);
        }
        Batch batch = schedule.next();
        return batch;
    }
}
"""
STATEMENTS = [
    "int heat = gauge.read();",
    "heat += step;",
    'log.info("// heating");',
    "if (heat > top) {\n    return;\n} else {\n    vent.close(); // tight\n}",
    "for (Pot pot : pots)\n    pot.turn();",
    ";",
    "",
    "// Raise the heat in steps.",
    "/* \u52a0\u70ed */",
]
bodies = st.lists(st.sampled_from(STATEMENTS), max_size=12).map(
    lambda lines: "\n".join(["class Kiln { void fire() {", "// Heat up.", "go();", *lines, "} }"])
)


def parse_first_comment_group(source):
    file = parse_java(source.encode())
    block = next(snippets.find_blocks(list(find_members(file))[1]))
    return file, block, snippets.split_at_comments(block)[0]


def test_mining_extracts_predicted_scope():
    examples = extract_source_examples("pottery", "Kiln.java", SOURCE.encode(), Counter())
    assert [example.excerpt.scope for example in examples] == [(5, 8), (11, 13)]


def test_explain_on_comment_uses_predicted_scope(glossator):
    comments = [glossator.explain(SOURCE, line).comment for line in (5, 11)]
    assert [(comment.line, comment.end_line) for comment in comments] == [(6, 9), (12, 14)]


@settings(derandomize=True)
@given(bodies, st.integers(-30, 30))
def test_predicted_scope_has_highest_probability(source, bias):
    arguments = parse_first_comment_group(source)
    weights = {**load_scope_model().weights, "bias": bias / 10}
    logits = [
        sum(weights.get(name, 0) * gap[name] for name in gap)
        for gap in extract_gap_features(*arguments)
    ]
    end_probabilities = [*(1 / (1 + math.exp(-logit)) for logit in logits), 1]
    probabilities = [
        end * math.prod(1 - earlier for earlier in end_probabilities[:index])
        for index, end in enumerate(end_probabilities)
    ]
    assert (
        ScopeModel(weights).predict_scope(*arguments)
        == arguments[2][: probabilities.index(max(probabilities)) + 1]
    )


@settings(derandomize=True)
@given(bodies, st.sampled_from(["\r\n", "\r", "\n\t\t", "  \n"]))
def test_line_ends_and_indentation_change_no_feature(source, line_end):
    reformatted = source.replace("\n", line_end)
    assert list(extract_gap_features(*parse_first_comment_group(reformatted))) == list(
        extract_gap_features(*parse_first_comment_group(source))
    )


def test_bundled_weights_cover_current_features():
    source = "class Kiln { void fire() {\n// Heat up.\n" + "\n".join(STATEMENTS[:5]) + "\n} }"
    names = {
        name for gap in extract_gap_features(*parse_first_comment_group(source)) for name in gap
    }
    assert names <= set(load_scope_model().weights)


def is_exact_match(row, scope):
    lines = enumerate(row["method"].split("\n"), 1)
    code_lines = {
        number for number, line in lines if re.search(r"[^\W_]", re.sub(r"^\s*//.*", "", line))
    }
    with suppress(SourceError):
        file = parse_java(f"class C {{{row['method']}\n}}".encode())
        site = SiteLocator(file, scope).find_site(row["comment_line"])
        return code_lines & {*range(site.line, site.end_line + 1)} == code_lines & {
            *row["scope_lines"]
        }
    return False


@pytest.mark.skipif(not BENCHMARK.is_file(), reason="needs the public benchmarks")
def test_exact_matches_on_the_public_test_set():
    rows = [json.loads(line) for line in BENCHMARK.read_bytes().splitlines()]
    rules = (
        lambda *arguments: arguments[2],
        lambda *arguments: arguments[2][:1],
        find_scope_by_blank_line,
    )
    *rule_accuracies, model_accuracy = (
        sum(is_exact_match(row, scope) for row in rows) / len(rows)
        for scope in (*rules, load_scope_model().predict_scope)
    )
    # Up to the next comment, the next statement alone, and up to a comment or a blank line.
    assert [round(100 * accuracy, 1) for accuracy in rule_accuracies] == [53.9, 58.8, 66.5]
    assert model_accuracy >= 0.72
