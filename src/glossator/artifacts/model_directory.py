"""A model directory: a manifest, a vocabulary, graphs and weights. It contains no pickle."""

import zlib
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glossator.artifacts import retrieval_index
from glossator.artifacts.calibration import Calibration
from glossator.artifacts.manifest import (
    Manifest,
    Threshold,
    list_file_names,
    translate_model_errors,
)
from glossator.encoding.word_vocabulary import get_vocabulary_file_names, load_vocabulary
from glossator.errors import GlossatorError
from glossator.presets.preset import Preset
from glossator.storage import write_file_atomically

BUNDLED_MODEL_DIRECTORY = Path(__file__).parent.parent / "data" / "model"


@dataclass(frozen=True)
class ModelDirectory:
    """The contents of a model directory."""

    preset: Preset
    thresholds: dict[str, Threshold]
    #: Metadata about the training run.
    training: dict[str, Any]
    files: dict[str, bytes]
    calibration: Calibration = field(default_factory=dict)
    #: The directory that it was read from, for error messages.
    path: Path | None = field(default=None, compare=False)

    @classmethod
    def read(cls, path: Path) -> ModelDirectory:
        """Reads the directory `path`, and verifies the checksum of each file."""
        if not path.is_dir():
            raise GlossatorError(f"{path}: no such model directory")
        preset, calibration, thresholds, checksums, training = Manifest.read(path)
        files = {}
        for name, checksum in checksums.items():
            if not (path / name).is_file():
                raise GlossatorError(f"{path}: damaged model directory: {name} is missing")
            files[name] = (path / name).read_bytes()
            if zlib.crc32(files[name]) != checksum:
                raise GlossatorError(f"{path}: damaged model directory: {name} fails its checksum")
        if names := get_vocabulary_file_names(preset):
            with translate_model_errors(path, f"cannot load {' and '.join(names)}"):
                load_vocabulary(files, preset)
        if preset.remembered:
            with translate_model_errors(path, f"cannot load {retrieval_index.INDEX_FILE}"):
                retrieval_index.RetrievalIndex(files)
        return cls(preset, thresholds, training, files, calibration, path)

    def write(self, path: Path) -> None:
        """Writes to `path`. The manifest is last, so a mixture of two models never loads."""
        path.mkdir(parents=True, exist_ok=True)
        # No file is replaced until all are written, so a full disk leaves the old model intact.
        with ExitStack() as stack:
            for name, content in self.files.items():
                stack.enter_context(write_file_atomically(path / name)).write_bytes(content)
        checksums = self.compute_checksums()
        Manifest(self.preset, self.calibration, self.thresholds, checksums, self.training).write(
            path
        )

    def compute_checksums(self) -> dict[str, int]:
        """Returns the CRC-32 of each file."""
        return {name: zlib.crc32(self.files[name]) for name in list_file_names(self.preset)}
