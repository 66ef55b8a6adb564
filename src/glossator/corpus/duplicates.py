"""Finds exact and near duplicates, so that no test example is also a training example."""

import string
import zlib
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from glossator.corpus.examples import Example

#: MinHash parameters. Examples that share 90% of their bigrams collide with probability 0.95, and
#: examples that share 50% with probability 0.06.
_BAND_COUNT, _HASHES_PER_BAND = 4, 6
_MULTIPLIERS = np.array(
    [
        int.from_bytes(blake2b(bytes([index]), digest_size=8).digest()) | 1
        for index in range(_BAND_COUNT * _HASHES_PER_BAND)
    ],
    dtype=np.uint64,
)
_WHITESPACE = string.whitespace.encode()
#: A `bytes.translate` table that replaces each non-word byte with a space.
_NON_WORD_TO_SPACE = bytes(
    byte if bytes([byte]).isalnum() or byte == ord("_") else 32 for byte in range(256)
)
#: The maximum number of examples with the same name and summary in one project.
_MAX_REPEAT_COUNT = 3


class Fingerprint(NamedTuple):
    """Case-insensitive hashes of an example."""

    #: The hash of the code and the summary, without whitespace.
    content_hash: int
    #: The hash of the declaration's name and the summary.
    summary_hash: int
    #: The MinHash bands of the bigrams in the code and the summary.
    bands: tuple[int, ...]


def compute_fingerprints(examples: Sequence[Example]) -> list[Fingerprint]:
    """Returns the fingerprint of each example. A snippet's excludes its enclosing method."""
    texts = [
        f"{example.excerpt.own_code} {example.summary}".lower().encode() for example in examples
    ]
    word_hashes: list[int] = []
    start_offsets = []
    for text in texts:
        start_offsets.append(len(word_hashes))
        word_hashes += map(zlib.crc32, text.translate(_NON_WORD_TO_SPACE).split() or [b""])
    words = np.array(word_hashes, dtype=np.uint64)
    previous_words = np.roll(words, 1)
    previous_words[start_offsets] = 0
    bigrams = previous_words << np.uint64(32) | words
    min_hashes = np.array(
        [np.minimum.reduceat(multiplier * bigrams, start_offsets) for multiplier in _MULTIPLIERS]
    )
    all_bands = min_hashes.reshape(_BAND_COUNT, _HASHES_PER_BAND, len(texts)).sum(axis=1).T.tolist()
    return [
        Fingerprint(
            _hash_bytes(text.translate(None, _WHITESPACE)), _hash_summary(example), tuple(bands)
        )
        for example, text, bands in zip(examples, texts, all_bands, strict=True)
    ]


def _hash_summary(example: Example) -> int:
    name = "" if example.excerpt.scope else example.excerpt.name
    return _hash_bytes(f"{name} {example.summary}".lower().encode())


def _hash_bytes(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=8).digest())


class Deduplicator:
    """Rejects duplicates. Examples must arrive grouped by split, in the order of `SPLITS`."""

    def __init__(self) -> None:
        self._content_hashes: set[int] = set()
        self._earlier_split_bands: set[int] = set()
        self._current_split_bands: set[int] = set()
        self._summary_counts: Counter[int] = Counter()
        self._split = ""

    def start_project(self, split: str) -> None:
        """Resets the per-project state for a new project in `split`."""
        self._summary_counts.clear()
        if split != self._split:
            self._earlier_split_bands |= self._current_split_bands
            self._current_split_bands, self._split = set(), split

    def get_rejection_reason(self, fingerprint: Fingerprint) -> str | None:
        """Returns why the example is a duplicate, or records `fingerprint` and returns None."""
        if fingerprint.content_hash in self._content_hashes:
            return "exact duplicate"
        if not self._earlier_split_bands.isdisjoint(fingerprint.bands):
            return "near duplicate across splits"
        if self._summary_counts[fingerprint.summary_hash] >= _MAX_REPEAT_COUNT:
            return "sentence repeated within its project"
        self._content_hashes.add(fingerprint.content_hash)
        self._summary_counts[fingerprint.summary_hash] += 1
        if self._split != "train":
            self._current_split_bands.update(fingerprint.bands)
        return None
