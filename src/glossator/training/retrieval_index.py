"""Builds the index of training examples that a retrieval system searches."""

import heapq
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from glossator.artifacts.model_directory import ModelDirectory
from glossator.artifacts.retrieval_index import (
    IndexedExample,
    compute_embedding,
    extract_terms,
    serialize_index,
)
from glossator.backends.onnx.runtime import OnnxRuntime
from glossator.corpus.examples import Example
from glossator.encoding.comment_normalization import is_allowed_output
from glossator.encoding.word_vocabulary import WordVocabulary
from glossator.errors import GlossatorError
from glossator.parallel import map_in_threads
from glossator.training.preparation import compute_sample_key

#: Together with the settings `remembered` and `code_tokens`, this bounds the size of the index.
_MAX_COMMENT_LENGTH = 400


def add_retrieval_index(model: ModelDirectory, examples: Iterable[Example]) -> ModelDirectory:
    """Returns `model` with an index of up to `preset.remembered` of `examples`."""
    preset = model.preset
    vocabulary = WordVocabulary(model.files, preset)
    runtime = OnnxRuntime(model) if preset.is_recurrent else None

    def index_example(example: Example) -> IndexedExample:
        source = vocabulary.encode_excerpt(example.excerpt)
        code = np.array(source.code, np.uint16)
        terms = extract_terms(example.excerpt, source, preset)
        if runtime:
            embedding = compute_embedding(runtime.run_encoder(source.rows))
            return IndexedExample(code, terms, "", embedding)
        return IndexedExample(code, terms, example.summary, np.zeros(0, np.int8))

    candidates = examples if runtime else filter(_is_safe_to_retrieve, examples)
    sample = heapq.nsmallest(preset.remembered, candidates, key=compute_sample_key)
    if not sample:
        raise GlossatorError(f"the corpus has no example to index (kinds={preset.kinds})")
    files = serialize_index(list(map_in_threads(index_example, sample)))
    return replace(model, files=model.files | files)


def _is_safe_to_retrieve(example: Example) -> bool:
    """Quoted text in a comment is often a string literal, which can hold a secret."""
    text = example.summary
    return len(text) <= _MAX_COMMENT_LENGTH and is_allowed_output(text) and '"' not in text
