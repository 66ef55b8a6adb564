import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glossator.corpus.examples import Example
from glossator.corpus.shards import write_corpus_manifest, write_shards
from glossator.errors import GlossatorError
from glossator.evaluation.comparison import compare
from glossator.evaluation.metrics import metrics
from glossator.evaluation.overlap import Overlap, compute_overlap, read_training_cases
from glossator.evaluation.runs import Case, Runs, parse_run_arguments, read_runs
from glossator.evaluation.scoring import score_outputs
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

ROUGE = metrics(["rouge-l"])


def build_case(reference, code):
    return Case(reference, Excerpt(Kind.METHOD, "", "", code))


def build_row(summary, reference="Opens the gate.", **fields):
    return json.dumps({"reference": reference, "summary": summary, **fields}) + "\n"


@pytest.fixture
def write_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            Path(name).write_bytes(text.encode())

    return write


def test_plain_files_are_compared_with_code_and_training_data(run, write_files):
    write_files(
        {
            "old.txt": "x\nx\n",
            "new.txt": "opens it\nx\n",
            "ref.txt": "opens it\nshuts it\n",
            "test.code": "1\tvoid a ( ) { b ( _NUM ) ; }\n2\tvoid c ( ) { }\n",
            "train.jsonl": '{"code": "void a() { b(7); }", "reference": "Opens it."}\n{\n',
        }
    )
    options = "--references ref.txt --code test.code --training train.jsonl --metric rouge-l"
    result = run("compare", "old.txt", "mine=new.txt", *options.split())
    lines = [" ".join(line.split()) for line in result.stdout.decode().splitlines()]
    assert lines[0].endswith("50.0% of the references, 50.0% of the code, 50.0% both.")
    assert lines[2:6] == [
        "all: 2 items",
        "system score minus old Wilcoxon's p Cliff's delta",
        "rouge-l old 0.00 [0.00, 0.00]",
        "rouge-l mine 50.00 [0.00, 100.00] +50.00 [+0.00, +100.00] 1.0000 +0.500 large",
    ]
    assert lines[7] == "not in training: 1 item"
    assert lines[-1].startswith("rouge-l level:sentence|beta:1.2")
    assert (result.returncode, result.stderr.split(b": ")[0]) == (2, b"train.jsonl:2")


def test_json_output_groups_items_of_piped_run(run, write_files):
    write_files(
        {
            "a.jsonl": build_row("Opens the gate.", kind="field")
            + build_row("Waits.", kind="snippet")
        }
    )
    stdin = b"opens the gate\n\n"
    result = run("compare", "a.jsonl", "b=/dev/stdin", "--format=json", input=stdin)
    groups = json.loads(result.stdout)["groups"]
    assert {name: group["items"] for name, group in groups.items()} == {
        "all": 2,
        "headers": 1,
        "snippets": 1,
    }
    assert groups["headers"]["differences"]["chrf"]["b"]["difference"] == 0
    assert groups["snippets"]["scores"]["chrf"]["b"]["score"] == 0
    assert groups["all"]["by_code_length"] == []


def test_run_names_come_from_prefix_or_stem(write_files):
    write_files({"lr=0.1.txt": ""})
    arguments = ["x/out.txt", "y/out.txt", "best=z/a=b.txt", "lr=0.1.txt"]
    assert list(parse_run_arguments(arguments)) == ["x/out.txt", "y/out.txt", "best", "lr=0.1"]
    assert parse_run_arguments(arguments)["best"] == Path("z/a=b.txt")
    with pytest.raises(GlossatorError, match="two runs are named a"):
        parse_run_arguments(["a=one.txt", "a.txt"])


def test_run_accepts_bom_crlf_and_blank_lines(write_files):
    write_files(
        {"a": build_row("Opens."), "b": "\ufeff" + build_row("Opens.").replace("\n", "\r\n\r\n")}
    )
    assert read_runs(parse_run_arguments(["a", "b"])).outputs == {"a": ["Opens."], "b": ["Opens."]}


@pytest.mark.parametrize(
    ("first", "second", "references", "cause"),
    [
        (build_row("A."), build_row("A.") * 2, None, "b has 2, and a has 1"),
        (build_row("A."), "x\ny\n", None, "b has 2, and a has 1"),
        (
            build_row("A."),
            build_row("A.", "Shuts it."),
            None,
            "b:1: this item differs from the one in a",
        ),
        (
            build_row("A.", path="A", line=1),
            build_row("A.", path="A", line=2),
            None,
            "b:1: this item differs",
        ),
        (build_row("A."), build_row("A.") + "[]\n", None, "b:2: expected a row of"),
        (build_row("A."), build_row(None), None, "b:1: expected a row of"),
        (build_row("A.", scope=[1]), "x", None, "a:1: expected a row of"),
        (build_row("A.", code="f();", scope=[1, 10**30]), "x", None, "a:1: expected a row of"),
        (build_row("A.", " "), "x", None, "a:1: the reference is empty"),
        (build_row("A."), "x", "b", "remove --references"),
        ("x", "x", None, "require --references"),
        ("x", "x\ny", "a", "b has 2, and a has 1"),
    ],
)
def test_mismatched_runs_are_rejected(write_files, first, second, references, cause):
    write_files({"a": first, "b": second})
    with pytest.raises(GlossatorError, match=cause):
        read_runs(parse_run_arguments(["a", "b"]), references and Path(references))


def test_overlap_ignores_case_layout_and_literals():
    cases = [
        build_case("Opens it.", 'f("a");'),
        build_case("Shuts it.", "g(x1);"),
        build_case("New.", "g(x2);"),
    ]
    training = [
        build_case("opens it", 'f( "b" ); // why'),
        build_case("shuts it .", ""),
        build_case("z", "g(x1);"),
    ]
    assert compute_overlap(cases, training) == (Overlap(66.6667, 66.6667, 33.3333), [2])
    assert compute_overlap(cases, [Case("new")]) == (Overlap(33.3333, None, None), [0, 1])
    with pytest.raises(GlossatorError, match="no examples"):
        compute_overlap(cases, [])


def test_training_cases_come_from_train_split_or_text_file(write_files):
    example = Example("p", "A.java", 1, build_case("", "void f() {}").excerpt, "trained on")
    splits = {"train": example, "test": replace(example, summary="held out")}
    projects = [
        {"split": split, "shards": write_shards(Path(), split, [item])}
        for split, item in splits.items()
    ]
    write_corpus_manifest(Path(), {"projects": projects})
    write_files({"comments.txt": "trained on\n\n"})
    for data in (".", "comments.txt"):
        assert [item.reference for item in read_training_cases(Path(data), print)] == ["trained on"]


@settings(max_examples=15)
@given(st.integers(1, 400), st.integers(1, 50))
def test_length_bands_partition_items_and_score_their_members(size, spread):
    lengths = [1 + n * n % spread for n in range(size)]
    cases = [build_case("a " * length, "x " * (length + 1) + "// y") for length in lengths]
    group = compare(Runs(cases, {"s": ["a"] * size}), ROUGE).groups["all"]
    assert len(group.by_comment_length) <= 10
    assert sum(band.items for band in group.by_comment_length) == size
    for band, code_band in zip(group.by_comment_length, group.by_code_length, strict=True):
        references = [
            "a " * length for length in lengths if band.shortest <= length <= band.longest
        ]
        assert len(references) == band.items
        assert replace(band, shortest=band.shortest + 1, longest=band.longest + 1) == code_band
    expected = score_outputs(ROUGE["rouge-l"], ["a"] * len(references), references).score
    assert band.scores["rouge-l"]["s"] == pytest.approx(expected, abs=1e-3)
