"""`train` repeated in a finished run directory, and `--from` together with `--preset`."""

import json
import signal
from dataclasses import replace
from functools import partial

import pytest

from glossator.artifacts.manifest import MANIFEST_FILE
from glossator.artifacts.model_directory import ModelDirectory
from glossator.cli.console import ProgressBar
from glossator.cli.train import ConsoleReporter
from glossator.cli.train import train as train_command
from glossator.errors import GlossatorError
from glossator.presets.preset import Preset
from glossator.training.config import TrainingConfig, TrainingLimits
from glossator.training.pipeline import train_model


def test_repeated_run_keeps_the_edits_to_its_manifest(toy_corpus, tmp_path):
    # This preset has no network, so there is no export to wait for.
    config = TrainingConfig(
        toy_corpus, Preset.load("nearest"), TrainingLimits(updates=1), device="cpu"
    )
    train_model(config, tmp_path, ConsoleReporter(ProgressBar(None)))
    manifest_path = tmp_path / "model" / MANIFEST_FILE
    manifest = json.loads(manifest_path.read_bytes())
    manifest["thresholds"] |= {"method": 0.5, "tag": None, "snippet": 0.9}
    manifest["preset"]["beam"] += 1
    manifest_path.write_text(json.dumps(manifest))
    train_model(config, tmp_path, ConsoleReporter(ProgressBar(None)))
    model = ModelDirectory.read(tmp_path / "model")
    assert model.thresholds == manifest["thresholds"]
    assert model.preset == replace(config.preset, beam=config.preset.beam + 1)

    manifest["thresholds"]["method"] = 92
    manifest_path.write_text(json.dumps(manifest))
    with pytest.raises(GlossatorError, match=r"thresholds\.method must be between 0 and 1"):
        train_model(config, tmp_path, ConsoleReporter(ProgressBar(None)))
    assert json.loads(manifest_path.read_bytes()) == manifest


@pytest.mark.parametrize(
    ("preset", "message"),
    [("deepcom", "cannot change when a model is trained further"), ("huge", "got 'huge'")],
)
def test_preset_is_not_ignored_with_a_base_model(toy_corpus, tmp_path, request, preset, message):
    request.addfinalizer(partial(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM)))
    with pytest.raises(GlossatorError, match=message):
        train_command(
            toy_corpus.directory, tmp_path / "run", updates=1, preset=preset, base="shipped"
        )
    assert list(tmp_path.iterdir()) == []
