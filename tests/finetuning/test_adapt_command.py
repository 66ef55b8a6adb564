"""`glossator adapt`, from a project's files to a model that annotates in its style."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from toy_projects import ADVERBS, write_project
from typer.testing import CliRunner

from glossator import Glossator
from glossator.artifacts.model_directory import ModelDirectory
from glossator.cli.app import app
from glossator.cli.console import ProgressBar
from glossator.cli.train import ConsoleReporter
from glossator.corpus import mining, projects
from glossator.errors import GlossatorError
from glossator.presets.preset import Preset
from glossator.project.discovery import discover_files
from glossator.training import pipeline as training
from glossator.training.checkpoint import TrainingState
from glossator.training.config import TrainingLimits
from glossator.training.finetuning import pipeline as adaptation
from glossator.training.finetuning.arguments import Deadline, save_model
from glossator.training.finetuning.dataset import read_comments, split_dataset

SMALL_SETTINGS = (
    "vocabulary=500 width=32 heads=2 feedforward=64 encoder_layers=1 decoder_layers=1 batch=24 "
    "code_tokens=24 context_tokens=8 learning_rate=0.01 exemplar_share=0.5"
)
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module", autouse=True)
def _restore_process_settings():
    threads, handler = torch.get_num_threads(), signal.getsignal(signal.SIGTERM)
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A model that nearly always says "the"."""
    directory = tmp_path_factory.mktemp("base")
    public = write_project(directory / "public", ["the"] * 9 + ["another"], file_count=100)
    corpus = mining.mine_corpus(
        projects.resolve_projects([public], None), directory / "corpus", cap=2000, jobs=1
    )
    limits, reporter = TrainingLimits(updates=300), ConsoleReporter(ProgressBar(None))
    reporter.set_limits(limits)
    config = training.TrainingConfig(
        corpus, Preset.load("glossator", SMALL_SETTINGS.split()), limits, device="cpu"
    )
    training.train_model(config, directory / "run", reporter)
    return directory / "run" / "model"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("team"), ["another"])


@pytest.fixture(scope="module")
def splits(project):
    return split_dataset(read_comments(list(discover_files([project])), Deadline(10), print))


