"""Creates the back end that a model directory describes."""

from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.baselines import NameRuleBackend, NearestNeighborBackend
from glossator.backends.onnx.subword_backend import SubwordBackend
from glossator.backends.onnx.word_backend import WordBackend
from glossator.backends.protocol import Backend
from glossator.encoding.subword_vocabulary import SubwordVocabulary
from glossator.encoding.word_vocabulary import AnyVocabulary


def create_backend(directory: ModelDirectory, vocabulary: AnyVocabulary | None) -> Backend:
    """Loads the back end of `directory`. `vocabulary` is None only for the name rule."""
    if vocabulary is None:
        return NameRuleBackend()
    if isinstance(vocabulary, SubwordVocabulary):
        return SubwordBackend(directory, vocabulary)
    if directory.preset.network == "none":
        return NearestNeighborBackend(directory, vocabulary)
    return WordBackend(directory, vocabulary)
