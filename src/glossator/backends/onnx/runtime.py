"""Runs the encoder and decoder graphs of a model directory with ONNX Runtime."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import onnxruntime

from glossator.artifacts.manifest import (
    DECODER_FILE,
    ENCODER_FILE,
    MANIFEST_FILE,
    MAX_QUANTIZED_WEIGHT,
    WEIGHTS_FILE,
    translate_model_errors,
)
from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.onnx.beam_search import StepFunction, TopTokens

#: Takes the arguments of a `StepFunction`. A subword model returns the top log-probabilities, their
#: tokens and the attention weights; a word model, all probabilities and the attention weights.
type Decoder = Callable[[list[int], list[int], list[list[int]]], list[Any]]
#: For each input stream, a (token, type, position) row for each token.
type Streams = Sequence[Sequence[tuple[int, int, int]]]

#: The number of decoder outputs that are not state, by `Preset.units`.
_RESULT_COUNTS = {"pieces": 3, "words": 2}
_PROVIDERS = ["CPUExecutionProvider"]
#: An ONNX graph of one node, `c = MatMulInteger(a, b)`, for uint8 `a` and int8 `b`.
_MATMUL_GRAPH = (
    b'\x08\x08:>\n\x18\n\x01a\n\x01b\x12\x01c"\rMatMulInteger\x12\x01p'
    b"Z\t\n\x01a\x12\x04\n\x02\x08\x02Z\t\n\x01b\x12\x04\n\x02\x08\x03"
    b"b\t\n\x01c\x12\x04\n\x02\x08\x06B\x04\n\x00\x10\n"
)


class OnnxRuntime:
    """Runs the graphs on the calling thread.

    A site's result must not depend on other sites, or a second run could add comments. So a graph
    with one int8 activation scale for all its rows, such as the encoder, gets one site per call.
    """

    def __init__(self, directory: ModelDirectory) -> None:
        onnxruntime.disable_telemetry_events()
        self._directory = directory.path
        self._encoder = _create_session(directory, ENCODER_FILE)
        self._decoder = _create_session(directory, DECODER_FILE)
        self._encoder_input_names = [entry.name for entry in self._encoder.get_inputs()]
        self._decoder_input_names = [entry.name for entry in self._decoder.get_inputs()]
        self._decoder_output_names = [entry.name for entry in self._decoder.get_outputs()]
        self._state_size = len(self._decoder_output_names) - _RESULT_COUNTS[directory.preset.units]
        self._stream_count = len(directory.preset.streams)
        #: Whether the decoder graph is a `BatchedTransformerStep`, which format 4 introduced.
        self.supports_batches = "spans" in self._decoder_input_names

    def run_encoder(self, streams: Streams) -> list[Any]:
        """Returns the encoding of one site, from which any number of decoders can start."""
        arrays = (np.array(rows, np.int64) for rows in streams)
        description = f"{ENCODER_FILE} does not match {MANIFEST_FILE}"
        with translate_model_errors(self._directory, description):
            inputs = dict(zip(self._encoder_input_names, arrays, strict=True))
            return list(self._encoder.run(None, inputs))

    def create_decoder(self, *encodings: list[Any]) -> Decoder:
        """Returns a function that runs one decoder step, and keeps the state between calls.

        There must be exactly one of `encodings` unless `supports_batches` is true.
        """
        description = f"{DECODER_FILE} does not match {MANIFEST_FILE}"
        memories = [encoding[: -self._state_size] for encoding in encodings]
        states = (encoding[-self._state_size :] for encoding in encodings)
        state = [np.concatenate(tensors) for tensors in zip(*states, strict=True)]
        with translate_model_errors(self._directory, description):
            batch = _SiteBatch(memories, self._stream_count) if self.supports_batches else None

        def run_decoder(
            token_ids: list[int], parents: list[int], prompts: list[list[int]]
        ) -> list[Any]:
            rows = (np.array(values, np.int64) for values in (token_ids, parents, prompts))
            memory = batch.select_memory(parents) if batch else memories[0]
            with translate_model_errors(self._directory, description):
                inputs = dict(zip(self._decoder_input_names, (*rows, *memory, *state), strict=True))
                outputs: list[Any] = self._decoder.run(self._decoder_output_names, inputs)
            state[:] = outputs[-self._state_size :]
            return outputs[: -self._state_size]

        return run_decoder

    def create_step_function(self, *encodings: list[Any]) -> StepFunction:
        """Returns the step function for one beam search of a subword model over `encodings`."""
        run_decoder = self.create_decoder(*encodings)

        def run_step(
            token_ids: list[int], parents: list[int], prompts: list[list[int]]
        ) -> TopTokens:
            log_probabilities, top_ids, _ = run_decoder(token_ids, parents, prompts)
            return TopTokens(log_probabilities.tolist(), top_ids.tolist())

        return run_step

    def compute_attention(
        self, streams: Streams, token_ids: list[int], prompt: list[int]
    ) -> list[list[float]]:
        """Returns the decoder's attention weights after each of `token_ids`."""
        run_decoder = self.create_decoder(self.run_encoder(streams))
        return [run_decoder([token_id], [0], [prompt])[-1][0].tolist() for token_id in token_ids]