@pytest.fixture(scope="module")
def adapted(base, project, run, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("adapted") / "models" / "ours"
    result = run("adapt", project, "--out", output_directory, "--model", base, env=ENVIRONMENT)
    assert result.returncode == 0, result.stderr.decode()
    return output_directory, result.stdout.decode()


def generate_summary(model, neighbour=""):
    members = neighbour + "  public void paintDux() { work(); }\n"
    source = f"/** A shed. */\npublic class Shed {{\n{members}}}\n"
    [comment] = Glossator(model).annotate(source, only="headers", min_confidence=0).comments
    return comment.summary


def test_adapted_model_uses_the_project_wording(base, adapted):
    assert generate_summary(base).startswith("Paints the dux")
    assert generate_summary(adapted[0]).startswith("Paints another dux")


def test_adapted_model_still_follows_an_exemplar(adapted):
    for adverb in ADVERBS:
        neighbour = f"  /** Opens another dux {adverb}. */\n  public void openDux() {{ work(); }}\n"
        assert generate_summary(adapted[0], neighbour) == f"Paints another dux {adverb}."


def test_printed_scores_equal_the_record_and_show_a_gain(adapted, splits):
    output_directory, printed = adapted
    recorded = ModelDirectory.read(output_directory).training["held_out"]["all comments"]
    [line] = [line for line in printed.splitlines() if line.startswith("all comments")]
    items, before, after = map(float, line.split()[2:5])
    assert (before, after) == pytest.approx((recorded["before"], recorded["after"]), abs=0.005)
    assert items == len(splits.held_out)
    assert after > before + 3


def test_adapted_model_keeps_the_base_preset_and_lowers_no_threshold(base, adapted, project):
    old, new = ModelDirectory.read(base), ModelDirectory.read(adapted[0])
    assert (new.preset, new.thresholds["snippet"]) == (old.preset, None)
    assert all(
        (new.thresholds[kind] or 2) >= (threshold or 2)
        for kind, threshold in old.thresholds.items()
    )
    assert {path.name for path in adapted[0].iterdir()} == {path.name for path in base.iterdir()}
    assert str(project) not in json.dumps(new.training)


def test_small_project_stops_after_max_epochs(adapted, splits):
    example_count = ModelDirectory.read(adapted[0]).training["examples"]
    assert example_count / len(splits.training) == pytest.approx(adaptation.MAX_EPOCHS, rel=0.05)


def test_time_limit_can_end_training_before_max_epochs():
    limits = adaptation.compute_limits(seconds=30, example_count=400, batch_size=32)
    assert limits.compute_progress(TrainingState(updates=1, seconds=30)) == 1


def test_expired_deadline_is_reported(base, splits):
    deadline = Deadline(2, start_time=time.monotonic() - 100)
    with pytest.raises(GlossatorError, match="raise --minutes"):
        adaptation.adapt_model(
            ModelDirectory.read(base), splits, deadline, ConsoleReporter(ProgressBar(None))
        )


def test_worse_model_is_not_saved(base, project, tmp_path, monkeypatch):
    monkeypatch.setattr(adaptation, "LEARNING_RATE_FACTOR", 300)
    monkeypatch.setattr(adaptation, "MAX_EPOCHS", 0.5)
    arguments = ["adapt", project, "--out", tmp_path / "ours", "--model", base]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert "no better than the base model, so nothing was saved" in str(result.exception)
    assert "all comments" in result.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_signal_leaves_no_file(base, project, tmp_path, signal_number):
    command = [
        sys.executable,
        "-m",
        "glossator",
        "adapt",
        project,
        "--out",
        "ours",
        "--model",
        base,
    ]
    environment = ENVIRONMENT | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        # A background test process ignores SIGINT, and its children would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        assert b"Training\n" in iter(child.stderr.readline, b"")
        child.send_signal(signal_number)
        assert b"Traceback" not in child.stderr.read()
    assert child.returncode in (130, -signal.SIGKILL)
    # PyTorch makes an empty directory for its cache as it loads.
    assert [path for path in tmp_path.rglob("*") if not path.match("torchinductor_*")] == []


@pytest.mark.parametrize("existed", [False, True])
def test_failed_save_leaves_no_file(base, tmp_path, existed):
    model = ModelDirectory.read(base)
    output_directory = tmp_path if existed else tmp_path / "models" / "ours"
    with pytest.raises(TypeError):  # The manifest fails, after all other files were written.
        save_model(replace(model, training={"not JSON": object()}), output_directory)
    assert list(tmp_path.iterdir()) == []


def test_directory_filled_during_the_run_is_not_modified(base, tmp_path):
    (tmp_path / "model.json").write_text("mine")
    with pytest.raises(GlossatorError, match="exists already"):
        save_model(ModelDirectory.read(base), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def run_without_module(module, *arguments, cwd):
    script = f"import sys; sys.modules[{module!r}] = None; import glossator.cli.main as m; m.main()"
    command = [sys.executable, "-c", script, "adapt", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, check=False, text=True)


@pytest.mark.parametrize("module", ["torch", "onnxscript"])
def test_missing_train_extra_is_reported(module, project, tmp_path):
    result = run_without_module(module, project, "--out", "ours", cwd=tmp_path)
    [line] = result.stderr.splitlines()
    assert (result.returncode, f"needs {module}" in line, "[train]" in line) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("small --out ours", "too few comments: found 60, and adapt needs 200"),
        ("small --out ours --exclude Shed1.java", "found 40, and"),
        ("small --out small", "small: exists already"),
        ("small --out small/Shed0.java/ours", "is not a writable directory"),
        ("small/Shed0.java --out ours", "no such directory"),
        ("small --out ours --exclude *.java", "found no Java file"),
        ("small --out ours --minutes 1", "--minutes must be a number of at least 2"),
        ("small --out ours --minutes nan", "--minutes must be a number of at least 2"),
    ],
)
def test_usage_error_prints_one_line_without_importing_pytorch(base, tmp_path, arguments, message):
    write_project(tmp_path / "small", ["another"], file_count=3)
    before = sorted(tmp_path.rglob("*"))
    # PyTorch cannot load without this part of itself.
    result = run_without_module("torch._C", *arguments.split(), "--model", base, cwd=tmp_path)
    [line] = result.stderr.splitlines()
    assert (result.returncode, message in line, sorted(tmp_path.rglob("*"))) == (2, True, before)
