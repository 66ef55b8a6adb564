import math
import os
import random
import shutil
import signal
import subprocess
from dataclasses import replace
from itertools import count, islice

import pytest

from glossator import Glossator, Location
from glossator.annotate.annotator import annotate_source
from glossator.artifacts.model_directory import BUNDLED_MODEL_DIRECTORY, ModelDirectory
from glossator.generation import scheduler
from glossator.generation.scheduler import GenerationScheduler, Task
from glossator.project.options import Options
from glossator.project.source_file import DecodedSource

SOURCE = """\
public class Gate{0} {{
    public int open{0}(int angle) {{
        int turns = angle / 90 + {0} * angle;

        return Math.max(turns, angle - turns);
    }}
}}
"""


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"Gate{number}.java" for number in range(5)]
    for number, path in enumerate(paths):
        path.write_text(SOURCE.format(number) if number != 2 else "class Cut {")
    return paths


@pytest.fixture
def workers(monkeypatch):
    """Makes the scheduler use processes for a few jobs, and returns the processes it starts."""
    started = []

    class RecordedPopen(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", RecordedPopen)
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    monkeypatch.setattr(scheduler, "_MAX_THREAD_JOB_COUNT", 5)
    monkeypatch.setattr(scheduler, "_BATCH_SIZE", 3)
    return started


def annotate_files(glossator, files):
    return (result.annotation for result in glossator.annotate_files(files, min_confidence=0))


def annotate_separately(glossator, files):
    return [result for path in files for result in annotate_files(glossator, [path])]


def test_worker_processes_match_single_file_runs(glossator, files, workers):
    expected = annotate_separately(glossator, files)
    locations = [Location(path, line) for line in (2, 3, 9) for path in files]
    explained = [
        result for location in locations for result in glossator.explain_locations([location])
    ]
    assert not workers
    assert list(annotate_files(glossator, files)) == expected
    assert list(glossator.explain_locations(locations)) == explained
    assert workers
    assert None not in [worker.returncode for worker in workers]


def test_run_continues_after_its_workers_are_killed(glossator, files, workers, monkeypatch):
    expected = annotate_separately(glossator, files)
    monkeypatch.setattr(scheduler, "_MAX_PENDING_TASK_COUNT", 0)
    results = annotate_files(glossator, files)
    first_results = list(islice(results, 2))
    assert workers
    for worker in workers:
        os.kill(worker.pid, signal.SIGKILL)
    assert [*first_results, *results] == expected


@pytest.mark.parametrize("is_replaced", [False, True])
def test_loaded_model_is_used_after_its_directory_changes(
    glossator, files, workers, tmp_path, is_replaced
):
    directory = shutil.copytree(BUNDLED_MODEL_DIRECTORY, tmp_path / "model")
    loaded = Glossator(directory)
    shutil.rmtree(directory)
    if is_replaced:
        other = ModelDirectory.read(BUNDLED_MODEL_DIRECTORY)
        replace(other, preset=replace(other.preset, beam=1, code_tokens=8)).write(directory)
    assert list(annotate_files(loaded, files)) == annotate_separately(glossator, files)
    assert workers


class _EchoGenerator:
    llm = None

    def generate_comments(self, jobs):
        return [request for request, _ in jobs]


def test_each_task_gets_the_results_of_its_own_jobs():
    generator = random.Random(1)
    tasks = [
        Task(n, [((n, k), 0.0) for k in range(generator.choice((0, 0, 1, 3, 40)))], bytes(size))
        for n in range(400)
        for size in [generator.choice((0, 0, 0, 100_000, 600_000))]
    ]
    assert list(GenerationScheduler(_EchoGenerator()).generate_in_order(tasks)) == [
        (task.subject, [request for request, _ in task.jobs]) for task in tasks
    ]


@pytest.mark.parametrize(("size", "expected_count"), [(0, 129), (600_000, 2)])
def test_read_ahead_is_bounded(size, expected_count):
    numbers = count()
    next(
        GenerationScheduler(_EchoGenerator()).generate_in_order(
            Task(n, (), bytes(size)) for n in numbers
        )
    )
    assert next(numbers) == expected_count


def test_disabled_snippets_are_counted_only_on_request(monkeypatch):
    loaded, source = GenerationScheduler.load(), DecodedSource.decode(SOURCE.format(1).encode())
    monkeypatch.setattr(loaded.generator, "get_threshold", lambda kind: math.inf)
    monkeypatch.setattr("glossator.annotate.placement.select_runs", lambda _, block, *__: [block])
    held_back = [
        annotate_source(loaded, Options(only), source).held_back for only in (None, "snippets")
    ]
    assert held_back == [2, 1]
