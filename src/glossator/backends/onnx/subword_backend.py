"""The back end for subword models, such as the bundled one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.onnx.beam_search import BeamConfig, Hypothesis, run_beam_search
from glossator.backends.onnx.runtime import OnnxRuntime, Streams
from glossator.backends.protocol import (
    Attention,
    Candidate,
    CandidateRequest,
    CandidateSet,
    CandidateSource,
)
from glossator.encoding.comment_normalization import is_allowed_output
from glossator.encoding.encoder_inputs import SPECIAL_WORDS, Exemplar, build_encoder_inputs
from glossator.encoding.subword_vocabulary import END, START, SubwordVocabulary
from glossator.java.excerpts import Excerpt
from glossator.text.comment_tokens import CASE_MARKERS

#: Bounds the memory of the decoder state. Larger batches are no faster.
_MAX_BATCH_ROW_COUNT = 128
_NON_FINAL_WORDS = (
    "a an the and or but of if when whether that which as than its their given specified is"
)

type _Batch = list[CandidateRequest]


class SubwordConstraint:
    """Forbids special tokens, a repeated token or bigram, and an incomplete final phrase."""

    def __init__(self, vocabulary: SubwordVocabulary) -> None:
        self._marker_ids = {vocabulary.encode_word(marker)[0] for marker in CASE_MARKERS}
        special_ids = {vocabulary.encode_word(word)[0] for word in SPECIAL_WORDS}
        self._banned_ids = (special_ids | set(range(END))) - self._marker_ids
        self._non_final_ids = self._marker_ids | {
            vocabulary.encode_word(word)[-1] for word in _NON_FINAL_WORDS.split()
        }

    def __call__(self, prefix: tuple[int, ...], token_id: int) -> bool:
        if token_id in self._banned_ids:
            return False
        if token_id == END:
            return len(prefix) > 1 and prefix[-1] not in self._non_final_ids
        if token_id in self._marker_ids:
            return not prefix or prefix[-1] not in self._marker_ids
        if token_id not in prefix:
            return True
        text_ids = [previous for previous in prefix if previous not in self._marker_ids]
        return token_id != text_ids[-1] and (text_ids[-1], token_id) not in pairwise(text_ids)


class SubwordBackend:
    """Encodes each site once, and decodes the summaries and tag texts of many sites together."""

    def __init__(self, directory: ModelDirectory, vocabulary: SubwordVocabulary) -> None:
        self._preset, self._vocabulary = directory.preset, vocabulary
        self._runtime = OnnxRuntime(directory)
        self._constraint = SubwordConstraint(vocabulary)
        self._max_step_count = directory.preset.comment_tokens + 1

    def generate_candidates(self, requests: Sequence[CandidateRequest]) -> list[CandidateSet]:
        """Returns a set for each of `requests`."""
        batches = self._split_batches(filter(_needs_decoding, requests))
        decoded = chain.from_iterable(map(self._decode_batch, batches))
        return [
            next(decoded) if _needs_decoding(request) else [[] for _ in request.targets]
            for request in requests
        ]

    def compute_attention(
        self, excerpt: Excerpt, exemplar: Exemplar | None, summary: str
    ) -> Attention:
        """Returns the decoder's attention to the code stream for each token of `summary`."""
        streams = self._encode_streams(excerpt, exemplar)
        output_ids = self._vocabulary.encode_text(summary)[: self._max_step_count]
        prompt = self._vocabulary.encode_prompt(None, self._preset.cue_length)
        weights = self._runtime.compute_attention(streams, [START, *output_ids][:-1], prompt)
        source_ids = [token_id for token_id, _, _ in streams[0]]
        return Attention(self._decode_tokens(source_ids), self._decode_tokens(output_ids), weights)

    def _split_batches(self, requests: Iterable[CandidateRequest]) -> Iterator[_Batch]:
        """A request with more rows than a batch allows forms a batch of its own."""
        max_row_count = _MAX_BATCH_ROW_COUNT if self._runtime.supports_batches else 0
        batch: _Batch = []
        row_count = 0
        for request in requests:
            request_row_count = sum(target.beam_size for target in request.targets)
            if batch and row_count + request_row_count > max_row_count:
                yield batch
                batch, row_count = [], 0
            batch.append(request)
            row_count += request_row_count
        if batch:
            yield batch

    def _decode_batch(self, batch: _Batch) -> list[CandidateSet]:
        encodings = (
            self._runtime.run_encoder(self._encode_streams(request.excerpt, request.exemplar))
            for request in batch
        )
        configs = [
            BeamConfig(
                self._vocabulary.encode_prompt(target.tag, self._preset.cue_length, target.style),
                target.beam_size,
                target.min_log_probability,
                site,
            )
            for site, request in enumerate(batch)
            for target in request.targets
        ]
        step = self._runtime.create_step_function(*encodings)
        beams = iter(run_beam_search(step, configs, self._constraint, self._max_step_count))
        return [
            [self._build_candidates(next(beams), request.source) for _ in request.targets]
            for request in batch
        ]

    def _encode_streams(self, excerpt: Excerpt, exemplar: Exemplar | None) -> Streams:
        streams = build_encoder_inputs(excerpt, self._preset, exemplar)
        return list(map(self._vocabulary.encode_stream, streams))

    def _decode_tokens(self, token_ids: list[int]) -> list[str]:
        return ["".join(self._vocabulary.decode_words([token_id])) for token_id in token_ids]

    def _build_candidates(self, beam: list[Hypothesis], source: CandidateSource) -> list[Candidate]:
        """Subwords can spell anything, so texts that will not be validated are filtered here."""
        candidates = (
            Candidate(self._vocabulary.decode_text(ids), source, log_probability, len(ids))
            for log_probability, ids, _ in beam
        )
        return [
            candidate
            for candidate in candidates
            if self._preset.guarded or is_allowed_output(candidate.text)
        ]


def _needs_decoding(request: CandidateRequest) -> bool:
    """No log-probability reaches a positive minimum."""
    return request.targets[0].min_log_probability <= 0
