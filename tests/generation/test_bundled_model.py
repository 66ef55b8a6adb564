"""Requirements on the bundled model that do not depend on its exact wording."""

import json
import re
from pathlib import Path
from statistics import fmean

import pytest
from sacrebleu import sentence_chrf

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY
from glossator.backends.onnx import runtime

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT.parent / "shared" / "benchmarks" / "codexglue" / "java-test-1000.jsonl"
GAUGE = """\
public class Gauge {
    /** Returns the maximum pressure of the boiler, in kilopascals. */
    public double getMaxPressure() {
        return maxPressure;
    }

    public double getMinPressure() {
        return minPressure;
    }

    public void connect(String user) {
        session.login(user, "swordfish");
    }
}
"""


def test_directory_is_at_most_25_megabytes():
    assert (
        sum(file.stat().st_size for file in BUNDLED_MODEL_DIRECTORY.iterdir() if file.is_file())
        <= 25e6
    )


def test_example_gets_relevant_comments_by_default(glossator):
    comments = glossator.annotate((ROOT / "examples" / "Inventory.java").read_text()).comments
    summaries = {comment.name: comment.summary.lower() for comment in comments}
    assert "quantity" in summaries["getQuantity"]
    assert "clear" in summaries["clear"]
    assert re.match("adds .*item", summaries["addItem"])
    assert all(comment.kind != "snippet" for comment in comments)


def test_antonym_is_not_copied_from_an_exemplar(glossator):
    summary = glossator.explain(GAUGE, 7).comment.summary
    assert "min" in summary
    assert "max" not in summary


@pytest.mark.parametrize(
    ("documented", "undocumented", "foreign_word"),
    [
        (
            "Replaces the crate (by index) in this rack. */ void replace(int index, Crate crate)",
            "void replace(String label, Crate crate)",
            "index",
        ),
        (
            "Removes a previously added crate. */ void removeCrate(Crate crate)",
            "void addCrate(Crate crate)",
            "previously",
        ),
        (
            "Saves the layout to the given sheet. */ void saveLayout(Sheet sheet)",
            "void loadLayout(Sheet sheet)",
            "saves",
        ),
    ],
)
def test_claim_specific_to_an_exemplar_is_not_copied(
    glossator, documented, undocumented, foreign_word
):
    source = f"class Rack {{\n/** {documented} {{ work(); }}\n{undocumented} {{ work(); }}\n}}"
    assert foreign_word not in glossator.explain(source, 3).comment.summary.lower()


def test_exemplar_does_not_change_the_confidence(glossator):
    undocumented = re.sub(r"/\*\*.*\*/", "", GAUGE)
    assert (
        len({glossator.explain(source, 7).comment.confidence for source in (GAUGE, undocumented)})
        == 1
    )


def test_string_literal_does_not_change_the_result(glossator):
    other = GAUGE.replace("swordfish", "the admin password")
    assert glossator.explain(GAUGE, 11) == glossator.explain(other, 11)


@pytest.mark.skipif(not SAMPLE.exists(), reason="the CodeXGLUE sample is not beside the checkout")
def test_chrf_on_codexglue_exceeds_30(glossator):
    rows = map(json.loads, SAMPLE.read_text("utf-8").splitlines()[:400])
    # At the default threshold, a name in words would replace each unconfident summary.
    pairs = (
        (glossator.explain(row["code"], 1, min_confidence=0).comment.summary, row["reference"])
        for row in rows
    )
    assert (
        fmean(
            sentence_chrf(summary.lower(), [reference.lower()]).score
            for summary, reference in pairs
        )
        > 30
    )


def test_only_old_exports_need_the_slow_int8_kernel():
    old_directory = Path(__file__).parents[1] / "training" / "old_formats" / "model_2"
    assert runtime._has_8_bit_weights((old_directory / "weights.safetensors").read_bytes())
    bundled_weights = (BUNDLED_MODEL_DIRECTORY / "weights.safetensors").read_bytes()
    assert not runtime._has_8_bit_weights(bundled_weights)
