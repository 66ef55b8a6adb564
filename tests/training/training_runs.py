"""Runs `train_model` in the test process."""

import pytest

from glossator.training.checkpoint import Checkpoint
from glossator.training.pipeline import train_model
from glossator.training.run_directory import CHECKPOINT_FILE


class RecordingReporter:
    def __init__(self):
        self.losses, self.seconds = [], []

    def start_stage(self, name, step_count=None):
        return lambda: None

    def set_limits(self, limits):
        self.limits = limits

    def report_update(self, state, loss):
        self.losses.append(loss)
        self.seconds.append(state.seconds)


class ExportStartedError(Exception):
    pass


class ExportSkippingReporter(RecordingReporter):
    """Aborts a run before its slowest stage."""

    def start_stage(self, name, step_count=None):
        if name == "Exporting":
            raise ExportStartedError
        return super().start_stage(name, step_count)


def train_without_export(config, run_directory):
    reporter = ExportSkippingReporter()
    with pytest.raises(ExportStartedError):
        train_model(config, run_directory, reporter)
    return reporter, Checkpoint.load(run_directory / CHECKPOINT_FILE)
