"""Opens a public data set in its published directory layout, with its own splits."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from glossator.corpus.examples import SPLITS, Example
from glossator.corpus.readers import ProblemHandler, get_data_files, read_examples
from glossator.corpus.shards import MANIFEST_FILENAME, Corpus
from glossator.errors import GlossatorError

#: Where the splits can be, relative to any directory of an unpacked archive. The first match wins,
#: because CodeXGLUE is derived from CodeSearchNet, and its files can be in a parent directory.
_SEARCH_PATHS = ("", "data", "java", "dataset/java", "jsonl", "final/jsonl", "java/final/jsonl")
#: The file names of split `{0}` in CodeXGLUE, TL-CodeSum and CodeSearchNet.
_FILE_GLOBS = (
    "{0}.jsonl",
    "{0}.jsonl.gz",
    "{0}.token.code",
    "java_{0}_*.jsonl",
    "java_{0}_*.jsonl.gz",
)
_BLOCK_SIZE = 1 << 20


@dataclass(frozen=True)
class PublicDataset:
    """TL-CodeSum, CodeSearchNet or CodeXGLUE. Each split's files are opened lazily."""

    directory: Path
    on_problem: ProblemHandler

    def get_files(self, split: str) -> list[Path]:
        """Returns the files of `split` in order, or raises `GlossatorError` if it has none."""
        if paths := _find_split_files(self.directory, split):
            return paths
        raise GlossatorError(
            f"{self.directory}: the data set has no {split} split: expected {split}.jsonl, "
            f"{split}.token.code or java_{split}_0.jsonl.gz, here or in {split}/"
        )

    def iterate_examples(self, split: str) -> Iterator[Example]:
        """Yields the examples of `split`, and passes each malformed row to `on_problem`."""
        for path in self.get_files(split):
            yield from read_examples(path, self.on_problem)

    def compute_checksum(self, *splits: str) -> int:
        """Returns the CRC-32 of the contents of `splits`, which is independent of their paths."""
        checksum = 0
        for split in splits:
            for path in chain.from_iterable(map(get_data_files, self.get_files(split))):
                with path.open("rb") as file:
                    while block := file.read(_BLOCK_SIZE):
                        checksum = zlib.crc32(block, checksum)
        return checksum


def open_dataset(directory: Path, on_problem: ProblemHandler) -> Corpus | PublicDataset:
    """Opens the mined corpus or the public data set in `directory`."""
    if (directory / MANIFEST_FILENAME).exists():
        return Corpus.open(directory)
    for search_path in _SEARCH_PATHS:
        if any(_find_split_files(directory / search_path, split) for split in SPLITS):
            return PublicDataset(directory / search_path, on_problem)
    raise GlossatorError(
        f"{directory}: not a corpus: it has no {MANIFEST_FILENAME}, and no split of TL-CodeSum, "
        "CodeSearchNet or CodeXGLUE"
    )


def _find_split_files(directory: Path, split: str) -> list[Path]:
    """Returns the files of `split`. Where both `X` and `X.gz` exist, only `X` is returned."""
    for parent in (directory, directory / split):
        paths = {
            path.name.removesuffix(".gz"): path
            for pattern in reversed(_FILE_GLOBS)
            for path in parent.glob(pattern.format(split))
        }
        if paths:
            # Sorting by length first puts `java_train_2` before `java_train_10`.
            return [paths[name] for name in sorted(paths, key=lambda name: (len(name), name))]
    return []
