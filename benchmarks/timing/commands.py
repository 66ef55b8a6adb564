"""Benchmarks `explain`, `annotate`, `check` and `mine`. Each time includes process startup."""

import re
from os import process_cpu_count
from statistics import median

from timing import reference_tools
from timing.measurement import GLOSSATOR, TableRow, limit_cores, measure_command

#: Each proxy model, the model with the same architecture, and the target speedup over it.
_REFERENCE_MODELS = (
    ("google-t5/t5-small", "CodeT5-small", 3),
    ("google/flan-t5-base", "CodeT5-base", 9),
)
_COLD_START_FILE_COUNT, _COLD_START_LINE_COUNT = 9, 300
_SITE_COUNTS = re.compile(r"Proposed ([\d,]+) .* held back ([\d,]+) ")


def measure_explain(inputs, methods):
    """Measures `explain` on `methods`, which are CodeXGLUE rows, with one file for each."""
    files = {
        f"M{index}.java": f"class Around {{\n{row['code']}\n}}\n"
        for index, row in enumerate(methods)
    }
    locations = (f"{name}:2" for name in files)
    directory = inputs.create_directory(files.items())
    return measure_command(*GLOSSATOR, "explain", "--format", "json", *locations, cwd=directory)


def measure_check(directory):
    """Measures `check` on `directory`."""
    return measure_command(*GLOSSATOR, "check", ".", cwd=directory, success_marker="Checked ")


def measure_mine(inputs, directory):
    """Measures `mine` on the projects in `directory`."""
    projects, output_directory = sorted(directory.iterdir()), inputs.create_directory()
    return measure_command(*GLOSSATOR, "mine", *projects, "--out", output_directory, cwd=directory)


def benchmark_explain(inputs):
    methods = inputs.sample_methods(1000)
    sources = [row["code"] for row in methods]
    throughput = len(methods) / measure_explain(inputs, methods).seconds
    for name, architecture, min_ratio in _REFERENCE_MODELS:
        seconds = reference_tools.time_ctranslate2(name, sources, inputs.cache_directory)
        reference_throughput = len(sources) / seconds
        yield TableRow.from_min_ratio(
            f"`explain`, {len(methods):,} methods",
            f"{throughput:.0f} methods/s",
            f"{architecture} architecture: {reference_throughput:.1f}",
            throughput / reference_throughput,
            min_ratio,
        )


def benchmark_cold_start(inputs):
    files = sorted(
        inputs.sample_jdk_files("java.base/java/util/", keep_comments=False),
        key=lambda file: abs(file[1].count("\n") - _COLD_START_LINE_COUNT),
    )[: inputs.scale_count(_COLD_START_FILE_COUNT)]
    directory = inputs.create_directory(files)
    annotate_label = f"`annotate`, cold start, one {_COLD_START_LINE_COUNT}-line file"
    for label, argument_lists, max_seconds in (
        (annotate_label, [["annotate", name] for name, _ in files], 1),
        ("`--help`", [["--help"]] * len(files), 0.2),
    ):
        times = [
            measure_command(*GLOSSATOR, *arguments, cwd=directory, track_memory=False).seconds
            for arguments in argument_lists
        ]
        value = f"median {median(times):.2f} s, max {max(times):.2f} s"
        yield TableRow(
            label, value, target=f"under {max_seconds} s", is_met=max(times) < max_seconds
        )


def benchmark_annotate(inputs):
    files = list(inputs.sample_jdk_files("java.base/", keep_comments=False))
    directory = inputs.create_directory(files)
    usage = measure_command(*GLOSSATOR, "annotate", ".", cwd=directory, success_marker="Proposed ")
    counts = _SITE_COUNTS.search(usage.stderr).groups()
    site_count = sum(int(count.replace(",", "")) for count in counts)
    yield TableRow(
        f"`annotate`, `java.base` without comments: {len(files):,} files, {site_count:,} sites",
        f"{site_count / usage.seconds:.0f} sites/s; {usage.seconds:.0f} s",
    )
    yield TableRow(
        "`annotate`, peak memory",
        f"{usage.peak_megabytes:.0f} MB",
        target="under 1 GB",
        is_met=usage.peak_megabytes < 1000,
    )
    yield TableRow.from_min_ratio(
        "`annotate`, CPU time in the model",
        f"{usage.child_cpu_seconds:.0f} s",
        f"total CPU time: {usage.cpu_seconds:.0f} s",
        usage.child_cpu_seconds / usage.cpu_seconds,
        0.8,
    )
    available_seconds = usage.seconds * process_cpu_count()
    yield TableRow.from_min_ratio(
        "`annotate`, CPU utilization",
        f"{usage.cpu_seconds:.0f} s",
        f"{process_cpu_count()} cores: {available_seconds:.0f} s",
        usage.cpu_seconds / available_seconds,
        0.9,
    )


def benchmark_check(inputs):
    directory = inputs.create_directory(inputs.sample_jdk_files())
    paths = list(directory.rglob("*.java"))
    parse_seconds = reference_tools.time_tree_sitter(paths)
    usage = measure_check(directory)
    reference = f"tree-sitter on one core: {parse_seconds:.1f} s"
    for label, seconds in (
        (f"`check`, {len(paths):,} JDK files", usage.seconds),
        ("`check`, CPU time", usage.cpu_seconds),
    ):
        ratio = seconds / parse_seconds
        yield TableRow.from_max_ratio(label, f"{seconds:.1f} s", reference, ratio, 3)


def benchmark_mine(inputs):
    files, seconds = reference_tools.time_javalang(inputs.sample_project_files())
    directory = inputs.create_directory(files)
    megabytes = sum(len(text.encode()) for _, text in files) / 1e6
    for core_count, label, reference_name, min_ratio in (
        (1, f"`mine`, {len(files):,} files, one core", "javalang, parsing only", 2),
        (2, f"`mine`, {len(files):,} files, two cores", "one core", 1.8),
    )[: process_cpu_count()]:
        reference_seconds = seconds
        with limit_cores(core_count):
            seconds = measure_mine(inputs, directory).seconds
        yield TableRow.from_min_ratio(
            label,
            f"{megabytes / seconds:.2f} MB/s",
            f"{reference_name}: {megabytes / reference_seconds:.2f}",
            reference_seconds / seconds,
            min_ratio,
        )
