"""Compares each command's time and memory on a typical input and on one ten times as large."""

import json
import sys
from statistics import median

from timing import commands, language_server
from timing.measurement import GLOSSATOR, TableRow, measure_command
from timing.training import TRAIN_ARGUMENTS

_MAX_TIME_RATIO = 11
#: Memory counts as constant up to this ratio, which allows bounded caches to fill.
_MAX_MEMORY_RATIO = 1.25
#: It has no `__main__` guard, like the example in docs/python.md.
_API_PROGRAM = """
from glossator import Glossator

for result in Glossator().annotate_files("."):
    result.diff()
"""


def benchmark_annotate(inputs):
    return _compare_on_undocumented_files(inputs, "`annotate`", *GLOSSATOR, "annotate", ".")


def benchmark_python_api(inputs):
    program_path = inputs.create_directory([("program.py", _API_PROGRAM)]) / "program.py"
    name = "`Glossator.annotate_files`"
    return _compare_on_undocumented_files(inputs, name, sys.executable, program_path)


def benchmark_explain(inputs):
    methods = inputs.sample_methods(200)
    return _compare_scales(
        "`explain`",
        f"{len(methods):,} methods",
        lambda factor: commands.measure_explain(inputs, methods * factor),
    )


def benchmark_check(inputs):
    files = list(inputs.sample_jdk_files(max_count=500))
    return _compare_scales(
        "`check`",
        f"{len(files):,} files",
        lambda factor: commands.measure_check(_copy_files(inputs, files, factor)),
    )


def benchmark_mine(inputs):
    # Copies would be dropped as duplicates, so the small input is every tenth file by size.
    files = sorted(inputs.sample_project_files(), key=lambda file: len(file[1]))
    subsets = {1: files[5::10], 10: files}
    return _compare_scales(
        "`mine`",
        f"{len(subsets[1]):,} files",
        lambda factor: commands.measure_mine(inputs, inputs.create_directory(subsets[factor])),
    )


def benchmark_train(inputs):
    def measure_encoding(factor):
        corpus, run_directory = inputs.create_corpus(6000, 500, factor), inputs.create_directory()
        command = (*GLOSSATOR, *TRAIN_ARGUMENTS, "--out", run_directory)
        is_encoded = (run_directory / "validation").exists
        return measure_command(*command, cwd=corpus, stop_when=is_encoded)

    size = f"about {inputs.scale_count(6500):,} examples"
    return _compare_scales("`train` (encoding)", size, measure_encoding)


def benchmark_evaluate(inputs):
    lines = [json.dumps(row) + "\n" for row in inputs.sample_methods(200)]

    def measure_evaluate(factor):
        directory = inputs.create_directory([("data.jsonl", "".join(lines * factor))])
        return measure_command(*GLOSSATOR, "evaluate", "data.jsonl", cwd=directory)

    return _compare_scales("`evaluate`", f"{len(lines):,} methods", measure_evaluate)


def benchmark_score(inputs):
    references = [" ".join(row["reference"].split()) + "\n" for row in inputs.sample_methods(1000)]
    file_lines = {"outputs": references[::-1], "references": references}

    def measure_score(factor):
        files = ((name, "".join(lines * factor)) for name, lines in file_lines.items())
        return measure_command(*GLOSSATOR, "score", *file_lines, cwd=inputs.create_directory(files))

    return _compare_scales("`score`", f"{len(references):,} lines", measure_score)


def benchmark_lsp(inputs):
    line_count = inputs.scale_count(language_server.LINE_COUNT)
    small_seconds, large_seconds = (
        median(language_server.measure_latencies(inputs, line_count * factor, 10)[0])
        for factor in (1, 10)
    )
    yield TableRow.from_max_ratio(
        f"`lsp`, latency on 10x the input of {line_count:,} lines",
        f"{1000 * large_seconds:.0f} ms",
        f"1x: {1000 * small_seconds:.0f} ms",
        large_seconds / small_seconds,
        _MAX_TIME_RATIO,
    )


def _compare_on_undocumented_files(inputs, name, *command):
    files = list(inputs.sample_jdk_files("java.base/", max_count=25, keep_comments=False))
    return _compare_scales(
        name,
        f"{len(files):,} files",
        lambda factor: measure_command(*command, cwd=_copy_files(inputs, files, factor)),
    )


def _copy_files(inputs, files, copy_count):
    return inputs.create_directory(
        (f"{index}/{name}", text) for index in range(copy_count) for name, text in files
    )


def _compare_scales(name, input_size, measure_usage):
    """Yields a time row and a memory row. `measure_usage` takes the input's scale factor."""
    small, large = measure_usage(1), measure_usage(10)
    yield TableRow.from_max_ratio(
        f"{name}, time on 10x the input of {input_size}",
        f"{large.seconds:.1f} s",
        f"1x: {small.seconds:.1f} s",
        large.seconds / small.seconds,
        _MAX_TIME_RATIO,
    )
    yield TableRow.from_max_ratio(
        f"{name}, peak memory on 10x the input",
        f"{large.peak_megabytes:.0f} MB",
        f"1x: {small.peak_megabytes:.0f} MB",
        large.peak_megabytes / small.peak_megabytes,
        _MAX_MEMORY_RATIO,
    )
