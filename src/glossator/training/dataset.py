"""Stores encoded examples, and batches them.

An example has a list of rows in each *field*: one field for each input stream, then the targets.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from glossator.encoding.subword_vocabulary import PAD
from glossator.errors import GlossatorError
from glossator.storage import create_directory_atomically

#: A padded [example, row, column] array for each field.
Batch = list[NDArray[np.int64]]
_SOURCE_COLUMN_COUNT = 3
#: To minimize padding, examples are sorted by length within pools of this many batches.
_POOL_BATCH_COUNT = 4096
#: The stored sampling rate of an example that is in every epoch.
MAX_SAMPLING_RATE = 255
_SAMPLING_RATES_FILE = "sampling_rates.npy"


@dataclass(frozen=True)
class EncodedExamples:
    """The concatenated rows of each field, and the row counts as an [example, field] array."""

    fields: list[NDArray[np.uint16]]
    lengths: NDArray[np.int16]
    #: The probability of each example being in an epoch, times `MAX_SAMPLING_RATE`; None for 1.
    sampling_rates: NDArray[np.uint8] | None = None

    @classmethod
    def from_examples(cls, examples: list[list[NDArray[np.uint16]]]) -> EncodedExamples:
        """Concatenates `examples`, which each have one array for each field."""
        lengths = np.array([[len(rows) for rows in example] for example in examples], np.int16)
        return cls([np.concatenate(field) for field in zip(*examples, strict=True)], lengths)


def write_dataset(directory: Path, chunks: Iterable[EncodedExamples]) -> None:
    """Streams `chunks` into the new `directory`."""
    with create_directory_atomically(directory) as temp_directory, ExitStack() as stack:
        files: list[BinaryIO] = []
        lengths, sampling_rates = [], []
        for chunk in (chunk for chunk in chunks if chunk.fields):
            files = files or [
                stack.enter_context((temp_directory / f"{index}.int16").open("wb"))
                for index in range(len(chunk.fields))
            ]
            for file, rows in zip(files, chunk.fields, strict=True):
                file.write(rows.tobytes())
            lengths.append(chunk.lengths)
            if chunk.sampling_rates is not None:
                sampling_rates.append(chunk.sampling_rates)
        if not lengths:
            raise GlossatorError(
                "the corpus has too few examples of the preset's kinds to train and validate on"
            )
        np.save(temp_directory / "lengths.npy", np.concatenate(lengths))
        if sampling_rates:
            np.save(temp_directory / _SAMPLING_RATES_FILE, np.concatenate(sampling_rates))


def make_corruption_error(path: Path) -> GlossatorError:
    """Returns the error for an unreadable `path` in a run directory."""
    return GlossatorError(f"{path}: damaged; delete it, and the run will recreate it")


def map_dataset(
    directory: Path, prompt_length: int, has_sampling_rates: bool = False
) -> EncodedExamples:
    """Memory-maps the examples that `write_dataset` stored in `directory`."""
    try:
        lengths = np.load(directory / "lengths.npy")
        column_counts = [_SOURCE_COLUMN_COUNT] * (lengths.shape[1] - 1) + [2 + prompt_length]
        shapes = zip(lengths.sum(0, np.int64), column_counts, strict=True)
        fields = [
            np.memmap(directory / f"{index}.int16", np.uint16, "r").reshape(shape)
            for index, shape in enumerate(shapes)
        ]
        rates = np.load(directory / _SAMPLING_RATES_FILE) if has_sampling_rates else None
        return EncodedExamples(fields, lengths, rates)
    except (EOFError, FileNotFoundError, ValueError) as error:
        raise make_corruption_error(directory) from error


class Dataset:
    """Shuffles and batches encoded examples."""

    def __init__(self, examples: EncodedExamples) -> None:
        self._fields, self._lengths = examples.fields, examples.lengths.astype(np.int64)
        self._offsets = self._lengths.cumsum(0) - self._lengths
        #: The mean number of target tokens in an example.
        self.mean_target_length = float(self._lengths[:, -1].mean())
        rates = examples.sampling_rates
        self._sampling_rates = np.full(len(self), MAX_SAMPLING_RATE) if rates is None else rates
        #: The number of examples that each epoch samples.
        self.epoch_size = -(-int(self._sampling_rates.sum()) // MAX_SAMPLING_RATE)

    def __len__(self) -> int:
        return len(self._lengths)

    def iterate_batches(
        self, batch_size: int, seed: int, start: int = 0, sort_by_length: bool = True
    ) -> Iterator[Batch]:
        """Yields shuffled batches for any number of epochs, from the batch with index `start`."""
        batch_count = -(-self.epoch_size // batch_size)
        first_epoch, start = divmod(start, batch_count)
        for epoch in count(first_epoch):
            rng = np.random.default_rng([seed, epoch])
            indices = self._sample_epoch(rng)
            indices = self._sort_by_length(indices, batch_size) if sort_by_length else indices
            for offset in batch_size * rng.permutation(batch_count)[start:]:
                yield self._build_batch(indices[offset : offset + batch_size])
            start = 0

    def sample_batches(self, example_count: int, batch_size: int) -> list[Batch]:
        """Returns batches of a fixed random sample of up to `example_count` examples."""
        indices = np.random.default_rng(0).permutation(len(self))[:example_count]
        indices = self._sort_by_length(indices, batch_size)
        offsets = range(0, len(indices), batch_size)
        return [self._build_batch(indices[offset : offset + batch_size]) for offset in offsets]

    def _sample_epoch(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """Systematic sampling of a permutation, which always selects `epoch_size` examples."""
        indices = rng.permutation(len(self))
        counts = -(-self._sampling_rates[indices].cumsum(dtype=np.int64) // MAX_SAMPLING_RATE)
        return indices[np.flatnonzero(np.diff(counts, prepend=0))]

    def _sort_by_length(self, indices: NDArray[np.int64], batch_size: int) -> NDArray[np.int64]:
        lengths = self._lengths[indices]
        pools = np.arange(len(indices)) // (_POOL_BATCH_COUNT * batch_size)
        # Long targets are rare, so the buckets of target length are logarithmic.
        buckets = (10 * np.log(lengths[:, -1] + 8)).astype(np.int64)
        # The source order alternates, so a batch that spans two buckets also has similar lengths.
        source_keys = lengths[:, :-1].sum(1) * (1 - buckets % 2 * 2)
        return indices[np.lexsort((source_keys, buckets, pools))]

    def _build_batch(self, indices: NDArray[np.int64]) -> Batch:
        batch = []
        for field_index, field in enumerate(self._fields):
            lengths = self._lengths[indices, field_index, None]
            positions = np.arange(lengths.max())
            is_token = positions < lengths
            rows = field[(self._offsets[indices, field_index, None] + positions) * is_token]
            batch.append(np.where(is_token[..., None], rows, PAD).astype(np.int64))
        return batch
