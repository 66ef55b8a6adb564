"""The training examples that a retrieval model stores, and the search for similar ones."""

import io
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glossator.encoding.encoder_inputs import build_excerpt_tree
from glossator.encoding.word_vocabulary import EncodedInput
from glossator.java.excerpts import Excerpt
from glossator.presets.preset import Preset
from glossator.text.identifiers import extract_words

INDEX_FILE = "examples.npz"
#: Lucene's defaults.
_BM25_K1, _BM25_B = 1.2, 0.75


class IndexedExample(NamedTuple):
    """The stored fields of one training example."""

    #: The token ids of the code.
    code: NDArray[np.uint16]
    terms: NDArray[np.uint32]
    #: Only the nearest neighbor uses `comment`, and only Rencos uses `embedding`.
    comment: str
    embedding: NDArray[np.int8]


def extract_terms(
    excerpt: Excerpt, encoded_input: EncodedInput, preset: Preset
) -> NDArray[np.uint32]:
    """Returns the hashed BM25 terms of `excerpt`: its code tokens, or for Rencos its tree nodes."""
    terms: Iterable[str] = (token.value for token in encoded_input.tokens[0])
    if preset.is_recurrent:
        nodes = build_excerpt_tree(excerpt, preset).walk()
        terms = (term for node in nodes for term in (node.type, *extract_words(node.value)))
    hashes = (zlib.crc32(term.encode()) for term in islice(terms, preset.code_tokens))
    return np.fromiter(hashes, np.uint32)


def compute_embedding(encoding: Sequence[Any]) -> NDArray[np.int8]:
    """Max-pools the encoder states into one vector, and scales it to the int8 range."""
    pooled = encoding[0][0].max(0)
    scaled = pooled * 127 / max(abs(pooled).max(), 1e-8)
    embedding: NDArray[np.int8] = np.rint(scaled).astype(np.int8)
    return embedding


def compute_edit_similarity(first: Sequence[int], second: Sequence[int]) -> float:
    """Returns 1 minus the edit distance divided by the greater length (Zhang et al. 2020)."""
    tokens = np.array(second)
    columns = distances = np.arange(len(second) + 1)
    for row, token in enumerate(first, 1):
        costs = np.minimum(distances[1:] + 1, distances[:-1] + (tokens != token))
        # An insertion costs 1 more than the previous column, which a running minimum computes.
        distances = np.minimum.accumulate(np.append(row, costs) - columns) + columns
    return 1 - int(distances[-1]) / max(len(first), len(second), 1)


def serialize_index(examples: Sequence[IndexedExample]) -> dict[str, bytes]:
    """Returns the file that `RetrievalIndex` reads: the examples and an inverted BM25 index."""
    postings = [np.unique(example.terms, return_counts=True) for example in examples]
    terms, counts = (np.concatenate(column) for column in zip(*postings, strict=True))
    term_counts = [len(unique_terms) for unique_terms, _ in postings]
    example_ids = np.repeat(np.arange(len(examples), dtype=np.int32), term_counts)
    _, term_indexes, frequencies = np.unique(terms, return_inverse=True, return_counts=True)
    idf = np.log1p((len(examples) - frequencies + 0.5) / (frequencies + 0.5))[term_indexes]
    lengths = np.array([len(example.terms) for example in examples])
    length_norms = _BM25_K1 * (1 - _BM25_B + _BM25_B * lengths / lengths.mean())
    order = np.argsort(terms, kind="stable")
    comments = "\n".join(example.comment for example in examples)
    file = io.BytesIO()
    np.savez_compressed(
        file,
        terms=terms[order],
        holders=example_ids[order],
        weights=(idf * counts / (counts + length_norms[example_ids]))[order].astype(np.float32),
        code=np.concatenate([example.code for example in examples]),
        starts=np.cumsum([0, *(len(example.code) for example in examples)]),
        comments=np.frombuffer(comments.encode(), np.uint8),
        meanings=np.stack([example.embedding for example in examples]),
    )
    return {INDEX_FILE: file.getvalue()}


class RetrievalIndex:
    """The stored examples. An example's id is its index in `comments`."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        with np.load(io.BytesIO(files[INDEX_FILE]), allow_pickle=False) as arrays:
            self._terms, self._example_ids = arrays["terms"], arrays["holders"]
            self._weights = arrays["weights"]
            self._code, self._offsets = arrays["code"], arrays["starts"]
            self.comments: list[str] = arrays["comments"].tobytes().decode().split("\n")
            self._embeddings = arrays["meanings"].astype(np.float32)
        self._embeddings /= np.linalg.norm(self._embeddings, axis=1, keepdims=True) + 1e-8

    def get_code(self, example_id: int) -> list[int]:
        """Returns the token ids of an example's code."""
        start, end = self._offsets[example_id : example_id + 2]
        code: list[int] = self._code[start:end].tolist()
        return code

    def search_bm25(self, terms: NDArray[np.uint32], count: int) -> list[int]:
        """Returns the ids of the `count` examples with the highest BM25 scores for `terms`."""
        scores = np.zeros(len(self.comments), np.float32)
        for term in np.unique(terms):
            span = slice(self._terms.searchsorted(term), self._terms.searchsorted(term, "right"))
            scores[self._example_ids[span]] += self._weights[span]
        best_ids: list[int] = np.argsort(-scores, kind="stable")[:count].tolist()
        return best_ids

    def search_by_embedding(self, embedding: NDArray[np.int8]) -> int:
        """Returns the id of the example with the highest cosine similarity to `embedding`."""
        return int((self._embeddings @ embedding.astype(np.float32)).argmax())
