"""Every released corpus format opens without loss."""

from dataclasses import replace
from pathlib import Path

from glossator.corpus.shards import Corpus, read_shard, write_shards

#: Written by Glossator 0.4.1.
FORMAT_1 = Path(__file__).parent / "format_1"


def test_format_1_opens_with_an_empty_class_context():
    corpus = Corpus.open(FORMAT_1)
    [example] = corpus.iterate_examples("train")
    assert corpus.manifest["format"] == 1
    assert example.summary == "returns the pressure at which the valve opens"
    assert (example.excerpt.name, example.excerpt.class_context) == ("getLimit", "")


def test_class_context_survives_a_round_trip(tmp_path):
    [example] = Corpus.open(FORMAT_1).iterate_examples("train")
    expected = replace(example, excerpt=replace(example.excerpt, class_context="int limit"))
    [name] = write_shards(tmp_path, "gauge", [expected])
    assert read_shard(tmp_path / name) == [expected]
