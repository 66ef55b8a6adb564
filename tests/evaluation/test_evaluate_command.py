import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from glossator.backends.baselines import build_name_summary
from glossator.corpus.extraction import extract_source_examples
from glossator.corpus.shards import write_corpus_manifest, write_shards
from glossator.errors import GlossatorError
from glossator.evaluation.items import load_examples, select_items
from glossator.evaluation.metrics import metrics
from glossator.evaluation.predictions import Prediction, validate_output_path, write_predictions
from glossator.evaluation.results import compute_results
from glossator.evaluation.runs import read_runs
from glossator.evaluation.scoring import score_outputs
from glossator.project.options import CommentType

SOURCE = """\
/** A yard in which parcels wait. */
public class ParcelDepot {
    /** Returns the lightest parcel in the yard. */
    public Parcel lightestParcel() {
        // Order the parcels by weight
        parcels.sort(Parcel.BY_WEIGHT);

        // Take the front one
        return parcels.get(0);
    }

    /** Returns the heaviest parcel in the yard. */
    public Parcel heaviestParcel() { return parcels.last(); }

    /** Closes the gate. */
    public void closeGate() { open = false; }
}
"""
EXAMPLES = extract_source_examples("depot", "ParcelDepot.java", SOURCE.encode(), Counter())
ROW = json.dumps({"code": "void closeGate() { open = false; }", "reference": "Closes the gate"})


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def corpus(tmp_path):
    directory = tmp_path / "corpus"
    directory.mkdir()
    shards = write_shards(directory, "test", EXAMPLES)
    write_corpus_manifest(directory, {"projects": [{"split": "test", "shards": shards}]})
    return directory


def test_corpus_predictions_match_explain_and_scores(run, corpus, tmp_path, glossator):
    result = run("evaluate", corpus, "--format", "json", "--outputs", tmp_path / "out.jsonl")
    scores, rows = (
        parse_json_lines(result.stdout),
        parse_json_lines((tmp_path / "out.jsonl").read_text()),
    )
    assert result.returncode == 0
    assert [(entry["group"], entry["items"]) for entry in scores if entry["system"] == "model"] == [
        ("headers", 4),
        ("type", 1),
        ("method", 3),
        ("snippet", 2),
    ]
    undocumented_source = "\n".join("" if "/*" in line else line for line in SOURCE.split("\n"))
    explained = glossator.explain(undocumented_source, 16, min_confidence=0).comment
    assert rows[-1] == {
        "project": "depot",
        "path": "ParcelDepot.java",
        "line": 16,
        "kind": "method",
        "name": "closeGate",
        "reference": "Closes the gate.",
        "summary": explained.summary,
        "confidence": explained.confidence,
        "code": "public void closeGate() { open = false; }",
        "scope": None,
    }
    headers = [(row["summary"], row["reference"]) for row in rows if row["kind"] != "snippet"]
    expected = score_outputs(metrics(["chrf"])["chrf"], *zip(*headers, strict=True))
    assert scores[0]["scores"]["chrf"] == vars(expected)