class _SiteBatch:
    """The encoder outputs of several sites, in the layout of `BatchedTransformerStep`."""

    def __init__(self, memories: Sequence[list[Any]], stream_count: int) -> None:
        copy_ids, *columns = zip(*memories, strict=True)
        self._tensors = [np.concatenate(column, -2) for column in columns]
        self._copy_ids = np.zeros((len(memories), max(map(len, copy_ids))), np.int64)
        for row, ids in zip(self._copy_ids, copy_ids, strict=True):
            row[: len(ids)] = ids
        # The copy keys are followed by the first layer's keys and values for each stream.
        stream_keys = columns[1 : 1 + 2 * stream_count : 2]
        lengths = np.array([[keys.shape[-2] for keys in column] for column in stream_keys])
        ends = lengths.cumsum(1)
        self._source_spans = np.stack([ends - lengths, ends], -1)
        self._row_sites = np.arange(len(memories))

    def select_memory(self, parents: list[int]) -> list[Any]:
        """Returns the memory inputs for the rows that extend `parents`, which are in site order."""
        self._row_sites = self._row_sites[parents]
        row_counts = np.bincount(self._row_sites)
        sites = row_counts.nonzero()[0]
        spans = np.empty((len(self._source_spans), len(sites), 4), np.int64)
        spans[..., 1] = row_counts[sites].cumsum()
        spans[..., 0] = spans[..., 1] - row_counts[sites]
        spans[..., 2:] = self._source_spans[:, sites]
        return [spans, self._copy_ids[self._row_sites], *self._tensors]


def _create_session(directory: ModelDirectory, graph_file: str) -> Any:
    options = _create_session_options()
    # Shapes change with every call, so a memory pattern would never be reused.
    options.enable_mem_pattern = False
    weights = directory.files[WEIGHTS_FILE]
    options.add_external_initializers_from_files_in_memory(
        [WEIGHTS_FILE], [weights], [len(weights)]
    )
    with translate_model_errors(directory.path, f"cannot load {graph_file} with {WEIGHTS_FILE}"):
        if _has_8_bit_weights(weights) and _has_saturating_matmul():
            # This selects a slower kernel for such a matrix, and triples the time to load a graph.
            options.add_session_config_entry("session.x64quantprecision", "1")
        return onnxruntime.InferenceSession(
            directory.files[graph_file],
            options,
            _PROVIDERS,
            # This fused operator takes five times as long as the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
            # The fallback would print the error to standard output, and retry the same provider.
            enable_fallback=False,
        )


def _has_8_bit_weights(weights: bytes) -> bool:
    """Returns whether an int8 tensor of the safetensors file exceeds `MAX_QUANTIZED_WEIGHT`."""
    header_end = 8 + int.from_bytes(weights[:8], "little")
    values = np.frombuffer(weights, np.int8, offset=header_end)
    entries = json.loads(weights[8:header_end]).values()
    tensors = (
        values[slice(*item["data_offsets"])] for item in entries if item.get("dtype") == "I8"
    )
    return any(max(int(item.max()), -int(item.min())) > MAX_QUANTIZED_WEIGHT for item in tensors)


@cache
def _has_saturating_matmul() -> bool:
    """Returns whether the fast int8 kernel saturates, as on x86 processors without VNNI."""
    session = onnxruntime.InferenceSession(_MATMUL_GRAPH, _create_session_options(), _PROVIDERS)
    a, b = np.full((4, 64), 255, np.uint8), np.full((64, 16), 127, np.int8)
    return not np.array_equal(session.run(None, {"a": a, "b": b})[0], a.astype(np.int32) @ b)


def _create_session_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Fatal only: each error is also raised.
    return options
