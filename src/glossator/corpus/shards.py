"""The stored corpus: a manifest, and compressed Parquet shards of one project each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from glossator.corpus.examples import SPLITS, Example
from glossator.errors import GlossatorError
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.storage import create_directory_atomically, read_manifest, write_manifest

#: Format 1 has no `class_context` column.
FORMAT_VERSION = 2
MANIFEST_FILENAME = "corpus.json"
#: Keeps a shard under 30 MB: Java compresses to well below a quarter.
_SHARD_CHARACTERS = 100_000_000
#: Limits the memory that writing a shard takes.
_ROW_GROUP_CHARACTERS = 1_000_000
#: The shard size of `write_corpus`. It limits memory there, and in each process that encodes one.
_COPIED_SHARD_EXAMPLE_COUNT = 2000
_TAG_TYPE = pa.struct([("name", pa.string()), ("subject", pa.string()), ("text", pa.string())])
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("project", "path", "kind", "name", "owner", "code")),
        ("class_context", pa.string()),
        ("line", pa.int32()),
        ("scope", pa.list_(pa.int32())),
        ("summary", pa.string()),
        ("tags", pa.list_(_TAG_TYPE)),
    ]
)


@dataclass(frozen=True)
class Corpus:
    """A mined corpus."""

    directory: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, directory: Path) -> Corpus:
        """Opens the corpus in `directory`, and checks that all its shards exist."""
        corpus = cls(
            directory, read_manifest(directory / MANIFEST_FILENAME, FORMAT_VERSION, "corpus")
        )
        try:
            shards = [shard for split in SPLITS for shard in corpus.get_shard_paths(split)]
        except (KeyError, TypeError) as error:
            raise GlossatorError(
                f"{directory}: damaged corpus: cannot read {MANIFEST_FILENAME}"
            ) from error
        if missing_names := [shard.name for shard in shards if not shard.is_file()]:
            raise GlossatorError(f"{directory}: damaged corpus: {missing_names[0]} is missing")
        return corpus

    def get_shard_paths(self, split: str) -> list[Path]:
        """Returns the shards of `split`, in order."""
        return [
            self.directory / shard
            for project in self.manifest["projects"]
            if project["split"] == split
            for shard in project["shards"]
        ]

    def iterate_examples(self, split: str) -> Iterator[Example]:
        """Yields the examples of `split`, reading one shard at a time."""
        for shard in self.get_shard_paths(split):
            yield from read_shard(shard)


def write_corpus(directory: Path, splits: Mapping[str, Iterable[Example]]) -> None:
    """Atomically writes `splits`, unfiltered, as a new corpus with one project for each split."""
    with create_directory_atomically(directory) as temp_directory:
        records = []
        for split, examples in splits.items():
            shards: list[str] = []
            kind_counts: Counter[str] = Counter()
            for batch in batched(examples, _COPIED_SHARD_EXAMPLE_COUNT, strict=False):
                shards += write_shards(temp_directory, f"{split}-{len(shards):04}", batch)
                kind_counts.update(example.excerpt.kind for example in batch)
            if not shards:
                raise GlossatorError(f"the {split} split has no example that can be used")
            records.append(
                {"name": split, "split": split, "examples": kind_counts, "shards": shards}
            )
        write_corpus_manifest(temp_directory, {"projects": records})


def write_corpus_manifest(directory: Path, content: dict[str, Any]) -> None:
    """Writes the manifest, which marks the corpus as complete. Write the shards first."""
    write_manifest(directory / MANIFEST_FILENAME, FORMAT_VERSION, content)


def write_shards(directory: Path, stem: str, examples: Iterable[Example]) -> list[str]:
    """Streams one project's `examples` to `STEM-N.parquet` files, and returns their names."""
    names = []
    # Arrow's default pool retains tens of megabytes of freed memory.
    pool = pa.system_memory_pool()
    for shard_index, groups in groupby(_split_into_row_groups(examples), itemgetter(0)):
        names.append(f"{stem}-{shard_index}.parquet")
        with pq.ParquetWriter(
            directory / names[-1],
            _SCHEMA,
            compression="zstd",
            # These two options offset the size overhead of small row groups.
            compression_level=3,
            write_statistics=False,
            write_page_checksum=True,
            memory_pool=pool,
        ) as writer:
            for _, group in groups:
                columns = [
                    pa.array(_build_column(field.name, group), field.type, memory_pool=pool)
                    for field in _SCHEMA
                ]
                writer.write_table(pa.table(columns, schema=_SCHEMA))
    return names


def read_shard(path: Path) -> list[Example]:
    """Returns the examples of the shard at `path`."""
    try:
        rows = pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
        return [_parse_row(row) for row in rows.to_pylist()]
    except (OSError, KeyError, ValueError, pa.ArrowException) as error:
        raise GlossatorError(f"{path}: damaged or missing shard") from error


def _split_into_row_groups(examples: Iterable[Example]) -> Iterator[tuple[int, list[Example]]]:
    """Yields each Parquet row group of `examples`, after the index of its shard."""
    group: list[Example] = []
    shard_index = size = group_start = 0
    for example in examples:
        group.append(example)
        excerpt = example.excerpt
        size += len(excerpt.code) + len(excerpt.class_context) + len(example.summary)
        if size >= min(group_start + _ROW_GROUP_CHARACTERS, _SHARD_CHARACTERS):
            yield shard_index, group
            if size >= _SHARD_CHARACTERS:
                shard_index, size = shard_index + 1, 0
            group, group_start = [], size
    if group:
        yield shard_index, group


def _build_column(name: str, examples: Sequence[Example]) -> list[Any]:
    if name == "tags":
        return [[(*tag, text) for tag, text in example.tags] for example in examples]
    path = f"excerpt.{name}" if name in Excerpt.__annotations__ else name
    return list(map(attrgetter(path), examples))


def _parse_row(row: dict[str, Any]) -> Example:
    scope = (row["scope"][0], row["scope"][1]) if row["scope"] else None
    context = row.get("class_context", "")
    excerpt = Excerpt(Kind(row["kind"]), row["name"], row["owner"], row["code"], scope, context)
    tags = tuple((Tag(tag["name"], tag["subject"]), tag["text"]) for tag in row["tags"])
    return Example(row["project"], row["path"], row["line"], excerpt, row["summary"], tags)
