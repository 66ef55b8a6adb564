"""Commands in an unusual process: closed streams, an early Ctrl-C, programs in the tree."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX descriptors and signals")

MODULE_COMMAND = [sys.executable, "-m", "glossator"]
SCRIPT_COMMAND = [shutil.which("glossator", path=Path(sys.executable).parent)]
SOURCE = b"/** Guards the yard. */\npublic class Gate {\n    public void open() {}\n}\n"
ANNOTATE = "annotate --min-confidence 0 --only headers"
#: Python imports these for `-m` before it runs any code of the package.
RUNPY_IMPORTS = {"importlib", "types"}
#: Sends SIGINT as the import of `module_name` starts. With `convert`, it then does as an extension
#: module does, and reports any exception as an ImportError.
INTERRUPT_SCRIPT = """
import _signal, runpy, sys
def interrupt_import(event, arguments):
    if event == "import" and arguments[0] == {module_name!r}:
        try:
            _signal.raise_signal(_signal.SIGINT)
        except BaseException:
            if {convert}:
                raise ImportError("initialization failed")
            raise
_signal.signal(_signal.SIGINT, _signal.default_int_handler)
sys.addaudithook(interrupt_import)
runpy.run_module("glossator", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def _enter_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Gate.java").write_bytes(SOURCE)


def run_with_closed(run, descriptors, arguments, **options):
    return run(*arguments.split(), preexec_fn=lambda: list(map(os.close, descriptors)), **options)


def test_closed_stderr_adds_nothing_to_the_java_output(run, glossator):
    result = run_with_closed(run, [2], f"{ANNOTATE} --write -", input=SOURCE)
    expected = glossator.annotate(SOURCE, min_confidence=0, only="headers").content
    assert (result.returncode, result.stdout) == (0, expected)


@pytest.mark.parametrize("arguments", ["check Missing.java", "check --no-such-option"])
def test_closed_stderr_keeps_errors_out_of_stdout(run, arguments):
    result = run_with_closed(run, [2], arguments)
    assert (result.returncode, result.stdout) == (2, b"")


@pytest.mark.parametrize(
    ("descriptor", "arguments"),
    [
        (0, f"{ANNOTATE} -"),
        (0, "lsp"),
        (1, "--help"),
        (1, "--version"),
        (1, f"{ANNOTATE} Gate.java"),
        (1, "check Gate.java"),
        (1, "explain Gate.java:3 --format html"),
        (1, "lsp"),
    ],
)
def test_use_of_a_closed_stream_is_reported_in_one_line(run, descriptor, arguments):
    result = run_with_closed(run, [descriptor], arguments, input=b"")
    expected = f"glossator: standard {('input', 'output')[descriptor]} is closed\n"
    assert (result.returncode, result.stderr.decode()) == (2, expected)


def test_write_needs_no_standard_stream(run, glossator):
    assert run_with_closed(run, [0, 1, 2], f"{ANNOTATE} --write Gate.java").returncode == 0
    expected = glossator.annotate(SOURCE, min_confidence=0, only="headers").content
    assert Path("Gate.java").read_bytes() == expected != SOURCE


@pytest.mark.parametrize(
    ("module_name", "convert"),
    [("signal", False), ("dataclasses", False), ("typer", True), ("onnxruntime", True)],
)
def test_ctrl_c_during_an_import_prints_nothing(module_name, convert):
    script = INTERRUPT_SCRIPT.format(module_name=module_name, convert=convert)
    command = [sys.executable, "-c", script, "annotate", "--write", "Gate.java"]
    result = subprocess.run(command, capture_output=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, b"")
    assert Path("Gate.java").read_bytes() == SOURCE


@pytest.fixture
def execution_log(tmp_path):
    """Fills the tree with modules and a `git`. Returns the file in which each logs its run."""
    log_path = tmp_path / "executed.log"
    libraries = {"numpy", "onnxruntime", "pyarrow", "typer", "tree_sitter", "sitecustomize"}
    for name in (sys.stdlib_module_names | libraries) - RUNPY_IMPORTS:
        Path(f"{name}.py").write_text(f"open({str(log_path)!r}, 'a').write('{name} ')\n")
    Path("git").write_text(f"#!/bin/sh\necho git >> '{log_path}'\n")
    Path("git").chmod(0o755)
    subprocess.run(["git", "init", "-q"], check=True)
    log_path.touch()
    return log_path


@pytest.mark.parametrize("command", [MODULE_COMMAND, SCRIPT_COMMAND], ids=["module", "script"])
def test_commands_and_their_workers_run_nothing_in_the_tree(execution_log, command):
    environment = os.environ | {"PATH": f".::{os.environ['PATH']}"}
    Path("splits.tsv").write_text(f"repository\tsplit\n{Path.cwd().name}\ttrain\n")
    arguments = ["mine", ".", "--splits", "splits.tsv", "--out", "corpus", "--jobs", "1"]
    result = subprocess.run([*command, *arguments], env=environment, capture_output=True)
    assert execution_log.read_text() == ""
    assert result.returncode == 0, result.stderr


def run_program(directory, source, *arguments):
    """Runs `source` as a script that lies outside the tree, with relative entries in `PATH`."""
    (directory / "program.py").write_text(source)
    command = [sys.executable, directory / "program.py", *arguments]
    environment = os.environ | {"PATH": f".::{os.environ['PATH']}"}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def test_processes_that_a_library_starts_run_nothing_in_the_tree(execution_log, tmp_path_factory):
    source = """if True:
        import atexit, subprocess, sys
        from glossator.cli.main import main
        atexit.register(subprocess.run, [sys.executable, "-c", "import json; print('child')"])
        atexit.register(subprocess.run, ["git", "--version"])
        main()
    """
    output = run_program(tmp_path_factory.mktemp("program"), source, "--version")
    assert execution_log.read_text() == ""
    assert b"git version" in output
    assert output.endswith(b"child\n")


def test_the_api_runs_nothing_in_the_tree(execution_log, tmp_path_factory):
    source = """if True:
        from glossator import Glossator
        print(*(result.path.name for result in Glossator().annotate_files(".")))
    """
    output = run_program(tmp_path_factory.mktemp("program"), source)
    assert (execution_log.read_text(), output) == ("", b"Gate.java\n")


def test_workers_ignore_relative_import_paths_of_the_calling_program(execution_log, monkeypatch):
    from glossator.java.lexing import strip_comments
    from glossator.parallel import open_process_pool

    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", ".")
        patch.setattr(sys, "path", ["", ".", *sys.path])
        with open_process_pool(1) as pool:
            assert pool.submit(strip_comments, "a/**/b").result() == "a b"
    assert execution_log.read_text() == ""
