"""TL-CodeSum, CodeSearchNet and CodeXGLUE as they are published, for `train` and `evaluate`."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tracemalloc

import pytest

from glossator.artifacts.model_directory import ModelDirectory
from glossator.corpus import shards
from glossator.corpus.public_datasets import open_dataset
from glossator.corpus.shards import Corpus
from glossator.errors import GlossatorError

SPLITS = {"train": ["open", "lock", "open"], "valid": ["open", "shut"], "test": ["oil"]}


def write_split(path, verbs):
    """Writes a method for each of `verbs`, which may hold duplicates that mining would drop."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [(f"void {verb} ( ) {{ work ( ) ; }}", f"{verb}s the gate .") for verb in verbs]
    if path.suffix == ".code":
        for column, file in enumerate([path, path.with_suffix(".nl")]):
            file.write_text("".join(f"{n}\t{row[column]}\n" for n, row in enumerate(rows)))
        return
    lines = (json.dumps({"code": code, "docstring_tokens": text.split()}) for code, text in rows)
    data = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_dataset(directory, pattern):
    for split, verbs in SPLITS.items():
        write_split(directory / pattern.format(split), verbs)
    return directory


def list_names(directory, split):
    return [
        example.excerpt.name for example in open_dataset(directory, print).iterate_examples(split)
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        "data/{0}/{0}.token.code",
        "{0}/{0}.token.code",
        "{0}.token.code",
        "java/final/jsonl/{0}/java_{0}_0.jsonl.gz",
        "final/jsonl/{0}/java_{0}_0.jsonl",
        "{0}/java_{0}_0.jsonl.gz",
        "dataset/java/{0}.jsonl",
        "{0}.jsonl",
    ],
)
def test_each_layout_preserves_splits_and_duplicates(tmp_path, pattern):
    directory = write_dataset(tmp_path / "a [set]", pattern)
    assert {split: list_names(directory, split) for split in SPLITS} == SPLITS


def test_numbered_files_are_read_once_in_order(tmp_path):
    for name, verb in {"10.jsonl.gz": "ten", "2.jsonl.gz": "two", "2.jsonl": "two"}.items():
        write_split(tmp_path / f"train/java_train_{name}", [verb])
    assert list_names(tmp_path, "train") == ["two", "ten"]


def test_codexglue_is_not_mixed_with_codesearchnet(tmp_path):
    write_dataset(tmp_path, "java/{0}.jsonl")
    write_split(tmp_path / "java/final/jsonl/train/java_train_0.jsonl.gz", ["other"])
    assert list_names(tmp_path, "train") == SPLITS["train"]


def test_missing_split_error_names_the_split(tmp_path):
    write_split(tmp_path / "train.jsonl", ["open"])
    with pytest.raises(GlossatorError, match=r"has no valid split: expected valid\.jsonl"):
        list_names(tmp_path, "valid")


def test_checksum_covers_comments_of_requested_splits_only(tmp_path):
    data = open_dataset(write_dataset(tmp_path, "{0}.token.code"), print)
    before = data.compute_checksum("train", "valid")
    write_split(tmp_path / "test.token.code", ["other"])
    assert data.compute_checksum("train", "valid") == before
    (tmp_path / "valid.token.nl").write_text("0\tother\n")
    assert data.compute_checksum("train", "valid") != before


@pytest.mark.parametrize("name", ["train.token.code", "train.jsonl"])
def test_write_corpus_holds_one_shard_in_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(shards, "_COPIED_SHARD_EXAMPLE_COUNT", 10)
    peaks = []
    for size in (20, 20, 200):
        directory = tmp_path / str(len(peaks))
        write_split(directory / name, ["a" * 3000] * size)
        tracemalloc.start()
        examples = open_dataset(directory, print).iterate_examples("train")
        shards.write_corpus(directory / "copy", {"train": examples})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(list(Corpus.open(directory / "copy").iterate_examples("train"))) == 200
    assert peaks[2] < 2 * peaks[1]


def test_split_without_valid_rows_leaves_no_corpus(tmp_path):
    (tmp_path / "train.jsonl").write_text("[]\n")
    examples = open_dataset(tmp_path, print).iterate_examples("train")
    with pytest.raises(GlossatorError, match="train split has no example"):
        shards.write_corpus(tmp_path / "copy", {"train": examples})
    assert [path.name for path in tmp_path.iterdir()] == ["train.jsonl"]


def test_public_dataset_supports_train_resume_and_evaluate(run, tmp_path):
    data, run_directory = (
        write_dataset(tmp_path / "set", "data/{0}/{0}.token.code"),
        tmp_path / "run",
    )
    code = data / "data/train/train.token.code"
    code.write_text(code.read_text() + "no tab here\n")
    (data / "data/test/test.token.code").write_bytes(b"\xff unreadable")
    settings = "width=16 embedding=0 batch=3 beam=1"
    train = ["train", data, "--out", run_directory, "--preset=code-nn", "--device=cpu"]
    train += [f"--set={setting}" for setting in settings.split()]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}

    first = run(*train, "--updates=2", text=True, env=environment)
    assert first.returncode == 2
    assert f"{code}:4: expected an id, a tab and text\n" in first.stderr
    assert first.stderr.endswith("; left out 1 malformed row.\n")
    assert ModelDirectory.read(run_directory / "model").training["training_examples"] == 3

    # Resume with the data moved, and with another process count.
    train[1] = shutil.move(data, tmp_path / "moved")
    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    command = [sys.executable, *torchrun.split(), "-m", "glossator", *train, "--updates=4"]
    second = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert (second.returncode, "Reading" in second.stderr) == (0, False), second.stderr
    curve = ModelDirectory.read(run_directory / "model").training["curve"]
    assert [examples for _, examples, _ in curve] == [6, 12]

    evaluation = run(
        "evaluate", train[1], "--split=valid", "--model", run_directory / "model", "--format=json"
    )
    assert evaluation.returncode == 0
    assert json.loads(evaluation.stdout.splitlines()[0])["items"] == 2
