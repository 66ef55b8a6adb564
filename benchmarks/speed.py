"""Measures Glossator and comparable tools in one run, and prints the table of docs/speed.md.

    python benchmarks/speed.py --methods METHODS.jsonl --jdk src.zip \\
        --projects DIR --corpus CORPUS [ROW...]

Requires Linux, the `train` extra, and the packages ctranslate2, javalang and transformers.
Exit code 0: every target is met. 1: a target is missed. 2: a benchmark failed.
"""

import argparse
import compileall
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import commands, language_server, scaling, training
from timing.inputs import BenchmarkInputs

import glossator

#: For each ROW argument: its benchmark function, and the data options that it requires.
BENCHMARKS = {
    "explain": (commands.benchmark_explain, ["methods"]),
    "cold": (commands.benchmark_cold_start, ["jdk"]),
    "annotate": (commands.benchmark_annotate, ["jdk"]),
    "lsp": (language_server.benchmark_lsp, []),
    "check": (commands.benchmark_check, ["jdk"]),
    "mine": (commands.benchmark_mine, ["projects"]),
    "train": (training.benchmark_train, ["corpus"]),
    "tenfold-annotate": (scaling.benchmark_annotate, ["jdk"]),
    "tenfold-explain": (scaling.benchmark_explain, ["methods"]),
    "tenfold-check": (scaling.benchmark_check, ["jdk"]),
    "tenfold-mine": (scaling.benchmark_mine, ["projects"]),
    "tenfold-train": (scaling.benchmark_train, ["corpus"]),
    "tenfold-evaluate": (scaling.benchmark_evaluate, ["methods"]),
    "tenfold-score": (scaling.benchmark_score, ["methods"]),
    "tenfold-python": (scaling.benchmark_python_api, ["jdk"]),
    "tenfold-lsp": (scaling.benchmark_lsp, []),
}


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    names = ", ".join(BENCHMARKS)
    add("rows", nargs="*", metavar="ROW", help=f"{names}, or tenfold for every tenfold-* row")
    add("--methods", type=Path, help="CodeXGLUE's Java methods, as JSON Lines")
    add("--jdk", type=Path, help="a JDK's src.zip")
    add("--projects", type=Path, help="a directory with one subdirectory for each Java project")
    add("--corpus", type=Path, help="an output directory of `glossator mine`")
    add("--scale", type=float, default=1.0, help="the fraction of each input to use")
    add("--cache", type=Path, default=Path.home() / ".cache" / "glossator-peers")
    arguments = parser.parse_args()
    if unknown_rows := set(arguments.rows) - {*BENCHMARKS, "tenfold"}:
        parser.error(f"unknown row: {', '.join(sorted(unknown_rows))}")
    if not 0 < arguments.scale <= 1:
        parser.error(f"--scale must be greater than 0 and at most 1, got {arguments.scale}")
    selected = set(arguments.rows or BENCHMARKS)
    arguments.rows = [name for name in BENCHMARKS if {name, name.partition("-")[0]} & selected]
    for name in arguments.rows:
        for option in BENCHMARKS[name][1]:
            if not (path := getattr(arguments, option)) or not path.exists():
                parser.error(f"the row {name} requires an existing path in --{option}, got {path}")
    return arguments


def main():
    arguments, exit_code = parse_arguments(), 0
    # Compile the bytecode as pip does, so that cold starts do not include compilation.
    compileall.compile_dir(Path(glossator.__file__).parent, quiet=2)
    print("| measurement | Glossator | reference | ratio | target | met |")
    print("|---|--:|--:|--:|---|---|")
    with TemporaryDirectory() as temp_directory:
        data_paths = arguments.methods, arguments.jdk, arguments.projects, arguments.corpus
        inputs = BenchmarkInputs(
            Path(temp_directory), arguments.scale, arguments.cache, *data_paths
        )
        for name in arguments.rows:
            start = time.perf_counter()
            try:
                for row in BENCHMARKS[name][0](inputs):
                    print(row, flush=True)
                    exit_code = max(exit_code, int(row.is_met is False))
            except Exception:  # Continue with the remaining benchmarks.
                traceback.print_exc()
                exit_code = 2
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    sys.exit(exit_code)


if __name__ == "__main__":
    main()
