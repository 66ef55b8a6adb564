"""The back end for the papers' word-level models, including Rencos with its retrieval fusion."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from glossator.artifacts.model_directory import ModelDirectory
from glossator.artifacts.retrieval_index import (
    RetrievalIndex,
    compute_edit_similarity,
    compute_embedding,
    extract_terms,
)
from glossator.backends.onnx.beam_search import BeamConfig, StepFunction, TopTokens, run_beam_search
from glossator.backends.onnx.runtime import OnnxRuntime
from glossator.backends.protocol import Attention, Candidate, CandidateRequest, CandidateSet
from glossator.encoding.comment_normalization import split_comment_words
from glossator.encoding.encoder_inputs import Exemplar
from glossator.encoding.subword_vocabulary import END, PAD, PROMPT_LENGTH, START
from glossator.encoding.word_vocabulary import EncodedInput, WordVocabulary
from glossator.java.excerpts import Excerpt

_EMPTY_PROMPT = [PAD] * PROMPT_LENGTH


class _WeightedEncoding(NamedTuple):
    """An encoding to decode from, and its weight in the mixture of output distributions."""

    encoding: list[Any]
    weight: float


class WordBackend:
    """Generates summaries, and no tag texts."""

    def __init__(self, directory: ModelDirectory, vocabulary: WordVocabulary) -> None:
        self._preset, self._vocabulary = directory.preset, vocabulary
        self._runtime = OnnxRuntime(directory)
        self._index = RetrievalIndex(directory.files) if directory.preset.remembered else None

    def generate_candidates(self, requests: Sequence[CandidateRequest]) -> list[CandidateSet]:
        """Returns a set for each of `requests`."""
        return [self._generate_set(request) for request in requests]

    def compute_attention(
        self, excerpt: Excerpt, exemplar: Exemplar | None, summary: str
    ) -> Attention:
        """Returns a transformer's attention to its first stream, or an RNN's to all streams."""
        encoded_input = self._vocabulary.encode_excerpt(excerpt)
        output = split_comment_words(summary)[: self._preset.comment_tokens]
        token_ids = [START, *self._vocabulary.encode_words(output, encoded_input.copyable)][:-1]
        weights = self._runtime.compute_attention(encoded_input.rows, token_ids, _EMPTY_PROMPT)
        streams = encoded_input.tokens if self._preset.is_recurrent else encoded_input.tokens[:1]
        return Attention([token.value for tokens in streams for token in tokens], output, weights)

    def _generate_set(self, request: CandidateRequest) -> CandidateSet:
        encoded_input = self._vocabulary.encode_excerpt(request.excerpt)
        encoding = self._runtime.run_encoder(encoded_input.rows)
        neighbors = self._encode_neighbors(request.excerpt, encoded_input, encoding)
        encodings = [_WeightedEncoding(encoding, 1.0), *neighbors]
        return [
            [] if tag else self._decode_summaries(encodings, encoded_input.copyable, beam_size)
            for tag, beam_size, *_ in request.targets
        ]

    def _encode_neighbors(
        self, excerpt: Excerpt, encoded_input: EncodedInput, encoding: list[Any]
    ) -> list[_WeightedEncoding]:
        """Encodes Rencos's syntactic and semantic neighbors, each weighted by its similarity."""
        if self._index is None:
            return []
        terms = extract_terms(excerpt, encoded_input, self._preset)
        [syntactic_id] = self._index.search_bm25(terms, 1)
        semantic_id = self._index.search_by_embedding(compute_embedding(encoding))
        return [
            _WeightedEncoding(
                self._runtime.run_encoder(
                    [[(word, PAD, index) for index, word in enumerate(code)]]
                ),
                self._preset.fusion * compute_edit_similarity(encoded_input.code, code),
            )
            for code in map(self._index.get_code, (syntactic_id, semantic_id))
        ]

    def _decode_summaries(
        self, encodings: list[_WeightedEncoding], copyable: Sequence[str], beam_size: int
    ) -> list[Candidate]:
        step = self._create_step_function(
            encodings, len(self._vocabulary) + len(copyable), beam_size
        )
        config = BeamConfig(_EMPTY_PROMPT, beam_size)
        max_step_count = self._preset.comment_tokens + 1
        [beam] = run_beam_search(step, [config], lambda *_: True, max_step_count)
        return [
            Candidate(
                self._vocabulary.decode_text(ids, copyable), "model", log_probability, len(ids)
            )
            for log_probability, ids, _ in beam
        ]

    def _create_step_function(
        self, encodings: list[_WeightedEncoding], word_count: int, beam_size: int
    ) -> StepFunction:
        """The step excludes special tokens, and ends a text after 1 to `comment_tokens` words."""
        total_weight = sum(weight for _, weight in encodings)
        decoders = [
            (self._runtime.create_decoder(encoding), weight / total_weight)
            for encoding, weight in encodings
        ]
        lengths = count()

        def run_step(
            token_ids: list[int], parents: list[int], prompts: list[list[int]]
        ) -> TopTokens:
            probabilities = sum(
                run_decoder(token_ids, parents, prompts)[0] * weight
                for run_decoder, weight in decoders
            )
            length = next(lengths)
            start = END if length else END + 1
            stop = word_count if length < self._preset.comment_tokens else END + 1
            allowed = np.asarray(probabilities)[:, start:stop]
            top_count = min(beam_size, stop - start)
            top_indexes = np.argpartition(allowed, -top_count)[:, -top_count:]
            log_probabilities = np.log(np.take_along_axis(allowed, top_indexes, 1) + 1e-30)
            return TopTokens(log_probabilities.tolist(), (top_indexes + start).tolist())

        return run_step