def test_malformed_row_is_reported_and_other_rows_are_scored(run, tmp_path):
    (tmp_path / "data.jsonl").write_text(f"{ROW}\n{{\n")
    result = run("evaluate", "data.jsonl", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith(b"data.jsonl:2: not a JSON object")
    assert b"method 1 name rule 100.00 [100.00, 100.00]" in b" ".join(result.stdout.split())


def test_outputs_are_written_when_stdout_is_closed(corpus, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "glossator", "evaluate", corpus, "--outputs", "out"]
    with os.fdopen(writer) as closed:
        assert subprocess.run(command, stdout=closed, cwd=tmp_path, check=False).returncode == 2
    assert len(parse_json_lines((tmp_path / "out").read_text())) == len(EXAMPLES)


def test_name_rule_summarizes_each_kind():
    assert [build_name_summary(example.excerpt) for example in EXAMPLES] == [
        "the parcel depot",
        "returns the lightest parcel",
        "parcels sort parcel by weight",
        "return parcels get",
        "returns the heaviest parcel",
        "closes the gate",
    ]


def test_limit_applies_separately_to_headers_and_snippets():
    selected = select_items(EXAMPLES, 2, False)
    assert Counter(item.example.excerpt.kind == "snippet" for item in selected) == {
        True: 2,
        False: 2,
    }
    assert selected == select_items(EXAMPLES, 2, False)
    assert [item.example for item in select_items(EXAMPLES, 99, False)] == EXAMPLES


def test_only_selects_subset_of_unfiltered_sample():
    all_items = select_items(EXAMPLES, 1, False)
    assert {item for only in CommentType for item in select_items(EXAMPLES, 1, False, only)} == set(
        all_items
    )
    assert [
        item.example.line for item in select_items(EXAMPLES, None, False, CommentType.SNIPPETS)
    ] == [6, 9]
    with pytest.raises(GlossatorError, match="the data has no snippets"):
        select_items(EXAMPLES[:1], None, False, CommentType.SNIPPETS)


def test_written_predictions_are_read_as_run(tmp_path):
    predictions = [Prediction(item, "Waits.", 0.5) for item in select_items(EXAMPLES, None, False)]
    write_predictions(tmp_path / "out", predictions)
    runs = read_runs({"mine": tmp_path / "out"})
    assert runs.outputs == {"mine": ["Waits."] * 6}
    assert [(case.reference, case.excerpt.own_code) for case in runs.cases] == [
        (entry.reference, entry.item.example.excerpt.own_code) for entry in predictions
    ]
    assert runs.cases[-1].location == "depot ParcelDepot.java:16"


def test_exemplar_is_another_header_of_same_file_and_project():
    other_project_examples = extract_source_examples(
        "other", "ParcelDepot.java", b"\n" + SOURCE.encode(), Counter()
    )
    items = select_items([*other_project_examples, *EXAMPLES], None, True)
    lines = [item.exemplar and item.exemplar.line for item in items[len(other_project_examples) :]]
    assert lines[:5] == [None, 13, None, None, 4]
    assert all(
        item in items for item in select_items([*other_project_examples, *EXAMPLES], 1, True)
    )


def test_copy_baseline_is_scored_on_same_items_as_model():
    predictions = [
        Prediction(item, "Nothing.", 0) for item in select_items(EXAMPLES[:5], None, True)
    ]
    scores = {
        (entry.group, entry.system): (entry.items, entry.scores["rouge-l"].score)
        for entry in compute_results(predictions, metrics(["rouge-l"]))
    }
    assert scores["with sibling", "copy sibling"] == (2, 87.5)
    assert scores["with sibling", "model"][0] == 2
    assert scores["type", "copy sibling"] == scores["type", "name rule"]
    assert [system for group, system in scores if group == "snippet"] == ["model", "first words"]


def test_unusable_data_is_rejected(corpus, tmp_path):
    file = tmp_path / "data.jsonl"
    file.write_text(ROW)
    for data, split, cause in [
        (corpus, "valid", "no examples in the valid split"),
        (file, "test", "a file has no splits"),
        (tmp_path, None, "not a corpus"),
        (tmp_path / "absent", None, "no such file or directory"),
    ]:
        with pytest.raises(GlossatorError, match=cause):
            load_examples(data, split, print)
    with pytest.raises(GlossatorError, match="the file path of each method"):
        select_items(load_examples(file, None, print), None, True)


def test_outputs_cannot_overwrite_data(corpus, tmp_path):
    (tmp_path / "a.nl").touch()
    for path, data, cause in [
        (corpus / "corpus.json", corpus, "overwrite the data"),
        (tmp_path / "a.nl", tmp_path / "a.code", "overwrite the data"),
        (tmp_path / "absent" / "out.jsonl", corpus, "a directory that exists"),
        (tmp_path, corpus, "must name a file"),
    ]:
        with pytest.raises(GlossatorError, match=cause):
            validate_output_path(path, data)
