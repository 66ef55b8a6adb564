"""The file names and keys of a model directory, which stored models depend on."""

import io
import json

import numpy as np

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.artifacts.retrieval_index import IndexedExample, serialize_index


def test_manifest_keys(tmp_path):
    ModelDirectory.read(BUNDLED_MODEL_DIRECTORY).write(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_bytes())
    assert " ".join(manifest) == "format preset calibration thresholds checksums training"
    assert " ".join(manifest["thresholds"]) == "type method constructor field snippet tag"
    assert " ".join(manifest["checksums"]) == (
        "vocabulary.model types.json encoder.onnx decoder.onnx weights.safetensors"
    )


def test_retrieval_index_keys():
    code, terms, embedding = (np.ones(2, dtype) for dtype in (np.uint16, np.uint32, np.int8))
    files = serialize_index([IndexedExample(code, terms, "opens the gate", embedding)])
    with np.load(io.BytesIO(files["examples.npz"])) as arrays:
        assert " ".join(arrays) == "terms holders weights code starts comments meanings"
