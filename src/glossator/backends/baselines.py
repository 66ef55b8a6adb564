"""The baselines that have no network: the name rule and the nearest neighbor."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import override

from glossator.artifacts.model_directory import ModelDirectory
from glossator.artifacts.retrieval_index import (
    RetrievalIndex,
    compute_edit_similarity,
    extract_terms,
)
from glossator.backends.fallback import build_fallback_summary
from glossator.backends.protocol import Attention, Candidate, CandidateRequest, CandidateSet
from glossator.encoding.encoder_inputs import Exemplar
from glossator.encoding.word_vocabulary import WordVocabulary
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind
from glossator.text.identifiers import extract_words
from glossator.text.lexicon import VERBS, conjugate_third_person

#: The number of BM25 results that are reranked by edit similarity.
_RERANKED_EXAMPLE_COUNT = 5


def build_name_summary(excerpt: Excerpt) -> str:
    """Returns a declaration's name as a sentence, or the first words of a snippet."""
    if excerpt.kind is not Kind.METHOD:
        return build_fallback_summary(excerpt)
    # Unlike the fallback, this guesses a missing verb, which makes it a stronger baseline.
    words = extract_words(excerpt.name)
    verb, *rest = words if words and words[0] in VERBS else ["return", *words]
    return " ".join([conjugate_third_person(verb), *(["the", *rest] if rest else [])])


class _BaselineBackend(ABC):
    """Generates one summary for each request, and no tag text."""

    def generate_candidates(self, requests: Sequence[CandidateRequest]) -> list[CandidateSet]:
        """Returns a set for each of `requests`."""
        return [self._generate_set(request) for request in requests]

    def compute_attention(
        self, excerpt: Excerpt, exemplar: Exemplar | None, summary: str
    ) -> Attention:
        """Returns empty weights."""
        return Attention([], [], [])

    def _generate_set(self, request: CandidateRequest) -> CandidateSet:
        text, probability = self._generate_summary(request.excerpt)
        summary = Candidate(text, "model", math.log(probability) if probability else -math.inf)
        return [[] if target.tag else [summary] for target in request.targets]

    @abstractmethod
    def _generate_summary(self, excerpt: Excerpt) -> tuple[str, float]:
        """Returns the summary of `excerpt` and its probability."""


class NameRuleBackend(_BaselineBackend):
    """Generates `build_name_summary`, with probability 0."""

    @override
    def _generate_summary(self, excerpt: Excerpt) -> tuple[str, float]:
        return build_name_summary(excerpt), 0.0


class NearestNeighborBackend(_BaselineBackend):
    """Copies the comment of the most similar training example, with similarity as probability."""

    def __init__(self, directory: ModelDirectory, vocabulary: WordVocabulary) -> None:
        self._preset, self._vocabulary = directory.preset, vocabulary
        self._index = RetrievalIndex(directory.files)

    @override
    def _generate_summary(self, excerpt: Excerpt) -> tuple[str, float]:
        encoded_input = self._vocabulary.encode_excerpt(excerpt)
        terms = extract_terms(excerpt, encoded_input, self._preset)
        similarities = {
            example_id: compute_edit_similarity(
                encoded_input.code, self._index.get_code(example_id)
            )
            for example_id in self._index.search_bm25(terms, _RERANKED_EXAMPLE_COUNT)
        }
        best_id = max(similarities, key=similarities.__getitem__)
        return self._index.comments[best_id], similarities[best_id]
