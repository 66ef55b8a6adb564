"""Runs on several processes, paused runs, and runs that a signal or a full disk interrupts."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from training_runs import train_without_export

from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.presets.preset import Preset
from glossator.training.checkpoint import Checkpoint
from glossator.training.config import TrainingConfig, TrainingLimits
from glossator.training.process_group import ProcessGroup
from glossator.training.run_directory import CHECKPOINT_FILE

UPDATES = 60
#: Rounding depends on how a batch is split, and a high learning rate would amplify that.
LOW_RATE = "learning_rate=0.001"
PREPARED_ENTRIES = {"run.json", "training", "validation", "vocabulary"}
TORCHRUN = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"


@pytest.fixture(scope="module")
def config(toy_corpus, tiny_settings):
    preset = Preset.load("glossator", [*tiny_settings, LOW_RATE])
    return TrainingConfig(toy_corpus, preset, TrainingLimits(updates=UPDATES), device="cpu")


@pytest.fixture(scope="module")
def uninterrupted(config, tmp_path_factory):
    """The directory of a single-process run, without its exported model."""
    run_directory = tmp_path_factory.mktemp("unbroken")
    train_without_export(config, run_directory)
    return run_directory


@pytest.fixture
def run_directory(uninterrupted, tmp_path):
    """The same run before its first update."""
    return shutil.copytree(
        uninterrupted, tmp_path / "run", ignore=shutil.ignore_patterns(CHECKPOINT_FILE)
    )


@pytest.fixture
def start_training(toy_corpus, tiny_settings, run_directory, one_thread_environment):
    @contextmanager
    def start_training(launcher, *options):
        command = [
            sys.executable,
            *launcher.split(),
            "-m",
            "glossator",
            "train",
            toy_corpus.directory,
        ]
        command += [
            "--out",
            run_directory,
            "--device=cpu",
            *options,
            *(f"--set={x}" for x in (*tiny_settings, LOW_RATE)),
        ]
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            env=one_thread_environment,
            # A background test process ignores SIGINT, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    return start_training


def wait_for_checkpoint(process, run_directory):
    while not (run_directory / CHECKPOINT_FILE).exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def list_names(directory):
    return {entry.name for entry in directory.iterdir()}


def flatten_weights(weights):
    return torch.cat([weights[name].flatten() for name in sorted(weights)])


def test_two_processes_resume_after_a_kill_and_match_one_process(
    start_training, run_directory, uninterrupted
):
    with start_training(TORCHRUN, f"--updates={UPDATES}") as first:
        workers = []
        while len(workers) < 2 and first.poll() is None:
            pgrep = subprocess.run(["pgrep", "-P", str(first.pid)], capture_output=True)
            workers = pgrep.stdout.split()
            time.sleep(0.2)
        wait_for_checkpoint(first, run_directory)
        os.kill(int(workers[-1]), signal.SIGKILL)
        assert "glossator/training" not in first.communicate()[1]
    assert first.returncode != 0
    early = Checkpoint.load(run_directory / CHECKPOINT_FILE)
    assert 0 < early.progress.updates < UPDATES

    with start_training(TORCHRUN, f"--updates={UPDATES}") as second:
        errors = second.communicate()[1]
    assert (second.returncode, errors.count("Wrote ")) == (0, 1), errors
    assert list_names(run_directory) == {*PREPARED_ENTRIES, CHECKPOINT_FILE, "model"}
    single, distributed = (
        Checkpoint.load(directory / CHECKPOINT_FILE) for directory in (uninterrupted, run_directory)
    )
    np.testing.assert_allclose(
        np.array(distributed.progress.curve)[:, 1:],
        np.array(single.progress.curve)[:, 1:],
        rtol=0.005,
    )
    distance = (flatten_weights(single.weights) - flatten_weights(early.weights)).norm()
    assert (
        flatten_weights(single.weights) - flatten_weights(distributed.weights)
    ).norm() < 0.05 * distance


def test_main_process_error_is_printed_once(start_training, run_directory):
    with start_training(TORCHRUN, "--set=seed=2") as process:
        errors = process.communicate()[1]
    messages = [line for line in errors.splitlines() if line.startswith("glossator:")]
    assert messages == [
        f"glossator: {run_directory}: this run was started with another preset; "
        "pass a new directory to --out"
    ]
    assert (process.returncode != 0, "glossator/training" in errors) == (True, False)


@pytest.mark.parametrize("world_size", [2, 3, 9])
def test_split_batches_assigns_each_example_once(world_size):
    batches = [
        [np.arange(first, first + 4).repeat(n).reshape(4, n)] for first, n in ((0, 9), (4, 2))
    ]
    parts = (
        ProcessGroup(torch.device("cpu"), rank, world_size).split_batches(batches)
        for rank in range(world_size)
    )
    assert [n for part in parts for [field] in part for n in field[:, 0]] == list(range(8))


def test_split_batches_limits_the_input_tokens_of_a_pass():
    batch = [np.ones((48, 150, 3), int), np.ones((48, 10, 6), int)]
    passes = ProcessGroup(torch.device("cpu")).split_batches([batch], max_input_count=2400)
    assert [len(code) for code, _ in passes] == [16] * 3


def test_paused_run_ends_with_the_weights_of_an_uninterrupted_run(
    config, run_directory, uninterrupted
):
    paused = replace(config, limits=replace(config.limits, pause_minutes=1e-9))
    for update_count in (1, 2):
        assert train_without_export(paused, run_directory)[1].progress.updates == update_count
    expected = Checkpoint.load(uninterrupted / CHECKPOINT_FILE).weights
    torch.testing.assert_close(
        train_without_export(config, run_directory)[1].weights, expected, rtol=0, atol=0
    )


def test_pause_exports_a_model_and_explains_how_to_resume(
    toy_corpus, tmp_path, run, one_thread_environment
):
    options = ["--preset=code-nn", "--set=width=16", "--pause-after=1e-9", "--device=cpu"]
    result = run(
        "train", toy_corpus.directory, "--out", tmp_path, *options, env=one_thread_environment
    )
    assert result.stderr.endswith(b"Run the same command to resume.\n"), result.stderr.decode()
    assert ModelDirectory.read(tmp_path / "model").training["updates"] == 1


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_leaves_a_valid_checkpoint_and_no_temporary_file(
    start_training, run_directory, signal_number
):
    with start_training("", "--updates=400") as process:
        wait_for_checkpoint(process, run_directory)
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, list_names(run_directory)) == (
        128 + signal_number,
        {*PREPARED_ENTRIES, CHECKPOINT_FILE},
    )
    assert Checkpoint.load(run_directory / CHECKPOINT_FILE).progress.updates > 0


@contextmanager
def limit_file_size(size):
    """Limits files to `size` bytes, to simulate a full disk, and expects the write to fail."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_full_disk_keeps_the_last_checkpoint(config, run_directory, uninterrupted):
    shutil.copy(uninterrupted / CHECKPOINT_FILE, run_directory)
    with limit_file_size(100_000):
        train_without_export(
            replace(config, limits=TrainingLimits(updates=UPDATES + 1)), run_directory
        )
    assert list_names(run_directory) == {*PREPARED_ENTRIES, CHECKPOINT_FILE}
    assert (run_directory / CHECKPOINT_FILE).read_bytes() == (
        uninterrupted / CHECKPOINT_FILE
    ).read_bytes()


def test_full_disk_leaves_no_partial_data_set(config, run_directory):
    shutil.rmtree(run_directory / "training")
    with limit_file_size(5_000):
        train_without_export(config, run_directory)
    assert list_names(run_directory) == PREPARED_ENTRIES - {"training"}


def test_full_disk_keeps_the_last_model(tmp_path):
    old = ModelDirectory.read(BUNDLED_MODEL_DIRECTORY)
    old.write(tmp_path)
    before = list_names(tmp_path)
    new = replace(old, files={name: content + b" " for name, content in old.files.items()})
    with limit_file_size(1_000_000):
        new.write(tmp_path)
    assert (ModelDirectory.read(tmp_path), list_names(tmp_path)) == (old, before)
